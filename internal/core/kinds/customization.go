package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"muster.dev/muster/api/karmada/config"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/kinds/script"
)

// FromCustomization compiles Karmada's scripts. An error names the field, and the line in it.
func FromCustomization(customization *config.ResourceInterpreterCustomization) (*Rule, error) {
	target, scripts := customization.Spec.Target, customization.Spec.Customizations
	version, err := schema.ParseGroupVersion(target.APIVersion)
	if err != nil || version.Version == "" || target.Kind == "" {
		return nil, errors.New("spec.target: give an apiVersion, such as example.com/v1, and a kind")
	}
	rule := &Rule{
		name:    "ResourceInterpreterCustomization/" + customization.Name,
		targets: []muster.TypeTarget{{Group: version.Group, Versions: []string{version.Version}, Kinds: []string{target.Kind}}},
	}
	var faults []error
	use := func(field string, source *config.Script, name string, assign func(luaFunction)) {
		if source == nil {
			return
		}
		function, err := compileFunction(source.LuaScript, name)
		if err != nil {
			faults = append(faults, fmt.Errorf("spec.customizations.%s.luaScript: %w", field, err))
		}
		assign(function)
	}
	use("healthInterpretation", scripts.HealthInterpretation, "InterpretHealth", func(f luaFunction) { rule.judge = backed(f.judge) })
	use("replicaResource", scripts.ReplicaResource, "GetReplicas", func(f luaFunction) { rule.demand = f.demand })
	use("replicaRevision", scripts.ReplicaRevision, "ReviseReplica", func(f luaFunction) { rule.setReplicas = f.setReplicas })
	use("statusReflection", scripts.StatusReflection, "ReflectStatus", func(f luaFunction) { rule.status = f.status })
	use("statusAggregation", scripts.StatusAggregation, "AggregateStatus", func(f luaFunction) { rule.aggregate = f.aggregate })
	use("retention", scripts.Retention, "Retain", func(f luaFunction) { rule.retain = f.retain })
	use("dependencyInterpretation", scripts.DependencyInterpretation, "GetDependencies", func(f luaFunction) { rule.dependencies = f.dependencies })
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return rule, nil
}

// luaFunction is a function that one of Karmada's scripts defines.
type luaFunction struct {
	script *script.Script
	name   string
}

func compileFunction(source, name string) (luaFunction, error) {
	compiled, err := script.Compile(source)
	if err == nil {
		err = compiled.Defines(script.Call{Function: name, Modules: karmadaModules})
	}
	return luaFunction{compiled, name}, err
}

// call returns the first two results.
func (f luaFunction) call(now time.Time, object fields, more ...any) (results [2]any, err error) {
	args := append([]any{map[string]any(object)}, more...)
	all, err := f.script.Run(script.Call{Function: f.name, Args: args, Modules: karmadaModules, Now: now})
	if err != nil {
		return results, fmt.Errorf("%s: %w", f.name, err)
	}
	copy(results[:], all)
	return results, nil
}

func (f luaFunction) judge(s *subject) muster.Verdict {
	results, err := f.call(s.now, s.object)
	switch {
	case err != nil:
		return judgeFault(err, s)
	case results[0] == true:
		return healthy("Healthy")
	case results[0] != false && results[0] != nil:
		return ruleFailed(fmt.Errorf("%s must return true or false", f.name))
	}
	// The script cannot say in what way an object is unhealthy, but another rule may.
	if verdict, _ := judge(s, s.outranked); verdict.State != muster.Healthy && verdict.State != muster.Unknown {
		return verdict
	}
	return muster.Progressing.Because("NotHealthy", "%s returned false", f.name)
}

func (f luaFunction) demand(object fields) (*Demand, error) {
	results, err := f.call(time.Time{}, object)
	if err != nil {
		return nil, err
	}
	replicas, err := replicaCount(results[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	requests, err := quantities(asFields(results[1]).at("resourceRequest"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return &Demand{Replicas: replicas, Requests: requests}, nil
}

func (f luaFunction) setReplicas(object fields, replicas int32) (fields, error) {
	return f.revise(object, int64(replicas))
}

func (f luaFunction) retain(desired, observed fields) (fields, error) {
	return f.revise(desired, map[string]any(observed))
}

// revise calls a function that returns its first argument changed, and refuses to let that become another object.
func (f luaFunction) revise(object fields, with any) (fields, error) {
	results, err := f.call(time.Time{}, object, with)
	if err != nil {
		return nil, err
	}
	revised := asFields(results[0])
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}} {
		if revised == nil || revised.text(path...) != object.text(path...) {
			return nil, fmt.Errorf("%s must return the object, with the same apiVersion, kind, namespace and name", f.name)
		}
	}
	return revised, nil
}

func (f luaFunction) status(object fields) (json.RawMessage, error) {
	results, err := f.call(time.Time{}, object)
	switch {
	case readAbsentField(err) && object["status"] == nil:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return f.encodeStatus(results[0])
}

func (f luaFunction) aggregate(hub fields, items []work.ClusterStatus) (json.RawMessage, error) {
	var decoded []any
	encoded, err := json.Marshal(items)
	if err == nil {
		err = utiljson.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		return nil, err
	}
	revised, err := f.revise(hub, decoded)
	if err != nil {
		return nil, err
	}
	return f.encodeStatus(revised["status"])
}

func (f luaFunction) encodeStatus(status any) (json.RawMessage, error) {
	if status != nil && asFields(status) == nil {
		return nil, fmt.Errorf("%s: a status must be a table of fields", f.name)
	}
	return encode(status)
}

func (f luaFunction) dependencies(object fields) ([]Dependency, error) {
	results, err := f.call(time.Time{}, object)
	if err != nil {
		return nil, err
	}
	items, isList := results[0].([]any)
	if !isList && results[0] != nil {
		return nil, fmt.Errorf("%s must return a list", f.name)
	}
	dependencies := make([]Dependency, len(items))
	for i, item := range items {
		if dependencies[i], err = dependencyOf(asFields(item), object.text("metadata", "namespace")); err != nil {
			return nil, fmt.Errorf("%s: dependency %d: %w", f.name, i+1, err)
		}
	}
	return dependencies, nil
}

func dependencyOf(item fields, namespace string) (Dependency, error) {
	d := Dependency{APIVersion: item.text("apiVersion"), Kind: item.text("kind"), Name: item.text("name")}
	switch other, selector := item.text("namespace"), item.at("labelSelector"); {
	case d.APIVersion == "" || d.Kind == "" || d.Name == "" && selector == nil:
		return d, errors.New("it needs an apiVersion, a kind, and a name or a labelSelector")
	case other != "" && other != namespace:
		return d, fmt.Errorf("it is in the namespace %q, and only those in the object's own can follow it", other)
	case d.Name == "":
		d.Selector = &metav1.LabelSelector{}
		if err := selector.decode(d.Selector); err != nil || len(d.Selector.MatchLabels)+len(d.Selector.MatchExpressions) == 0 {
			return d, errors.New("its labelSelector needs matchLabels or matchExpressions")
		}
	}
	return d, nil
}
