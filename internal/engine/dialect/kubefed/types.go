package kubefed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/text"
	"muster.dev/muster/internal/core/wire"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/engine/fleet"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

const (
	// The members' types are looked at this often, so that a joining fleet costs each config few writes.
	presencePeriod = time.Second
	// A definition that cannot be installed holds the other types up for this long, and is tried again after the pause.
	defineTimeout = 5 * time.Second
	definePause   = 10 * time.Second
)

// typeConfig is a FederatedTypeConfig with its defaults, and what is wrong with it.
type typeConfig struct {
	kubefed.FederatedTypeConfig
	problem error
}

func newTypeConfig(stored *kubefed.FederatedTypeConfig) *typeConfig {
	config := &typeConfig{FederatedTypeConfig: *stored}
	config.ManagedFields = nil
	config.Default()
	if _, errs := config.Validate(); len(errs) > 0 {
		config.problem = errs.ToAggregate()
	}
	return config
}

func (c *typeConfig) kind() schema.GroupVersionKind { return c.Spec.FederatedType.GroupVersionKind() }

func (d *Dialect) watchTypes() {
	hubcache.StartMirror(d.Hub, &d.types, mirror.Options[typeConfig]{
		Resource: kubefed.TypeConfigs, Namespaces: inSystem,
		Digest: func(answer json.RawMessage) (*typeConfig, error) {
			stored, err := kube.Decode[kubefed.FederatedTypeConfig](answer, nil)
			if err != nil {
				return nil, err
			}
			return newTypeConfig(stored), nil
		},
		Changed: d.typeChanged,
	})
}

func (d *Dialect) typeChanged(change mirror.Change[typeConfig]) {
	old, now := change.Old, change.New
	if now != nil && now.problem == nil {
		d.Hub.Watch(now.kind())
	}
	if old == nil || now == nil || old.Generation != now.Generation || old.UID != now.UID {
		before, after := cmp.Or(old, now).kind().GroupKind(), cmp.Or(now, old).kind().GroupKind()
		d.wakeIn("", func(key workload.Key) bool { return key.GroupKind == before || key.GroupKind == after })
	}
	select {
	case d.typesChanged <- struct{}{}:
	default:
	}
}

// configOf returns the config that holds for a federated kind, or nil. Of two, the older holds.
func (d *Dialect) configOf(kind schema.GroupKind) *typeConfig {
	claims := slices.DeleteFunc(d.types.All(), func(c *typeConfig) bool {
		return c.kind().GroupKind() != kind || c.problem != nil || c.DeletionTimestamp != nil
	})
	if len(claims) == 0 {
		return nil
	}
	return slices.MinFunc(claims, func(a, b *typeConfig) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// attempt is the last try at installing a config's definition.
type attempt struct {
	federated kubefed.APIResource
	at        time.Time
	err       error
}

// Run implements dialect.Dialect: it has the hub serve each config's type, and keeps the configs' status.
func (d *Dialect) Run(ctx context.Context) {
	ticker := time.NewTicker(presencePeriod)
	defer ticker.Stop()
	attempts := map[types.UID]attempt{}
	for {
		earlier := attempts
		attempts = make(map[types.UID]attempt, len(earlier))
		for _, config := range d.types.All() {
			last := earlier[config.UID]
			err := d.reconcile(ctx, config, &last)
			if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
				slog.Warn("cannot update a FederatedTypeConfig; trying again", "name", config.Name, "error", err)
			}
			attempts[config.UID] = last
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-d.typesChanged:
		}
	}
}

func (d *Dialect) reconcile(ctx context.Context, config *typeConfig, last *attempt) error {
	resource := d.Hub.JSON.Resource(kubefed.TypeConfigs, config.Namespace)
	if config.DeletionTimestamp != nil {
		if !slices.Contains(config.Finalizers, kubefed.TypeConfigFinalizer) {
			return nil
		}
		others := slices.DeleteFunc(slices.Clone(config.Finalizers), func(f string) bool { return f == kubefed.TypeConfigFinalizer })
		_, err := resource.Patch(ctx, config.Name, types.MergePatchType, map[string]any{
			"metadata": map[string]any{"resourceVersion": config.ResourceVersion, "finalizers": others},
		})
		return err
	}
	next := config.FederatedTypeConfig
	next.Status = typeStatus(&next, d.serve(ctx, config, last), presenceIn(d.Fleet.Snapshot(), config.Spec.TargetType.GroupVersionKind()))
	if wire.Equal(config.Status, next.Status) {
		return nil
	}
	_, err := d.types.Wrote(resource.Update(ctx, config.Name, next, "status"))
	return err
}

// serve installs a config's definition if that is due, and returns why its type cannot run.
func (d *Dialect) serve(ctx context.Context, config *typeConfig, last *attempt) error {
	if config.problem != nil {
		return config.problem
	}
	if holder := d.configOf(config.kind().GroupKind()); holder != nil && holder.Name != config.Name {
		return fmt.Errorf("%s belongs to the FederatedTypeConfig %s; choose another federatedType.group", config.kind().GroupKind(), holder.Name)
	}
	_, served := d.Hub.Type(config.kind())
	if last.federated != config.Spec.FederatedType || (last.err != nil || !served) && time.Since(last.at) > definePause {
		ctx, cancel := context.WithTimeout(ctx, defineTimeout)
		defer cancel()
		*last = attempt{federated: config.Spec.FederatedType, err: define(ctx, d.Hub.Clients, &config.Spec), at: time.Now()}
	}
	return last.err
}

func presenceIn(members *fleet.Snapshot, target schema.GroupVersionKind) []kubefed.TargetTypeStatus {
	entries := make([]kubefed.TargetTypeStatus, len(members.Clusters))
	for i, c := range members.Clusters {
		entries[i] = kubefed.TargetTypeStatus{ClusterName: c.Name, Status: members.Member(c.Name).Link.Presence(target)}
	}
	return entries
}

// typeStatus derives a config's status. For a member that has not answered since the hub started, its last answer stands.
func typeStatus(config *kubefed.FederatedTypeConfig, problem error, entries []kubefed.TargetTypeStatus) kubefed.TypeConfigStatus {
	status := kubefed.TypeConfigStatus{
		ObservedGeneration: config.Generation, PropagationController: kubefed.NotRunning, StatusController: kubefed.NotRunning,
		TargetTypeOverallStatus: kubefed.NotPresentInAllClusters, TargetTypeClusterStatus: entries,
	}
	if problem != nil {
		status.Message = text.Excerpt(problem.Error())
	} else if config.Spec.Propagation == kubefed.Enabled {
		status.PropagationController = kubefed.Running
		if config.Spec.StatusCollection != kubefed.Disabled {
			status.StatusController = kubefed.Running
		}
	}

	present, stored := 0, config.Status.TargetTypeClusterStatus
	for i := range entries {
		entry := &entries[i]
		if entry.Status == muster.PresenceUnknown && config.Status.ObservedGeneration == config.Generation {
			if at := slices.IndexFunc(stored, func(s kubefed.TargetTypeStatus) bool { return s.ClusterName == entry.ClusterName }); at >= 0 {
				*entry = stored[at]
			}
		}
		if entry.Status == muster.Present {
			present++
		}
	}
	if status.Present = fmt.Sprintf("%d/%d", present, len(entries)); present == len(entries) {
		status.TargetTypeOverallStatus = kubefed.PresentInAllClusters
	}
	return status
}
