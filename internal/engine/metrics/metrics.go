// Package metrics holds the engine's Prometheus metrics. Only those of Copies, which are off by default, have a label per workload.
//
// They are in the registry that the hub's API server serves at /metrics.
package metrics

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const namespace = "muster"

var latencies = metrics.ExponentialBuckets(0.005, 2.5, 11)

// The engine's metrics.
var (
	Workloads = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "workloads", Help: "Workloads by state.",
	}, []string{"state"})
	RetainedCopies = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "retained_copies", Help: "Copies that an implied removal has spared, by cluster and reason.",
	}, []string{"cluster", "reason"})
	MemberReady = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "member_ready", Help: "1 while a member is ready, else 0.",
	}, []string{"cluster"})
	CredentialExpiry = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "member_credential_expiry_timestamp_seconds", Help: "When the hub's token for a member expires, if it does.",
	}, []string{"cluster"})
	RenewalFailing = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "member_credential_renewal_failing", Help: "1 while a member's token cannot be renewed, else 0.",
	}, []string{"cluster"})
	QueueDepth = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "queue_depth", Help: "Workloads that wait for the engine, and writes that wait for members.",
	}, []string{"queue"})
	Leader = metrics.NewGauge(&metrics.GaugeOpts{
		Namespace: namespace, Name: "leader", Help: "1 while this process runs the engine, else 0.",
	})
	DeliverySeconds = metrics.NewHistogram(&metrics.HistogramOpts{
		Namespace: namespace, Name: "delivery_seconds", Help: "Time from queueing a manifest until a member holds it.", Buckets: latencies,
	})
	StatusSeconds = metrics.NewHistogram(&metrics.HistogramOpts{
		Namespace: namespace, Name: "status_seconds", Help: "Time from news of a workload until the hub shows it.", Buckets: latencies,
	})
	Errors = metrics.NewCounterVec(&metrics.CounterOpts{
		Namespace: namespace, Name: "errors_total", Help: "Failed requests, to the hub or to a member.",
	}, []string{"server"})
	Notifications = metrics.NewCounterVec(&metrics.CounterOpts{
		Namespace: namespace, Name: "notifications_total", Help: "Requests to receivers of notifications, by result.",
	}, []string{"result"})
	Suspended = metrics.NewGauge(&metrics.GaugeOpts{
		Namespace: namespace, Name: "delivery_suspended", Help: "1 while this process leads a hub whose delivery is suspended, else 0.",
	})
)

// The metrics of the server around the engine.
var (
	StoreBytes = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "store_bytes", Help: "The embedded store: used, quota, file and disk_free.",
	}, []string{"measure"})
	CertificateExpiry = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Namespace: namespace, Name: "certificate_expiry_timestamp_seconds", Help: "When the serving certificate and the CA's expire.",
	}, []string{"certificate"})
)

func init() {
	legacyregistry.MustRegister(Workloads, RetainedCopies, MemberReady, QueueDepth, Leader, DeliverySeconds, StatusSeconds, Errors, Suspended, StoreBytes, CertificateExpiry)
	legacyregistry.MustRegister(Notifications, CredentialExpiry, RenewalFailing)
	// A counter that starts at its first error shows no increase.
	Errors.WithLabelValues("hub")
	Errors.WithLabelValues("member")
	Notifications.WithLabelValues("delivered")
	Notifications.WithLabelValues("failed")
}
