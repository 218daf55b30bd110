package enroll

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
)

// JoinOptions describe a member. When it has joined before, labels, place and namespaces that are left out stay as they are.
type JoinOptions struct {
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

	// Wait is how long the member has to turn Ready. Zero does not wait.
	Wait     time.Duration
	Progress Progress
}

// Join gives the hub a service account in the member and registers the member as a Cluster, which it returns.
// Joining again mends whatever is missing and changes nothing else.
func Join(ctx context.Context, o JoinOptions) (*cluster.Cluster, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	hub, err := connect(ctx, "hub", o.Hub)
	if err != nil {
		return nil, err
	}
	member, err := connect(ctx, "member", o.Member)
	if err != nil {
		return nil, err
	}
	j := joining{JoinOptions: o, hub: hub, account: account{member, hub.accountName(o.Name)}}
	for _, step := range []func(context.Context) error{j.admit, j.createAccount, j.storeCredential, j.register} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return j.awaitReady(ctx)
}

func (o *JoinOptions) endpoint() string { return cmp.Or(o.Endpoint, o.Member.Host) }

func (o *JoinOptions) validate() error {
	if len(validation.IsDNS1123Label(o.Name)) > 0 {
		return fmt.Errorf("%q cannot name a member: use up to 63 lower-case letters, digits and inner hyphens", o.Name)
	}
	if endpoint, err := url.Parse(o.endpoint()); err != nil || endpoint.Scheme != "https" || endpoint.Host == "" {
		return fmt.Errorf("the hub cannot reach a member at %q: give --endpoint as https://HOST[:PORT]", o.endpoint())
	}
	for _, namespace := range o.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q cannot name a namespace", namespace)
		}
		if namespace == muster.SystemNamespace || strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "karmada-") {
			return fmt.Errorf("muster delivers nothing to the system namespace %s: leave it out of --namespaces", namespace)
		}
	}
	return metav1validation.ValidateLabels(o.Labels, field.NewPath("labels")).ToAggregate()
}

// joining is one run of Join.
type joining struct {
	JoinOptions
	hub      *server
	account  account
	rejoined bool
	token    []byte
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
	rights := "the whole cluster"
	if len(j.Namespaces) > 0 {
		rights = "the namespaces " + strings.Join(j.Namespaces, ", ")
	}
	j.Progress.say("setting up service account %s/%s in the member, with rights in %s", muster.SystemNamespace, j.account.name, rights)
	if j.token, err = j.account.create(ctx); err != nil {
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

func (j *joining) storeCredential(ctx context.Context) error {
	trust := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: j.Member.CAFile, CAData: j.Member.CAData}}
	if err := rest.LoadTLSFiles(trust); err != nil {
		return fmt.Errorf("read the member's certificate authority: %w", err)
	}
	data := map[string][]byte{cluster.TokenKey: j.token}
	if len(trust.CAData) > 0 {
		data[cluster.CABundleKey] = trust.CAData
	}
	if err := j.hub.ensureNamespace(ctx, muster.SystemNamespace, nil); err != nil {
		return fmt.Errorf("on the hub: %w", err)
	}
	secret := corev1apply.Secret(j.account.name, muster.SystemNamespace).WithData(data)
	if _, err := j.hub.CoreV1().Secrets(muster.SystemNamespace).Apply(ctx, secret, applying); err != nil {
		return fmt.Errorf("store the token on the hub: %w", err)
	}
	return nil
}

// register writes the Cluster. A second join merges, so that labels and taints from elsewhere survive.
func (j *joining) register(ctx context.Context) error {
	proxy, err := j.proxyURL()
	if err != nil {
		return err
	}
	if j.Member.ServerName != "" && j.Endpoint == "" {
		j.Progress.say("warning: a Cluster cannot carry tls-server-name; if the member's certificate is only for %s, give that name in --endpoint", j.Member.ServerName)
	}
	limit := strings.Join(j.Namespaces, ",")
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&cluster.Spec{
		SyncMode:                    cluster.Push,
		ID:                          j.account.member.id,
		APIEndpoint:                 j.endpoint(),
		SecretRef:                   &cluster.SecretReference{Namespace: muster.SystemNamespace, Name: j.account.name},
		InsecureSkipTLSVerification: j.Member.Insecure,
		ProxyURL:                    proxy,
		Provider:                    j.Provider,
		Region:                      j.Region,
		Zones:                       j.Zones,
	})
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	object.SetGroupVersionKind(cluster.GroupVersion.WithKind("Cluster"))
	object.SetName(j.Name)
	if len(j.Labels) > 0 {
		object.SetLabels(j.Labels)
	}
	if limit != "" {
		object.SetAnnotations(map[string]string{muster.NamespacesAnnotation: limit})
	}
	if j.rejoined {
		err = j.merge(ctx, object)
	} else {
		_, err = j.hub.dynamic.Resource(cluster.Clusters).Create(ctx, object, metav1.CreateOptions{FieldManager: applying.FieldManager})
	}
	if err != nil {
		return fmt.Errorf("write Cluster %s on the hub: %w", j.Name, err)
	}
	return nil
}

// merge patches a Cluster, and clears what an earlier join or an unfinished unjoin set and this join does not.
func (j *joining) merge(ctx context.Context, object *unstructured.Unstructured) error {
	for _, path := range [][]string{
		{"spec", "insecureSkipTLSVerification"},
		{"spec", "proxyURL"},
		{"metadata", "annotations", muster.NamespacesAnnotation},
		{"metadata", "annotations", muster.EvacuateAnnotation},
	} {
		if _, set, _ := unstructured.NestedFieldNoCopy(object.Object, path...); !set {
			if err := unstructured.SetNestedField(object.Object, nil, path...); err != nil {
				return err
			}
		}
	}
	patch, err := json.Marshal(object)
	if err != nil {
		return err
	}
	_, err = j.hub.dynamic.Resource(cluster.Clusters).Patch(ctx, j.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: applying.FieldManager})
	return err
}

// proxyURL is the kubeconfig's proxy-url. A proxy in the user's environment is not the hub's, and stays behind.
func (j *joining) proxyURL() (string, error) {
	if j.Member.Proxy == nil {
		return "", nil
	}
	endpoint, err := url.Parse(j.endpoint())
	if err != nil {
		return "", err
	}
	proxy, err := j.Member.Proxy(&http.Request{URL: endpoint})
	if err != nil || proxy == nil {
		return "", err
	}
	if proxy.User != nil {
		j.Progress.say("warning: the proxy's user and password are stored in the Cluster, where all who may read Clusters can see them")
	}
	return proxy.String(), nil
}

func (j *joining) awaitReady(ctx context.Context) (*cluster.Cluster, error) {
	var joined cluster.Cluster
	var why string
	late := errors.New("late")
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, within(j.Wait, late, func(ctx context.Context) (bool, error) {
		object, err := j.hub.dynamic.Resource(cluster.Clusters).Get(ctx, j.Name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		joined = cluster.Cluster{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &joined); err != nil || j.Wait == 0 {
			return true, err
		}
		before := why
		if why = whyNotReady(&joined); why != "" && why != before {
			j.Progress.say("waiting for %s to be ready: %s", j.Name, why)
		}
		return why == "", nil
	}))
	switch {
	case errors.Is(err, late):
		return nil, fmt.Errorf("%s is registered, but not ready after %s: %s; mend that and join again, or undo it with `muster unjoin %[1]s`", j.Name, j.Wait, why)
	case err != nil:
		return nil, fmt.Errorf("wait for %s to be ready: %w", j.Name, err)
	}
	return &joined, nil
}
