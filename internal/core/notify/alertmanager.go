package notify

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
)

const (
	// RefreshEvery is how often an Alertmanager, which forgets its alerts when it restarts, is sent those that fire.
	RefreshEvery = time.Minute
	// alertLife is long, so that a hub which is down does not pass for a recovery.
	alertLife = time.Hour
	testLife  = 5 * time.Minute
)

// postableAlert is that of Alertmanager's API v2. Its labels are its identity.
type postableAlert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    time.Time         `json:"startsAt,omitzero"`
	EndsAt      time.Time         `json:"endsAt"`
}

// Refresh is the body that keeps the policies' alerts firing in an Alertmanager, or nil if there are none.
func Refresh(hub string, policies []*Policy, now time.Time) []byte {
	var alerts []postableAlert
	for _, p := range policies {
		for _, alert := range p.Firing() {
			alerts = append(alerts, firing(Origin{Hub: hub, Policy: p.ID()}, alert, now.Add(alertLife)))
		}
	}
	if len(alerts) == 0 {
		return nil
	}
	return encode(alerts)
}

func alertmanagerChange(from Origin, n muster.Notification) (alerts []postableAlert) {
	if n.Ends != "" {
		ended := n.Alert
		ended.Event = n.Ends
		alerts = append(alerts, postableAlert{Labels: labelsOf(from, ended), Annotations: annotationsOf(n.Alert), EndsAt: n.Time.UTC()})
	}
	switch n.Event {
	case muster.EventRecovered, muster.EventClosed:
		return alerts
	case muster.EventTest:
		return append(alerts, firing(from, n.Alert, n.Time.Add(testLife)))
	default:
		return append(alerts, firing(from, n.Alert, n.Time.Add(alertLife)))
	}
}

func firing(from Origin, a muster.Alert, until time.Time) postableAlert {
	return postableAlert{Labels: labelsOf(from, a), Annotations: annotationsOf(a), StartsAt: a.Since.UTC(), EndsAt: until.UTC()}
}

func labelsOf(from Origin, a muster.Alert) map[string]string {
	labels := map[string]string{"alertname": "Muster" + string(a.Event), "severity": "warning", "hub": from.Hub, "policy": from.Policy}
	switch a.Event {
	case muster.EventRolloutAwaitingApproval, muster.EventCopyRetained, muster.EventTest:
		labels["severity"] = "info"
	default:
	}
	if w := a.Workload; w != nil {
		labels["namespace"], labels["kind"], labels["name"], labels["stage"] = w.Namespace, w.Kind, w.Name, a.Stage
		if group, _, grouped := strings.Cut(w.APIVersion, "/"); grouped {
			labels["group"] = group
		}
	}
	if a.Revision != 0 {
		labels["revision"] = strconv.FormatInt(a.Revision, 10)
	}
	if a.Member != "" {
		// Every policy of the receiver means the same alert.
		labels["alertname"], labels["cluster"], labels["policy"] = "MusterMemberSilent", a.Member, ""
	}
	return withoutEmpty(labels)
}

func annotationsOf(a muster.Alert) map[string]string {
	return withoutEmpty(map[string]string{
		"summary": text.Plain(headline(a)), "description": a.Message, "reason": a.Reason, "clusters": strings.Join(a.Clusters, ","),
	})
}

func withoutEmpty(pairs map[string]string) map[string]string {
	maps.DeleteFunc(pairs, func(_, value string) bool { return value == "" })
	return pairs
}
