package cli

import (
	"context"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"
)

// engineFlags configure the engine.
type engineFlags struct{}

func (*engineFlags) addTo(*pflag.FlagSet) {}

// admit validates a write to the hub.
func (*engineFlags) admit(context.Context, admission.Attributes, authorizer.Authorizer) error {
	return nil
}

// run installs the CRDs and runs the engine until ctx ends. It calls ready once.
func (*engineFlags) run(ctx context.Context, _ *rest.Config, ready func()) error {
	ready()
	<-ctx.Done()
	return nil
}
