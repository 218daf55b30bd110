package placement

import (
	"cmp"
	"container/heap"
	"math/bits"
)

// apportion hands out up to n replicas by weight, on top of the present shares and within the bounds, and returns the rest.
//
// It is Webster's method: each replica goes to the slot with the highest weight/(2*share+1), and lots break ties.
// So the shares for n+1 are those for n and one more.
func apportion(slots []*slot, n int64) int64 {
	var takers queue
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
	n -= leap(takers, n)
	heap.Init(&takers)
	for n > 0 {
		if s := takers[0]; s.share < s.bound {
			s.share++
			n--
			heap.Fix(&takers, 0)
		} else {
			heap.Pop(&takers)
		}
	}
	return 0
}

// leap hands out all but about one replica a slot in one go, as Webster's method would, and returns how many.
// It searches for a rate of replicas per unit of weight, a number with 32 binary places.
func leap(slots []*slot, n int64) (given int64) {
	shareAt := func(s *slot, rate uint64) int64 {
		high, low := bits.Mul64(uint64(s.weight), rate)
		rounded := int64(high<<32|low>>32) + int64(low>>31&1)
		return min(max(rounded, s.share), s.bound)
	}
	var rate uint64
	var top int64
	for _, s := range slots {
		top = max(top, (s.share+n)/s.weight+1)
	}
	for step := uint64(1) << min(bits.Len64(uint64(top))+31, 62); step > 0 && n-given > int64(len(slots)); step >>= 1 {
		var sum int64
		for _, s := range slots {
			sum += shareAt(s, rate+step) - s.share
		}
		if sum <= n {
			rate, given = rate+step, sum
		}
	}
	for _, s := range slots {
		s.share = shareAt(s, rate)
	}
	return given
}

// queue is a heap with the slot that is next in line on top.
type queue []*slot

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(s any)   { *q = append(*q, s.(*slot)) }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(cmp.Compare(b.weight*(2*a.share+1), a.weight*(2*b.share+1)), cmp.Compare(a.lot, b.lot)) < 0
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// resize brings the previous shares to a new total, in proportion.
func resize(slots []*slot, total int64) {
	for _, s := range slots {
		s.weight, s.share, s.bound = max(s.had(), 1), 0, s.had()
	}
	left := apportion(slots, total)
	for _, s := range slots {
		s.bound = unbounded
	}
	apportion(slots, left)
}
