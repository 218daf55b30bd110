package kinds

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"muster.dev/muster/internal/core/kinds/script"
)

// karmadaModules has the library that Karmada's scripts may require.
var karmadaModules = map[string]script.Module{"kube": {
	"resourceAdd":             resourceAdd,
	"getResourceQuantity":     getResourceQuantity,
	"accuratePodRequirements": accuratePodRequirements,
	"getPodDependencies":      getPodDependencies,
}}

func argument(args []any, i int) any {
	if i < len(args) {
		return args[i]
	}
	return nil
}

func resourceAdd(args []any) (any, error) {
	var sum resource.Quantity
	for _, arg := range args {
		amount, err := quantity(arg)
		if err != nil {
			return nil, err
		}
		sum.Add(amount)
	}
	return sum.String(), nil
}

func getResourceQuantity(args []any) (any, error) {
	amount, err := quantity(argument(args, 0))
	return amount.AsApproximateFloat64(), err
}

func accuratePodRequirements(args []any) (any, error) {
	pod := asFields(argument(args, 0)).at("spec")
	requests, err := podRequests(pod)
	amounts := map[string]any{}
	for name, amount := range requests {
		amounts[string(name)] = amount.String()
	}
	requirements := map[string]any{"resourceRequest": amounts, "priorityClassName": pod["priorityClassName"]}
	affinity := pod.get("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	if pod["nodeSelector"] != nil || pod["tolerations"] != nil || affinity != nil {
		requirements["nodeClaim"] = map[string]any{"nodeSelector": pod["nodeSelector"], "tolerations": pod["tolerations"], "hardNodeAffinity": affinity}
	}
	return requirements, err
}

func getPodDependencies(args []any) (any, error) { //nolint:unparam // a Module's signature
	namespace, _ := argument(args, 1).(string)
	list := []any{}
	for _, d := range podDependencies(asFields(argument(args, 0)).at("spec")) {
		list = append(list, map[string]any{"apiVersion": d.APIVersion, "kind": d.Kind, "namespace": namespace, "name": d.Name})
	}
	return list, nil
}
