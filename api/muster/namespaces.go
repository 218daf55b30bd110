package muster

// What bears on the namespaces that muster makes on demand.
const (
	// FollowsAnnotation is "true" on such a namespace once its labels and annotations follow the hub's.
	FollowsAnnotation = "muster.dev/follows-hub"
	// SkipNamespaceLabel set to "true" on a hub namespace keeps muster from making or changing it in any member, as in Karmada.
	SkipNamespaceLabel = "namespace.karmada.io/skip-auto-propagation"
)
