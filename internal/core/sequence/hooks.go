package sequence

import (
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/helm"
)

// Forever leaves it to Helm's timeout to end a wait.
const Forever = time.Duration(math.MaxInt64)

// HookPatience returns how long a hook waits for another object of its namespace, or a cluster-scoped one, to reach a cluster.
// In a single cluster that object would be there by the time that Helm creates the hook. The release may be unknown.
func HookPatience(hook metav1.Object, release string, kind schema.GroupKind, other metav1.Object) time.Duration {
	before, after := helm.Timing(hook)
	mark, _ := application.Of(other)
	switch {
	case helm.Awaits(kind, other):
		return 0 // Helm has waited for it, or has yet to come to it
	case application.IsHelmHook(other), kind == definitionKind:
		return Patience
	case !after, mark.Tool != application.Helm, mark.Namespace != hook.GetNamespace(), release != "" && mark.Name != release:
		return 0
	case before, release == "":
		// The hook may belong to the very upgrade that is to end a halted rollout.
		return Patience
	}
	return Forever
}
