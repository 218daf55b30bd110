package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
)

// members returns the clusters that a lead's stages are made of, by name, each judged by all the parts that it has.
// They are the lead's own targets, and those of the other parts of its application.
func (s *Staging) members(r *work.Rollout, copies map[string]*workload.CopyReport) []*member {
	// Configuration that the revision does not change is no part of it. All of an application counts, changed or not.
	parts := slices.DeleteFunc(s.parts(), func(p *Peer) bool { return !s.inGroup(p) && !lists(r, p) })
	found, requires := map[string]*member{}, map[string][]kinds.ConfigKey{}
	for i, wanted := range s.in.Desired.Copies {
		if !wanted.Target {
			continue
		}
		m := s.member(i, copies[wanted.Cluster])
		if found[m.name] = m; len(parts) > 0 {
			requires[m.name] = s.readsOf(wanted.Manifest).keys
		}
	}
	for _, p := range parts {
		for _, cluster := range s.in.Fleet {
			if s.inGroup(p) && found[cluster.Name] == nil && p.targets(cluster.Name) {
				_, updated := findUpdated(r, cluster.Name)
				found[cluster.Name] = &member{name: cluster.Name, Verdict: muster.Verdict{State: muster.Healthy}, updated: updated, unchanged: true}
			}
		}
	}

	var members []*member
	for _, name := range slices.Sorted(maps.Keys(found)) {
		m := found[name]
		there := slices.DeleteFunc(slices.Clone(parts), func(p *Peer) bool { return !p.targets(name) })
		if len(there) > 0 {
			m.add(there)
			m.checkKeys(referenceTo(s.in.Key), requires[name], there)
		}
		if !m.updated && !m.unchanged && len(there) > 0 {
			m.Verdict = muster.Verdict{}
		}
		m.idle = m.idle && m.healthy()
		m.restarted = m.healthy() && m.restarts != s.restartsBefore(name, there)
		members = append(members, m)
	}
	return members
}

func (s *Staging) inGroup(p *Peer) bool { return p.Group != Group{} && p.Group == s.in.Peers.Group }

// add has a member's verdict be the worst of its parts'.
func (m *member) add(parts []*Peer) {
	m.State = cmp.Or(m.State, muster.Unknown)
	// It vouches for nothing if a workload that the revision changes runs no pod there, or if no workload does.
	changedIdle, someIdle, someRun := m.idle && !m.unchanged, m.idle, m.runs
	for _, p := range parts {
		c := p.in(m.name)
		if c == nil {
			c = &partCopy{}
		}
		verdict := c.Verdict
		if verdict.State == "" {
			verdict = muster.Verdict{State: muster.Unknown}
			if r := p.rollout(); r != nil && r.WaitingFor != "" {
				verdict.Reason = "Waiting"
			}
		}
		if verdict.State.WorseThan(m.State) || verdict.State == m.State && !m.healthy() && m.Reason == "" {
			m.Verdict, m.part = verdict, p.reference().String()
			m.Message = m.part + ": " + cmp.Or(verdict.Message, verdict.Reason, string(verdict.State))
		}
		m.unchanged, m.restarts = m.unchanged && c.unchanged, m.restarts+c.restarts
		m.firstSeen = m.firstSeen || p.rollout() == nil || p.rollout().LastGood == 0
		changedIdle, someIdle, someRun = changedIdle || c.idle && !c.unchanged, someIdle || c.idle, someRun || p.Serves && !c.idle
	}
	m.idle = changedIdle || someIdle && !someRun
}

// checkKeys finds the one fault in new configuration that shows without a restart: it has lost a key that the next pod needs.
func (m *member) checkKeys(lead work.PartReference, requires []kinds.ConfigKey, parts []*Peer) {
	for _, config := range parts {
		c := config.in(m.name)
		if c == nil || c.State == "" || len(c.dropped) == 0 {
			continue
		}
		check := func(user work.PartReference, keys []kinds.ConfigKey) {
			for _, key := range keys {
				lost := key.Kind == config.Copy.Kind && key.Name == config.Copy.Name && user.Namespace == config.Copy.Namespace && c.dropped.Has(key.Key)
				if lost && m.State != muster.Degraded {
					m.Verdict = muster.Degraded.Because("ConfigKeyRemoved",
						"%s no longer has the key %q, without which no new pod of %s can start", config.reference(), key.Key, user)
				}
			}
		}
		check(lead, requires)
		for _, user := range parts {
			if c := user.in(m.name); c != nil {
				check(user.reference(), c.requires)
			}
		}
	}
}

// restartsBefore is a cluster's count at the last look that knew it, which after a restart of the hub is the bindings'.
func (s *Staging) restartsBefore(cluster string, parts []*Peer) int32 {
	restarts, seen := s.in.Watch.restarts[cluster]
	if seen {
		return restarts
	}
	bindings := []*work.ResourceBinding{s.in.Binding}
	for _, p := range parts {
		bindings = append(bindings, p.Binding)
	}
	for _, b := range bindings {
		if entry := binding.Entry(b, cluster); entry != nil {
			restarts += entry.Restarts
		}
	}
	return restarts
}

// waitingFor names a part that holds a stage up and runs no clock, so that nothing but a message will tell of it.
func waitingFor(members []*member) string {
	for _, m := range members {
		if m.updated && m.part != "" && m.Reason != "" && (m.State == muster.Unknown || m.State == muster.Suspended) {
			return fmt.Sprintf("%s in %s", m.part, m.name)
		}
	}
	return ""
}
