package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/muster"
)

const genericName = "generic"

func bundled(schema.GroupVersionKind) []*Rule { return nil }

func generic(crd *Schema) *Rule {
	rule := &Rule{name: genericName}
	if crd != nil {
		rule.inert, rule.replicasPath = !crd.HasStatus, crd.SpecReplicasPath
	}
	return rule
}

func judgeGeneric(*subject) muster.Verdict { return notUnderstood }
