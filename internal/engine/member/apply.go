package member

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// No object has this resource version, and a server ignores the version when it creates.
// So an apply that names it creates the object or changes nothing, with no gap between a look and the write.
const onlyIfAbsent = "1"

// attempt is one try at an order.
type attempt struct {
	*session
	watched  *watch
	resource kube.Resource
	order    *Order
	queuedAt time.Time
}

func (s *session) owner(order *Order) delivery.Owner {
	return delivery.Owner{Hub: s.member.options.Hub, Binding: order.Binding}
}

func (s *session) kind(order *Order) *kinds.Kind {
	return s.member.options.Host.Kind(order.GroupVersionKind)
}

// marks returns what the copy should carry. A count that the member chooses is no part of the revision.
func (s *session) marks(order *Order, c *Copy) delivery.Marks {
	marks := delivery.Marks{Owner: s.owner(order), Source: order.Source, Revision: order.Manifest.Revision}
	// An autoscaler does not raise a count of zero, so one that muster set is still muster's.
	if c != nil && marks.Revision.Replicas != "" && (order.Manifest.KeepReplicas || c.Marks.Revision.Replicas != "0" && s.autoscaled(order.Slot)) {
		marks.Revision.Replicas = ""
	}
	return marks
}

// holds reports whether the copy has the order's manifest, undisturbed.
func (s *session) holds(c *Copy, order *Order) bool {
	want := s.marks(order, c)
	if !c.Marks.Matches(want) {
		return false
	}
	now := soundCopy{c.uid, want.Revision, c.fields, c.filled}
	sound := s.member.history.get(order.Slot).sound
	keepsReplicas := want.Revision != order.Manifest.Revision
	sharesFields := keepsReplicas || delivery.Injectable(order.GroupKind())
	if sound == now || sound.uid == now.uid && sound.revision == now.revision && !sharesFields {
		return sound == now
	}

	manifest := order.Manifest.Object()
	delivery.Omit(manifest.Object, c.omitted...)
	if path := s.kind(order).ReplicasPath(); keepsReplicas && path != nil {
		unstructured.RemoveNestedField(manifest.Object, path...)
	}
	var content map[string]any
	if !c.dataOmitted {
		observed := delivery.Decode(c.JSON)
		c.fields.OmitInjected(manifest, observed)
		content = observed.Object
	}
	if !c.fields.Cover(manifest.Object, content) {
		return false
	}
	s.member.history.update(order.Slot, func(entry *slotHistory) { entry.sound, entry.rivalry.known = now, digestMarks(c.Marks) })
	return true
}

// deliver makes the slot hold the manifest. With lookFirst it sends nothing before it knows what is there.
func (a attempt) deliver(ctx context.Context, lookFirst bool) (*result, error) {
	c := a.watched.copies.Get(a.order.Namespace, a.order.Name)
	var err error
	switch {
	case lookFirst || !a.watched.copies.Synced():
	case c == nil && a.member.inConflict(a.order.Slot):
		return conflictResult(), nil
	case c == nil:
		if err = a.create(ctx); err == nil || !apierrors.IsConflict(err) && !a.exists(ctx) {
			return nil, err
		}
	case c.Marks.Owner == a.owner(a.order) && !a.kind(a.order).Retains():
		if outcome, err := a.update(ctx, c, delivery.Decode(c.JSON)); !apierrors.IsConflict(err) {
			return outcome, err
		}
	}

	answer, err := a.resource.Get(ctx, a.order.Name)
	if kube.IsAbsent(err, a.order.Name) {
		if a.member.inConflict(a.order.Slot) {
			return conflictResult(), nil
		}
		return nil, a.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	if c, err = digestCopy(answer, a.order.GroupVersionKind, a.kind(a.order)); err != nil {
		return nil, err
	}
	if c.Marks.Owner != a.owner(a.order) {
		return a.adopt(ctx, c, answer)
	}
	if _, err := a.watched.copies.Wrote(answer, nil); err != nil {
		return nil, err
	}
	return a.update(ctx, c, delivery.Decode(answer))
}

// exists tells a refusal of the manifest from one that came of merging it with an object in the way.
func (a attempt) exists(ctx context.Context) bool {
	_, err := a.resource.Get(ctx, a.order.Name)
	return err == nil
}

func (a attempt) create(ctx context.Context) error {
	object := a.order.Manifest.Object()
	object.SetResourceVersion(onlyIfAbsent)
	marks := a.marks(a.order, nil)
	err := a.apply(ctx, object, marks)
	if !kube.IsAbsent(err, a.order.Namespace) || a.order.Namespace == "" {
		return err
	}
	if err := a.makeNamespace(ctx); err != nil {
		return err
	}
	return a.apply(ctx, object, marks)
}

// update writes the manifest over the binding's own copy, whose content is observed.
func (a attempt) update(ctx context.Context, c *Copy, observed *unstructured.Unstructured) (*result, error) {
	earlier := a.order.Recreated && c.Marks.Source.UID != a.order.Source.UID && !c.Marks.Source.NewerThan(a.order.Source)
	switch {
	case c.optedOut:
		return &result{delivery: workload.OptedOut, detail: optedOutDetail}, nil
	case c.deleting || a.order.Manifest.Replicas != nil && !a.knowsAutoscalers(ctx):
		return &result{delivery: workload.Applying}, nil
	case a.order.Hook && !earlier && c.Marks.Source.UID != a.order.Source.UID:
		return &result{delivery: workload.AlreadyExists, detail: earlierHookDetail}, nil
	case earlier && a.order.Once:
		return a.replace(ctx, c)
	case a.holds(c, a.order):
		return nil, nil
	}
	if yielded := a.yieldsToTwin(c); yielded != nil {
		return yielded, nil
	}
	err := a.overwrite(ctx, c, observed, "")
	if earlier && apierrors.IsInvalid(err) && strings.Contains(err.Error(), "immutable") {
		return a.replace(ctx, c)
	}
	return nil, err
}

// overwrite applies the manifest to that very object, and with a version only while it has that version.
func (a attempt) overwrite(ctx context.Context, c *Copy, observed *unstructured.Unstructured, version string) error {
	kind, marks, object := a.kind(a.order), a.marks(a.order, c), a.order.Manifest.Object()
	observed.SetGroupVersionKind(a.order.GroupVersionKind)
	var err error
	if kind.Retains() {
		key := workload.KeyOf(object)
		if object, err = kind.Retain(object, observed); err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		if workload.KeyOf(object) != key {
			return apierrors.NewBadRequest("the retention script changed the object's kind, namespace or name")
		}
		version = observed.GetResourceVersion()
	}
	if marks.Revision != a.order.Manifest.Revision {
		// Leaving the count out would reset it, so the member's own is sent back.
		demand, err := kind.Demand(observed)
		if err == nil && demand != nil {
			err = kind.SetReplicas(object, demand.Replicas)
		}
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		version = observed.GetResourceVersion()
	}
	if delivery.Injectable(a.order.GroupKind()) {
		c.fields.KeepInjected(object, observed)
		version = observed.GetResourceVersion()
	}
	object.SetUID(c.uid)
	object.SetResourceVersion(version)
	return a.apply(ctx, object, marks)
}

// apply sends an object, again and again without the defaults that the member does not know.
func (a attempt) apply(ctx context.Context, object *unstructured.Unstructured, marks delivery.Marks) error {
	delivery.Stamp(object, marks)
	a.member.history.update(a.order.Slot, func(entry *slotHistory) { entry.rivalry.sent = digestMarks(marks) })
	var omitted []string
	for sent := object; ; {
		c, err := a.watched.copies.Wrote(a.resource.Patch(ctx, a.order.Name, types.ApplyPatchType, sent.Object))
		if err == nil {
			a.member.history.wrote(a.order.Slot, c, marks.Revision)
			return nil
		}
		unknown := delivery.UndeclaredFields(err.Error())
		if len(unknown) == 0 {
			return err
		}
		if slices.Contains(omitted, unknown[0]) || !a.areDefaults(object, unknown) {
			return apierrors.NewBadRequest(err.Error())
		}
		omitted = append(omitted, unknown...)
		sent = object.DeepCopy()
		delivery.Omit(sent.Object, omitted...)
		if err := unstructured.SetNestedField(sent.Object, strings.Join(omitted, ","), "metadata", "annotations", muster.OmittedAnnotation); err != nil {
			return err
		}
	}
}

// areDefaults reports whether the hub would fill the paths in with the values that they have.
func (a attempt) areDefaults(object *unstructured.Unstructured, paths []string) bool {
	with, without := object.DeepCopy(), object.DeepCopy()
	delivery.Omit(without.Object, paths...)
	return errors.Join(a.order.Default(with), a.order.Default(without)) == nil && reflect.DeepEqual(with, without)
}
