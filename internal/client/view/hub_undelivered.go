package view

import (
	"context"
	"slices"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/undelivered"
	"muster.dev/muster/internal/core/workload"
)

// findUndelivered makes Missing whatever the applications lack. parts are by the number of the application.
func (a *assembly) findUndelivered(ctx context.Context, parts [][]*part) error {
	var linked []*part
	for _, own := range parts {
		needLinks := undelivered.NeedLinks(mappedTo(own, (*part).placed))
		for _, p := range own {
			if needLinks || p.stalled() {
				linked = append(linked, p)
			}
		}
	}
	links := a.watch.linksOf(ctx, linked)
	findings := map[*part]*undelivered.Finding{}
	for number, own := range parts {
		findGaps(own, links, findings)
		for _, user := range own {
			if err := a.findLacks(ctx, number, user, links[user], findings); err != nil {
				return err
			}
		}
	}
	for p, finding := range findings {
		p.miss(finding)
	}
	return nil
}

// placed is the part as the search for gaps sees it.
func (p *part) placed() undelivered.Part {
	placed := undelivered.Part{Key: p.key()}
	if p.record != nil {
		placed.Key, placed.Clusters = p.record.copyKey(), p.record.targets
	}
	placed.Runs = p.Replicas != nil || slices.Contains(builtInWorkloads, placed.GroupKind)
	if placed.Runs && p.record != nil {
		placed.Clusters = slices.DeleteFunc(slices.Clone(placed.Clusters), func(cluster string) bool {
			return p.Reason == ReasonRemoving || slices.Contains(p.record.finished, cluster)
		})
	}
	return placed
}

func (p *part) stalled() bool {
	return slices.ContainsFunc(p.Copies, func(c Copy) bool { return undelivered.Stalled(c.Verdict) })
}

// unselected reports whether nothing asks for the object, so that it goes nowhere, or its next edit will not.
func (p *part) unselected() bool {
	if p.record == nil {
		return p.Reason == ReasonNoPolicy
	}
	return p.record.policy == nil && p.Delivers == nil && len(p.follows) == 0 && p.Reason != ReasonRemoving
}

// placedByUser reports whether the user says where the object goes, and the engine has acted on that.
// A dependency with no policy of its own is wherever its users need it.
func (p *part) placedByUser() bool {
	return p.record != nil && (p.Policy != "" || p.Delivers != nil) && p.Reason != ReasonRemoving && p.Reason != ReasonPending
}

func (p *part) finding(gap undelivered.Gap, workloadPolicy string) *undelivered.Finding {
	f := &undelivered.Finding{Key: p.key(), APIVersion: p.APIVersion, Policy: p.Policy, Gap: gap, WorkloadPolicy: workloadPolicy}
	f.Absent = p.entry == nil && p.Reason != ReasonUnverified
	if p.Delivers != nil {
		f.Policy = p.Kind + "/" + p.Name
	}
	return f
}

// findGaps finds the parts that no policy selects, or that miss a cluster where their workload runs.
func findGaps(parts []*part, links map[*part]undelivered.Links, findings map[*part]*undelivered.Finding) {
	placed, policies := make([]undelivered.Part, len(parts)), map[workload.Key]string{}
	for i, p := range parts {
		placed[i] = p.placed()
		if placed[i].Links = links[p]; placed[i].Runs {
			policies[placed[i].Key] = p.Policy
		}
	}
	gaps := undelivered.Gaps(placed)
	for i, p := range parts {
		if gap, found := gaps[placed[i].Key]; p.unselected() || found && p.placedByUser() {
			findings[p] = p.finding(gap, policies[gap.Workload])
		}
	}
}

// findLacks adds to an application what a workload's pods wait for: what the member says that it lacks, and since that is
// one object at a time, whatever else they need that the hub has and does not send there.
func (a *assembly) findLacks(ctx context.Context, number int, user *part, links undelivered.Links, findings map[*part]*undelivered.Finding) error {
	for _, c := range user.Copies {
		if !undelivered.Stalled(c.Verdict) {
			continue
		}
		a.watch.surveyPodNeeds(ctx, a.inventory, user.Namespace)
		lacked, said := undelivered.Lacked(user.Namespace, c.Verdict)
		keys := slices.DeleteFunc(slices.Clone(undelivered.Suspects(c.Verdict, links)), func(key workload.Key) bool {
			return a.inventory.entries[key] == nil
		})
		if said {
			keys = append(keys, lacked)
		}
		for _, key := range keys {
			if r := a.federated[key]; r != nil {
				key = r.key()
			}
			if e, r := a.inventory.entries[key], a.records[key]; e != nil && e.role == roleExempt || r != nil && slices.Contains(r.targets, c.Cluster) {
				continue // it is meant for the hub, or on its way
			}
			p, err := a.part(ctx, key)
			if err != nil {
				return err
			}
			if !slices.Contains(p.partOf, number) {
				p.partOf = append(p.partOf, number)
			}
			if findings[p] == nil || !findings[p].Needed {
				findings[p] = p.neededBy(user, findings[p])
			}
			if gap := &findings[p].Gap; !slices.Contains(gap.Clusters, c.Cluster) {
				gap.Clusters = append(gap.Clusters, c.Cluster)
				slices.Sort(gap.Clusters)
			}
		}
	}
	return nil
}

// neededBy keeps the clusters of what was found before.
func (p *part) neededBy(user *part, earlier *undelivered.Finding) *undelivered.Finding {
	f := p.finding(undelivered.Gap{Workload: user.placed().Key}, user.Policy)
	if f.Needed = true; earlier != nil {
		f.Gap.Clusters = earlier.Gap.Clusters
	}
	return f
}

// miss makes the part Missing, in each cluster of its gap too. Worse news stands.
func (p *part) miss(finding *undelivered.Finding) {
	verdict, selector := finding.Explain()
	p.Copies = slices.Clone(p.Copies)
	for _, cluster := range finding.Gap.Clusters {
		if at, listed := findCopy(p.Copies, cluster); listed {
			p.Copies[at] = Copy{Cluster: cluster, Verdict: verdict}
		} else {
			p.Copies = slices.Insert(p.Copies, at, Copy{Cluster: cluster, Verdict: verdict})
		}
	}
	if !p.State.WorseThan(muster.Missing) {
		p.overrule(verdict)
		p.SelectorToAdd, p.undelivered = selector, true
	}
}
