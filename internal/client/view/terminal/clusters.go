package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
)

var readyTints = map[metav1.ConditionStatus]muster.State{
	metav1.ConditionTrue:    muster.Healthy,
	metav1.ConditionFalse:   muster.Degraded,
	metav1.ConditionUnknown: muster.Unknown,
}

// Clusters prints a row for each cluster, then what is wrong with any.
func Clusters(s *view.Snapshot, style Style) string {
	if len(s.Clusters) == 0 {
		return ""
	}
	p := &page{Style: style}
	p.row("NAME", "READY", "VERSION", "MODE", "AGE")
	p.wide("KIND", "ENDPOINT", "PROVIDER", "REGION", "ZONES", "NAMESPACES", "LABELS", "CREDENTIAL")
	p.more("REASON")
	for _, c := range s.Clusters {
		p.row(c.Name, tinted{string(c.Ready), readyTints[c.Ready]}, c.Version, c.Mode, age(s, c.Created.Time))
		p.wide(c.Kind, c.Endpoint, c.Provider, c.Region, strings.Join(c.Zones, ","), strings.Join(c.Namespaces, ","), labels.Set(c.Labels), credential(s, &c))
		var reasons []string
		if c.Ready != metav1.ConditionTrue {
			reasons = append(reasons, c.Reason)
			if c.Message != "" && c.Reason != view.ReasonStale {
				p.note("%s: %s", c.Name, c.Message)
			}
		}
		if c.LastSeen != nil {
			reasons = append(reasons, "last seen "+s.Age(c.LastSeen.Time)+" ago")
		}
		if c.Evacuating {
			reasons = append(reasons, "evacuating")
		}
		if c.Cordon != "" {
			reasons = append(reasons, strings.ToLower(string(c.Cordon)))
		}
		if token := c.Credential; token != nil && token.RenewalError != "" && c.Ready == metav1.ConditionTrue {
			reasons = append(reasons, "token "+credential(s, &c))
			p.note("%s: its token cannot be renewed: %s; `muster join %[1]s` with its kubeconfig mends that", c.Name, token.RenewalError)
		}
		p.more(strings.Join(reasons, ", "))
		if c.Unclaimed != nil && c.Unclaimed.Count > 0 {
			p.note("%s: left alone, since no binding names them: %s", c.Name, p.some(c.Unclaimed.Examples, int(c.Unclaimed.Count)))
		}
	}
	p.shortenNotes()
	return p.String()
}

func credential(s *view.Snapshot, c *view.Cluster) string {
	switch token := c.Credential; {
	case token == nil && c.Mode == cluster.Push && c.Ready == metav1.ConditionTrue:
		return "long-lived"
	case token == nil:
		return ""
	case token.Expires == nil:
		return "exec " + token.ExecPlugin
	case token.Expires.After(s.Time):
		return "expires in " + duration.HumanDuration(token.Expires.Sub(s.Time))
	}
	return "expired"
}

func age(s *view.Snapshot, created time.Time) string {
	if created.IsZero() {
		return ""
	}
	return s.Age(created)
}

// Types prints types against clusters. Among many clusters, those that serve every type get no column.
func Types(s *view.Snapshot, style Style) string {
	if len(s.Types) == 0 {
		return ""
	}
	p := &page{Style: style}
	clusters := s.Types[0].Clusters
	var columns []int
	p.row("KIND", "APIVERSION", "PRESENT")
	for i, cluster := range clusters {
		lacksOne := slices.ContainsFunc(s.Types, func(t view.Type) bool { return t.Clusters[i].Presence != muster.Present })
		if lacksOne || p.Wide || len(clusters) <= many {
			columns = append(columns, i)
			p.more(cluster.Cluster)
		}
	}
	for _, t := range s.Types {
		present := 0
		for _, in := range t.Clusters {
			if in.Presence == muster.Present {
				present++
			}
		}
		p.row(t.Kind, t.APIVersion, fmt.Sprintf("%d/%d", present, len(clusters)))
		for _, i := range columns {
			p.more(p.presence(t.Clusters[i]))
		}
	}
	if hidden := len(clusters) - len(columns); hidden > 0 {
		p.note("Clusters that serve all of these are left out: %d. -o wide shows them.", hidden)
	}
	return p.String()
}

var presenceTints = map[muster.Presence]muster.State{
	muster.Present:         muster.Healthy,
	muster.NotPresent:      muster.Missing,
	muster.PresenceUnknown: muster.Unknown,
}

func (p *page) presence(in view.Presence) tinted {
	cell := tinted{string(in.Presence), presenceTints[in.Presence]}
	if len(in.OtherVersions) > 0 && (in.Presence != muster.Present || p.Wide) {
		cell.text += " (has " + strings.Join(in.OtherVersions, ",") + ")"
	}
	return cell
}
