package engine

import (
	"context"
	"fmt"
	"sync/atomic"

	"muster.dev/muster/internal/engine/dialect"
)

// Limits are how much a hub takes on. Zero is no limit.
type Limits struct{ Workloads, Copies int64 }

// load is what the bindings come to.
type load struct{ workloads, copies atomic.Int64 }

// whyFull says which limit the hub has reached, if any.
func (l Limits) whyFull(now *load) string {
	const remedy = "; what runs is unharmed. Delete some, raise %s if the hub has the memory, or run a second hub"
	switch workloads, copies := now.workloads.Load(), now.copies.Load(); {
	case l.Workloads > 0 && workloads >= l.Workloads:
		return fmt.Sprintf("the hub has reached its limit of %d workloads"+remedy, l.Workloads, "--max-workloads")
	case l.Copies > 0 && copies >= l.Copies:
		return fmt.Sprintf("the hub has reached its limit of %d copies"+remedy, l.Copies, "--max-copies")
	}
	return ""
}

// WhyFull says why the hub takes no new workload or member, or is empty while it does. Any replica knows, from the lease.
func (p *Previewer) WhyFull() string {
	if why := p.full.Load(); why != nil {
		return *why
	}
	return ""
}

// Selected reports whether a new object would be a workload.
func (p *Previewer) Selected(ctx context.Context, edit dialect.Edit) bool {
	why, err := p.Undelivered(ctx, edit)
	return err == nil && why == ""
}
