package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/revisionhistory"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

// revisionHistory follows the ReplicaSets and ControllerRevisions that the hub keeps for Helm and kubectl.
type revisionHistory struct {
	records map[schema.GroupVersionResource]*mirror.Mirror[revisionhistory.Record]
	// switched are the namespaces that overrule the hub's setting.
	switched *mirror.Mirror[corev1.Namespace]

	mu sync.Mutex
	// names has the names of each workload's records, by their label.
	names map[string][]string
}

// watchRevisionHistory starts plain mirrors: no verdict rests on them, so they need not prove that they are current.
func (e *engine) watchRevisionHistory(ctx context.Context) error {
	h := &e.revisionHistory
	h.names, h.records = map[string][]string{}, map[schema.GroupVersionResource]*mirror.Mirror[revisionhistory.Record]{}
	h.switched = mirror.Start(ctx, e.hub.JSON, mirror.Options[corev1.Namespace]{
		Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), LabelSelector: muster.RevisionHistoryLabel, Heartbeat: hubcache.Heartbeat,
		Changed: func(mirror.Change[corev1.Namespace]) {
			e.wakeWhere(func(i *interest) bool { return i.source.Group == appsv1.GroupName })
		},
	})
	err := h.switched.Wait(ctx)
	for _, resource := range []schema.GroupVersionResource{revisionhistory.ReplicaSets, revisionhistory.ControllerRevisions} {
		h.records[resource] = mirror.Start(ctx, e.hub.JSON, mirror.Options[revisionhistory.Record]{
			Resource: resource, LabelSelector: muster.HistoryOfLabel, Heartbeat: hubcache.Heartbeat,
			Digest: revisionhistory.Read, Changed: e.historyRecordChanged,
		})
		err = errors.Join(err, h.records[resource].Wait(ctx))
	}
	return err
}

func (e *engine) historyRecordChanged(change mirror.Change[revisionhistory.Record]) {
	e.revisionHistory.reindex(change.Old, change.New)
	for _, r := range []*revisionhistory.Record{change.Old, change.New} {
		if r != nil && r.Owner.Name != "" {
			kind := schema.GroupKind{Group: appsv1.GroupName, Kind: r.Owner.Kind}
			if key := (workload.Key{GroupKind: kind, Namespace: change.Name.Namespace, Name: r.Owner.Name}); e.memoOf(key) != nil {
				e.wakeAll(key)
			}
		}
	}
}

func (h *revisionHistory) reindex(old, now *revisionhistory.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if old != nil {
		if h.names[old.Of] = slices.DeleteFunc(h.names[old.Of], func(name string) bool { return name == old.Name }); len(h.names[old.Of]) == 0 {
			delete(h.names, old.Of)
		}
	}
	if now != nil && !slices.Contains(h.names[now.Of], now.Name) {
		h.names[now.Of] = append(h.names[now.Of], now.Name)
	}
}

func (h *revisionHistory) of(resource schema.GroupVersionResource, key workload.Key) (records []*revisionhistory.Record) {
	label := revisionhistory.LabelFor(key)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range h.names[label] {
		if r := h.records[resource].Get(key.Namespace, name); r != nil && r.Of == label {
			records = append(records, r)
		}
	}
	return records
}

func (e *engine) keepsRevisionHistory(namespace string) bool {
	if switched := e.revisionHistory.switched.Get("", namespace); switched != nil {
		if on, err := strconv.ParseBool(switched.Labels[muster.RevisionHistoryLabel]); err == nil {
			return on
		}
	}
	return e.RevisionHistory
}

// withRevisionHistory keeps a workload's records around the step that writes its status. They lose a claim of readiness
// before that status moves on, and gain one only after it.
func (e *engine) withRevisionHistory(ctx context.Context, s snapshot, ends bool, step func() (result, error)) (result, error) {
	resource, kept := revisionhistory.ResourceFor(s.key.GroupKind)
	if !kept {
		return step()
	}
	object := s.object
	if ends || !e.keepsRevisionHistory(s.key.Namespace) {
		object = nil
	}
	failed, historyErr := e.syncRevisionHistory(ctx, resource, s.key, object)
	if failed != nil && (failed.Retracts || ends) {
		return result{}, historyErr
	}
	res, err := step()
	if after := e.hub.Any(s.key); historyErr == nil && object != nil && after != object && after != nil {
		_, historyErr = e.syncRevisionHistory(ctx, resource, s.key, after)
	}
	return res, errors.Join(err, historyErr)
}

// syncRevisionHistory makes the writes that are due, and returns the one that failed.
func (e *engine) syncRevisionHistory(ctx context.Context, resource schema.GroupVersionResource, key workload.Key, object *hubcache.Object) (failed *revisionhistory.Write, err error) {
	var owner *revisionhistory.Owner
	if object != nil && object.DeletionTimestamp == nil {
		if owner, err = kube.Decode[revisionhistory.Owner](object.JSON, nil); err != nil {
			return nil, fmt.Errorf("read it for its revision history: %w", err)
		}
	}
	// A server that changes what it is sent must not keep a worker for ever.
	for range 4 * revisionhistory.MaxOld {
		write := revisionhistory.Next(key, owner, e.revisionHistory.of(resource, key))
		if write == nil {
			return nil, nil
		}
		if err := e.writeHistoryRecord(ctx, resource, key.Namespace, write); err != nil {
			return write, fmt.Errorf("keep its %s on the hub: %w", resource.Resource, err)
		}
	}
	return nil, fmt.Errorf("keep its %s on the hub: they do not stay as written", resource.Resource)
}

func (e *engine) writeHistoryRecord(ctx context.Context, resource schema.GroupVersionResource, namespace string, write *revisionhistory.Write) error {
	var answer json.RawMessage
	var err error
	switch client := e.hub.JSON.Resource(resource, namespace); write.Verb {
	case revisionhistory.Create:
		answer, err = client.Create(ctx, write.Body)
	case revisionhistory.Patch:
		answer, err = client.Patch(ctx, write.Record.Name, types.JSONPatchType, write.Body)
	case revisionhistory.PatchStatus:
		answer, err = client.Patch(ctx, write.Record.Name, types.JSONPatchType, write.Body, "status")
	case revisionhistory.Delete:
		err = client.Delete(ctx, write.Record.Name, *metav1.NewPreconditionDeleteOptions(string(write.Record.UID))) //nolint:forbidigo // on the hub
	}
	if gone := write.Verb == revisionhistory.Delete && err == nil || write.Record != nil && apierrors.IsNotFound(err); gone {
		e.revisionHistory.reindex(write.Record, nil)
		return nil
	}
	written, err := e.revisionHistory.records[resource].Wrote(answer, err)
	e.revisionHistory.reindex(nil, written)
	return err
}
