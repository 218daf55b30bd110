package engine

import (
	"testing"
	"time"

	"muster.dev/muster/internal/engine/member"
)

func TestAFloodInOneNamespaceOutranksNoOtherEdit(t *testing.T) {
	var f fairness
	now, fresh := time.Unix(1e9, 0), 0
	for range 10_000 {
		if now = now.Add(5 * time.Millisecond); f.priority(share{namespace: "busy"}, now) == member.Fresh {
			fresh++
		}
	}
	if fresh < freshBurst || fresh > 2*freshBurst {
		t.Errorf("%d edits of the flood were Fresh", fresh)
	}
	if f.priority(share{namespace: "calm"}, now) != member.Fresh || f.priority(share{"busy", true}, now) != member.Fresh {
		t.Error("other work waits behind the flood")
	}
	if f.priority(share{namespace: "busy"}, now.Add(5*time.Second)) != member.Fresh {
		t.Error("an edit after the flood is not Fresh")
	}
}
