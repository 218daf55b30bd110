package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"muster.dev/muster/internal/core/decide"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/kinds"
)

// surveyLife is how long one look at a namespace serves the deletions that were queued before it.
const surveyLife = time.Second

// surveys share the lists that many deletions in one namespace would each make.
type surveys struct {
	mu     sync.Mutex
	recent map[surveyKey]*survey
}

// surveyKey is a namespace, and the kind whose users are looked for.
type surveyKey struct {
	namespace string
	used      schema.GroupKind
}

type survey struct {
	startedAt time.Time
	result    func() ([]dependent, error)
}

// dependent is an object that names others.
type dependent struct {
	*object
	needs []kinds.Dependency
}

// since returns a survey that started no earlier than notBefore, and takes one if there is none.
func (s *surveys) since(key surveyKey, notBefore time.Time, take func() ([]dependent, error)) ([]dependent, error) {
	s.mu.Lock()
	maps.DeleteFunc(s.recent, func(_ surveyKey, old *survey) bool { return time.Since(old.startedAt) > surveyLife })
	latest := s.recent[key]
	if latest == nil || latest.startedAt.Before(notBefore) {
		if s.recent == nil {
			s.recent = map[surveyKey]*survey{}
		}
		latest = &survey{time.Now(), sync.OnceValues(take)}
		s.recent[key] = latest
	}
	s.mu.Unlock()
	return latest.result()
}

// users returns the workloads in the member that name a copy, whoever made them, up to the first that stays.
func (a attempt) users(ctx context.Context, c *Copy) (users []decide.Related, err error) {
	if c.Namespace == "" {
		return nil, nil
	}
	key := surveyKey{c.Namespace, a.order.GroupKind()}
	dependents, err := a.surveys.since(key, a.queuedAt, func() ([]dependent, error) { return a.survey(ctx, key) })
	if err != nil {
		return nil, err
	}
	copyLabels := labels.Set(delivery.Decode(c.JSON).GetLabels())
	names := func(need kinds.Dependency) bool {
		selector, err := metav1.LabelSelectorAsSelector(need.Selector)
		return need.Name == c.Name || need.Name == "" && err == nil && selector.Matches(copyLabels)
	}
	for _, d := range dependents {
		if d.UID == c.uid || !slices.ContainsFunc(d.needs, names) {
			continue
		}
		root, err := a.rootController(ctx, d.object)
		if err != nil {
			return nil, err
		}
		if root == nil {
			continue
		}
		if users = append(users, a.related(root)); !users[len(users)-1].Leaving {
			break
		}
	}
	return users, nil
}

// rootController follows an object's controllers to the top. It returns nil if one is gone, and the object about to follow.
func (s *session) rootController(ctx context.Context, o *object) (_ *object, err error) {
	const deepest = 8 // owner references can form a ring
	for range deepest {
		controller := metav1.GetControllerOfNoCopy(o)
		if controller == nil {
			break
		}
		if o, err = s.getOwner(ctx, controller, o.Namespace); o == nil {
			return nil, err
		}
	}
	return o, nil
}

// survey lists the objects in a namespace that name any of a kind.
func (s *session) survey(ctx context.Context, key surveyKey) (dependents []dependent, err error) {
	host := s.member.options.Host
	for _, candidate := range s.possibleUsers(key.namespace) {
		served, found, err := s.servedAs(candidate)
		kind := host.Kind(served.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		if !found || !served.Namespaced || !kind.MayDependOn(key.used) {
			continue
		}
		var unread error
		err = s.eachObject(ctx, served, key.namespace, func(o *object, whole json.RawMessage) bool {
			needs, err := needsOf(o, whole, served.GroupVersionKind, kind)
			if err != nil {
				unread = fmt.Errorf("tell what %s %s uses: %w", o.Kind, o.Name, err)
			}
			needs = slices.DeleteFunc(needs, func(need kinds.Dependency) bool {
				return schema.FromAPIVersionAndKind(need.APIVersion, need.Kind).GroupKind() != key.used
			})
			if len(needs) > 0 {
				dependents = append(dependents, dependent{o, needs})
			}
			return err == nil
		})
		if err := errors.Join(err, unread); err != nil {
			return nil, err
		}
	}
	return dependents, nil
}

// possibleUsers are Kubernetes' own kinds that name others, and those that muster delivers to a namespace.
func (s *session) possibleUsers(namespace string) []schema.GroupKind {
	more := append(s.member.options.Host.CopyKinds(namespace), schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"})
	for _, w := range s.allWatches() {
		more = append(more, w.served.GroupKind())
	}
	all := slices.Clone(decide.PodKinds)
	for _, kind := range more {
		if !slices.Contains(all, kind) {
			all = append(all, kind)
		}
	}
	return all
}

// needsOf returns what an object uses now. An old ReplicaSet or Job names what its pods once used, so they speak for it.
func needsOf(o *object, whole json.RawMessage, gvk schema.GroupVersionKind, kind *kinds.Kind) ([]kinds.Dependency, error) {
	controller, isPod := metav1.GetControllerOfNoCopy(o), gvk.Group == "" && gvk.Kind == "Pod"
	if controller != nil && (o.DeletionTimestamp != nil || !isPod && slices.Contains(decide.PodKinds, kindOfOwner(controller))) {
		return nil, nil
	}
	decoded := delivery.Decode(whole)
	decoded.SetGroupVersionKind(gvk)
	phase, _, _ := unstructured.NestedString(decoded.Object, "status", "phase")
	if isPod && (phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed)) {
		return nil, nil
	}
	return kind.Dependencies(decoded)
}
