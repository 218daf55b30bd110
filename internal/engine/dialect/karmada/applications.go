package karmada

import (
	"encoding/json"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/helm"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/dialect"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// releases follows Helm's records, from the first policy that selects an application on. Only they say whose a hook is.
type releases struct {
	mu      sync.RWMutex
	records *mirror.Mirror[release]
}

// release is what is kept of a record.
type release struct {
	application.ID
	hooks []workload.Key
}

func digestRelease(answer json.RawMessage) (*release, error) {
	secret, err := kube.Decode[corev1.Secret](answer, nil)
	if err != nil {
		return nil, err
	}
	record, err := helm.Read(secret)
	if err != nil {
		return nil, err
	}
	return &release{application.ID{Namespace: secret.Namespace, Name: record.Name}, record.HookKeys(secret.Namespace)}, nil
}

func (r *releases) watch(host dialect.Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.records != nil {
		return
	}
	hubcache.StartMirror(host.Hub, &r.records, mirror.Options[release]{
		Resource: corev1.SchemeGroupVersion.WithResource("secrets"), LabelSelector: helm.CurrentRecords, Digest: digestRelease,
		Changed: func(change mirror.Change[release]) {
			hooks := slices.Concat(change.Old.hookKeys(), change.New.hookKeys())
			host.Wake(slices.DeleteFunc(hooks, func(key workload.Key) bool { return host.Hub.Any(key) == nil })...)
		},
	})
}

// hookKeys has each hook twice, since the record does not say which are cluster-scoped. The release may be nil.
func (r *release) hookKeys() (keys []workload.Key) {
	if r == nil {
		return nil
	}
	for _, hook := range r.hooks {
		keys = append(keys, hook, workload.Key{GroupKind: hook.GroupKind, Name: hook.Name})
	}
	return keys
}

// ofHook returns the releases that list an object as a hook. Whoever writes in a namespace can write a record, so outside
// its own a record counts only for a hook whose marks have the release's name.
func (r *releases) ofHook(key workload.Key, markedAs string) (ids []application.ID) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.records == nil {
		return nil
	}
	for _, record := range r.records.All() {
		if (record.Namespace == key.Namespace || record.Name == markedAs) && slices.Contains(record.hookKeys(), key) {
			ids = append(ids, record.ID)
		}
	}
	slices.SortFunc(ids, application.ID.Compare)
	return slices.Compact(ids)
}

func (d *Dialect) subject(object *hubcache.Object) Subject {
	s := Subject{Key: object.Key(), Labels: object.Labels, Owned: metav1.GetControllerOfNoCopy(object) != nil}
	mark, _ := application.Of(object)
	s.Application = mark.ID
	if application.IsHelmHook(object) {
		s.Releases = d.releases.ofHook(s.Key, mark.Name)
	}
	return s
}

// partOf reports whether the object belongs to an application of a name. With a namespace, one of the two must be in it.
func (s Subject) partOf(namespace, name string) bool {
	is := func(id application.ID) bool {
		return id.Name == name && (namespace == "" || namespace == id.Namespace || namespace == s.Namespace)
	}
	return is(s.Application) || slices.ContainsFunc(s.Releases, is)
}

// selectedApplication returns the name of the application as part of which the policy selects an object, or "".
func (p *Policy) selectedApplication(s Subject) string {
	for _, selector := range p.selectors.of(s.GroupKind) {
		if selector.application != "" && selector.name == "" && selector.match(s) != noMatch {
			return selector.application
		}
	}
	return ""
}

func (all selectors) nameApplications() bool {
	for _, ofKind := range all {
		if slices.ContainsFunc(ofKind, func(s selector) bool { return s.application != "" }) {
			return true
		}
	}
	return false
}
