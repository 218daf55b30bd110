package undelivered

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

// The reasons for which a part is Missing.
const (
	// NoPolicy means that no policy selects it.
	NoPolicy = "NoPolicy"
	// MissesCluster means that it is delivered, but not everywhere that its workload is.
	MissesCluster = "MissesCluster"
	// NotInMember means that a pod needs it, and neither the member nor the hub has it.
	NotInMember = "NotInMember"
	// NeverPropagated means that it is where nothing leaves the hub.
	NeverPropagated = "NeverPropagated"
)

const (
	clusterPolicy    = "ClusterPropagationPolicy"
	namespacedPolicy = "PropagationPolicy"
)

// Finding is an object that is not where it is needed.
type Finding struct {
	// Key is that of the hub object, and APIVersion its version.
	workload.Key
	APIVersion string
	// Absent is true if the hub lacks it too.
	Absent bool
	// Policy holds it, as "Kind/name". It is empty if none does.
	Policy string
	// Gap is empty for an object without a policy, if no workload misses it.
	Gap Gap
	// Needed is true if the gap's workload cannot start without it.
	Needed bool
	// WorkloadPolicy holds the gap's workload, as "Kind/name", if any does.
	WorkloadPolicy string
}

// Explain returns the object's verdict, and the selector that would deliver it, if one would.
func (f *Finding) Explain() (muster.Verdict, *policy.ResourceSelector) {
	isFederated := f.Group == kubefed.TypesGroupVersion.Group
	switch propagates, why := render.Propagates(f.Key, &metav1.ObjectMeta{}); {
	case isFederated && f.Policy == "":
		return muster.Missing.Because(NoPolicy, "no enabled FederatedTypeConfig covers it, so it goes to no cluster: see `muster enable`"), nil
	case isFederated:
		return muster.Missing.Because(MissesCluster, "it is not placed in %s: widen its spec.placement", f.where()), nil
	case !propagates && f.Namespace != metav1.NamespaceSystem:
		return muster.Missing.Because(NeverPropagated, "%s: move it to another namespace", why), nil
	}
	selector, home := f.selector()
	add := fmt.Sprintf("add %s to the resourceSelectors of %s", flowStyle(selector), home)
	switch {
	case f.Absent:
		return muster.Missing.Because(NotInMember, "it is neither on the hub nor in %s: create it there, or on the hub and %s", f.where(), add), selector
	case f.Policy == "" && f.Needed:
		return muster.Missing.Because(NoPolicy, "no policy sends it to %s: %s, or set propagateDeps", f.where(), add), selector
	case f.Policy == "":
		return muster.Missing.Because(NoPolicy, "no policy selects it: %s", add), selector
	case f.Policy == home:
		return muster.Missing.Because(MissesCluster, "%s does not send it to %s: %s", f.Policy, f.where(), placedApart), nil
	}
	return muster.Missing.Because(MissesCluster, "%s does not send it to %s: widen that policy's placement, or take it out of that policy and %s",
		f.Policy, f.where(), add), selector
}

const placedApart = "that policy places each object by itself, so give this one a policy that covers every cluster which the workload may get"

func (f *Finding) where() string {
	const shown = 3
	clusters := strings.Join(f.Gap.Clusters, ", ")
	if extra := len(f.Gap.Clusters) - shown; extra > 1 {
		clusters = fmt.Sprintf("%s and %d more", strings.Join(f.Gap.Clusters[:shown], ", "), extra)
	}
	does := "runs"
	if f.Needed {
		does = "needs it"
	}
	return fmt.Sprintf("%s, where %s/%s %s", clusters, strings.ToLower(f.Gap.Workload.Kind), f.Gap.Workload.Name, does)
}

// selector also says which policy to add it to: the workload's own, if that can reach the object.
func (f *Finding) selector() (selector *policy.ResourceSelector, home string) {
	selector = &policy.ResourceSelector{APIVersion: f.APIVersion, Kind: f.Kind, Namespace: f.Namespace, Name: f.Name}
	switch kind, _, _ := strings.Cut(f.WorkloadPolicy, "/"); {
	case f.Namespace == metav1.NamespaceSystem:
		return selector, "a " + clusterPolicy + " with allowKubeSystem"
	case kind == clusterPolicy:
		return selector, f.WorkloadPolicy
	case f.Namespace == "":
		return selector, "a " + clusterPolicy
	case kind == namespacedPolicy && f.Namespace == f.Gap.Workload.Namespace:
		home = f.WorkloadPolicy
	default:
		home = "a " + namespacedPolicy + " in " + f.Namespace
	}
	selector.Namespace = ""
	return selector, home
}

// flowStyle writes a selector as one line of YAML.
func flowStyle(s *policy.ResourceSelector) string {
	line := "{apiVersion: " + scalar(s.APIVersion) + ", kind: " + scalar(s.Kind)
	if s.Namespace != "" {
		line += ", namespace: " + scalar(s.Namespace)
	}
	return line + ", name: " + scalar(s.Name) + "}"
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9./-]*$`)

// scalar quotes a name that YAML would take for something else, such as "no", "1e3" or "a,b".
func scalar(name string) string {
	if plainScalar.MatchString(name) {
		if written, err := yaml.Marshal(name); err == nil && string(written) == name+"\n" {
			return name
		}
	}
	return strconv.QuoteToASCII(name)
}
