package hub

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"
)

// finishDeletions finishes the deletions that would wait for something that a hub does not run: the kubelet of a pod
// that names a node, or the controller behind a built-in finalizer in a manifest that was exported from a cluster.
func (h *housekeeping) finishDeletions(ctx context.Context) error {
	for name, finalizer := range map[string]string{
		"pods":                   batchv1.JobTrackingFinalizer,
		"persistentvolumeclaims": volumeutil.PVCProtectionFinalizer,
		"persistentvolumes":      volumeutil.PVProtectionFinalizer,
		"services":               "service.kubernetes.io/load-balancer-cleanup",
	} {
		resource := corev1.SchemeGroupVersion.WithResource(name)
		seen := func(object any) {
			partial := object.(*metav1.PartialObjectMetadata)
			if err := finishDeletion(ctx, h.metadata.Resource(resource).Namespace(partial.Namespace), partial, finalizer); err != nil {
				klog.FromContext(ctx).Error(err, "Finishing a deletion", "resource", name, "object", klog.KObj(partial))
			}
		}
		_, err := h.metadataInformers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    seen,
			UpdateFunc: func(_, object any) { seen(object) },
		})
		if err != nil {
			return err
		}
	}
	h.metadataInformers.Start(ctx.Done())
	return nil
}

// finishDeletion takes one step towards the end of an object that is being deleted. The change that it makes, or the one
// that made it fail, brings the object round again.
func finishDeletion(ctx context.Context, client metadata.ResourceInterface, object *metav1.PartialObjectMetadata, finalizer string) error {
	if object.DeletionTimestamp == nil {
		return nil
	}
	if i := slices.Index(object.Finalizers, finalizer); i >= 0 {
		patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/resourceVersion","value":%q},{"op":"remove","path":"/metadata/finalizers/%d"}]`,
			object.ResourceVersion, i)
		_, err := client.Patch(ctx, object.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		return err
	}
	if grace := object.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil
	}
	return client.Delete(ctx, object.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(object.UID)),
	})
}
