package view

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/internal/kube"
)

// Confined implements Fleet.
func (h Hub) Confined(ctx context.Context) bool {
	_, err := listOnce(ctx, h.Config, h.Timeout, scope{resource: work.ResourceBindings}, 1)
	return apierrors.IsForbidden(err)
}

// Confined implements Fleet. One cluster that shows all its namespaces is enough to make it false.
func (c Contexts) Confined(ctx context.Context) bool {
	_, errs := forEachContext(c, func(_ string, config *rest.Config) (kube.Page, error) {
		return listOnce(ctx, config, c.Timeout, scope{resource: appsv1.SchemeGroupVersion.WithResource("deployments")}, 1)
	})
	return slices.ContainsFunc(errs, apierrors.IsForbidden) && !slices.Contains(errs, nil)
}

// listOnce is a read that no watch follows. A limit of 0 is none.
func listOnce(ctx context.Context, config *rest.Config, timeout time.Duration, in scope, limit int64) (kube.Page, error) {
	s, err := newSession(config, timeout)
	if err != nil {
		return kube.Page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.client.Resource(in.resource, in.namespace).List(ctx, metav1.ListOptions{FieldSelector: in.fields, Limit: limit})
}

// forEachContext asks all contexts at once, and returns their answers and errors in the order of their names.
func forEachContext[T any](c Contexts, ask func(name string, config *rest.Config) (T, error)) ([]T, []error) {
	answers, errs := make([]T, len(c.Configs)), make([]error, len(c.Configs))
	var asking sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(c.Configs)) {
		asking.Go(func() {
			var config *rest.Config
			if config, errs[i] = c.Configs[name](); errs[i] == nil {
				answers[i], errs[i] = ask(name, config)
			}
		})
	}
	asking.Wait()
	return answers, errs
}
