package hub

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

func call(ctx context.Context, t *testing.T, handler http.HandlerFunc) (*http.Response, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://hub/api", nil)
	if err != nil {
		t.Fatal(err)
	}
	return inProcess{handler}.RoundTrip(request)
}

func TestInProcessAnswersAreWholeAndKnowNothingOfTheCaller(t *testing.T) {
	type user struct{}
	response, err := call(context.WithValue(t.Context(), user{}, "alice"), t, func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(user{}) != nil {
			t.Error("the caller's context carried over")
		}
		http.Error(w, "taken", http.StatusConflict)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusConflict || string(body) != "taken\n" {
		t.Errorf("got %d, %q, %v", response.StatusCode, body, err)
	}
}

func TestInProcessStreamsEndWithEitherSide(t *testing.T) {
	for _, end := range []string{"close", "cancel", "panic"} {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		read, ended := make(chan struct{}), make(chan struct{})
		response, err := call(ctx, t, func(w http.ResponseWriter, r *http.Request) {
			defer close(ended)
			_, _ = io.WriteString(w, "event")
			w.(http.Flusher).Flush()
			if <-read; end == "panic" {
				panic(http.ErrAbortHandler)
			}
			<-r.Context().Done()
		})
		if err != nil {
			t.Fatal(err)
		}
		var event strings.Builder
		if _, err := io.CopyN(&event, response.Body, 5); err != nil || event.String() != "event" {
			t.Fatalf("%s: got %q, %v", end, &event, err)
		}
		close(read)
		switch end {
		case "close":
			response.Body.Close()
		case "cancel":
			cancel()
		}
		<-ended
		// A clean end would pass for proof that the watch was alive.
		if _, err := response.Body.Read(make([]byte, 1)); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("%s: the next read gives %v", end, err)
		}
	}
}
