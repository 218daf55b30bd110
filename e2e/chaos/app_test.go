//go:build long

package chaos

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
)

const (
	replicas = 6
	// canary is the first stage of every rollout, and a target of every staged app.
	canary = "east"
)

// appType is a type that members hold.
type appType struct {
	kind     string
	resource schema.GroupVersionResource
}

var (
	deploymentType = appType{"Deployment", deployments}
	noteType       = appType{"Note", notes}
	claimType      = appType{"PersistentVolumeClaim", claims}
)

// app is one name, with a placement of its own.
type app struct {
	name string
	appType
	federated, divided, staged bool
	// mounts is a claim that no policy selects, and that follows the app as its dependency.
	mounts string
	// A permanent app is never deleted, and a pinned one never moved, so that any such removal is a fault.
	permanent, pinned bool

	// image is what an edit changes. It is empty while the hub object does not exist.
	image    string
	clusters []string
}

// contested shares its name with an object of each member's own.
const contested = "contested"

func newApps() []*app {
	apps := []*app{{name: contested, appType: deploymentType}}
	for _, pattern := range []app{
		{name: "deployment", appType: deploymentType},
		{name: "note", appType: noteType},
		{name: "claim", appType: claimType},
		{name: "divided", appType: deploymentType, divided: true},
		{name: "staged", appType: deploymentType, staged: true},
		{name: "mounting", appType: deploymentType, mounts: "volume"},
		{name: "federated", appType: deploymentType, federated: true},
		{name: "federated-claim", appType: claimType, federated: true},
	} {
		for i := range 3 {
			a := pattern
			a.name = fmt.Sprint(a.name, "-", i)
			if a.mounts != "" {
				a.mounts = fmt.Sprint(a.mounts, "-", i)
			}
			// A move may delete anything but a claim.
			a.permanent, a.pinned = i == 0, i == 0 && a.appType != claimType
			apps = append(apps, &a)
		}
	}
	return apps
}

// hubType is that of the app's hub object.
func (a *app) hubType() appType {
	if !a.federated {
		return a.appType
	}
	return appType{kubefed.KindPrefix + a.kind, kubefed.TypesGroupVersion.WithResource("federated" + a.resource.Resource)}
}

func (a *app) binding() string { return a.name + "-" + strings.ToLower(a.hubType().kind) }

// content is the object's fields below its metadata, with its image.
func (a *app) content() string {
	switch a.appType {
	case noteType:
		return fmt.Sprintf(`"spec": {"image": %q}`, a.image)
	case claimType:
		return `"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}`
	}
	volumes := ""
	if a.mounts != "" {
		volumes = fmt.Sprintf(`"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": %q}}],`, a.mounts)
	}
	return fmt.Sprintf(`"spec": {"replicas": %d, "selector": {"matchLabels": {"app": %[2]q}}, "template": {
		"metadata": {"labels": {"app": %[2]q}}, "spec": {%s "containers": [{"name": "app", "image": %q}]}}}`, replicas, a.name, volumes, a.image)
}

// manifest is the hub object. The image is a label too, since a claim has no field that can be edited.
func (a *app) manifest() json.RawMessage {
	hubType := a.hubType()
	head := fmt.Sprintf(`"apiVersion": %q, "kind": %q`, hubType.resource.GroupVersion(), hubType.kind)
	labels := fmt.Sprintf(`"labels": {"image": %q}`, a.image)
	if !a.federated {
		return fmt.Appendf(nil, `{%s, "metadata": {"name": %q, %s}, %s}`, head, a.name, labels, a.content())
	}
	clusters := `{"name": "` + strings.Join(a.clusters, `"}, {"name": "`) + `"}`
	return fmt.Appendf(nil, `{%s, "metadata": {"name": %q}, "spec": {"template": {"metadata": {%s}, %s}, "placement": {"clusters": [%s]}}}`,
		head, a.name, labels, a.content(), clusters)
}

func (a *app) selector() policy.ResourceSelector {
	return policy.ResourceSelector{APIVersion: a.resource.GroupVersion().String(), Kind: a.kind, Name: a.name}
}

func (a *app) policy() policy.PropagationPolicy {
	p := policy.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policy.GroupVersion.String(), Kind: "PropagationPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name},
		Spec: policy.PropagationSpec{
			ResourceSelectors: []policy.ResourceSelector{a.selector()},
			PropagateDeps:     a.mounts != "",
			Placement:         policy.Placement{ClusterAffinity: &policy.ClusterAffinity{ClusterNames: a.clusters}},
		},
	}
	if a.divided {
		p.Spec.Placement.ReplicaScheduling = &policy.ReplicaScheduling{
			ReplicaSchedulingType: policy.Divided, ReplicaDivisionPreference: policy.Weighted,
		}
	}
	return p
}

var claims = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
