package server

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"muster.dev/muster/internal/cli"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/engine"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/dialect/karmada"
	"muster.dev/muster/internal/engine/dialect/kubefed"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/hub/admission"
)

// The names of the dialects.
const (
	kubeFedAPI = "kubefed"
	karmadaAPI = "karmada"
)

var allAPIs = []string{kubeFedAPI, karmadaAPI}

// engineFlags are the flags of every command that runs the engine.
type engineFlags struct {
	identity     string
	silenceAfter time.Duration
	rules        func() ([]*kinds.Rule, error)
	copyMetrics  int
	execPlugins  []string
	// revisionHistory is a flag of serve alone: another API server may have controllers that keep their own.
	revisionHistory bool
	// limits are flags of serve too, since they take its admission.
	limits engine.Limits
	// apis names the dialects to run; nil is all.
	apis []string
}

func (f *engineFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.identity, "hub-id", "", "identity that a new hub puts on its copies; give a lost hub's to have them known again (default random)")
	flags.DurationVar(&f.silenceAfter, "silence-after", 15*time.Second, "longest that a member can stop answering before its copies read Unknown")
	flags.IntVar(&f.copyMetrics, "copy-metrics", 0, "serve metrics for each copy, for at most this many copies (default none)")
	flags.StringArrayVar(&f.execPlugins, "exec-plugin", nil, "`PROGRAM` that the hub may run for a member's token, such as aws; may be repeated")
	f.rules = cli.AddRulesFlag(flags)
}

// options checks the flags, before anything slow is started.
func (f *engineFlags) options() (engine.Options, error) {
	const shortestSilence = 3 * time.Second
	if f.silenceAfter < shortestSilence {
		return engine.Options{}, fmt.Errorf("--silence-after is %s, and must be at least %s", f.silenceAfter, shortestSilence)
	}
	if f.copyMetrics < 0 {
		return engine.Options{}, errors.New("--copy-metrics is a number of copies, and cannot be negative")
	}
	plugins, err := fleet.FindExecPlugins(f.execPlugins)
	if err != nil {
		return engine.Options{}, fmt.Errorf("--exec-plugin: %w", err)
	}
	rules, err := f.rules()
	return engine.Options{
		Dialects:        f.dialects,
		Rules:           kinds.Default().With(rules...),
		Default:         hub.Default,
		Identity:        f.identity,
		SilenceAfter:    f.silenceAfter,
		RevisionHistory: f.revisionHistory,
		Limits:          f.limits,
		CopyMetrics:     f.copyMetrics,
		ExecPlugins:     plugins,
	}, err
}

// dialects puts KubeFed's first, since Karmada's takes every kind that is left.
func (f *engineFlags) dialects() (all []dialect.Dialect) {
	if f.apis == nil || slices.Contains(f.apis, kubeFedAPI) {
		all = append(all, &kubefed.Dialect{})
	}
	if f.apis == nil || slices.Contains(f.apis, karmadaAPI) {
		all = append(all, &karmada.Dialect{})
	}
	return all
}

// admitFunc is the hub's in-process admission.
func admitFunc(reader *admission.Reader, previewer *engine.Previewer) hub.AdmitFunc {
	return admission.Rules{
		Engine: hub.EngineUser, GarbageCollector: hub.HousekeepingUser, Hub: reader, Checks: admission.Checks(), Previewer: previewer,
	}.Admit
}
