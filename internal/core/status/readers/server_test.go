//go:build !race

// Package readers puts hub statuses before their real readers and the API server's own validation.
// It stands apart so that only it has to link them, and is left out under the race detector, which would compile them again.
package readers

import (
	"context"
	"encoding/json"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"pgregory.net/rapid"
)

type statusStrategy interface {
	PrepareForUpdate(ctx context.Context, updated, old runtime.Object)
	ValidateUpdate(ctx context.Context, updated, old runtime.Object) field.ErrorList
}

var strategies = map[string]statusStrategy{
	"Deployment": deployment.StatusStrategy, "ReplicaSet": replicaset.StatusStrategy, "StatefulSet": statefulset.StatusStrategy,
	"DaemonSet": daemonset.StatusStrategy, "Job": job.StatusStrategy, "CronJob": cronjob.StatusStrategy, "Pod": pod.StatusStrategy,
	"ReplicationController": replicationcontroller.StatusStrategy, "Service": service.StatusStrategy, "Ingress": ingress.StatusStrategy,
	"PersistentVolumeClaim": persistentvolumeclaim.StatusStrategy, "PodDisruptionBudget": poddisruptionbudget.StatusStrategy,
	"HorizontalPodAutoscaler": horizontalpodautoscaler.StatusStrategy,
}

// store writes a status as the API server would, and returns the object as it would then serve it.
func store(t *rapid.T, old *unstructured.Unstructured, status json.RawMessage, schema *apiextensionsv1.JSONSchemaProps) *unstructured.Unstructured {
	updated := old.DeepCopy()
	updated.Object["status"] = decode(t, status)
	if schema != nil {
		admitCustom(t, updated.Object["status"], schema)
		return updated
	}
	gvk := old.GroupVersionKind()
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{APIGroup: gvk.Group, APIVersion: gvk.Version, Subresource: "status"})
	after, before := internal(t, updated), internal(t, old)
	strategies[gvk.Kind].PrepareForUpdate(ctx, after, before)
	if errs := strategies[gvk.Kind].ValidateUpdate(ctx, after, before); len(errs) > 0 {
		t.Fatalf("the API server refuses %s: %v", status, errs)
	}
	served, err := runtime.Encode(legacyscheme.Codecs.LegacyCodec(gvk.GroupVersion()), after)
	must(t, err)
	updated.Object["status"] = decode(t, served)["status"]
	return updated
}

func internal(t *rapid.T, object *unstructured.Unstructured) runtime.Object {
	decoded, err := runtime.Decode(legacyscheme.Codecs.UniversalDecoder(), encode(t, object))
	must(t, err)
	return decoded
}

func admitCustom(t *rapid.T, status any, external *apiextensionsv1.JSONSchemaProps) {
	var schema apiextensions.JSONSchemaProps
	must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &schema, nil))
	shape, err := structural.NewStructural(&schema)
	must(t, err)
	pruning.Prune(status, shape, false)
	defaulting.PruneNonNullableNullsWithoutDefaults(status, shape)
	defaulting.Default(status, shape)
	validator, _, err := validation.NewSchemaValidator(&schema)
	must(t, err)
	errs := append(validation.ValidateCustomResource(nil, status, validator), listtype.ValidateListSetsAndMaps(nil, shape, status.(fields))...)
	if len(errs) > 0 {
		t.Fatalf("the API server refuses %s: %v", encode(t, status), errs)
	}
}

type fields = map[string]any

func encode(t *rapid.T, value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	must(t, err)
	return encoded
}

func decode(t *rapid.T, data []byte) (value fields) {
	must(t, utiljson.Unmarshal(data, &value))
	return value
}

func must(t *rapid.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}
