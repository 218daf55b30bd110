package kinds

import (
	"errors"
	"io/fs"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/config"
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

// FromTypeRule compiles a TypeRule. An error names the field and the position.
func FromTypeRule(*muster.TypeRule) (*Rule, error) { return nil, errors.ErrUnsupported }

// FromCustomization compiles Karmada's scripts. An error names the field and the position.
func FromCustomization(*config.ResourceInterpreterCustomization) (*Rule, error) {
	return nil, errors.ErrUnsupported
}

// LoadArgo compiles the Argo CD health scripts in a folder.
func LoadArgo(fs.FS) ([]*Rule, error) { return nil, errors.ErrUnsupported }
