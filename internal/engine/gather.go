package engine

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/core/binding"
	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/engine/member"
	"muster.dev/muster/internal/kube"
)

// snapshot is what one pass knows of one workload.
type snapshot struct {
	key      workload.Key
	now      time.Time
	priority member.Priority
	// statusFirst is true while other hub objects wait for bad news too. The bindings, which cost twice as much, come after them all.
	statusFirst bool
	dialect     dialect.Dialect
	members     *fleet.Snapshot
	memo        *memo

	// stored is the binding on the hub. One that is yet to be created has no resource version.
	stored *work.ResourceBinding
	// object is nil when it is gone, and workload is then zero.
	object   *hubcache.Object
	workload workload.Workload
	// copies is the type of the copies.
	copies schema.GroupVersionKind

	// typeNotServed is true when the object is gone together with its type, which is no evidence that the user deleted it.
	typeNotServed bool
	// bindingDeleted and promised are as in decide.Facts.
	bindingDeleted, promised bool
}

func (s snapshot) bindingID() string { return binding.ID(s.stored.Namespace, s.stored.Name) }

// gather completes a snapshot. It asks the hub only about what bears on deletions, for which a cache is no evidence.
func (e *engine) gather(ctx context.Context, s snapshot) (_ snapshot, err error) {
	if s.stored == nil {
		s.stored = s.memo.carried
	}
	var known bool
	if s.object, s.workload, known = dialect.Look(e.hub, s.dialect, s.key, s.stored); !known {
		return s, errBehind
	}
	s.copies = s.workload.Type
	if s.stored == nil {
		s.stored = e.bindings.blank(s.key)
		return s, nil
	}

	if s.object == nil {
		s.copies, _ = binding.Copies(s.stored)
		if s.typeNotServed, err = e.confirmDeleted(ctx, s); err != nil {
			return s, err
		}
	} else if decide.PromiseChangesHands(&s.stored.Spec, s.workload.Policy) {
		if err := e.confirmCurrent(ctx, s.object); err != nil {
			return s, err
		}
	}
	if going := s.object == nil || s.object.DeletionTimestamp != nil; going && !s.stored.Spec.Resource.Deleted {
		if s.promised, err = e.promised(ctx, s.stored); err != nil {
			return s, err
		}
	}
	if s.stored.DeletionTimestamp != nil && s.object != nil {
		s.bindingDeleted, err = e.namespaceStays(ctx, s.key.Namespace)
	}
	return s, err
}

// confirmDeleted looks for positive evidence that the user deleted the object that the binding records.
func (e *engine) confirmDeleted(ctx context.Context, s snapshot) (typeNotServed bool, err error) {
	ref := s.stored.Spec.Resource
	if ref.Deleted || ref.UID != "" && s.memo.gone == ref.UID {
		return false, nil
	}
	if served, ok := e.hub.Type(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)); ok {
		switch _, err := e.hub.JSON.Resource(served.Resource(), s.key.Namespace).Get(ctx, s.key.Name); {
		case err == nil:
			return false, errBehind
		case kube.IsAbsent(err, s.key.Name):
			s.memo.gone = ref.UID
			return false, nil
		case !apierrors.IsNotFound(err):
			return false, fmt.Errorf("check that it is deleted: %w", err)
		}
	}
	// With the type itself gone there is nobody to ask, and only a deletion that the hub reported counts.
	last := s.memo.sawDeleted.Load()
	return last == nil || last.UID != ref.UID, nil
}

// confirmCurrent fails unless the hub has the object as the cache does.
func (e *engine) confirmCurrent(ctx context.Context, cached *hubcache.Object) error {
	live, err := kube.Decode[metav1.PartialObjectMetadata](e.hub.JSON.Resource(cached.Type.Resource(), cached.Namespace).Get(ctx, cached.Name))
	if err != nil {
		return fmt.Errorf("check that it is unchanged: %w", err)
	}
	if live.ResourceVersion != cached.ResourceVersion {
		return errBehind
	}
	return nil
}

// namespaceStays is false while a namespace is being deleted. Its objects then follow its bindings, and the copies go with them.
func (e *engine) namespaceStays(ctx context.Context, name string) (bool, error) {
	if name == "" {
		return true, nil
	}
	namespace, err := e.hub.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, fmt.Errorf("read its namespace: %w", err)
	}
	return namespace.DeletionTimestamp == nil, nil
}

// decide has core decide, and stores the revision that a new rollout needs.
func (e *engine) decide(ctx context.Context, s snapshot, waits *waits) (decide.Decision, error) {
	facts := decide.Facts{
		Key: s.key, Object: dialect.Facts(s.dialect, s.object), Workload: s.workload, Kind: e.hub.Kind(s.copies), Users: e.usersOf(s),
		Binding: s.stored, BindingDeleted: s.bindingDeleted, Promised: s.promised,
		Fleet: s.members.Clusters, Copies: s.memo.copies,
		Presence:  waits.presence,
		Suspended: e.Suspended(), Awaits: waits.next, Rollout: e.rolloutFacts(s), Now: s.now,
	}
	if s.key.Namespace != "" && s.object != nil {
		namespace := e.namespaces.Get("", s.key.Namespace)
		facts.NamespaceUnread, facts.Limit = namespace == nil, limitOf(namespace)
	}
	decision := decide.Decide(facts)
	refusal, err := e.storeRevision(ctx, s, &decision)
	if refusal != "" {
		facts.Rollout.StoreRefused = refusal
		decision = decide.Decide(facts)
		waits.requeue(storeRetry)
	}
	if facts.NamespaceUnread {
		waits.requeue(urgentInterval)
	}

	if source := delivery.SourceOf(decision.Spec.Resource); source.UID != s.memo.source.UID || source.NewerThan(s.memo.source) {
		s.memo.source = source
	}
	if decision.Previous != s.stored {
		s.memo.copies = nil
	}
	return decision, err
}
