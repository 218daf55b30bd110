package join

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/muster"
)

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
		InsecureSkipTLSVerification: j.Member.Insecure && len(j.CABundle) == 0,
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
