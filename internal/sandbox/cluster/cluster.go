// Package cluster is the inside of one sandbox member: an upstream API server and controllers over simulated nodes.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"muster.dev/muster/internal/hub"
	"muster.dev/muster/internal/sandbox"
	"muster.dev/muster/internal/sandbox/nodes"
)

// Run runs the member that a sandbox.Fleet has described in dir, until ctx ends.
func Run(ctx context.Context, dir string) error {
	member, err := sandbox.ReadMember(dir)
	if err != nil {
		return err
	}
	options := hub.Options{
		Role: hub.Member, DataDir: dir, Listen: "127.0.0.1:0",
		// These two wait for controllers that the simulation does without.
		APIServerArgs: append([]string{"--disable-admission-plugins=TaintNodesByCondition,StorageObjectInUseProtection"}, member.APIServerArgs...),
	}
	var kubelets *nodes.Endpoint
	if member.Bare {
		options.Role = hub.BareMember
	} else {
		if kubelets, err = nodes.Listen(ctx, dir); err != nil {
			return fmt.Errorf("opening the kubelets' port: %w", err)
		}
		options.APIServerArgs = append(kubelets.APIServerArgs(), options.APIServerArgs...)
	}
	api, err := hub.Start(ctx, options)
	if err != nil {
		return err
	}
	return api.Run(ctx, member.Name, func(ctx context.Context, ready func()) error {
		group, ctx := errgroup.WithContext(ctx)
		if !member.Bare {
			run, err := simulate(ctx, member, api.Config(), api.CACert())
			if err != nil {
				return err
			}
			group.Go(run)
			group.Go(func() error { return kubelets.Serve(ctx, api.Config()) })
		}
		group.Go(func() error { return sandbox.ServeLink(ctx, dir, member.Address, api.Config().Host, ready) })
		return group.Wait()
	})
}

// simulate sets up the member's nodes and controllers, and returns the function that runs them.
func simulate(ctx context.Context, member sandbox.Member, config *rest.Config, caCert []byte) (func() error, error) {
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("16"),
		corev1.ResourceMemory:           resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("250"),
	}
	maps.Copy(capacity, member.Capacity)
	if err := nodes.Register(ctx, client, member.Name, cmp.Or(member.Nodes, 2), capacity); err != nil {
		return nil, fmt.Errorf("registering nodes: %w", err)
	}
	all, err := newControllers(ctx, client, config, caCert)
	if err != nil {
		return nil, fmt.Errorf("setting up controllers: %w", err)
	}
	return func() error {
		all.run(ctx)
		return nil
	}, nil
}
