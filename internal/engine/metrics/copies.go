package metrics

import (
	"cmp"
	"slices"
	"sync/atomic"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

// CopyFacts are what one scrape reads.
type CopyFacts struct {
	// Limit is the most copies that get series.
	Limit    int
	Bindings []*work.ResourceBinding
	// Vouched reports whether there is evidence now for the good news in an entry.
	Vouched func(workload.Key, *work.ClusterStatus) bool
}

// CopyCollector makes series for each copy at each scrape, so it keeps nothing and none outlives its copy.
type CopyCollector struct {
	metrics.BaseStableCollector
	source atomic.Pointer[func() CopyFacts]
}

// Copies has no series until it is given a source.
var Copies = &CopyCollector{}

func init() { legacyregistry.CustomMustRegister(Copies) }

func describe(name, help string, labels ...string) *metrics.Desc {
	return metrics.NewDesc(namespace+"_"+name, help, labels, nil, metrics.ALPHA, "")
}

func describeCopy(name, help string, more ...string) *metrics.Desc {
	return describe(name, help, append([]string{"group", "kind", "namespace", "name", "cluster"}, more...)...)
}

var (
	copyState    = describeCopy("copy_state", "1 for the state that a copy is in.", "state")
	copySince    = describeCopy("copy_since_timestamp_seconds", "When a copy entered its state.")
	copyReplicas = describeCopy("copy_replicas", "A copy's counters: desired, current, ready, upToDate and available.", "counter")
	copyRestarts = describeCopy("copy_restarts", "Restarts of the containers in a copy's present pods.")
	copyLimit    = describe("copy_metrics_limit", "The most copies that get series.")
	copyOmitted  = describe("copy_metrics_omitted", "Copies that have no series, because of the limit.")
)

// Use sets the source of the series. Nil ends them.
func (c *CopyCollector) Use(source func() CopyFacts) { c.source.Store(&source) }

// DescribeWithStability is part of metrics.StableCollector.
func (*CopyCollector) DescribeWithStability(out chan<- *metrics.Desc) {
	for _, desc := range []*metrics.Desc{copyState, copySince, copyReplicas, copyRestarts, copyLimit, copyOmitted} {
		out <- desc
	}
}

// CollectWithStability is part of metrics.StableCollector.
func (c *CopyCollector) CollectWithStability(out chan<- metrics.Metric) {
	source := c.source.Load()
	if source == nil || *source == nil {
		return
	}
	facts := (*source)()
	copies, omitted := facts.worstCopies()
	out <- metrics.NewLazyConstMetric(copyLimit, metrics.GaugeValue, float64(facts.Limit))
	out <- metrics.NewLazyConstMetric(copyOmitted, metrics.GaugeValue, float64(omitted))
	for _, each := range copies {
		each.collect(out)
	}
}

type judgedCopy struct {
	key   workload.Key
	entry *work.ClusterStatus
	state muster.State
}

// worstCopies returns as many as the limit allows. Trouble goes first, so that alerts still fire, and then the order is by name.
func (f CopyFacts) worstCopies() (copies []judgedCopy, omitted int) {
	type keyed struct {
		key workload.Key
		*work.ResourceBinding
	}
	sorted := make([]keyed, len(f.Bindings))
	for i, b := range f.Bindings {
		sorted[i] = keyed{workload.KeyOfBinding(b), b}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Or(workload.CompareKeys(a.key, b.key), cmp.Compare(a.Name, b.Name)) })
	// A second binding of one workload, such as Karmada may have left, would repeat series and so fail the whole scrape.
	sorted = slices.CompactFunc(sorted, func(a, b keyed) bool { return a.key == b.key })

	byState := map[muster.State][]judgedCopy{}
	for _, b := range sorted {
		for i := range b.Status.AggregatedStatus {
			entry := &b.Status.AggregatedStatus[i]
			state := entry.State
			if !slices.Contains(muster.States, state) || state == muster.Healthy && !f.Vouched(b.key, entry) {
				state = muster.Unknown
			}
			if omitted++; len(byState[state]) < f.Limit {
				byState[state] = append(byState[state], judgedCopy{b.key, entry, state})
			}
		}
	}
	for _, state := range muster.States {
		copies = append(copies, byState[state]...)
	}
	copies = copies[:min(len(copies), f.Limit)]
	return copies, omitted - len(copies)
}

func (c judgedCopy) collect(out chan<- metrics.Metric) {
	gauge := func(desc *metrics.Desc, value int64, more ...string) {
		labels := append([]string{c.key.Group, c.key.Kind, c.key.Namespace, c.key.Name, c.entry.ClusterName}, more...)
		out <- metrics.NewLazyConstMetric(desc, metrics.GaugeValue, float64(value), labels...)
	}
	gauge(copyState, 1, string(c.state))
	if c.entry.Since != nil && c.state == c.entry.State {
		gauge(copySince, c.entry.Since.Unix())
	}
	if c.entry.Replicas != nil || c.entry.Restarts > 0 {
		gauge(copyRestarts, int64(c.entry.Restarts))
	}
	if c.entry.Replicas == nil {
		return
	}
	r := *c.entry.Replicas
	// As in the binding's totals, a silent member's replicas are neither ready nor available.
	if c.state != c.entry.State || c.entry.LastSeen != nil && !c.entry.Finished || c.entry.Reason == workload.ReasonConnecting {
		r.Ready, r.Available = 0, 0
	}
	gauge(copyReplicas, int64(r.Desired), "desired")
	gauge(copyReplicas, int64(r.Current), "current")
	gauge(copyReplicas, int64(r.Ready), "ready")
	gauge(copyReplicas, int64(r.UpToDate), "upToDate")
	gauge(copyReplicas, int64(r.Available), "available")
}
