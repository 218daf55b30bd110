// Package notifier delivers notifications. It reads what the engine has in memory, and the engine never waits for it.
//
// A message is stored in its policy's status before it is sent, and taken off after. So it is sent at least once.
package notifier

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/notify"
	"muster.dev/muster/internal/engine/hubcache"
	"muster.dev/muster/internal/kube"
	"muster.dev/muster/internal/kube/mirror"
)

const (
	lookEvery  = time.Second
	hubTimeout = 10 * time.Second
)

// Host is the engine, as the notifier sees it.
type Host struct {
	hubcache.Clients
	// Identity is the hub's.
	Identity string
	// Facts describes a namespace, or with "" the whole hub.
	Facts func(namespace string) notify.Facts
}

// notifier belongs to the goroutine of Run. Only the requests to receivers run beside it.
type notifier struct {
	Host
	policies  *mirror.Mirror[notify.Policy]
	receivers *mirror.Mirror[muster.NotificationReceiver]
	channels  map[string]*channel
	outcomes  chan outcome
	sending   sync.WaitGroup
}

// Run tells receivers of changes until ctx ends. Only the leader may run it.
func Run(ctx context.Context, host Host) {
	n := &notifier{Host: host, channels: map[string]*channel{}, outcomes: make(chan outcome)}
	defer n.sending.Wait()
	// These two are not among the engine's watches, so that trouble with them cannot make its view stale.
	n.policies = mirror.Start(ctx, host.JSON, mirror.Options[notify.Policy]{
		Resource: muster.NotificationPolicies, Heartbeat: hubcache.Heartbeat, Digest: digestPolicy,
	})
	n.receivers = mirror.Start(ctx, host.JSON, mirror.Options[muster.NotificationReceiver]{
		Resource: muster.NotificationReceivers, Heartbeat: hubcache.Heartbeat,
	})
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case done := <-n.outcomes:
			done.channel.takeIn(done.results, time.Now())
			n.reconcile(ctx, done.channel, n.byReceiver()[done.channel.name])
		case <-ticker.C:
			if n.policies.Synced() && n.receivers.Synced() {
				n.reconcileAll(ctx)
			}
		}
	}
}

func digestPolicy(raw json.RawMessage) (*notify.Policy, error) {
	object, err := kube.Decode[muster.NotificationPolicy](raw, nil)
	if err != nil {
		return nil, err
	}
	object.ManagedFields = nil
	return notify.NewPolicy(object), nil
}

// byReceiver has an entry for each receiver that exists or is named.
func (n *notifier) byReceiver() map[string][]*notify.Policy {
	groups := map[string][]*notify.Policy{}
	for _, r := range n.receivers.All() {
		groups[r.Name] = nil
	}
	for _, p := range n.policies.All() {
		groups[p.Spec.Receiver] = append(groups[p.Spec.Receiver], p)
	}
	return groups
}

func (n *notifier) reconcileAll(ctx context.Context) {
	groups := n.byReceiver()
	for name, c := range n.channels {
		if _, wanted := groups[name]; !wanted && !c.busy {
			delete(n.channels, name)
		}
	}
	for name, policies := range groups {
		if n.channels[name] == nil {
			n.channels[name] = &channel{name: name, refreshedAt: time.Now()}
		}
		n.reconcile(ctx, n.channels[name], policies)
	}
}

// reconcile brings the statuses of a receiver and its policies up to date, and starts to send what they hold.
func (n *notifier) reconcile(ctx context.Context, c *channel, policies []*notify.Policy) {
	receiver := n.receivers.Get("", c.name)
	c.keepOnly(receiver, policies)
	if c.needsReading(receiver, time.Now()) {
		n.readEndpoint(ctx, c, receiver)
	}

	var to notify.Audience
	if receiver != nil {
		receiver, to.Type = n.updateReceiver(ctx, c, receiver), receiver.Spec.Type
	}
	for _, p := range policies {
		if p.MayUse(receiver) {
			to.Policies = append(to.Policies, p)
		} else {
			n.updatePolicy(ctx, c, p, receiver, notify.Audience{Type: to.Type})
		}
	}
	for i, p := range to.Policies {
		to.Policies[i] = n.updatePolicy(ctx, c, p, receiver, to)
	}
	if !c.busy && c.endpoint != nil {
		n.startSending(ctx, c, receiver, to.Policies)
	}
}
