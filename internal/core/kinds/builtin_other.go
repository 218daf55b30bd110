package kinds

import (
	"cmp"
	"encoding/json"
	"strings"

	"muster.dev/muster/api/muster"
)

func judgeService(s *subject) muster.Verdict {
	if s.spec.text("type") == "LoadBalancer" {
		return judgeLoadBalancer(s)
	}
	return healthy("Exists")
}

func judgeLoadBalancer(s *subject) muster.Verdict {
	if len(s.status.list("loadBalancer", "ingress")) == 0 {
		return muster.Progressing.Because("NoAddress", "it has no load balancer address yet")
	}
	return healthy("AddressAssigned")
}

var (
	claimPhases     = map[string]muster.State{"Bound": muster.Healthy, "Pending": muster.Progressing, "Lost": muster.Degraded}
	namespacePhases = map[string]muster.State{"Active": muster.Healthy, "Terminating": muster.Progressing}
	volumePhases    = map[string]muster.State{
		"Available": muster.Healthy, "Bound": muster.Healthy, "Pending": muster.Progressing,
		"Released": muster.Degraded, "Failed": muster.Degraded,
	}
)

func byPhase(states map[string]muster.State) func(*subject) muster.Verdict {
	return func(s *subject) muster.Verdict {
		phase := s.status.text("phase")
		switch state := cmp.Or(states[phase], muster.Unknown); {
		case phase == "":
			return noStatus
		case state == muster.Healthy:
			return healthy(phase)
		default:
			return state.Because(phase, "%s", cmp.Or(s.status.text("message"), "its phase is "+phase))
		}
	}
}

func judgeQuota(s *subject) muster.Verdict {
	if len(s.status.at("hard")) != len(s.spec.at("hard")) {
		return notObserved(s)
	}
	return healthy("Enforced")
}

// judgeDisruptionBudget does not mind a budget that allows no disruption: that may be its purpose.
func judgeDisruptionBudget(s *subject) muster.Verdict {
	have, want := s.status.count("currentHealthy"), s.status.count("desiredHealthy")
	switch allowed := s.conditions.named("DisruptionAllowed"); {
	case allowed.reason == "SyncFailed":
		return allowed.means(muster.Degraded)
	case s.unobserved():
		return notObserved(s)
	case have < want:
		return muster.Progressing.Because("InsufficientPods", "%d of the %d pods that it requires are healthy", have, want)
	}
	return healthy("BudgetMet")
}

func judgeAutoscaler(s *subject) muster.Verdict {
	all := s.conditions
	if len(all) == 0 {
		// autoscaling/v1 keeps its conditions in an annotation.
		var list []fields
		if json.Unmarshal([]byte(s.object.text("metadata", "annotations", "autoscaling.alpha.kubernetes.io/conditions")), &list) == nil {
			all = conditionsOf(list)
		}
	}
	if s.stale() {
		return notObserved(s)
	}
	able, active := all.named("AbleToScale"), all.named("ScalingActive")
	for _, c := range []condition{able, active} {
		if strings.HasPrefix(c.reason, "Failed") || c.status == isFalse && c.reason != "ScalingDisabled" && c.name == active.name {
			return c.means(muster.Degraded)
		}
	}
	switch {
	case able.status == isTrue:
		return healthy("AbleToScale")
	case able.name != "":
		return able.means(muster.Progressing)
	}
	return noStatus
}

func judgeDefinition(s *subject) muster.Verdict {
	names, established := s.conditions.named("NamesAccepted"), s.conditions.named("Established")
	switch {
	case s.conditions.named("Terminating").status == isTrue:
		return terminating(s)
	case s.stale():
		return notObserved(s)
	case names.status == isFalse:
		return names.means(muster.Degraded)
	case s.conditions.named("NonStructuralSchema").status == isTrue:
		return s.conditions.named("NonStructuralSchema").means(muster.Degraded)
	case established.status == isTrue:
		return healthy("Established")
	case established.name != "":
		return established.means(muster.Progressing)
	}
	return noStatus
}

func judgeAPIService(s *subject) muster.Verdict {
	switch available := s.conditions.named("Available"); available.status {
	case isTrue:
		return healthy("Available")
	case "":
		return noStatus
	default:
		return available.means(muster.Progressing)
	}
}

func judgeAdmissionPolicy(s *subject) muster.Verdict {
	if s.unobserved() {
		return notObserved(s)
	}
	return healthy("Observed")
}

func judgeFlowSchema(s *subject) muster.Verdict {
	switch dangling := s.conditions.named("Dangling"); dangling.status {
	case isTrue:
		return dangling.means(muster.Degraded)
	case isFalse:
		return healthy("PriorityLevelFound")
	}
	return noStatus
}
