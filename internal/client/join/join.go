package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/client/view"
	"muster.dev/muster/internal/kube/token"
)

// Options describe a member. When it has joined before, labels, place and namespaces that are left out stay as they are.
type Options struct {
	Name string
	// Hub and Member are administrators' connections. Neither credential is stored.
	Hub, Member *rest.Config
	// Endpoint is where the hub reaches the member, if not at Member's address.
	Endpoint string

	Labels           map[string]string
	Provider, Region string
	Zones            []string
	// Namespaces limits the hub's rights in the member. An empty list that is not nil lifts an earlier limit.
	Namespaces []string

	// TokenLifetime is that of the hub's tokens; zero gives it one that never expires. Nil keeps an earlier choice, or takes the default.
	TokenLifetime *time.Duration
	// UseExecPlugin has the hub run the exec plugin in Member, in place of a service account.
	UseExecPlugin bool
	// CABundle, unless nil, is what the hub trusts in place of Member's certificate authority.
	CABundle []byte

	// Wait is how long the member has to turn Ready. Zero does not wait.
	Wait     time.Duration
	Progress Progress
}

// Join gives the hub a service account in the member and registers the member as a Cluster, which it returns if it waits.
// Joining again mends whatever is missing and changes nothing else.
func Join(ctx context.Context, o Options) (view.Cluster, error) {
	if err := o.validate(); err != nil {
		return view.Cluster{}, err
	}
	hub, err := connect(ctx, "hub", o.Hub)
	if err != nil {
		return view.Cluster{}, err
	}
	member, err := connect(ctx, "member", o.Member)
	if err != nil {
		return view.Cluster{}, err
	}
	j := joining{Options: o, hub: hub, account: account{member, hub.accountName(o.Name)}}
	for _, step := range []func(context.Context) error{j.admit, j.createAccount, j.storeCredential, j.register} {
		if err := step(ctx); err != nil {
			return view.Cluster{}, err
		}
	}
	if o.Wait == 0 {
		return view.Cluster{}, nil
	}
	return j.awaitReady(ctx)
}

func (o *Options) endpoint() string { return cmp.Or(o.Endpoint, o.Member.Host) }

func (o *Options) validate() error {
	if endpoint, err := url.Parse(o.endpoint()); err != nil || endpoint.Scheme != "https" || endpoint.Host == "" {
		return fmt.Errorf("the hub cannot reach a member at %q: give --endpoint as https://HOST[:PORT]", o.endpoint())
	}
	switch lifetime := ptr.Deref(o.TokenLifetime, 0); {
	case lifetime != 0 && lifetime < token.ShortestLifetime:
		return fmt.Errorf("--token-lifetime is %s, and Kubernetes issues no token for less than %s", lifetime, token.ShortestLifetime)
	case o.UseExecPlugin && o.Member.ExecProvider == nil:
		return errors.New("--use-exec-plugin needs a kubeconfig whose user has an exec section")
	case o.UseExecPlugin && o.TokenLifetime != nil:
		return errors.New("--use-exec-plugin and --token-lifetime exclude each other: the plugin chooses the life of its tokens")
	}
	return validateMember(o.Name, o.Namespaces, o.Labels)
}

func validateMember(name string, namespaces []string, labels map[string]string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q cannot name a member: use up to 63 lower-case letters, digits and inner hyphens", name)
	}
	for _, namespace := range namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q cannot name a namespace", namespace)
		}
		if namespace == muster.SystemNamespace || strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "karmada-") {
			return fmt.Errorf("muster delivers nothing to the system namespace %s: leave it out of --namespaces", namespace)
		}
	}
	return metav1validation.ValidateLabels(labels, field.NewPath("labels")).ToAggregate()
}

// joining is one run of Join.
type joining struct {
	Options
	hub      *server
	account  account
	rejoined bool
	// identity is that of the service account.
	identity token.Object
}

// admit makes every refusal that can be made before anything is written.
func (j *joining) admit(ctx context.Context) error {
	fleet, err := j.hub.fleet(ctx)
	if err != nil {
		return err
	}
	if !fleet.servesCluster {
		return fmt.Errorf("the server at %s is not a muster hub, since it serves no %s: choose the hub with --kubeconfig or --context",
			j.hub.host, cluster.Clusters.GroupResource())
	}
	if j.account.member.id == j.hub.id {
		// A host cluster with nodes of its own may be its own member.
		if nodes, err := j.hub.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err != nil || len(nodes.Items) == 0 {
			return errors.Join(errors.New("the member's kubeconfig leads to the hub itself, which runs nothing: choose the member with --cluster-kubeconfig or --cluster-context"), err)
		}
	}
	if earlier := fleet.named(j.Name); earlier != nil {
		j.rejoined = true
		// Renewing a token must not widen its rights.
		if limit := earlier.Annotations[muster.NamespacesAnnotation]; j.Namespaces == nil && limit != "" {
			j.Namespaces = strings.Split(strings.ReplaceAll(limit, " ", ""), ",")
		}
	}
	j.Namespaces = slices.Compact(slices.Sorted(slices.Values(j.Namespaces)))
	return fleet.admit(j.Name, j.account.member.id, j.endpoint())
}

func (j *joining) createAccount(ctx context.Context) (err error) {
	if j.UseExecPlugin {
		return nil
	}
	rights := "the whole cluster"
	if len(j.Namespaces) > 0 {
		rights = "the namespaces " + strings.Join(j.Namespaces, ", ")
	}
	j.Progress.say("setting up service account %s/%s in the member, with rights in %s", muster.SystemNamespace, j.account.name, rights)
	if j.identity, err = j.account.create(ctx); err != nil {
		return fmt.Errorf("create the service account in the member: %w", err)
	}
	for _, name := range j.Namespaces {
		// The hub's labels carry its Pod Security level, as they do to a namespace that the engine makes.
		onHub, err := j.hub.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if ignore(err, apierrors.IsNotFound) != nil {
			return fmt.Errorf("read the hub's namespace %s: %w", name, err)
		}
		if err := j.account.member.ensureNamespace(ctx, name, onHub.Labels); err != nil {
			return fmt.Errorf("in the member: %w", err)
		}
	}
	if err := j.account.grant(ctx, j.Namespaces); err != nil {
		return fmt.Errorf("grant the service account its rights in the member: %w", err)
	}
	return nil
}

func (j *joining) awaitReady(ctx context.Context) (view.Cluster, error) {
	why := "the hub has not answered"
	for member, err := range watchMember(ctx, j.Hub, j.Name, j.Wait) {
		switch {
		case err != nil:
			return member, fmt.Errorf("wait for %s to be ready: %w", j.Name, err)
		case member.Ready == metav1.ConditionTrue:
			return member, nil
		}
		before := why
		if why = member.Reason + ": " + member.Message; why != before && member.Ready == metav1.ConditionFalse {
			j.Progress.say("waiting for %s to be ready: %s", j.Name, why)
		}
	}
	return view.Cluster{}, fmt.Errorf("%s is registered, but not ready after %s: %s. Mend that and join again, or undo it with `muster unjoin %[1]s`", j.Name, j.Wait, why)
}
