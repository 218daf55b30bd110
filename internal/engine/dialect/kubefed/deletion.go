package kubefed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/json"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/kubefed/federated"
	"muster.dev/muster/internal/engine/hubcache"
)

// Preserves implements dialect.Dialect. A federated object makes that promise itself, and its finalizer keeps it readable.
func (*Dialect) Preserves(context.Context, *work.ResourceBinding, *hubcache.Object) (bool, error) {
	return false, nil
}

// DeleteOptions reads the options that a federated object wants its copies deleted with. They are nil if it names none.
func DeleteOptions(annotations map[string]string) (*work.DeleteOptions, error) {
	written, found := annotations[federated.DeleteOptionAnnotation]
	if !found {
		return nil, nil
	}
	var options struct {
		metav1.TypeMeta
		work.DeleteOptions
		OrphanDependents bool `json:"orphanDependents"`
	}
	// A mistyped key would delete what the user meant to keep.
	unknown, err := json.UnmarshalStrict([]byte(written), &options)
	if options.OrphanDependents {
		options.PropagationPolicy = metav1.DeletePropagationOrphan
	}
	policies := []metav1.DeletionPropagation{"", metav1.DeletePropagationOrphan, metav1.DeletePropagationForeground, metav1.DeletePropagationBackground}
	if !slices.Contains(policies, options.PropagationPolicy) {
		unknown = append(unknown, errors.New("propagationPolicy must be Orphan, Foreground or Background"))
	}
	if grace := options.GracePeriodSeconds; grace != nil && *grace < 0 {
		unknown = append(unknown, errors.New("gracePeriodSeconds must not be negative"))
	}
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return nil, fmt.Errorf(`the annotation %s must be JSON such as {"propagationPolicy":"Orphan"}: %w`, federated.DeleteOptionAnnotation, err)
	}
	return &options.DeleteOptions, nil
}
