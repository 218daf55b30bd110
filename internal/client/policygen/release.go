package policygen

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"muster.dev/muster/internal/core/helm"
	"muster.dev/muster/internal/kube/manifest"
)

// Installed returns the objects of a release's latest revision on the hub, with its hooks and its chart's definitions.
func Installed(ctx context.Context, hub corev1client.SecretsGetter, namespace, name string) (objects []manifest.Object, err error) {
	records, err := hub.Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: helm.CurrentRecords})
	if err != nil {
		return nil, fmt.Errorf("read Helm's records in %s: %w", namespace, err)
	}
	var latest *helm.Release
	var others []string
	for i := range records.Items {
		record := &records.Items[i]
		if other := record.Labels["name"]; other != name {
			others = append(others, other)
			continue
		}
		release, err := helm.Read(record)
		if err != nil {
			return nil, err
		}
		if latest == nil || release.Version > latest.Version {
			latest = release
		}
	}
	if latest == nil {
		known := "none"
		if slices.Sort(others); len(others) > 0 {
			known = strings.Join(slices.Compact(others), ", ")
		}
		return nil, fmt.Errorf("the namespace %s has no release %q (it has %s); before it is installed, give the output of `helm template --include-crds` with -f",
			namespace, name, known)
	}
	for _, text := range slices.Concat([]string{latest.Manifest}, latest.HookManifests(), latest.DefinitionManifests()) {
		found, err := manifest.Decode("the release "+name, strings.NewReader(text))
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
