package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/plan"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/manifest"
)

// otherManagers are the tools that put an object back or prune it, by the label or annotation that each leaves on it.
var otherManagers = []struct{ mark, name string }{
	{"karmada.io/managed", "Karmada"},
	{"kubefed.io/managed", "KubeFed"},
	{"argocd.argoproj.io/tracking-id", "Argo CD"},
	{"kustomize.toolkit.fluxcd.io/name", "Flux"},
	{"helm.toolkit.fluxcd.io/name", "Flux"},
}

// checkSameCluster keeps one cluster's object from overwriting another's, where both the hub and the cluster show its ID.
func (a *Adoption) checkSameCluster(ctx context.Context) error {
	var registered, reached string
	if c, err := kube.Decode[cluster.Cluster](a.clients.JSON.Resource(cluster.Clusters, "").Get(ctx, a.options.Cluster)); err == nil {
		registered = c.Spec.ID
	}
	if system, err := a.member.Resource(namespaces).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{}); err == nil {
		reached = string(system.GetUID())
	}
	if registered != "" && reached != "" && registered != reached {
		return fmt.Errorf("the cluster at %s is not the member %s", a.options.Member.Host, a.options.Cluster)
	}
	return nil
}

// checkOwner refuses an object that is not free to be taken. Its error continues a sentence about the object.
func (a *Adoption) checkOwner(ctx context.Context, running *unstructured.Unstructured) error {
	labels, annotations := running.GetLabels(), running.GetAnnotations()
	deliverable, why := render.Propagates(a.Key, running)
	switch owner := metav1.GetControllerOf(running); {
	case owner != nil:
		return fmt.Errorf("is controlled by %s %s; adopt that instead", owner.Kind, owner.Name)
	case !deliverable:
		return errors.New("cannot be delivered by a hub: " + why)
	case running.GetDeletionTimestamp() != nil:
		return errors.New("is being deleted")
	case labels["kubefed.io/managed"] == "false":
		return errors.New("is labelled kubefed.io/managed=false, to be left alone")
	case a.options.Force:
		return nil
	}
	const remedy = "; once that no longer writes or prunes it, give --force"
	if id := labels[muster.HubLabel]; id != "" && id != a.hubIdentity(ctx) {
		return errors.New("belongs to the hub " + id + remedy)
	}
	for _, manager := range otherManagers {
		if labels[manager.mark] != "" || annotations[manager.mark] != "" {
			return errors.New("is managed by " + manager.name + remedy)
		}
	}
	if release := annotations["meta.helm.sh/release-name"]; release != "" {
		a.Notes = append(a.Notes, fmt.Sprintf("uninstalling the Helm release %s in %s would still delete it there", release, a.options.Cluster))
	}
	return nil
}

// hubIdentity is empty for a user who may not read it.
func (a *Adoption) hubIdentity(ctx context.Context) string {
	settings, err := a.clients.Typed.CoreV1().ConfigMaps(muster.SystemNamespace).Get(ctx, muster.HubConfigMap, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return settings.Data[hubcache.IdentityKey]
}

// noteAutoscaler only informs: the engine finds a member's autoscalers by itself.
func (a *Adoption) noteAutoscaler(ctx context.Context) {
	resource := a.member.Resource(autoscalingv1.SchemeGroupVersion.WithResource("horizontalpodautoscalers"))
	list, err := resource.Namespace(a.Key.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, autoscaler := range list.Items {
		target, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
		if target["kind"] == a.Key.Kind && target["name"] == a.Key.Name {
			a.Notes = append(a.Notes, fmt.Sprintf("the autoscaler %s in %s goes on choosing the replicas there", autoscaler.GetName(), a.options.Cluster))
		}
	}
}

// checkOutcome has the manifests previewed, and refuses unless the engine would take the object over and do no more.
func (a *Adoption) checkOutcome(ctx context.Context) error {
	options := a.options.Options
	options.FieldManager = fieldManager
	for _, object := range a.Manifests() {
		options.Objects = append(options.Objects, manifest.Object{Unstructured: object})
	}
	report, err := plan.Run(ctx, options)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(report.Workloads, func(w plan.Workload) bool {
		return w.APIVersion == a.object.GetAPIVersion() && w.Kind == a.Key.Kind && w.Namespace == a.Key.Namespace && w.Name == a.Key.Name
	})
	if at < 0 {
		return fmt.Errorf("no policy can deliver %s", a.Key)
	}
	if err := checkStaysInPlace(&report.Workloads[at], a.options.Cluster); err != nil {
		return fmt.Errorf("cannot adopt %s: %w", a.Key, err)
	}
	if a.policy != nil && report.Workloads[at].Policy != a.policy.GetKind()+"/"+a.policy.GetName() {
		a.policy = nil // another outranks it, and does the same
	}
	for i, w := range report.Workloads {
		if i != at {
			a.Notes = append(a.Notes, w.String()+" is delivered too; see `muster adopt --dry-run ... | muster plan -f -`")
		}
	}
	a.Notes = append(a.Notes, report.Notes...)
	return nil
}

func checkStaysInPlace(w *plan.Workload, cluster string) error {
	var clusters []string
	for _, c := range w.Copies {
		clusters = append(clusters, c.Cluster)
	}
	switch {
	case w.Unknown != "":
		return fmt.Errorf("where it would go cannot be told: %s", w.Unknown)
	case w.Verdict != nil:
		return errors.New(w.Verdict.Message)
	case !slices.Equal(clusters, []string{cluster}):
		return fmt.Errorf("%s would hold it, and send it to %s; narrow that policy first", w.Policy, strings.Join(clusters, ", "))
	case len(w.Copies[0].Overrides) > 0:
		return fmt.Errorf("%s would change it; exclude it from that first", strings.Join(w.Copies[0].Overrides, " and "))
	case !w.Adopts:
		return fmt.Errorf("%s would hold it, and lacks conflictResolution: Overwrite", w.Policy)
	case w.Copies[0].Action != plan.Create && w.Copies[0].Action != plan.Update:
		return fmt.Errorf("nothing would be written to %s: %s", cluster, w.Copies[0].Note)
	}
	return nil
}
