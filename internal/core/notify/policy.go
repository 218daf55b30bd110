// Package notify decides what a NotificationPolicy's receiver is told, and in which words.
//
// It goes by what the bindings say now, and remembers only what a policy's status holds. So it needs no stream of
// changes, and a new leader goes on where the last one stopped.
package notify

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/workload"
)

// Policy is a NotificationPolicy, ready for use.
type Policy struct {
	*muster.NotificationPolicy
	// Warnings say what has no effect.
	Warnings []string
	// Invalid says what is wrong with it. An invalid policy tells nothing new.
	Invalid field.ErrorList

	after time.Duration
}

// NewPolicy checks and prepares a policy.
func NewPolicy(object *muster.NotificationPolicy) *Policy {
	p, path := &Policy{NotificationPolicy: object}, field.NewPath("spec")
	if selectors := object.Spec.ResourceSelectors; len(selectors) > 0 {
		p.Warnings, p.Invalid = policy.ValidateSelectors(path.Child("resourceSelectors"), selectors, p.Reach())
	}
	var err error
	if p.after, err = time.ParseDuration(string(cmp.Or(object.Spec.After, "1m"))); err != nil || p.after < 0 {
		p.Invalid = append(p.Invalid, field.Invalid(path.Child("after"), object.Spec.After, "must be a duration such as 30s, 5m or 1h30m"))
	}
	return p
}

// ID names the policy in messages.
func (p *Policy) ID() string { return p.Namespace + "/" + p.Name }

// Reach returns the namespace whose workloads the policy tells of, or "" for the whole hub.
func (p *Policy) Reach() string {
	if p.Namespace == muster.SystemNamespace {
		return ""
	}
	return p.Namespace
}

// MayUse reports whether a receiver, which may be nil, takes the policy's messages.
func (p *Policy) MayUse(receiver *muster.NotificationReceiver) bool {
	return receiver != nil && (p.Reach() == "" || len(receiver.Spec.Namespaces) == 0 || slices.Contains(receiver.Spec.Namespaces, p.Namespace))
}

// Firing returns the alerts that the receiver has been told of, and not of their end.
func (p *Policy) Firing() (alerts []muster.Alert) {
	for _, tracked := range p.Status.Alerts {
		if !tracked.Pending && p.tells(tracked.Event) {
			alerts = append(alerts, tracked.Alert)
		}
	}
	return alerts
}

func (p *Policy) tells(event muster.Event) bool {
	return len(p.Spec.Events) == 0 || event == muster.EventOverflow || slices.Contains(p.Spec.Events, event)
}

// tracks is tells, except that a policy which lists recoveries and no trouble follows all trouble in silence.
func (p *Policy) tracks(event muster.Event) bool {
	return p.tells(event) || isState(event) && p.tells(muster.EventRecovered) && !slices.ContainsFunc(p.Spec.Events, isState)
}

func isState(event muster.Event) bool {
	return event == muster.EventDegraded || event == muster.EventMissing || event == muster.EventUnknown
}

// lasted reports whether the delay has passed. Stored times are cut to the second, which must not shorten it.
func (p *Policy) lasted(since metav1.Time, now time.Time) bool {
	return p.after == 0 || now.Sub(since.Time)-time.Second >= p.after
}

func (p *Policy) selects(b *work.ResourceBinding, objectOf func(workload.Key) metav1.Object) bool {
	if reach := p.Reach(); reach != "" && reach != b.Namespace {
		return false
	}
	key := workload.KeyOfBinding(b)
	copies, _ := binding.Copies(b)
	return len(p.Spec.ResourceSelectors) == 0 || slices.ContainsFunc(p.Spec.ResourceSelectors, func(s policy.ResourceSelector) bool {
		switch kind := schema.FromAPIVersionAndKind(s.APIVersion, s.Kind).GroupKind(); {
		case !s.EveryKind() && kind != key.GroupKind && kind != copies.GroupKind(), s.Namespace != "" && s.Namespace != key.Namespace:
			return false
		case s.Name != "":
			return s.Name == key.Name
		}
		object := objectOf(key)
		if mark, marked := application.Of(object); s.Application != "" && (!marked || s.Application != "*" && s.Application != mark.Name) {
			return false
		}
		selector, err := metav1.LabelSelectorAsSelector(s.LabelSelector)
		return s.LabelSelector == nil || err == nil && selector.Matches(labels.Set(object.GetLabels()))
	})
}
