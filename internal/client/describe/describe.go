// Package describe reads what a snapshot leaves out about one workload: why it is where it is, and what goes on in each copy.
//
// Every read is made with the user's own rights, and one that fails becomes a note.
// The JSON form of its values is public: fields may be added, and none may change.
package describe

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/client/pods"
	"muster.dev/muster/internal/client/view"
)

// Story is all that is known of one workload.
type Story struct {
	Workload view.Workload `json:"workload"`
	Origin
	// Events are those of the hub object, newest first.
	Events []view.Event `json:"events,omitempty"`
	// Copies are those that were looked into.
	Copies []Copy `json:"copies,omitempty"`
}

// Reader reads from a hub and through its proxy, or from contexts.
type Reader struct {
	fleet view.Fleet
	// hub is nil without one.
	hub     *rest.Config
	member  func(cluster string) (*rest.Config, error)
	timeout time.Duration
}

// NewReader returns a reader that has the fleet's credentials.
func NewReader(fleet view.Fleet) *Reader {
	r := &Reader{fleet: fleet, member: func(string) (*rest.Config, error) { return nil, errors.New("there is no way to it") }}
	switch from := fleet.(type) {
	case view.Hub:
		r.hub, r.timeout = from.Config, from.Timeout
		r.member = func(cluster string) (*rest.Config, error) { return pods.Through(from.Config, cluster), nil }
	case view.Contexts:
		r.timeout = from.Timeout
		r.member = func(cluster string) (*rest.Config, error) { return from.Configs[cluster]() }
	}
	return r
}

// Story reads all but the copies, and so asks no member.
func (r *Reader) Story(ctx context.Context, s *view.Snapshot, w view.Workload) Story {
	w.PassedOver = s.PassedOver(&w)
	story := Story{Workload: w, Origin: r.Origin(ctx, s, &w)}
	if r.hub != nil {
		var err error
		if story.Events, err = r.fleet.Events(ctx, &w); err != nil {
			story.Notes = append(story.Notes, "cannot read its events: "+err.Error())
		}
	}
	return story
}

// cannotRead says why a server did not give what it was asked for.
func cannotRead(what, server string, err error) string {
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return fmt.Sprintf("cannot read %s: %v", what, err)
	}
	return fmt.Sprintf("cannot read %s: %s %v", what, server, view.Explain(err))
}
