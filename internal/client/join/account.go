package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1apply "k8s.io/client-go/applyconfigurations/rbac/v1"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube/token"
)

const (
	tokenTimeout  = 30 * time.Second
	tokenInterval = 100 * time.Millisecond
)

var applying = metav1.ApplyOptions{FieldManager: "muster-join", Force: true}

// account is the hub's service account in a member. Its token Secret and its role bindings have the same name.
type account struct {
	member *server
	name   string
}

// create makes the account if it is not there.
func (a account) create(ctx context.Context) (token.Object, error) {
	if err := a.member.ensureNamespace(ctx, muster.SystemNamespace, nil); err != nil {
		return token.Object{}, err
	}
	wanted := corev1apply.ServiceAccount(a.name, muster.SystemNamespace).WithAutomountServiceAccountToken(false)
	made, err := a.member.CoreV1().ServiceAccounts(muster.SystemNamespace).Apply(ctx, wanted, applying)
	if err != nil {
		return token.Object{}, err
	}
	return token.Object{Name: made.Name, UID: made.UID}, nil
}

// ensureSecret makes the Secret whose deletion revokes the account's tokens. One of another type is replaced, which does so.
func (a account) ensureSecret(ctx context.Context, kind corev1.SecretType) (*corev1.Secret, error) {
	secrets := a.member.CoreV1().Secrets(muster.SystemNamespace)
	stored, err := secrets.Get(ctx, a.name, metav1.GetOptions{})
	if err == nil && stored.Type != kind {
		err = secrets.Delete(ctx, a.name, metav1.DeleteOptions{}) //nolint:forbidigo // the hub's own account, and no copy
	}
	if ignore(err, apierrors.IsNotFound) != nil {
		return nil, err
	}
	wanted := corev1apply.Secret(a.name, muster.SystemNamespace).WithType(kind).WithAnnotations(map[string]string{corev1.ServiceAccountNameKey: a.name})
	return secrets.Apply(ctx, wanted, applying)
}

// lastingToken returns one that never expires.
func (a account) lastingToken(ctx context.Context) (string, error) {
	// Each round applies, because the member deletes a Secret that was issued to an earlier account of this name.
	for deadline := time.Now().Add(tokenTimeout); time.Now().Before(deadline); time.Sleep(tokenInterval) {
		secret, err := a.ensureSecret(ctx, corev1.SecretTypeServiceAccountToken)
		if err != nil {
			return "", err
		}
		if issued := secret.Data[corev1.ServiceAccountTokenKey]; len(issued) > 0 {
			return string(issued), nil
		}
	}
	return "", errors.New("no token was issued: is the member's kube-controller-manager running, with its token controller?")
}

// renewalRole names the Role and the RoleBinding that let an account with few rights ask for its own next token.
func (a account) renewalRole() string {
	return "token-renewal-" + strings.TrimPrefix(a.name, "muster-")
}

func (a account) allowRenewal(ctx context.Context) error {
	rbac, name := a.member.RbacV1(), a.renewalRole()
	role := rbacv1apply.Role(name, muster.SystemNamespace).WithRules(
		rbacv1apply.PolicyRule().WithVerbs("create").WithAPIGroups("").WithResources("serviceaccounts/token").WithResourceNames(a.name))
	if _, err := rbac.Roles(muster.SystemNamespace).Apply(ctx, role, applying); err != nil {
		return err
	}
	binding := rbacv1apply.RoleBinding(name, muster.SystemNamespace).WithSubjects(a.subject()).
		WithRoleRef(rbacv1apply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(name))
	_, err := rbac.RoleBindings(muster.SystemNamespace).Apply(ctx, binding, applying)
	return err
}

func (a account) subject() *rbacv1apply.SubjectApplyConfiguration {
	return rbacv1apply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(muster.SystemNamespace).WithName(a.name)
}

// grant gives the account every right in the namespaces, or in the whole cluster if there are none, and takes away the rest.
func (a account) grant(ctx context.Context, namespaces []string) error {
	rbac := a.member.RbacV1()
	role := rbacv1apply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName("cluster-admin")
	subject := a.subject()
	for _, namespace := range namespaces {
		binding := rbacv1apply.RoleBinding(a.name, namespace).WithRoleRef(role).WithSubjects(subject)
		if _, err := rbac.RoleBindings(namespace).Apply(ctx, binding, applying); err != nil {
			return err
		}
	}
	var err error
	if len(namespaces) == 0 {
		_, err = rbac.ClusterRoleBindings().Apply(ctx, rbacv1apply.ClusterRoleBinding(a.name).WithRoleRef(role).WithSubjects(subject), applying)
	} else {
		err = errors.Join(a.allowRenewal(ctx), a.revokeClusterWide(ctx))
	}
	if err != nil {
		return err
	}
	return a.revokeOutside(ctx, namespaces)
}

func (a account) revokeClusterWide(ctx context.Context) error {
	//nolint:forbidigo // the hub's own account, and no copy
	return ignore(a.member.RbacV1().ClusterRoleBindings().Delete(ctx, a.name, metav1.DeleteOptions{}), apierrors.IsNotFound)
}

func (a account) revokeOutside(ctx context.Context, namespaces []string) error {
	rbac := a.member.RbacV1()
	bindings, err := rbac.RoleBindings("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + a.name})
	if err != nil {
		return err
	}
	for _, binding := range bindings.Items {
		if slices.Contains(namespaces, binding.Namespace) {
			continue
		}
		//nolint:forbidigo // the hub's own account, and no copy
		if err := rbac.RoleBindings(binding.Namespace).Delete(ctx, a.name, metav1.DeleteOptions{}); ignore(err, apierrors.IsNotFound) != nil {
			return err
		}
	}
	return nil
}

// remove deletes the account with its rights and its token, and reports whether it was there. Namespaces stay.
func (a account) remove(ctx context.Context) (bool, error) {
	core, rbac := a.member.CoreV1(), a.member.RbacV1()
	err := errors.Join(
		a.revokeClusterWide(ctx),
		a.revokeOutside(ctx, nil),
		//nolint:forbidigo // the hub's own account, and no copy
		ignore(rbac.RoleBindings(muster.SystemNamespace).Delete(ctx, a.renewalRole(), metav1.DeleteOptions{}), apierrors.IsNotFound),
		//nolint:forbidigo // the hub's own account, and no copy
		ignore(rbac.Roles(muster.SystemNamespace).Delete(ctx, a.renewalRole(), metav1.DeleteOptions{}), apierrors.IsNotFound),
		//nolint:forbidigo // the hub's own account, and no copy
		ignore(core.Secrets(muster.SystemNamespace).Delete(ctx, a.name, metav1.DeleteOptions{}), apierrors.IsNotFound),
	)
	if err != nil {
		return false, err
	}
	//nolint:forbidigo // the hub's own account, and no copy
	err = core.ServiceAccounts(muster.SystemNamespace).Delete(ctx, a.name, metav1.DeleteOptions{})
	return err == nil, ignore(err, apierrors.IsNotFound)
}

func (s *server) ensureNamespace(ctx context.Context, name string, labels map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	if _, err := s.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); ignore(err, apierrors.IsAlreadyExists) != nil {
		return fmt.Errorf("create namespace %s: %w", name, err)
	}
	return nil
}
