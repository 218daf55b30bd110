package main

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/karmada/cluster"
	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/kube"
)

// silenceFor spaces the probes of a large fleet out, since one machine has to both send and answer them all.
func silenceFor(members int) time.Duration {
	return max(15*time.Second, time.Duration(members)*120*time.Millisecond)
}

func (b *bench) measureLargeFleet(ctx context.Context) error {
	proxy, err := startProxy(b.members[0].config, b.namespace)
	if err != nil {
		return err
	}
	// The proxy's own Close would wait for the hub's watches to end.
	defer proxy.Config.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})

	progress("Registering %d members", b.shared)
	err = inParallel(ctx, b.shared, func(ctx context.Context, i int) error {
		return b.register(ctx, memberName(i), proxy.URL, authority)
	})
	if err == nil {
		err = b.awaitMembers(ctx)
	}
	if err == nil {
		err = b.prepare(ctx, nil, "")
	}
	if err == nil {
		err = sleep(ctx, 5*time.Second)
	}
	if err != nil {
		return err
	}
	used, err := b.usage()
	if err != nil {
		return err
	}
	b.results.add(fmt.Sprintf("Memory with %d members and one workload", b.shared), "%.0f MiB, %.0f KiB per member", used.resident, (used.resident-b.idle)*1024/float64(b.shared))

	progress("Creating %d Deployments on the hub", b.workloads)
	bytesBefore, bytesErr := b.bytesWritten(ctx)
	before, err := b.storeRevision(ctx)
	profiled := b.startProfile(ctx, "breadth", 40*time.Second)
	err, started := errors.Join(err, bytesErr), time.Now()
	if err == nil {
		err = b.hub.create(ctx, b.namespace, b.workloads)
	}
	if err == nil {
		err = b.hub.seen.awaitReady(ctx, "the hub", b.workloads+1)
	}
	if err != nil {
		return err
	}
	b.results.add(fmt.Sprintf("%d copies, until the hub shows all ready", b.workloads*b.shared), "%.1f s", time.Since(started).Seconds())
	if err := errors.Join(profiled(), b.addCosts(ctx, before)); err != nil {
		return err
	}
	bytesAfter, err := b.bytesWritten(ctx)
	if err != nil {
		return err
	}
	b.results.add("Bytes written to the hub per workload", "%.0f KiB", (bytesAfter-bytesBefore)/float64(b.workloads)/1024)
	if err := b.measureWideEdit(ctx); err != nil {
		return err
	}

	stored, err := b.hub.JSON.Resource(work.ResourceBindings, b.namespace).Get(ctx, probe+"-deployment")
	binding, err := kube.Decode[work.ResourceBinding](stored, err)
	if err != nil {
		return err
	}
	b.results.add("Size of a binding", "%d KiB; left out: %s", len(stored)>>10, cmp.Or(binding.Status.Omitted, "nothing"))
	return nil
}

// measureWideEdit times single edits until the shared server's watch shows them for every member.
func (b *bench) measureWideEdit(ctx context.Context) error {
	const tries = 5
	var took []time.Duration
	for i := range min(tries, b.workloads) {
		started, seen := time.Now(), b.members[0].seen
		err := b.hub.edit(ctx, b.namespace, nameOf(i), "wide")
		for m := 0; m < b.shared && err == nil; m++ {
			key := b.namespace + "-" + memberName(m) + "/" + nameOf(i)
			err = seen.await(ctx, "an edit in "+key, func() bool { return seen.get(key).Spec.Template.Annotations[editAnnotation] == "wide" })
		}
		if took = append(took, time.Since(started)); errors.Join(err, sleep(ctx, 3*time.Second)) != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	b.results.add("One edit until it is in all members, median", "%.0f ms", milliseconds(median(took)))
	return nil
}

func memberName(i int) string { return fmt.Sprintf("m%04d", i) }

var requestBytes = regexp.MustCompile(`(?m)^apiserver_request_body_size_bytes_sum\{.*resource="(?:deployments|resourcebindings).*\} (\S+)$`)

// bytesWritten sums the bodies of all writes of Deployments and bindings, as the hub's API server counts them.
func (b *bench) bytesWritten(ctx context.Context) (total float64, err error) {
	text, err := b.metrics(ctx)
	for _, match := range requestBytes.FindAllSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(string(match[1]), 64) // the server prints numbers
		total += n
	}
	return total, err
}

// register adds a member whose token is its name, which tells the proxy whose namespace to use.
func (b *bench) register(ctx context.Context, name, address string, authority []byte) error {
	if err := b.members[0].createNamespace(ctx, b.namespace+"-"+name); err != nil {
		return err
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string][]byte{cluster.TokenKey: []byte(name), cluster.CABundleKey: authority},
	}
	if _, err := b.hub.Typed.CoreV1().Secrets(muster.SystemNamespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err := b.hub.JSON.Resource(cluster.Clusters, "").Create(ctx, cluster.Cluster{
		TypeMeta:   metav1.TypeMeta{APIVersion: cluster.GroupVersion.String(), Kind: "Cluster"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{muster.NamespacesAnnotation: b.namespace}},
		Spec:       cluster.Spec{SyncMode: cluster.Push, APIEndpoint: address, SecretRef: &cluster.SecretReference{Namespace: muster.SystemNamespace, Name: name}},
	})
	return err
}

func (b *bench) awaitMembers(ctx context.Context) error {
	for ready := 0; ready < b.shared; progress("  %d ready", ready) {
		if err := sleep(ctx, 5*time.Second); err != nil {
			return err
		}
		page, err := b.hub.JSON.Resource(cluster.Clusters, "").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		ready = 0
		for _, item := range page.Items {
			var c cluster.Cluster
			if json.Unmarshal(item, &c) == nil && meta.IsStatusConditionTrue(c.Status.Conditions, cluster.ConditionReady) {
				ready++
			}
		}
	}
	return nil
}
