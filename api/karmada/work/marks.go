package work

// What an object can say for itself. Each copy's own, after overrides, is the one that counts.
const (
	// RetainReplicasLabel, set to "true", leaves the count of an existing copy to its member.
	RetainReplicasLabel = "resourcetemplate.karmada.io/retain-replicas"
	// ConflictResolutionAnnotation is "overwrite" or "abort", and outranks the policy's conflictResolution.
	ConflictResolutionAnnotation = "work.karmada.io/conflict-resolution"
)

// TemplateGenerationAnnotation shows a statusReflection script which generation of the hub object a copy holds. No copy stores it.
const TemplateGenerationAnnotation = "resourcetemplate.karmada.io/generation"
