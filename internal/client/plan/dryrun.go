package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	kubectl "k8s.io/kubectl/pkg/util"

	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/kube"
)

const parallelDryRuns = 8

var dryRunAll = []string{metav1.DryRunAll}

// dryRun has the hub say what applying documents would store.
type dryRun struct {
	Options
	client    dynamic.Interface
	documents []*document
}

func applyDry(ctx context.Context, o Options, documents []*document) error {
	config := rest.CopyConfig(o.Hub)
	config.QPS, config.WarningHandlerWithContext = -1, warningKeeper{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	run, errs := dryRun{o, client, documents}, make([]error, len(documents))
	// Definitions go first: whether they change decides who can judge their objects.
	for _, definitions := range []bool{true, false} {
		var group errgroup.Group
		group.SetLimit(parallelDryRuns)
		for i, d := range documents {
			if (d.served.GroupKind() == definitionKind) == definitions {
				group.Go(func() error {
					if err := run.apply(context.WithValue(ctx, warningKeeper{}, d), d); err != nil {
						errs[i] = d.fault(d.redact(err))
					}
					return errs[i]
				})
			}
		}
		if group.Wait() != nil {
			return errors.Join(errs...)
		}
	}
	return nil
}

// warningKeeper gives the hub's warnings to the document in the request's context.
type warningKeeper struct{}

func (warningKeeper) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, warning string) {
	if d, ok := ctx.Value(warningKeeper{}).(*document); ok {
		d.warnings = append(d.warnings, warning)
	}
}

func (r dryRun) apply(ctx context.Context, d *document) (err error) {
	d.stored, err = r.resource(d, d.GetNamespace()).Get(ctx, d.GetName(), metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	redefined := slices.ContainsFunc(r.documents, func(crd *document) bool {
		return crd.served.GroupKind() == definitionKind && crd.GetName() == d.served.Plural+"."+d.served.Group && crd.action != None
	})
	if redefined {
		err = d.assume("its CustomResourceDefinition is not yet applied")
	} else if d.applied, err = r.send(ctx, d, d.Unstructured); r.awaitsNamespace(d, err) {
		err = r.sendElsewhere(ctx, d)
	}
	if err == nil {
		d.settle()
	}
	return err
}

func (r dryRun) resource(d *document, namespace string) dynamic.ResourceInterface {
	return r.client.Resource(d.served.Resource()).Namespace(namespace)
}

// send makes the request that `kubectl apply --dry-run=server` would.
func (r dryRun) send(ctx context.Context, d *document, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource := r.resource(d, object.GetNamespace())
	options := metav1.PatchOptions{DryRun: dryRunAll, FieldManager: r.FieldManager, FieldValidation: metav1.FieldValidationStrict}
	if r.ServerSide && object == d.Unstructured {
		options.Force = &r.ForceConflicts
		return resource.Patch(ctx, d.GetName(), types.ApplyPatchType, delivery.Encode(object), options)
	}
	modified, err := kubectl.GetModifiedConfiguration(object, true, unstructured.UnstructuredJSONScheme)
	if err != nil {
		return nil, err
	}
	if d.stored == nil {
		fresh := delivery.Decode(modified)
		fresh.SetResourceVersion("")
		return resource.Create(ctx, fresh, metav1.CreateOptions{DryRun: dryRunAll, FieldManager: r.FieldManager, FieldValidation: options.FieldValidation})
	}
	format, patch, err := threeWayPatch(d.stored, modified)
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, d.GetName(), format, patch, options)
}

// threeWayPatch sets what the file has, and drops what it had when it was last applied.
func threeWayPatch(stored *unstructured.Unstructured, modified json.RawMessage) (types.PatchType, []byte, error) {
	original, current := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), delivery.Encode(stored)
	builtIn, err := scheme.Scheme.New(stored.GroupVersionKind())
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	// The hub's own refusal of a patch with a value of the wrong type does not name the field.
	if err := utiljson.Unmarshal(modified, builtIn); err != nil {
		return "", nil, err
	}
	shape, err := strategicpatch.NewPatchMetaFromStruct(builtIn)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, modified, current, shape, true)
	return types.StrategicMergePatchType, patch, err
}

// awaitsNamespace reports whether a document was refused only for want of a namespace that the files make.
func (r dryRun) awaitsNamespace(d *document, err error) bool {
	return kube.IsAbsent(err, d.GetNamespace()) && slices.ContainsFunc(r.documents, func(other *document) bool {
		return other.served.GroupKind() == namespaceKind && other.GetName() == d.GetNamespace()
	})
}

// sendElsewhere has a document judged in the one namespace that every hub has.
func (r dryRun) sendElsewhere(ctx context.Context, d *document) (err error) {
	moved := d.DeepCopy()
	relocate(moved, metav1.NamespaceDefault)
	d.applied, err = r.send(ctx, d, moved)
	if apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) {
		return d.assume("its namespace is not yet applied")
	}
	if err == nil {
		relocate(d.applied, d.GetNamespace())
	}
	return err
}

// relocate moves an object to another namespace, with the fields that the hub requires to agree with it.
func relocate(object *unstructured.Unstructured, to string) {
	from := object.GetNamespace()
	object.SetNamespace(to)
	if object.GetKind() == "FederatedNamespace" && object.GetName() == from {
		object.SetName(to)
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "resourceSelectors")
	selectors, _ := field.([]any)
	for _, selector := range selectors {
		if selector, ok := selector.(map[string]any); ok && selector["namespace"] == from {
			selector["namespace"] = to
		}
	}
}

// assume works out what the hub would store of a new object or a custom one, where it cannot be asked.
func (d *document) assume(why string) error {
	d.unchecked, d.applied = why, d.DeepCopy()
	if d.stored == nil {
		d.applied.SetUID(uuid.NewUUID())
		d.applied.SetCreationTimestamp(metav1.Now())
		d.applied.SetGeneration(1)
		return nil
	}
	_, patch, err := threeWayPatch(d.stored, delivery.Encode(d.Unstructured))
	if err != nil {
		return err
	}
	merged, err := jsonpatch.MergePatch(delivery.Encode(d.stored), patch)
	d.applied = delivery.Decode(merged)
	d.applied.SetGeneration(d.stored.GetGeneration() + 1)
	return err
}

// settle finds the action, and adds what only storing the object would: a new version, and for a definition its acceptance.
func (d *document) settle() {
	switch {
	case d.stored == nil:
		d.action = Create
	case reflect.DeepEqual(substance(d.stored), substance(d.applied)):
		d.action = None
	default:
		d.action = Update
	}
	version, _ := strconv.ParseUint(d.applied.GetResourceVersion(), 10, 64) // a new object has none
	d.applied.SetResourceVersion(strconv.FormatUint(version+1, 10))
	if d.served.GroupKind() == definitionKind {
		d.applied.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Established", "status": "True"}}}
	}
}

// substance is an object without what changes merely because it is applied.
func substance(object *unstructured.Unstructured) []any {
	rest := object.DeepCopy()
	unstructured.RemoveNestedField(rest.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	// A map prints in order, and an empty one as a missing one does.
	metadata := fmt.Sprintf("%q %q %q", rest.GetLabels(), rest.GetAnnotations(), rest.GetFinalizers())
	delete(rest.Object, "metadata")
	delete(rest.Object, "status")
	return []any{metadata, rest.Object, object.GetOwnerReferences()}
}

var quotedPatch = regexp.MustCompile(`(?:\w* ?"" is invalid: )?patch: Invalid value: "(?:[^"\\]|\\.)*": `)

// redact takes out of a refusal the whole object, which the hub quotes when a patch cannot be decoded, and a Secret's values.
func (d *document) redact(err error) error {
	message := delivery.Redact(quotedPatch.ReplaceAllString(err.Error(), ""), d.Unstructured)
	if d.stored != nil {
		message = delivery.Redact(message, d.stored)
	}
	return errors.New(message)
}
