package rollout

import (
	"slices"
	"strings"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
)

// gate says what one cluster gets.
type gate int

const (
	// open is the present revision.
	open gate = iota
	// noChange is a shut gate before a cluster for which the present revision changes nothing.
	noChange
	// lastGood is the last good revision.
	lastGood
	// untouched is whatever the cluster has, for want of a good revision, or for the moment.
	untouched
)

func (g gate) shut() bool { return g == lastGood || g == untouched }

func (s *Staging) applyGates() {
	s.Copies, s.awaits = slices.Clone(s.in.Desired.Copies), map[string]string{}
	for i := range s.Copies {
		wanted := &s.Copies[i]
		switch s.gates[i] = s.afterConfig(i, s.gateOf(i)); {
		case s.gates[i] == lastGood:
			*wanted = s.good[i]
		case s.gates[i] == untouched && wanted.Suspended == "":
			wanted.Suspended = gateShut
		}
	}
}

// gateOf returns the gate that the rollout records for a copy.
func (s *Staging) gateOf(i int) gate {
	r, cluster := s.Rollout, s.in.Desired.Copies[i].Cluster
	_, updated := findUpdated(r, cluster)
	switch {
	case updated || r.Phase == work.RolloutComplete:
		return open
	case s.changesNothing(i):
		return noChange
	case r.Gathering && slices.Contains(r.Carried, cluster):
		return untouched // its gate may open in a moment, and going back meanwhile would restart its pods twice
	case s.good != nil && s.good[i].Manifest != nil:
		return lastGood
	}
	return untouched
}

// afterConfig holds back a copy that is about to change, until its configuration has.
func (s *Staging) afterConfig(i int, g gate) gate {
	r, cluster := s.Rollout, s.in.Desired.Copies[i].Cluster
	entry := binding.Entry(s.in.Binding, cluster)
	holdsGood := entry != nil && s.good != nil && s.good[i].Manifest != nil && entry.Revision == s.good[i].Manifest.Revision.Content
	forward := g == open && r.Phase != work.RolloutComplete && !s.changesNothing(i)
	back := g == lastGood && r.Phase == work.RolloutRolledBack && entry != nil && !holdsGood
	if !forward && !back {
		return g
	}
	config := s.awaitsConfig(cluster)
	if config == nil {
		return g
	}
	s.awaits[cluster] = config.reference().String()
	if holdsGood && config.current() && config.rollout().WaitingFor != "" {
		return lastGood // the wait for another lead may be long, and scaling goes on meanwhile
	}
	return untouched
}

// awaitsConfig returns the ConfigMap or Secret that a cluster must get before this object is written there, or nil.
// Pods that started first would run with the other revision's configuration, and vouch for a pair that no other cluster gets.
func (s *Staging) awaitsConfig(cluster string) *Peer {
	for i := range s.in.Peers.Configs {
		config := &s.in.Peers.Configs[i]
		r := config.rollout()
		if r == nil || config.Idle || len(r.Follows) == 0 || !config.targets(cluster) {
			continue
		}
		if s.Rollout.Phase == work.RolloutRolledBack {
			if s.hasYetToReturn(config, cluster) {
				return config
			}
		} else if c := config.in(cluster); r.Phase != work.RolloutComplete && (c == nil || c.State != muster.Healthy) {
			return config
		}
	}
	return nil
}

// hasYetToReturn reports whether configuration that is rolled back with this object is still on its way to a cluster.
func (s *Staging) hasYetToReturn(config *Peer, cluster string) bool {
	if config.rollout().Phase == work.RolloutRolledBack {
		return !config.seen() || config.Evidence.copies[cluster] != nil && config.Evidence.copies[cluster].writing
	}
	lead := s.Rollout
	if s.following {
		lead = s.in.Peers.Leads[0].rollout()
	}
	return lead != nil && returnsTo(config.rollout(), config.reference(), lead) > 0
}

// gateShut stands in for the reason of a cluster that is left untouched, which Explain gives once it is known.
const gateShut = "its stage has not opened"

// changesNothing reports whether a stop's content is that of the last good revision, or without one, what the cluster has.
func (s *Staging) changesNothing(i int) bool {
	wanted := s.in.Desired.Copies[i]
	if s.good != nil {
		return sameContent(wanted, s.good[i])
	}
	entry := binding.Entry(s.in.Binding, wanted.Cluster)
	return entry != nil && wanted.Manifest != nil && entry.Revision == wanted.Manifest.Revision.Content
}

func findUpdated(r *work.Rollout, cluster string) (int, bool) {
	return slices.BinarySearchFunc(r.Updated, cluster, func(u work.UpdatedCluster, name string) int { return strings.Compare(u.Name, name) })
}
