package status

import (
	"math"

	"muster.dev/muster/api/muster"
)

// add sums counters. It never wraps around, and takes a negative one for zero.
func add(a, b int32) int32 {
	return int32(min(int64(max(a, 0))+int64(max(b, 0)), math.MaxInt32))
}

// combine brings an amount per target into the unit of the hub's spec: the sum when replicas are divided, the largest
// when they are duplicated. Negative amounts count as none, so one cluster's surplus never hides another's lack.
func (h *hub) combine(amount func(*target) int32) int32 {
	var combined int32
	for _, t := range h.targets {
		if h.Divided {
			combined = add(combined, amount(t))
		} else {
			combined = max(combined, amount(t))
		}
	}
	return combined
}

// lack is how far a counter falls short of the copies' own desired counts.
func (h *hub) lack(counter func(*target) int32) int32 {
	return h.combine(func(t *target) int32 { return t.replicas.Desired - counter(t) })
}

// level returns a counter in the unit of the hub's spec: what is wanted, less the lack.
func (h *hub) level(wanted int32, counter func(*target) int32) int32 {
	if len(h.targets) == 0 {
		return 0
	}
	return max(0, wanted-h.lack(counter))
}

// levelOrMore is level, which once nothing lacks also shows the replicas that have yet to go.
func (h *hub) levelOrMore(wanted int32, counter func(*target) int32) int32 {
	if h.lack(counter) > 0 || len(h.targets) == 0 {
		return h.level(wanted, counter)
	}
	return add(wanted, h.combine(func(t *target) int32 { return counter(t) - t.replicas.Desired }))
}

// counters are the five counters in the unit of the hub's spec, within the bounds that the API server sets them.
func (h *hub) counters(wanted int32) muster.Replicas {
	r := muster.Replicas{Desired: wanted, Current: h.levelOrMore(wanted, created)}
	r.UpToDate = min(r.Current, h.level(wanted, upToDate))
	r.Ready = min(r.Current, h.level(wanted, ready))
	r.Available = min(r.Ready, h.level(wanted, available))
	return r
}

func created(t *target) int32   { return t.replicas.Current }
func ready(t *target) int32     { return t.replicas.Ready }
func available(t *target) int32 { return t.replicas.Available }

// upToDate counts nothing in a status that describes an older manifest.
func upToDate(t *target) int32 {
	if !t.current && !t.silent {
		return 0
	}
	return t.replicas.UpToDate
}
