package workload

// Hook is a Job or Pod that Helm creates, and whose end it waits for.
type Hook struct {
	// Release is the name of its release, or empty if that cannot be told.
	Release string
}
