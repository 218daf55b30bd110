package notify_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
)

func TestSignature(t *testing.T) {
	// The second case of RFC 4231.
	const want = "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	if got := notify.Signature([]byte("Jefe"), []byte("what do ya want for nothing?")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAMembersWordsStayTextInSlack(t *testing.T) {
	alert := muster.Alert{
		Event: muster.EventDegraded, Workload: &muster.WorkloadReference{Kind: "Deployment", Namespace: "shop", Name: "web"},
		Reason: "Error", Message: "<!channel> *now*\n<https://example.com|a & b>\x1b",
	}
	var got struct {
		Text   string
		Mrkdwn *bool
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	if err := json.Unmarshal(notify.Body(muster.Slack, notify.Origin{}, muster.Notification{Alert: alert}), &got); err != nil {
		t.Fatal(err)
	}
	const want = "deployment/web in shop is Degraded (Error): &lt;!channel&gt; *now* &lt;https://example.com|a &amp; b&gt;"
	if block := got.Blocks[0].Text; got.Text != want || block.Text != want || block.Type != "plain_text" || got.Mrkdwn == nil || *got.Mrkdwn {
		t.Errorf("got %+v", got)
	}
}

// An Alertmanager knows an alert by its labels alone, so the end and each refresh must repeat them.
func TestAnAlertmanagerSeesOneAlertBeginAndEnd(t *testing.T) {
	type alert struct {
		Labels map[string]string
		EndsAt time.Time
	}
	for name, trouble := range map[string]muster.Verdict{"MusterDegraded": crashing, "MusterMemberSilent": silent} {
		w := newWorld(t, muster.EventDegraded, muster.EventUnknown)
		w.kind = muster.Alertmanager
		only := func(body []byte) alert {
			var alerts []alert
			if err := json.Unmarshal(body, &alerts); err != nil || len(alerts) != 1 {
				t.Fatalf("%s: %v", body, err)
			}
			return alerts[0]
		}
		latest := func() alert {
			w.pass(15)
			return only(notify.Body(w.kind, notify.Origin{Hub: "h", Policy: "shop/team"}, w.heard[len(w.heard)-1]))
		}
		w.set("shop/web", healthy, trouble)
		begun, refreshed := latest(), only(notify.Refresh("h", w.policies, w.now))
		if begun.Labels["alertname"] != name || !begun.EndsAt.After(w.now) || !maps.Equal(begun.Labels, refreshed.Labels) {
			t.Errorf("it began as %+v, and was refreshed as %+v", begun, refreshed)
		}
		w.set("shop/web", healthy, healthy)
		if ended := latest(); ended.EndsAt.After(w.now) || !maps.Equal(begun.Labels, ended.Labels) {
			t.Errorf("it began as %+v, and ended as %+v", begun, ended)
		}
		if body := notify.Refresh("h", w.policies, w.now); strings.Contains(string(body), name) {
			t.Errorf("it is still refreshed: %s", body)
		}
	}
}
