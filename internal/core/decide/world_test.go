package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/delivery"
)

// This file has the simulated hub and members: what is true, whatever the engine believes.

const (
	east = iota
	north
	west
	fleetSize
)

var clusterNames = []string{"east", "north", "west"}

// The kinds of the copies. A Database is a custom resource that owns a claim, and a Bucket one whose rule says that it holds data.
const (
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	configMap   = "ConfigMap"
	secret      = "Secret"
	claim       = "PersistentVolumeClaim"
	namespace   = "Namespace"
	database    = "Database"
	bucket      = "Bucket"
)

// role is what never changes about a workload.
type role struct {
	name, kind string
	federated  bool
}

func (r role) runsPods() bool { return r.kind == deployment || r.kind == statefulSet }
func (r role) isCustom() bool { return r.kind == database || r.kind == bucket }
func (r role) isDependency() bool {
	return !r.federated && (r.kind == configMap || r.kind == secret || r.kind == claim)
}

// casts are the workloads that share a world. Few and related ones meet more often than many would.
var casts = [][]role{
	{{name: "web", kind: deployment}, {name: "blue", kind: configMap}, {name: "green", kind: configMap}, {name: "token", kind: secret}},
	{{name: "web", kind: deployment}, {name: "api", kind: deployment}, {name: "data", kind: claim}},
	{{name: "db", kind: statefulSet}, {name: "blue", kind: configMap}, {name: "data", kind: claim}},
	{{name: "pg", kind: database}, {name: "blue", kind: configMap}, {name: "files", kind: bucket}},
	{{name: "shop", kind: namespace}, {name: "web", kind: deployment}, {name: "data", kind: claim}},
	{{"shop", namespace, true}, {"web", deployment, true}, {"data", claim, true}},
}

// life is one hub object, from its creation to its deletion. Another of the same name is another life.
type life struct {
	uid     types.UID
	created int64
	deleted bool
	// promised is true if it was deleted under a promise to keep its copies.
	promised bool
	// cascade is the deletion's own option, and annotated that of kubefed.io/deleteoption.
	cascade, annotated metav1.DeletionPropagation
}

// object is one version of a hub object. It is zero when there is none.
type object struct {
	life        *life
	generation  int64
	terminating bool
	image       int
	replicas    int32
	config      string
}

// rules are one version of a workload's own policy, or of a federated object's placement. They are zero when there is none.
type rules struct {
	name       string
	generation int64
	// clusters is nil when they are chosen by label.
	clusters    []string
	purge       policy.PurgeMode
	suspendedIn string

	divided, preserve, prune, propagateDeps, adopt, staged bool
	// overridden has the copy in west, and no other, name the Secret.
	overridden bool
}

func (r rules) exist() bool { return r.name != "" }

// site is a member as the hub knows it.
type site struct {
	mislabelled, tainted, evacuating bool
	// dropsVersion is true while it serves the custom kinds only in another version.
	dropsVersion bool
	silentSince  time.Time
}

func (s site) silent() bool { return !s.silentSince.IsZero() }

// view is all that bears on one workload: the truth, or what the engine's caches made of it.
type view struct {
	object object
	rules  rules
	sites  [fleetSize]site
	// limit is the placement of a federated object's FederatedNamespace.
	limit rules
}

// memberObject is an object in a member.
type memberObject struct {
	// source is nil for one that carries no marks.
	source   *life
	marks    delivery.Source
	manifest *delivery.Manifest
	ready    bool
	// uses has what its pods name, the old ones too.
	uses      []string
	ownsClaim bool
	// newer is true once the engine has left it, as newer than its binding.
	newer bool
	// optionLost is true if the user has deleted the binding that recorded how its hub object was deleted.
	optionLost bool
}

func (o *memberObject) marked() bool { return o != nil && o.source != nil }

func (o *memberObject) names(a *app) bool { return o != nil && slices.Contains(o.uses, a.name) }

// app is a workload: on the hub, in the members, and in the minds of the engine and the oracle.
type app struct {
	role
	object    object
	rules     rules
	finalized bool
	binding   *work.ResourceBinding
	copies    [fleetSize]*memberObject

	engine engineState
	oracle ledger
}

type world struct {
	rand *rand.Rand
	now  time.Time
	apps []*app

	sites, cachedSites         [fleetSize]site
	suspended, cachedSuspended bool
	// terminating is true while the hub namespace is being deleted.
	terminating bool
	// guests are the members' own pods. One uses "blue" and "data".
	guests [fleetSize]bool

	serial, writes int
	counts         map[string]int
	trace          []func() string
}

func (w *world) app(name string) *app {
	if at := slices.IndexFunc(w.apps, func(a *app) bool { return a.name == name }); at >= 0 {
		return w.apps[at]
	}
	return nil
}

func (w *world) truth(a *app) view {
	v := view{object: a.object, rules: a.rules, sites: w.sites}
	if shop := w.app("shop"); a.federated && shop.object.life != nil && !shop.object.terminating {
		v.limit = shop.rules
	}
	return v
}

// names returns the objects that a workload's copy in a cluster is to name.
func (v view) names(a *app, c int) (names []string) {
	switch {
	case a.kind == database:
		return []string{"blue"}
	case !a.runsPods():
		return nil
	case v.rules.overridden && c == west:
		names = append(names, "token")
	}
	if v.object.config == "blue" {
		names = append(names, "data")
	}
	return append(names, v.object.config)
}

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

func (w *world) next() int {
	w.serial++
	return w.serial
}

func pick[T any](w *world, from ...T) T { return from[w.rand.IntN(len(from))] }

// log keeps a line for the report of a fault, and formats it only then.
func (w *world) log(format string, args ...any) {
	w.trace = append(w.trace, func() string { return fmt.Sprintf(format, args...) })
}
