# Prometheus rules for a muster hub. They expect one hub, scraped as the job "muster", with every replica a target.
groups:
- name: muster
  rules:
  - alert: MusterHasNoLeader
    expr: absent(muster_leader{job="muster"} == 1)
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: No engine is running. Nothing is delivered, and every status on the hub is stale.
  - alert: MusterMemberNotReady
    expr: muster_member_ready == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.cluster }} does not answer. `muster clusters` says why.'
  - alert: MusterWorkloadsUnhealthy
    expr: muster_workloads{state=~"Degraded|Missing|Unknown"} > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: '{{ $value }} workloads are {{ $labels.state }}. `muster status -A` lists them.'
  - alert: MusterDeliverySuspended
    expr: muster_delivery_suspended == 1
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: The hub writes to no member. Check `muster plan`, then run `muster resume`.
  - alert: MusterBacklog
    expr: muster_queue_depth > 500
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: '{{ $value }} items wait in the queue "{{ $labels.queue }}".'
  - alert: MusterDeliverySlow
    expr: histogram_quantile(0.9, sum by (le) (rate(muster_delivery_seconds_bucket[10m]))) > 15
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A tenth of the writes to members take more than 15 s.
  - alert: MusterStatusSlow
    expr: histogram_quantile(0.9, sum by (le) (rate(muster_status_seconds_bucket[10m]))) > 15
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A tenth of the news from members takes more than 15 s to show on the hub.
  - alert: MusterErrors
    expr: sum by (server) (rate(muster_errors_total[10m])) > 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'More than one request a second to a {{ $labels.server }} fails.'
  - alert: MusterStoreNearlyFull
    expr: muster_store_bytes{measure="used"} / ignoring (measure) muster_store_bytes{measure="quota"} > 0.8
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: The embedded store is near --store-quota, past which the hub refuses users' writes.
  - alert: MusterDiskNearlyFull
    expr: muster_store_bytes{measure="disk_free"} < 2^30
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: The hub's disk has less than 1 GiB free. At --disk-reserve the hub refuses users' writes.
  - alert: MusterCertificateExpires
    expr: muster_certificate_expiry_timestamp_seconds - time() < 30 * 86400
    for: 1h
    labels: {severity: critical}
    annotations:
      summary: 'The {{ $labels.certificate }} certificate expires within 30 days and has not been renewed. The log says why.'
  - alert: MusterTokenNotRenewed
    expr: muster_member_credential_renewal_failing == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: 'The token for {{ $labels.cluster }} cannot be renewed. `muster clusters` says why, and when it expires.'
  - alert: MusterNotificationsFail
    expr: rate(muster_notifications_total{result="failed"}[10m]) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A receiver takes no messages. `kubectl get notificationreceivers` says why.
# These need --copy-metrics.
- name: muster-copies
  rules:
  - alert: MusterCopyFailing
    expr: muster_copy_state{state=~"Degraded|Missing"} == 1
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is {{ $labels.state }} in {{ $labels.cluster }}. `muster describe` says why.'
  - alert: MusterCopyLacksReplicas
    expr: muster_copy_replicas{counter="available"} < ignoring (counter) muster_copy_replicas{counter="desired"}
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has only {{ $value }} replicas available in {{ $labels.cluster }}.'
  - alert: MusterCopyMetricsCapped
    expr: muster_copy_metrics_omitted > 0
    for: 1h
    labels: {severity: info}
    annotations:
      summary: '{{ $value }} copies have no series. Raise --copy-metrics; those in trouble keep theirs first.'
