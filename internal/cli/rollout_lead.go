package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/core/rollout"
	"muster.dev/muster/internal/core/text"
)

// aimAt has the command be about a lead instead of the object that the user named.
func (t *rolloutTarget) aimAt(lead work.PartReference) {
	kind := strings.ToLower(lead.Kind)
	if lead.Group != "" {
		kind += "." + lead.Group
	}
	t.query.Targets = []view.Target{{Type: kind, Name: lead.Name}}
	if lead.Namespace != "" {
		t.query.Namespace = lead.Namespace
	}
}

// followApplication aims at the lead if the user named another part of an application, which has one rollout for them all.
func (t *rolloutTarget) followApplication(ctx context.Context, notes io.Writer) {
	snapshot, err := view.Read(ctx, t.hub, t.query)
	if err != nil || len(snapshot.Workloads) != 1 {
		return // the command's own read says what is wrong
	}
	w := &snapshot.Workloads[0]
	if r := w.Rollout; r != nil && r.Application != "" && len(r.Follows) == 1 {
		t.aimAt(r.Follows[0])
		fmt.Fprintln(notes, text.Plain(fmt.Sprintf("%s is a part of the application %s, whose rollout %s leads.", w.Ref(), r.Application, r.Follows[0])))
	}
}

// leadOf returns the workload that hears the requests for a ConfigMap or Secret which is staged with it.
func (s *steering) leadOf(ctx context.Context, w *view.Workload) (*view.Workload, error) {
	switch leads := rollout.Leads(w.Rollout); {
	case len(w.Rollout.Follows) > 1:
		return nil, fmt.Errorf("%s is staged with %s; name one of those", w.Ref(), leads)
	case s.to != 0:
		return nil, fmt.Errorf("%s is staged with %s; name that, and one of its revisions", w.Ref(), leads)
	}
	s.aimAt(w.Rollout.Follows[0])
	lead, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	part := work.PartReference{Group: schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).Group, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
	if lead.Rollout.Part(part, &w.Rollout.Revision) == nil && s.aboutRevision {
		return nil, fmt.Errorf("%s is staged with %s, whose present revision does not change it; name that", w.Ref(), lead.Ref())
	}
	return lead, nil
}
