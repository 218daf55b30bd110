package hub

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"syscall"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/engine/metrics"
)

// StoreLimits says, in bytes, when the embedded store stops taking users' writes. It goes on with deletions, and with muster's
// own writes, so that statuses stay true and the hub can be emptied.
type StoreLimits struct {
	// Quota is the most that the objects and their recent history may take.
	Quota int64
	// Reserve is the least that must be free on the disk. etcd cannot survive a write that fails.
	Reserve int64
}

const maintenancePeriod = 2 * time.Second

// usage is the size of a store, in bytes.
type usage struct{ used, file, diskFree int64 }

func (s *embedded) usage() (usage, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(s.dir, &disk); err != nil {
		return usage{}, err
	}
	backend := s.etcd.Server.Backend()
	return usage{used: backend.SizeInUse(), file: backend.Size(), diskFree: int64(disk.Bavail * uint64(disk.Bsize))}, nil
}

// whyFull says why there is no room for more, if there is none.
func (r StoreLimits) whyFull(u usage) string {
	switch {
	case u.diskFree < r.Reserve:
		return fmt.Sprintf("the hub's disk is full: %d MiB are free, and it keeps %d MiB in reserve; nothing is lost, and it takes writes again once there is room",
			u.diskFree>>20, r.Reserve>>20)
	case u.used > r.Quota:
		return fmt.Sprintf("the hub's store is full: it holds %d MiB, and --store-quota is %d MiB; raise that, or delete objects, whose room returns within 10 minutes",
			u.used>>20, r.Quota>>20)
	}
	return ""
}

// worthDefragmenting is true when most of the file is holes, and the disk can hold the copy that replaces it.
func (r StoreLimits) worthDefragmenting(u usage) bool {
	return u.file-u.used > max(u.used, r.Quota/128) && u.diskFree > 2*u.used+r.Reserve/2
}

// admitUnlessFull refuses users' writes while the embedded store lacks room.
func (s *store) admitUnlessFull(limits StoreLimits) AdmitFunc {
	if s.embedded == nil || limits == (StoreLimits{}) {
		return nil
	}
	return func(_ context.Context, request admission.Attributes, _ authorizer.Authorizer) error {
		if exemptFromQuota(request) {
			return nil
		}
		usage, err := s.embedded.usage()
		if whyFull := limits.whyFull(usage); err == nil && whyFull != "" {
			return &apierrors.StatusError{ErrStatus: metav1.Status{
				Status: metav1.StatusFailure, Code: http.StatusInsufficientStorage, Reason: "InsufficientStorage", Message: whyFull,
			}}
		}
		return nil
	}
}

// exemptFromQuota reports whether a request frees room, takes none, or keeps the hub itself going.
func exemptFromQuota(request admission.Attributes) bool {
	if old, err := meta.Accessor(request.GetOldObject()); err == nil && old.GetDeletionTimestamp() != nil {
		return true
	}
	return request.GetOperation() == admission.Delete || request.GetSubresource() == "token" || request.GetNamespace() == muster.SystemNamespace ||
		slices.Contains([]string{authenticationv1.GroupName, authorizationv1.GroupName}, request.GetResource().Group) ||
		slices.Contains([]string{EngineUser, HousekeepingUser, user.APIServerUser}, request.GetUserInfo().GetName())
}

// maintain measures the store, and gives the disk back what the API server's compactions have freed.
func (s *embedded) maintain(ctx context.Context, limits StoreLimits) {
	if limits == (StoreLimits{}) {
		return
	}
	metrics.StoreBytes.WithLabelValues("quota").Set(float64(limits.Quota))
	var wasFull bool
	var notBefore time.Time
	wait.UntilWithContext(ctx, func(context.Context) {
		usage, err := s.usage()
		if err != nil {
			slog.Debug("cannot measure the store", "error", err)
			return
		}
		metrics.StoreBytes.WithLabelValues("used").Set(float64(usage.used))
		metrics.StoreBytes.WithLabelValues("file").Set(float64(usage.file))
		metrics.StoreBytes.WithLabelValues("disk_free").Set(float64(usage.diskFree))

		if whyFull := limits.whyFull(usage); whyFull != "" && !wasFull {
			wasFull = true
			slog.Error("refusing users' writes", "why", whyFull)
		} else if whyFull == "" && wasFull {
			wasFull = false
			slog.Info("taking users' writes again")
		}
		if !limits.worthDefragmenting(usage) || time.Now().Before(notBefore) {
			return
		}
		// Requests wait meanwhile, so it gets a hundredth of the time at most.
		start := time.Now()
		err = s.etcd.Server.Defragment()
		notBefore = time.Now().Add(100 * time.Since(start))
		if err != nil {
			slog.Warn("cannot defragment the store", "error", err)
			return
		}
		slog.Info("defragmented the store", "before", usage.file, "after", s.etcd.Server.Backend().Size(), "took", time.Since(start))
	}, maintenancePeriod)
}

func explainFullDisk(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk is full; nothing that was accepted is lost, so make room and try again: %w", err)
	}
	return err
}
