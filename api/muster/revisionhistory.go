package muster

// The hub can keep ReplicaSets and ControllerRevisions for the tools that read them.
const (
	// RevisionHistoryLabel on a hub namespace, "true" or "false", overrules the hub's --revision-history there.
	RevisionHistoryLabel = "muster.dev/revision-history"
	// HistoryOfLabel marks such a ReplicaSet or ControllerRevision. It holds a digest of its workload's kind, namespace and name.
	HistoryOfLabel = "muster.dev/history-of"
)
