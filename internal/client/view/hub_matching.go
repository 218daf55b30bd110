package view

import (
	"context"
	"fmt"
	"slices"

	"muster.dev/muster/internal/core/undelivered"
	"muster.dev/muster/internal/core/workload"
)

// warnOfUndelivered warns of the objects, of any kind, that match the query's labels and are not delivered.
// It changes nothing else in the snapshot, even when it fails.
func (w *hubWatch) warnOfUndelivered(ctx context.Context, snapshot *Snapshot) {
	const most = 10
	missing, err := w.matchingUndelivered(ctx)
	if err != nil {
		snapshot.warn("objects that match and are not delivered may not show: " + err.Error())
	}
	rows := map[workload.Key]bool{}
	for i := range snapshot.Workloads {
		rows[snapshot.Workloads[i].key()] = true
	}
	missing = slices.DeleteFunc(missing, func(p *part) bool { return rows[p.key()] && p.Reason == ReasonNoPolicy }) // its row says so
	for i, p := range missing {
		if i == most {
			snapshot.warn(fmt.Sprintf("with %d more that match and are not delivered", len(missing)-most))
			break
		}
		snapshot.warn(w.refIn(p.key()) + " matches, and is not delivered: " + p.Message)
	}
}

func (w *hubWatch) matchingUndelivered(ctx context.Context) ([]*part, error) {
	a, err := w.newAssembly(ctx, &Snapshot{})
	if err != nil {
		return nil, err
	}
	_, failures := w.survey(ctx, a.inventory, shelvesIn(w.query.Namespace, a.inventory.types.authored()), w.query.Selector.String())
	byNamespace := map[string]*group{}
	for key, e := range a.inventory.entries {
		if e.role != rolePart || e.mark.Name == "" && undelivered.Reserved(key) {
			continue
		}
		if byNamespace[key.Namespace] == nil {
			byNamespace[key.Namespace] = &group{}
		}
		byNamespace[key.Namespace].add(key)
	}
	var missing []*part
	for _, g := range byNamespace {
		parts, err := a.partsOf(ctx, g)
		if err != nil {
			return nil, err
		}
		missing = append(missing, w.missingAmong(ctx, parts)...)
	}
	slices.SortFunc(missing, func(a, b *part) int { return workload.CompareKeys(a.key(), b.key()) })
	if len(failures) > 0 {
		err = failures[0]
	}
	return missing, err
}

func (w *hubWatch) missingAmong(ctx context.Context, parts []*part) (missing []*part) {
	var links map[*part]undelivered.Links
	if undelivered.NeedLinks(mappedTo(parts, (*part).placed)) {
		links = w.linksOf(ctx, parts)
	}
	findings := map[*part]*undelivered.Finding{}
	findGaps(parts, links, findings)
	for p, finding := range findings {
		if p.miss(finding); p.undelivered {
			missing = append(missing, p)
		}
	}
	return missing
}
