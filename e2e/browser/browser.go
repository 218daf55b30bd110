// Package browser drives headless Chromium for tests, through chromedriver's WebDriver API.
package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// WebDriver's codes for keys that have no character.
const (
	Enter  = "\ue007"
	Escape = "\ue00c"
	Down   = "\ue015"
	Tab    = "\ue004"
	End    = "\ue010"
)

const patience = 90 * time.Second

// Browser is one window. A method that cannot do its work fails the test.
type Browser struct {
	tb  testing.TB
	url string
}

// Start opens a window that closes with the test, which it skips unless chromium and chromedriver are on the PATH.
func Start(tb testing.TB) *Browser {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it needs a browser")
	}
	chromium := find(tb, "chromium")
	b := &Browser{tb, startDriver(tb) + "/session"}
	args := []string{
		"--headless", "--window-size=1400,900", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	var session struct{ SessionID string }
	b.call(http.MethodPost, "", object{"capabilities": object{"alwaysMatch": object{
		"goog:chromeOptions": object{"binary": chromium, "args": args},
		"goog:loggingPrefs":  object{"browser": "SEVERE"},
	}}}, &session)
	b.url += "/" + session.SessionID
	tb.Cleanup(func() { b.call(http.MethodDelete, "", object{}, nil) })
	return b
}

func find(tb testing.TB, program string) string {
	tb.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		tb.Skip(err)
	}
	return path
}

var driverStarted = regexp.MustCompile(`started successfully on port (\d+)`)

func startDriver(tb testing.TB) (url string) {
	tb.Helper()
	// It has to outlive the test's context, to close the browser.
	ctx, stop := context.WithCancel(context.WithoutCancel(tb.Context()))
	tb.Cleanup(stop)
	driver := exec.CommandContext(ctx, find(tb, "chromedriver"), "--port=0")
	out, err := driver.StdoutPipe()
	if err == nil {
		err = driver.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		stop()
		_ = driver.Wait() // it was killed
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port := driverStarted.FindStringSubmatch(lines.Text()); port != nil {
			return "http://127.0.0.1:" + port[1]
		}
	}
	tb.Fatal("chromedriver ended before it named its port")
	return ""
}

type object map[string]any

func (b *Browser) call(method, path string, body object, value any) {
	b.tb.Helper()
	if err := b.send(method, path, body, value); err != nil {
		b.tb.Fatalf("WebDriver %s %s: %v", method, path, err)
	}
}

func (b *Browser) send(method, path string, body object, value any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, b.url+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		why, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %.500s", response.Status, why)
	}
	return json.NewDecoder(response.Body).Decode(&struct{ Value any }{value})
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.tb.Helper()
	b.call(http.MethodPost, "/url", object{"url": url}, nil)
}

// Eval returns the value of a JavaScript expression as a string. It waits for a promise.
func (b *Browser) Eval(expression string, args ...any) (value string) {
	b.tb.Helper()
	b.call(http.MethodPost, "/execute/sync", object{"script": "return Promise.resolve(" + expression + ").then(String)", "args": append([]any{}, args...)}, &value)
	return value
}

// Await waits until the text of the elements that a CSS selector finds, a line for each, matches a pattern.
func (b *Browser) Await(selector, pattern string) {
	b.tb.Helper()
	const text = `[...document.querySelectorAll(arguments[0])].map((e) => (e.ariaLabel ?? e.innerText).replace(/\s+/g, ' ').trim()).join('\n')`
	want := regexp.MustCompile(pattern)
	var got string
	err := wait.PollUntilContextTimeout(b.tb.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		got = b.Eval(text, selector)
		return want.MatchString(got), nil
	})
	if err != nil {
		b.tb.Fatalf("%s reads %q, want a match for %#q\npage: %s\nerrors: %q", selector, got, pattern, b.Eval("document.body.innerText"), b.Errors())
	}
}

// Click clicks on the first element that a CSS selector finds.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	var found map[string]string
	b.call(http.MethodPost, "/element", object{"using": "css selector", "value": selector}, &found)
	for _, id := range found {
		b.call(http.MethodPost, "/element/"+id+"/click", object{}, nil)
	}
}

// Press presses and releases each key in turn.
func (b *Browser) Press(keys string) {
	b.tb.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	b.call(http.MethodPost, "/actions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}}, nil)
}

// Errors returns what the console has logged as errors since the last call.
func (b *Browser) Errors() (entries []struct{ Message string }) {
	b.tb.Helper()
	b.call(http.MethodPost, "/se/log", object{"type": "browser"}, &entries)
	return entries
}
