package join

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/hub/gateway"
)

const longestTTL = 24 * time.Hour

// InviteOptions describe a Pull member. When it is enrolled anew, labels, place and namespaces that are left out stay as they are.
type InviteOptions struct {
	Name string
	// Hub is an administrator's connection.
	Hub *rest.Config
	// HubURLs are where the agent reaches the hub, if not at Hub's address.
	HubURLs []string
	// TTL is how long the token is valid.
	TTL time.Duration

	Labels           map[string]string
	Provider, Region string
	Zones            []string
	// Namespaces are the only ones in which the agent has rights. An empty list that is not nil lifts an earlier limit.
	Namespaces []string

	Progress Progress
}

// Invitation is all that an agent needs.
type Invitation struct {
	Name    string    `json:"name"`
	Hubs    []string  `json:"hubs"`
	CAPin   string    `json:"caPin"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Invite registers a Pull member and returns a token for its agent. An earlier agent or token of that member stops working.
func Invite(ctx context.Context, o InviteOptions) (invitation Invitation, err error) {
	if err := validateMember(o.Name, o.Namespaces, o.Labels); err != nil {
		return invitation, err
	}
	if o.TTL < time.Second || o.TTL > longestTTL {
		return invitation, fmt.Errorf("--ttl is %s, and must be from 1s to %s", o.TTL, longestTTL)
	}
	if len(o.HubURLs) == 0 {
		o.HubURLs = []string{o.Hub.Host}
	}
	if invitation.Hubs, err = gateway.HubURLs(o.HubURLs); err != nil {
		return invitation, err
	}
	hub, err := connect(ctx, "hub", o.Hub)
	if err != nil {
		return invitation, err
	}
	if invitation.CAPin, err = hub.pin(ctx); err != nil {
		return invitation, err
	}
	member, err := hub.registerPull(ctx, o)
	if err != nil {
		return invitation, err
	}

	invitation.Name, invitation.Expires = o.Name, time.Now().Add(o.TTL).UTC().Truncate(time.Second)
	token, secret, err := gateway.NewEnrollment(member, invitation.Expires)
	if err != nil {
		return invitation, err
	}
	secrets := hub.CoreV1().Secrets(secret.Namespace)
	if _, err = secrets.Create(ctx, secret, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
		o.Progress.say("%s is enrolled anew: its earlier agent and token no longer work", o.Name)
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return invitation, fmt.Errorf("store the enrolment on the hub: %w", err)
	}
	invitation.Token = token
	return invitation, nil
}

func (hub *server) pin(ctx context.Context) (string, error) {
	caPEM, err := hub.Discovery().RESTClient().Get().AbsPath(gateway.CAPath).DoRaw(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return "", fmt.Errorf("the server at %s receives no agents, as only `muster serve` does: choose the hub with --kubeconfig, or use `muster join`", hub.host)
	}
	certificates, parseErr := cert.ParseCertsPEM(caPEM)
	if err != nil || parseErr != nil {
		return "", fmt.Errorf("read the hub's CA: %w", errors.Join(err, parseErr))
	}
	return gateway.Pin(certificates[0]), nil
}

func (hub *server) registerPull(ctx context.Context, o InviteOptions) (*unstructured.Unstructured, error) {
	fleet, err := hub.fleet(ctx)
	if err != nil {
		return nil, err
	}
	earlier := fleet.named(o.Name)
	if earlier != nil && earlier.Spec.SyncMode != cluster.Pull {
		return nil, fmt.Errorf("%s is a member that the hub dials: choose another name, or unjoin it first, which leaves its copies running", o.Name)
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&cluster.Spec{SyncMode: cluster.Pull, Provider: o.Provider, Region: o.Region, Zones: o.Zones})
	if err != nil {
		return nil, err
	}
	// In a merge patch, null removes.
	annotations := map[string]any{muster.EvacuateAnnotation: nil}
	if len(o.Namespaces) > 0 {
		annotations[muster.NamespacesAnnotation] = strings.Join(o.Namespaces, ",")
	} else if o.Namespaces != nil {
		annotations[muster.NamespacesAnnotation] = nil
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec, "metadata": map[string]any{"name": o.Name, "annotations": annotations}}}
	object.SetGroupVersionKind(cluster.GroupVersion.WithKind("Cluster"))
	if len(o.Labels) > 0 {
		object.SetLabels(o.Labels)
	}

	clusters := hub.dynamic.Resource(cluster.Clusters)
	if earlier == nil {
		maps.DeleteFunc(annotations, func(_ string, value any) bool { return value == nil })
		object, err = clusters.Create(ctx, object, metav1.CreateOptions{FieldManager: applying.FieldManager})
	} else {
		patch, _ := json.Marshal(object) // it holds only strings
		object, err = clusters.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: applying.FieldManager})
	}
	if err != nil {
		return nil, fmt.Errorf("write Cluster %s on the hub: %w", o.Name, err)
	}
	return object, nil
}
