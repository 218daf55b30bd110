package pods

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"muster.dev/muster/internal/core/kinds"
	"muster.dev/muster/internal/kube"
)

var (
	podKind        = schema.GroupKind{Kind: "Pod"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	jobKind        = schema.GroupKind{Group: "batch", Kind: "Job"}
	cronJobKind    = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

// builtIn are Kubernetes' own kinds that run pods.
var builtIn = map[schema.GroupKind]schema.GroupVersionResource{
	podKind:                              corev1.SchemeGroupVersion.WithResource("pods"),
	{Kind: "ReplicationController"}:      corev1.SchemeGroupVersion.WithResource("replicationcontrollers"),
	deploymentKind:                       appsv1.SchemeGroupVersion.WithResource("deployments"),
	replicaSetKind:                       appsv1.SchemeGroupVersion.WithResource("replicasets"),
	{Group: "apps", Kind: "StatefulSet"}: appsv1.SchemeGroupVersion.WithResource("statefulsets"),
	{Group: "apps", Kind: "DaemonSet"}:   appsv1.SchemeGroupVersion.WithResource("daemonsets"),
	jobKind:                              batchv1.SchemeGroupVersion.WithResource("jobs"),
	cronJobKind:                          batchv1.SchemeGroupVersion.WithResource("cronjobs"),
}

// MayRunPods is false for a kind that is known to run none, such as a ConfigMap.
func MayRunPods(kind schema.GroupKind, namespace string) bool {
	_, runs := builtIn[kind]
	return namespace != "" && (runs || !scheme.Scheme.IsGroupRegistered(kind.Group))
}

// namesChild reports whether a ReplicaSet or a Job is named as Kubernetes names those of the copy.
func (c Copy) namesChild(kind schema.GroupKind, name string) bool {
	suffix, prefixed := strings.CutPrefix(name, c.Name+"-")
	return prefixed && !strings.Contains(suffix, "-") &&
		(c.GroupKind() == deploymentKind && kind == replicaSetKind || c.GroupKind() == cronJobKind && kind == jobKind)
}

// Finder lists one copy's pods, as often as it is asked. Only one goroutine may use it.
//
// A pod is the copy's if its owners lead there, since selectors may overlap. An operator may own its pods through objects
// of any kind, so where none leads to a custom resource, its selector is trusted.
type Finder struct {
	member *Member
	of     Copy
	// selector is nil if the copy has none, or the user may not read it.
	selector labels.Selector
	// owners are those of each object that stands between a pod and its workload.
	owners map[types.UID][]metav1.OwnerReference
}

// Finder reads the copy, for its selector. For a copy that the member lacks, the error is NotFound.
func (m *Member) Finder(ctx context.Context, of Copy) (*Finder, error) {
	f := &Finder{member: m, of: of, owners: map[types.UID][]metav1.OwnerReference{}}
	if !MayRunPods(of.GroupKind(), of.Namespace) {
		return f, nil
	}
	resource, err := m.resourceOf(ctx, of.GroupVersionKind)
	if err != nil {
		return nil, err
	}
	object, err := kube.Decode[unstructured.Unstructured](m.json.Resource(resource, of.Namespace).Get(ctx, of.Name))
	if apierrors.IsForbidden(err) {
		return f, nil // the right to read pods is enough
	} else if err != nil {
		return nil, err
	}
	// A CRD says where its selector is, but few users may read it. This is the usual place.
	usual := &kinds.Schema{LabelSelectorPath: []string{"status", "selector"}}
	f.selector, _ = kinds.Default().For(object.GroupVersionKind(), usual).PodSelector(object)
	return f, nil
}

func (m *Member) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	if resource, known := builtIn[kind.GroupKind()]; known {
		return resource, nil
	}
	var served metav1.APIResourceList
	if err := m.Typed.Discovery().RESTClient().Get().AbsPath("/apis", kind.Group, kind.Version).Do(ctx).Into(&served); err != nil {
		return schema.GroupVersionResource{}, err
	}
	for _, resource := range served.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return kind.GroupVersion().WithResource(resource.Name), nil
		}
	}
	return schema.GroupVersionResource{}, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: "kinds"}, kind.Kind)
}

// Pods is Member.Pods for the finder's copy.
func (f *Finder) Pods(ctx context.Context) ([]Pod, error) {
	if !MayRunPods(f.of.GroupKind(), f.of.Namespace) {
		return nil, nil
	}
	var options metav1.ListOptions
	if f.of.GroupKind() == podKind {
		options.FieldSelector = "metadata.name=" + f.of.Name
	} else if f.selector != nil {
		options.LabelSelector = f.selector.String()
	}
	list, err := f.member.Typed.CoreV1().Pods(f.of.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	var all, owned []*corev1.Pod
	for i := range list.Items {
		pod := &list.Items[i]
		own, err := f.leadsToCopy(ctx, pod.OwnerReferences, 0)
		if err != nil {
			return nil, err
		}
		if all = append(all, pod); own || f.of.GroupKind() == podKind {
			owned = append(owned, pod)
		}
	}
	if _, known := builtIn[f.of.GroupKind()]; len(owned) == 0 && !known && f.selector != nil {
		owned = all
	}
	return f.member.withLogs(owned), nil
}

// Ended reports whether the copy is a Job or a Pod that will run no more.
func (f *Finder) Ended(ctx context.Context) (bool, error) {
	switch f.of.GroupKind() {
	case podKind:
		pod, err := f.member.Typed.CoreV1().Pods(f.of.Namespace).Get(ctx, f.of.Name, metav1.GetOptions{})
		return err == nil && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed), err
	case jobKind:
		job, err := f.member.Typed.BatchV1().Jobs(f.of.Namespace).Get(ctx, f.of.Name, metav1.GetOptions{})
		return err == nil && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
		}), err
	}
	return false, nil
}

func (f *Finder) leadsToCopy(ctx context.Context, owners []metav1.OwnerReference, depth int) (bool, error) {
	const deepest = 4 // owners may form a cycle
	kindOf := func(owner metav1.OwnerReference) schema.GroupKind {
		return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	}
	if slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return kindOf(o) == f.of.GroupKind() && o.Name == f.of.Name }) {
		return true, nil
	}
	for _, owner := range owners {
		resource, known := builtIn[kindOf(owner)]
		if !known || depth == deepest || kindOf(owner) == f.of.GroupKind() || f.of.GroupKind() == podKind {
			continue
		}
		if err := f.learnOwners(ctx, resource, owner.UID); apierrors.IsForbidden(err) {
			return f.of.namesChild(kindOf(owner), owner.Name), nil
		} else if err != nil {
			return false, err
		}
		if leads, err := f.leadsToCopy(ctx, f.owners[owner.UID], depth+1); leads || err != nil {
			return leads, err
		}
	}
	return false, nil
}

// learnOwners lists an object's whole type in the namespace, so that a request serves every pod.
func (f *Finder) learnOwners(ctx context.Context, resource schema.GroupVersionResource, of types.UID) error {
	if _, known := f.owners[of]; known {
		return nil
	}
	var options metav1.ListOptions
	if f.of.GroupKind() == deploymentKind && f.selector != nil {
		options.LabelSelector = f.selector.String() // a Deployment's ReplicaSets have its pods' labels
	}
	page, err := f.member.json.Resource(resource, f.of.Namespace).List(ctx, options)
	if err != nil {
		return err
	}
	f.owners[of] = nil // it may be gone
	for _, item := range page.Items {
		object, err := kube.Decode[metav1.PartialObjectMetadata](item, nil)
		if err != nil {
			return err
		}
		f.owners[object.UID] = object.OwnerReferences
	}
	return nil
}
