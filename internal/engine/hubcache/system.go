package hubcache

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"muster.dev/muster/api/muster"
)

// The keys of the hub's ConfigMap.
const (
	// IdentityKey holds the name that the hub puts on its copies.
	IdentityKey = "id"
	// SuspendedKey is "true" while nothing may be written to any member.
	SuspendedKey = "suspended"
	// ResumedKey is when `muster resume` last ran. Each new value lets the hub write to the copies that it had left to another.
	ResumedKey = "resumed"
	// ProxyKey is "true" while the cluster proxy is on. Only a new hub starts with it, since an upgrade gives nobody new rights.
	ProxyKey = "proxy"
)

// typedClient is the part of a generated client that Ensure needs.
type typedClient[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// Ensure returns the stored object of that name, and creates it if there is none.
func Ensure[T metav1.Object](ctx context.Context, client typedClient[T], object T) (T, error) {
	stored, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		stored, err = client.Create(ctx, object, metav1.CreateOptions{FieldManager: muster.FieldManager})
	}
	if apierrors.IsAlreadyExists(err) {
		return client.Get(ctx, object.GetName(), metav1.GetOptions{})
	}
	return stored, err
}

// Establish makes muster's own objects on the hub, and returns the hub's identity. A new hub takes wanted, or a random one.
func (c Clients) Establish(ctx context.Context, wanted string) (identity string, err error) {
	if problems := validation.IsValidLabelValue(wanted); len(problems) > 0 {
		return "", fmt.Errorf("the hub's identity %q cannot be a label's value: %s", wanted, problems[0])
	}
	if _, err := Ensure(ctx, c.Typed.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: muster.SystemNamespace}}); err != nil {
		return "", fmt.Errorf("create the namespace %s: %w", muster.SystemNamespace, err)
	}
	if err := c.publishLease(ctx); err != nil {
		return "", fmt.Errorf("let users read the engine's lease: %w", err)
	}

	if err := c.installRoles(ctx); err != nil {
		return "", err
	}

	settings := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: muster.HubConfigMap},
		Data:       map[string]string{IdentityKey: wanted, ProxyKey: "true"},
	}
	if wanted == "" {
		settings.Data[IdentityKey] = strings.ToLower(rand.Text()[:12])
	}
	if settings, err = Ensure(ctx, c.Typed.CoreV1().ConfigMaps(muster.SystemNamespace), settings); err != nil {
		return "", fmt.Errorf("store the hub's identity: %w", err)
	}
	switch identity = settings.Data[IdentityKey]; {
	case identity == "":
		return "", fmt.Errorf("the ConfigMap %s/%s has lost its key %q; set it to the label %s of any copy",
			muster.SystemNamespace, muster.HubConfigMap, IdentityKey, muster.HubLabel)
	case wanted != "" && wanted != identity:
		return "", fmt.Errorf("this hub's identity is %q, and its copies carry it; leave out --hub-id %s, or use it for a new hub", identity, wanted)
	}
	return identity, nil
}

// Suspend stops every write to every member, or lets them go on.
func (c Clients) Suspend(ctx context.Context, suspended bool) error {
	patch := fmt.Appendf(nil, `{"data":{%q:"%t"}}`, SuspendedKey, suspended)
	if !suspended {
		patch = fmt.Appendf(nil, `{"data":{%q:"false",%q:%q}}`, SuspendedKey, ResumedKey, time.Now().UTC().Format(time.RFC3339Nano))
	}
	_, err := c.Typed.CoreV1().ConfigMaps(muster.SystemNamespace).Patch(ctx, muster.HubConfigMap, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// publishLease lets every user tell whether an engine runs, and so whether a status is fresh.
func (c Clients) publishLease(ctx context.Context) error {
	meta := metav1.ObjectMeta{Name: "muster:engine-lease-reader"}
	role := &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"},
		ResourceNames: []string{muster.EngineLease}, Verbs: []string{"get", "list", "watch"},
	}}}
	if _, err := Ensure(ctx, c.Typed.RbacV1().Roles(muster.SystemNamespace), role); err != nil {
		return err
	}
	_, err := Ensure(ctx, c.Typed.RbacV1().RoleBindings(muster.SystemNamespace), &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "system:authenticated"}},
	})
	return err
}
