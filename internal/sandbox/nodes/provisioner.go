package nodes

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/component-helpers/storage/volume"
)

const provisionerName = "sandbox.muster.dev/simulated"

// provisioner binds each claim whose storage class exists. It makes no PersistentVolumes.
type provisioner struct {
	client  kubernetes.Interface
	events  record.EventRecorder
	queue   queue
	claims  corelisters.PersistentVolumeClaimLister
	classes storagelisters.StorageClassLister
}

func newProvisioner(client kubernetes.Interface, factory informers.SharedInformerFactory, events record.EventRecorder) (*provisioner, error) {
	claims, classes := factory.Core().V1().PersistentVolumeClaims(), factory.Storage().V1().StorageClasses()
	p := &provisioner{client: client, events: events, queue: newQueue(), claims: claims.Lister(), classes: classes.Lister()}
	return p, onChange(func(cache.ObjectName) { p.queue.Add(everything) }, claims.Informer(), classes.Informer())
}

func (p *provisioner) pass(ctx context.Context, _ cache.ObjectName) error {
	claims, err := p.claims.List(labels.Everything())
	for _, claim := range claims {
		if claim.Status.Phase == corev1.ClaimPending && claim.DeletionTimestamp == nil {
			err = errors.Join(err, p.bind(ctx, claim.DeepCopy()))
		}
	}
	return err
}

func (p *provisioner) bind(ctx context.Context, claim *corev1.PersistentVolumeClaim) (err error) {
	class := volume.GetPersistentVolumeClaimClass(claim)
	if class == "" {
		p.events.Event(claim, corev1.EventTypeNormal, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
		return nil
	}
	if _, missing := p.classes.Get(class); missing != nil {
		p.events.Eventf(claim, corev1.EventTypeWarning, "ProvisioningFailed", "%v", missing)
	} else {
		err = p.provide(ctx, claim)
	}
	return err
}

func (p *provisioner) provide(ctx context.Context, claim *corev1.PersistentVolumeClaim) (err error) {
	client := p.client.CoreV1().PersistentVolumeClaims(claim.Namespace)
	if claim.Spec.VolumeName == "" {
		claim.Spec.VolumeName = "pvc-" + string(claim.UID)
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
		if claim, err = client.Update(ctx, claim, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests}
	_, err = client.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}
