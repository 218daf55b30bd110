package browser

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Screen is the size of a device's viewport, in CSS pixels.
type Screen struct {
	Name          string
	Width, Height int
}

// The screens that tests use.
var (
	Desktop = Screen{"desktop", 1440, 900}
	Tablet  = Screen{"tablet", 1000, 800}
	Phone   = Screen{"phone", 375, 740}
)

// Show has the window behave as a screen. A real window cannot be as narrow as a phone.
func (b *Browser) Show(screen Screen) {
	b.tb.Helper()
	b.call(http.MethodPost, "/goog/cdp/execute", object{"cmd": "Emulation.setDeviceMetricsOverride", "params": object{
		"width": screen.Width, "height": screen.Height, "deviceScaleFactor": 1, "mobile": screen == Phone,
	}}, nil)
}

// unseen says why a person cannot read all of the first element that a selector finds, even by scrolling up and down.
const unseen = `((e) => {
	if (!e) return 'does not exist';
	e.scrollIntoView({block: 'center', inline: 'nearest'});
	const text = new Range();
	text.selectNodeContents(e);
	const boxes = [...text.getClientRects()].filter((box) => box.width > 2);
	if (!boxes.length) return 'is not drawn';
	if (document.documentElement.scrollWidth > innerWidth) return 'is on a page that is wider than the screen';
	const ends = [boxes[0], boxes.at(-1)].flatMap((box) => [box.left + 1, box.right - 1].map((x) => [x, box.top + box.height / 2]));
	return ends.every(([x, y]) => e.contains(document.elementFromPoint(x, y))) ? '' : 'is cut off or covered';
})(document.querySelector(arguments[0]))`

// AwaitSeen is Await for one element, all of which must also be on the screen. Await alone would read hidden text.
func (b *Browser) AwaitSeen(selector, pattern string) {
	b.tb.Helper()
	b.Await(selector, pattern)
	var why string
	err := wait.PollUntilContextTimeout(b.tb.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		why = b.Eval(unseen, selector)
		return why == "", nil
	})
	if err != nil {
		b.Screenshot("unseen")
		b.tb.Fatalf("%s %s", selector, why)
	}
}

// TabTo presses Tab until the focus is on an element that a selector finds.
func (b *Browser) TabTo(selector string) {
	b.tb.Helper()
	const mostStops = 60
	for range mostStops {
		if b.Eval("document.activeElement.matches(arguments[0])", selector) == "true" {
			return
		}
		b.Press(Tab)
	}
	b.tb.Fatalf("Tab does not reach %s", selector)
}

// Screenshot saves a PNG in the folder $MUSTER_SCREENSHOTS, if that is set.
func (b *Browser) Screenshot(name string) {
	b.tb.Helper()
	folder := os.Getenv("MUSTER_SCREENSHOTS")
	if folder == "" {
		return
	}
	var shot struct{ Data []byte }
	b.call(http.MethodPost, "/goog/cdp/execute", object{"cmd": "Page.captureScreenshot", "params": object{}}, &shot)
	file := filepath.Join(folder, strings.ReplaceAll(b.tb.Name(), "/", "-")+"-"+name+".png")
	if err := os.WriteFile(file, shot.Data, 0o600); err != nil {
		b.tb.Error(err)
	}
}

// For returns the same window, to fail a subtest.
func (b *Browser) For(tb testing.TB) *Browser {
	tb.Helper()
	return &Browser{tb, b.url}
}
