package placement

import (
	"cmp"
	"math/bits"
	"slices"
)

// apportion hands out up to n replicas by weight, on top of the present shares and within the bounds, and returns the rest.
//
// It is Webster's method: each replica goes to the slot with the highest weight/(2*share+1), and lots break ties.
// So the shares for n+1 are those for n and one more.
func apportion(slots []*slot, n int64) int64 {
	takers := make([]*slot, 0, len(slots))
	var space int64
	for _, s := range slots {
		if s.weight > 0 && s.share < s.bound {
			takers = append(takers, s)
			space += s.bound - s.share
		}
	}
	if space <= n {
		for _, s := range takers {
			s.share = s.bound
		}
		return n - space
	}

	// Give every slot its share at the highest rate that n can pay for, and the rest to those that are about to round up.
	rate := highestRate(takers, n)
	next := takers[:0]
	for _, s := range takers {
		share := s.shareAt(rate)
		n -= share - s.share
		if s.share = share; s.shareAt(rate+1) > share {
			next = append(next, s)
		}
	}
	slices.SortFunc(next, func(a, b *slot) int {
		if order := cmp.Compare(b.weight*(2*a.share+1), a.weight*(2*b.share+1)); order != 0 {
			return order
		}
		return cmp.Compare(a.tieBreak, b.tieBreak)
	})
	for _, s := range next[:n] {
		s.share++
	}
	return 0
}

// shareAt is a slot's share at a rate of replicas per unit of weight. A rate has 32 binary places,
// so that its smallest step is worth less than a replica at any weight.
func (s *slot) shareAt(rate uint64) int64 {
	high, low := bits.Mul64(uint64(s.weight), rate)
	rounded := int64(high<<32|low>>32) + int64(low>>31&1)
	return min(max(rounded, s.share), s.bound)
}

// highestRate finds, bit by bit, the rate at which the slots take all of n, or as much as they can without exceeding it.
func highestRate(slots []*slot, n int64) (rate uint64) {
	var top int64
	for _, s := range slots {
		top = max(top, (s.share+n)/s.weight+1)
	}
	for step, given := uint64(1)<<min(bits.Len64(uint64(top))+31, 62), int64(0); step > 0 && given < n; step >>= 1 {
		var sum int64
		for _, s := range slots {
			sum += s.shareAt(rate+step) - s.share
		}
		if sum <= n {
			rate, given = rate+step, sum
		}
	}
	return rate
}

// resize brings the previous shares to a new total, in proportion.
func resize(slots []*slot, total int64) {
	for _, s := range slots {
		s.weight, s.share, s.bound = max(s.previousShare(), 1), 0, s.previousShare()
	}
	left := apportion(slots, total)
	for _, s := range slots {
		s.bound = unbounded
	}
	apportion(slots, left)
}
