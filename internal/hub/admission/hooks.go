package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/helm"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/engine/dialect"
)

// admitHelm tells Helm's user of the hooks that cannot run, or did not succeed. Helm itself shows no cluster and no cause.
func (r Rules) admitHelm(ctx context.Context, request admission.Attributes) (warnings []string, err error) {
	if r.Previewer == nil || request.GetSubresource() != "" {
		return nil, nil
	}
	object, _ := meta.Accessor(request.GetObject()) // nil for a deletion
	old, _ := meta.Accessor(request.GetOldObject()) // nil for a creation
	kind := request.GetKind().GroupKind()
	options, creates := request.GetOperationOptions().(*metav1.CreateOptions)
	switch {
	case creates && object != nil && application.IsHelmHook(object):
		// Whoever applies a rendered chart with another tool may well apply its policy afterwards.
		if strings.Contains(strings.ToLower(options.FieldManager), "helm") {
			return r.admitHook(ctx, request, object)
		}
	case old == nil:
	case object == nil && helm.Awaits(kind, old) && helm.DeletedOnFailure(old):
		return r.hookWarnings(ctx, request, func(hook metav1.Object) bool { return hook.GetUID() == old.GetUID() }), nil
	case object != nil && helm.RecordsFailure(kind, object) && !helm.RecordsFailure(kind, old):
		started := old.GetCreationTimestamp().Time
		return r.hookWarnings(ctx, request, func(hook metav1.Object) bool { return !hook.GetCreationTimestamp().Time.Before(started) }), nil
	}
	return nil, nil
}

// admitHook refuses a hook that Helm would wait for and that would run nowhere, and warns of any other that goes nowhere.
func (r Rules) admitHook(ctx context.Context, request admission.Attributes, hook metav1.Object) (warnings []string, err error) {
	key := keyOf(request, hook)
	awaited, patience := helm.Awaits(key.GroupKind, hook), time.Second
	if awaited {
		patience = 5 * time.Second
	} else if travels, _ := render.PropagatesIfNamed(key, hook); !travels {
		return nil, nil
	}

	head := meta.AsPartialObjectMetadata(hook)
	head.SetGroupVersionKind(request.GetKind())
	edit := dialect.Edit{Kind: request.GetKind(), Namespace: key.Namespace, Name: key.Name}
	if edit.JSON, err = json.Marshal(head); err != nil {
		return nil, err
	}
	// The policy and the release's record may be only moments older than the hook.
	var why string
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		reason, err := r.Previewer.Undelivered(ctx, edit)
		if err == nil {
			why = reason
		}
		return err == nil && why == "", nil
	})
	switch {
	case why == "":
		return nil, nil
	case awaited:
		return nil, fmt.Errorf("this Helm hook would run in no cluster: %s", why)
	}
	return []string{fmt.Sprintf("the hook %s %s reaches a member only if a workload brings it along: %s", key.Kind, key.Name, why)}, nil
}

func (r Rules) hookWarnings(ctx context.Context, request admission.Attributes, chosen func(metav1.Object) bool) []string {
	ctx, cancel := context.WithTimeout(ctx, previewLimit)
	defer cancel()
	reports, _ := r.Previewer.UnfinishedHooks(ctx, request.GetNamespace(), chosen) // the bindings say the same
	for i := range reports {
		reports[i] = text.Excerpt(reports[i])
	}
	return reports
}
