package hubcache

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/crds"
	"muster.dev/muster/internal/core/workload"
	"muster.dev/muster/internal/kube"
)

// definitionAnnotation is a digest of the definition that muster installed, so that a restart writes none again.
const definitionAnnotation = "muster.dev/definition"

// Generated returns muster's definitions of the given API groups.
func Generated(groups ...string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for _, group := range groups {
		files, err := fs.Glob(crds.Files, group+"_*.yaml")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			data, err := crds.Files.ReadFile(file)
			crd := &apiextensionsv1.CustomResourceDefinition{}
			if err == nil {
				err = yaml.Unmarshal(data, crd)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			definitions = append(definitions, crd)
		}
	}
	return definitions, nil
}

// Install creates the definitions, or upgrades them in place, and returns once the server serves them all.
func (c Clients) Install(ctx context.Context, definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range definitions {
		group.Go(func() error {
			lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
			err := retry.OnError(retry.DefaultBackoff, lostRace, func() error { return c.install(ctx, crd.DeepCopy()) })
			if err != nil {
				return fmt.Errorf("install the CustomResourceDefinition %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (c Clients) install(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	spec, err := json.Marshal(crd.Spec)
	if err != nil {
		return err
	}
	digest, resource := workload.Hash(spec), c.JSON.Resource(CRDs, "")
	stored, err := kube.Decode[apiextensionsv1.CustomResourceDefinition](resource.Get(ctx, crd.Name))
	switch {
	case kube.IsAbsent(err, crd.Name):
		crd.TypeMeta = metav1.TypeMeta{APIVersion: CRDs.GroupVersion().String(), Kind: "CustomResourceDefinition"}
		crd.Annotations = map[string]string{definitionAnnotation: digest}
		stored, err = kube.Decode[apiextensionsv1.CustomResourceDefinition](resource.Create(ctx, crd))
	case err == nil && stored.Annotations[definitionAnnotation] != digest:
		upgrade(stored, crd.Spec)
		metav1.SetMetaDataAnnotation(&stored.ObjectMeta, definitionAnnotation, digest)
		_, err = resource.Update(ctx, crd.Name, stored)
	}
	if err != nil || apihelpers.IsCRDConditionTrue(stored, apiextensionsv1.Established) {
		return err
	}

	return wait.PollUntilContextCancel(ctx, 150*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		head, err := kube.Decode[struct {
			Status apiextensionsv1.CustomResourceDefinitionStatus `json:"status"`
		}](resource.Get(ctx, crd.Name))
		if err != nil {
			return false, err
		}
		progress := apiextensionsv1.CustomResourceDefinition{Status: head.Status}
		if names := apihelpers.FindCRDCondition(&progress, apiextensionsv1.NamesAccepted); names != nil && names.Status == apiextensionsv1.ConditionFalse {
			return false, fmt.Errorf("its names are taken: %s", names.Message)
		}
		return apihelpers.IsCRDConditionTrue(&progress, apiextensionsv1.Established), nil
	})
}

// upgrade gives a stored definition the new spec. A version that objects may still be stored in stays, unserved.
func upgrade(stored *apiextensionsv1.CustomResourceDefinition, spec apiextensionsv1.CustomResourceDefinitionSpec) {
	for _, old := range stored.Spec.Versions {
		replaced := slices.ContainsFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == old.Name })
		if !replaced && slices.Contains(stored.Status.StoredVersions, old.Name) {
			old.Served, old.Storage = false, false
			spec.Versions = append(spec.Versions, old)
		}
	}
	stored.Spec = spec
}
