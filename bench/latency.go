package main

import (
	"context"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// sample returns the median of tries on different workloads, each on an otherwise quiet fleet.
func (b *bench) sample(ctx context.Context, try func(name, value string) (time.Duration, error)) (time.Duration, error) {
	var durations []time.Duration
	for i := range b.samples {
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return 0, err
		}
		took, err := try(nameOf(i%b.workloads), strconv.Itoa(i))
		if err != nil {
			return 0, err
		}
		durations = append(durations, took)
	}
	return median(durations), nil
}

// timeEdit is the time from sending an edit to the hub until the members' watches show it.
func (b *bench) timeEdit(ctx context.Context, name, value string, members []*server) (time.Duration, error) {
	started := time.Now()
	if err := b.hub.edit(ctx, b.namespace, name, value); err != nil {
		return 0, err
	}
	for _, member := range members {
		err := member.seen.await(ctx, "an edit in "+member.name, func() bool {
			d := member.seen.get(b.namespace + "/" + name)
			return d != nil && d.Spec.Template.Annotations[editAnnotation] == value
		})
		if err != nil {
			return 0, err
		}
	}
	return time.Since(started), nil
}

// timeStatus is the time from sending a status to a member until the hub's watch shows it.
func (b *bench) timeStatus(ctx context.Context, name string) (time.Duration, error) {
	key, member := b.namespace+"/"+name, b.members[0]
	before, lessReady := b.hub.seen.get(key).Status.ReadyReplicas, withStatus(member.seen.get(key), replicas-1)
	started := time.Now()
	if _, err := member.Typed.AppsV1().Deployments(b.namespace).UpdateStatus(ctx, lessReady, metav1.UpdateOptions{}); err != nil {
		return 0, err
	}
	err := b.hub.seen.await(ctx, "a status on the hub", func() bool { return b.hub.seen.get(key).Status.ReadyReplicas < before })
	return time.Since(started), err
}

func (b *bench) measureLatencies(ctx context.Context) error {
	progress("Timing single edits and statuses")
	// The driver plays the controller only between the tries, so that its writes are not part of them.
	alone := func(try func(name, value string) (time.Duration, error)) func(name, value string) (time.Duration, error) {
		return func(name, value string) (time.Duration, error) {
			b.setDriving(false, "")
			took, err := try(name, value)
			if b.setDriving(true, name); err != nil {
				return 0, err
			}
			for _, s := range append(b.members[:len(b.members):len(b.members)], b.hub) {
				if err := s.seen.awaitReady(ctx, s.name, b.workloads+1); err != nil {
					return 0, err
				}
			}
			return took, nil
		}
	}
	edit, err := b.sample(ctx, alone(func(name, value string) (time.Duration, error) { return b.timeEdit(ctx, name, value, b.members) }))
	if err != nil {
		return err
	}
	b.results.add("One edit until it is in all members, median", "%.1f ms, %.1f× one write", milliseconds(edit), float64(edit)/float64(b.oneWrite))
	status, err := b.sample(ctx, alone(func(name, _ string) (time.Duration, error) { return b.timeStatus(ctx, name) }))
	if err != nil {
		return err
	}
	b.results.add("One status until it is on the hub object, median", "%.1f ms, %.1f× one write", milliseconds(status), float64(status)/float64(b.oneWrite))
	return nil
}

// setDriving stops the driver, or starts it again with the named workload.
func (b *bench) setDriving(on bool, name string) {
	for _, member := range b.members {
		if member.seen.idle.Store(!on); on {
			member.seen.queue.Add(b.namespace + "/" + name)
		}
	}
}
