package kinds

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/google/cel-go/cel"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"

	"muster.dev/muster/api/muster"
)

// FromTypeRule compiles a TypeRule. An error names the field, and the position in it.
func FromTypeRule(typeRule *muster.TypeRule) (*Rule, error) {
	return compileTypeRule("TypeRule/"+typeRule.Name, &typeRule.Spec)
}

func compileTypeRule(name string, spec *muster.TypeRuleSpec) (*Rule, error) {
	c := &compiler{}
	c.checkTargets(spec.Targets)
	rule := &Rule{name: name, targets: spec.Targets, inert: spec.Inert, holdsData: spec.HoldsData}
	rule.replicasPath = c.path("spec.replicasPath", spec.ReplicasPath)
	if template := c.path("spec.podTemplatePath", spec.PodTemplatePath); template != nil {
		rule.podSpecPath = slices.Concat(template, []string{"spec"})
	}
	if spec.Health != nil {
		if spec.Inert {
			c.fail("spec.inert", "an inert kind has no health: remove one of the two")
		}
		rule.judge = backed(c.health(spec.Health).judge)
	}
	if spec.Counters != nil {
		rule.count = c.counters(spec.Counters).count
	}
	if finished := c.compile("spec.finished", spec.Finished, cel.BoolType); finished != nil {
		rule.finished = func(s *subject) (bool, error) { return orZero[bool](finished, s) }
	}
	if selector := c.compile("spec.podSelector", spec.PodSelector, cel.DynType); selector != nil {
		rule.podSelector = selector.selector
	}
	if len(c.faults) > 0 {
		return nil, errors.Join(c.faults...)
	}
	return rule, nil
}

var (
	namePattern = regexp.MustCompile(`^[-.*a-zA-Z0-9]*$`)
	fieldPath   = regexp.MustCompile(`^\.?[-\w]+(\.[-\w]+)*$`)
	reasonWord  = regexp.MustCompile(`^([A-Z][a-zA-Z0-9]*)?$`)
)

func (c *compiler) checkTargets(targets []muster.TypeTarget) {
	if len(targets) == 0 {
		c.fail("spec.targets", "name at least one kind")
	}
	for i, target := range targets {
		if !namePattern.MatchString(target.Group) {
			c.fail(fmt.Sprintf("spec.targets[%d].group", i), "%q is not an API group; a version goes in versions", target.Group)
		}
		if len(target.Kinds) == 0 || slices.ContainsFunc(target.Kinds, func(k string) bool { return k == "" || !namePattern.MatchString(k) }) {
			c.fail(fmt.Sprintf("spec.targets[%d].kinds", i), `must list names of kinds, or "*"`)
		}
	}
}

func (c *compiler) path(field, path string) []string {
	names := splitPath(path)
	if path != "" && (!fieldPath.MatchString(path) || slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, names[0])) {
		c.fail(field, "%q is not a path to a field that users set, such as .spec.replicas", path)
	}
	return names
}

// checks are tried in order.
type checks []check

type check struct {
	// when is nil for always.
	when, message *expression
	verdict       muster.Verdict
}

func (c *compiler) health(rule *muster.HealthRule) checks {
	var all checks
	message := c.compile("spec.health.message", rule.Message, cel.StringType)
	for i, given := range rule.Checks {
		field := fmt.Sprintf("spec.health.checks[%d]", i)
		if !slices.Contains(muster.States, given.State) {
			c.fail(field+".state", "%q is not one of %v", given.State, muster.States)
		}
		if !reasonWord.MatchString(given.Reason) {
			c.fail(field+".reason", "%q is not one CamelCase word", given.Reason)
		}
		all = append(all, check{
			when:    c.compile(field+".when", given.When, cel.BoolType),
			message: cmp.Or(c.compile(field+".message", given.Message, cel.StringType), message),
			verdict: muster.Verdict{State: given.State, Reason: given.Reason},
		})
	}
	add := func(field, source string, state muster.State) {
		if source != "" {
			all = append(all, check{c.compile(field, source, cel.BoolType), message, muster.Verdict{State: state}})
		}
	}
	add("spec.health.inProgress", rule.InProgress, muster.Progressing)
	add("spec.health.failed", rule.Failed, muster.Degraded)
	add("spec.health.current", rule.Current, muster.Healthy)
	if rule.Current != "" {
		all = append(all, check{message: message, verdict: muster.Verdict{State: muster.Progressing}})
	}
	if len(all) == 0 {
		c.fail("spec.health", "give checks, or one of current, inProgress and failed")
	}
	return all
}

func (all checks) judge(s *subject) muster.Verdict {
	for _, c := range all {
		if c.when != nil {
			applies, err := evaluate[bool](c.when, s)
			if err != nil {
				return judgeFault(err, s)
			}
			if !applies {
				continue
			}
		}
		return c.conclude(s)
	}
	return muster.Verdict{}
}

func (c *check) conclude(s *subject) muster.Verdict {
	verdict := c.verdict
	if c.message != nil {
		var err error
		if verdict.Message, err = orZero[string](c.message, s); err != nil {
			return ruleFailed(err)
		}
	}
	if verdict.State == muster.Healthy && !s.finished && s.replicas != nil {
		s.vouch()
		if counted := judgeReplicas(s.replicas, heldByStrategy(s)); counted.State != muster.Healthy {
			return counted
		}
	}
	return explained(verdict, s)
}

// judgeFault does not blame a rule for expecting a status that is still to come.
func judgeFault(err error, s *subject) muster.Verdict {
	if readAbsentField(err) && (len(s.status) == 0 || s.stale()) {
		return notObserved(s)
	}
	return ruleFailed(err)
}

type counters struct{ desired, current, ready, upToDate, available *expression }

func (c *compiler) counters(rule *muster.CounterRule) *counters {
	if rule.Desired == "" || rule.Ready == "" {
		c.fail("spec.counters", "desired and ready are required")
	}
	compile := func(name, source string) *expression { return c.compile("spec.counters."+name, source, cel.IntType) }
	return &counters{
		desired: compile("desired", rule.Desired), current: compile("current", rule.Current), ready: compile("ready", rule.Ready),
		upToDate: compile("upToDate", rule.UpToDate), available: compile("available", rule.Available),
	}
}

func (c *counters) count(s *subject) (*muster.Replicas, error) {
	desired, fault := evaluate[int64](c.desired, s)
	if readAbsentField(fault) {
		return nil, nil
	}
	read := func(e *expression, unset int32) int32 {
		if e == nil || fault != nil {
			return unset
		}
		var number int64
		number, fault = orZero[int64](e, s)
		return clamp(number)
	}
	r := &muster.Replicas{Desired: clamp(desired), Ready: read(c.ready, 0)}
	r.Current, r.Available = max(read(c.current, 0), r.Ready), read(c.available, r.Ready)
	r.UpToDate = read(c.upToDate, r.Current)
	return r, fault
}

func (e *expression) selector(object fields) labels.Selector {
	value, err := e.value(newSubject(object, time.Time{}))
	if err != nil {
		return nil
	}
	native, _ := value.ConvertToNative(reflect.TypeFor[*structpb.Value]()) // what is not JSON is no selector
	asJSON, _ := native.(*structpb.Value)
	return selectorOf(asJSON.AsInterface())
}
