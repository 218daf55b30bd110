//go:build long && race

package chaos

// The race detector sees only this process, so the engine runs in it.
func init() { *inProcess = true }
