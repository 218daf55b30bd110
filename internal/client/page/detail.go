package page

import (
	"context"
	"encoding/json"
	"net/http"

	"muster.dev/muster/internal/client/describe"
	"muster.dev/muster/internal/client/view"
)

// podsShown is the most pods of one copy that the page gets.
const podsShown = 20

// Details answers what the panel asks about its workload. describe.Reader is one.
type Details interface {
	Origin(ctx context.Context, s *view.Snapshot, w *view.Workload) describe.Origin
	Copy(ctx context.Context, s *view.Snapshot, w *view.Workload, cluster string) describe.Copy
	Log(ctx context.Context, s *view.Snapshot, w *view.Workload, request describe.LogRequest) describe.Log
}

// aboutWorkload answers a request that names a workload of the latest frame.
func (s *Server) aboutWorkload(answer func(*http.Request, *view.Snapshot, view.Workload) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := s.feedFor(r).latest.Load()
		found, ok := now.workloads[r.URL.Query().Get("id")]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer(r, now.snapshot, *found.value)) // fails only if the page has left
	}
}

func detail(_ *http.Request, snapshot *view.Snapshot, w view.Workload) any {
	w.PassedOver = snapshot.PassedOver(&w)
	return w
}

func (s *Server) origin(r *http.Request, snapshot *view.Snapshot, w view.Workload) any {
	return s.details.Origin(r.Context(), snapshot, &w)
}

func (s *Server) events(r *http.Request, _ *view.Snapshot, w view.Workload) any {
	var answer struct {
		Events []view.Event `json:"events,omitempty"`
		Error  string       `json:"error,omitempty"`
	}
	var err error
	if answer.Events, err = s.source.Events(r.Context(), &w); err != nil {
		answer.Error = err.Error()
	}
	return answer
}

func (s *Server) copy(r *http.Request, snapshot *view.Snapshot, w view.Workload) any {
	var answer struct {
		describe.Copy
		MorePods int `json:"morePods,omitempty"`
	}
	answer.Copy = s.details.Copy(r.Context(), snapshot, &w, r.URL.Query().Get("cluster"))
	if extra := len(answer.Pods) - podsShown; extra > 0 {
		answer.Pods, answer.MorePods = answer.Pods[:podsShown], extra
	}
	return answer
}

func (s *Server) log(r *http.Request, snapshot *view.Snapshot, w view.Workload) any {
	asked := r.URL.Query()
	return s.details.Log(r.Context(), snapshot, &w, describe.LogRequest{
		Cluster: asked.Get("cluster"), Pod: asked.Get("pod"), Container: asked.Get("container"), Run: describe.Run(asked.Get("run")),
	})
}
