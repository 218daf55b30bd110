//go:build long

package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"runtime"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/engine"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/dialect/karmada"
	"muster.dev/muster/internal/engine/dialect/kubefed"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/sandbox"
)

// runner is the engine under test.
type runner interface {
	start()
	kill()
	goroutines() int
}

// hubProcess is `muster serve`.
type hubProcess struct{ *world }

func (h hubProcess) start() { h.must(h.fleet.Start(h.t.Context(), sandbox.Hub)) }
func (h hubProcess) kill()  { h.must(h.fleet.Kill(sandbox.Hub)) }

// goroutines first waits for the garbage collector to take an ownerless object: it has then started its watch of every type.
func (h hubProcess) goroutines() int {
	const name = "ownerless"
	resource := h.hub.JSON.Resource(notes, namespace)
	_, err := resource.Create(h.t.Context(), json.RawMessage(`{"apiVersion": "example.com/v1", "kind": "Note", "metadata": {"name": "`+name+`",
		"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": "absent"}]}}`))
	h.must(err)
	h.eventually(func() error {
		if _, err := resource.Get(h.t.Context(), name); !kube.IsAbsent(err, name) {
			return errors.New("the garbage collector has yet to learn of the type")
		}
		return nil
	})

	metrics, err := h.hub.Typed.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(h.t.Context())
	h.must(err)
	count, err := strconv.Atoi(string(regexp.MustCompile(`(?m)^go_goroutines (\d+)`).FindSubmatch(metrics)[1]))
	h.must(err)
	return count
}

// localEngine runs in the test's own process.
type localEngine struct {
	*world
	config *rest.Config
	stop   func()
}

func (e *localEngine) start() {
	ctx, cancel := context.WithCancel(e.t.Context())
	ready, done := make(chan struct{}), make(chan error, 1)
	options := engine.Options{
		Dialects: func() []dialect.Dialect { return []dialect.Dialect{&kubefed.Dialect{}, &karmada.Dialect{}} },
		Rules:    kinds.Default(), Default: func(*unstructured.Unstructured) error { return nil },
		SilenceAfter: silenceAfter, Alone: true,
	}
	go func() { done <- engine.Run(ctx, e.config, options, func() { close(ready) }) }()
	e.stop = func() { cancel(); e.must(<-done) }
	select {
	case <-ready:
	case err := <-done:
		e.t.Fatal("the engine does not start: ", err)
	}
}

func (e *localEngine) kill()         { e.stop() }
func (*localEngine) goroutines() int { return runtime.NumGoroutine() }
