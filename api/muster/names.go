package muster

// Where muster keeps its own objects.
const (
	// SystemNamespace holds members' credentials and the engine's lease on the hub, and muster's service account in a member.
	SystemNamespace = "muster-system"
	// EngineLease is renewed while an engine runs. Once it lapses, every status on the hub is stale.
	EngineLease = "muster-engine"
	// CaughtUpLabel, on that lease, is the time up to which the bindings reflect every change, in Unix milliseconds by the clock of its renewTime.
	CaughtUpLabel = "muster.dev/caught-up"
	// BacklogAnnotation, on that lease, says in JSON which bindings are behind, so that they hold up no wait for the others.
	BacklogAnnotation = "muster.dev/backlog"
	// FullAnnotation, on that lease, says which limit the hub has reached, so that every replica refuses new work.
	FullAnnotation = "muster.dev/full"
	// HubConfigMap holds the hub's identity under the key "id". While its key "suspended" is "true", nothing is written to any member.
	HubConfigMap = "muster-hub"
	// FieldManager owns the fields that muster writes.
	FieldManager = "muster"
)

// The marks on a copy in a member.
const (
	// HubLabel holds the identity of the hub that owns the copy.
	HubLabel = "muster.dev/hub"
	// BindingAnnotation names the binding that the copy belongs to.
	BindingAnnotation = "muster.dev/binding"
	// RevisionAnnotation is a digest of the manifest that muster applied.
	RevisionAnnotation = "muster.dev/revision"
	// SourceAnnotation identifies the hub object that the copy was last written from, as "UID/CREATED/GENERATION" with CREATED in Unix seconds.
	SourceAnnotation = "muster.dev/source"
	// OmittedAnnotation lists, comma-separated, the defaults that were left out because the member does not know them.
	OmittedAnnotation = "muster.dev/omitted"
	// MadeForAnnotation holds the hub's identity on a namespace that muster made on demand. Such a namespace is no copy, and stays.
	MadeForAnnotation = "muster.dev/made-for"
)

// BindingFinalizer keeps a binding until the engine lets it go.
const BindingFinalizer = "muster.dev/copies"

// What users and the hub say about the removal of copies.
const (
	// PruneRetainedAnnotation set to "true" on a propagation policy or a federated object has implied removals take data too.
	PruneRetainedAnnotation = "muster.dev/prune-retained"
	// PruneAnnotation on a binding lists with commas the clusters whose retained copy is to be deleted. The engine takes it off.
	PruneAnnotation = "muster.dev/prune"
	// DeletionAnnotation on a binding lists with commas the options that its hub objects were deleted with, as "UID/Orphan" or "UID/Foreground".
	DeletionAnnotation = "muster.dev/deletion"
	// CollectedAnnotation on a binding holds the UID of a hub object whose foreground deletion waits only for its copies.
	CollectedAnnotation = "muster.dev/collected"
)

// EvacuateAnnotation set to "true" on a Cluster or KubeFedCluster has the engine delete every copy in that member.
const EvacuateAnnotation = "muster.dev/evacuate"

// NamespacesAnnotation on a Cluster lists with commas the only namespaces in which the hub's credential has rights.
const NamespacesAnnotation = "muster.dev/namespaces"

// ReasonNameClash is that of the Ready condition of a registration whose name an older one holds. It says nothing of the member.
const ReasonNameClash = "NameClash"
