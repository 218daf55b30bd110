package undelivered

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/workload"
)

func key(kind, namespace, name string) workload.Key {
	return workload.Key{GroupKind: schema.ParseGroupKind(kind), Namespace: namespace, Name: name}
}

func object(t *testing.T, apiVersion, kind, name, rest string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, name: %s}, %s}", apiVersion, kind, name, rest)
	if err := yaml.Unmarshal([]byte(text), o); err != nil {
		t.Fatal(err)
	}
	return o
}

// shop has a front end in east and west, a database in east, and much that supports the database alone.
func shop(t *testing.T) []Part {
	t.Helper()
	const rbac = "rbac.authorization.k8s.io/v1"
	var parts []Part
	for _, o := range []*unstructured.Unstructured{
		object(t, "apps/v1", "Deployment", "web", `spec: {template: {metadata: {labels: {is: web}}, spec: {volumes: [{configMap: {name: both}}]}}}`),
		object(t, "apps/v1", "StatefulSet", "db", `spec: {template: {metadata: {labels: {is: db}}, spec: {serviceAccountName: db,
			volumes: [{configMap: {name: both}}, {secret: {secretName: db, optional: true}}]}}}`),
		object(t, "v1", "Service", "web", `spec: {selector: {is: web}}`),
		object(t, "v1", "ConfigMap", "both", ``),
		object(t, "v1", "ConfigMap", "unused", ``),
		object(t, "v1", "Service", "db", `spec: {selector: {is: db}}`),
		object(t, "v1", "Secret", "db", ``),
		object(t, "v1", "Secret", "db-tls", ``),
		object(t, "v1", "ServiceAccount", "db", ``),
		object(t, "networking.k8s.io/v1", "Ingress", "db", `spec: {tls: [{secretName: db-tls}], rules: [{http: {paths: [{backend: {service: {name: db}}}]}}]}`),
		object(t, "networking.k8s.io/v1", "NetworkPolicy", "db", `spec: {podSelector: {matchLabels: {is: db}}}`),
		object(t, "policy/v1", "PodDisruptionBudget", "db", `spec: {selector: {matchLabels: {is: db}}}`),
		object(t, "autoscaling/v2", "HorizontalPodAutoscaler", "db", `spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}`),
		object(t, rbac, "RoleBinding", "db", `roleRef: {kind: Role, name: db}, subjects: [{kind: ServiceAccount, name: db}]`),
		object(t, rbac, "Role", "db", ``),
	} {
		parts = append(parts, Part{Key: workload.KeyOf(o), Runs: o.GetAPIVersion() == "apps/v1", Clusters: []string{"east"}, Links: LinksOf(o)})
	}
	parts[0].Clusters = []string{"east", "west"}
	return parts
}

func describe(gaps map[workload.Key]Gap) []string {
	var lines []string
	for _, k := range slices.SortedFunc(maps.Keys(gaps), workload.CompareKeys) {
		lines = append(lines, fmt.Sprintf("%s/%s %v %s", k.Kind, k.Name, gaps[k].Clusters, gaps[k].Workload.Name))
	}
	return lines
}

func TestAPartIsMissedOnlyWhereItsOwnWorkloadsRun(t *testing.T) {
	parts := shop(t)
	want := []string{"ConfigMap/both [west] web", "ConfigMap/unused [west] web", "Service/web [west] web"}
	if got := describe(Gaps(parts)); !slices.Equal(got, want) || !NeedLinks(parts) {
		t.Errorf("got %q, want %q", got, want)
	}

	// Once the database spreads, all that supports it is missed there.
	parts[1].Clusters = []string{"east", "north"}
	gaps := Gaps(parts)
	for _, p := range parts[5:] {
		if gap := gaps[p.Key]; !slices.Equal(gap.Clusters, []string{"north"}) || gap.Workload != parts[1].Key {
			t.Errorf("%s: got %v", p.Key, gap)
		}
	}
	if got := gaps[key("ConfigMap", "shop", "both")].Clusters; !slices.Equal(got, []string{"north", "west"}) {
		t.Errorf("what both use is missed in %v", got)
	}
}

func TestLinksAreNeededOnlyWhereTheyMatter(t *testing.T) {
	together := shop(t)
	together[1].Clusters = together[0].Clusters
	if NeedLinks(together) || len(Gaps(together)) != len(together)-2 {
		t.Errorf("with the workloads in the same clusters, got %q", describe(Gaps(together)))
	}
	covered := shop(t)
	for i := range covered[2:] {
		covered[2+i].Clusters = []string{"east", "north", "west"}
	}
	for _, parts := range [][]Part{covered, shop(t)[2:], nil} {
		if NeedLinks(parts) || len(Gaps(parts)) > 0 {
			t.Errorf("got %q", describe(Gaps(parts)))
		}
	}
}

func TestWhatAStalledCopyWaitsFor(t *testing.T) {
	for _, c := range []struct {
		state           muster.State
		reason, message string
		want            string
	}{
		{muster.Degraded, "FailedMount", `pod a cannot start: MountVolume.SetUp failed for volume "v" : configmap "a.b" not found`, "ConfigMap shop/a.b"},
		{muster.Degraded, "CreateContainerConfigError", `container c of pod a cannot start: secret "db" not found`, "Secret shop/db"},
		{muster.Degraded, "FailedMount", `secrets "db" not found`, "Secret shop/db"},
		{muster.Degraded, "Unschedulable", `0/3 nodes are available: persistentvolumeclaim "data" not found.`, "PersistentVolumeClaim shop/data"},
		{muster.Degraded, "FailedCreate", `error looking up service account shop/robot: serviceaccount "robot" not found`, "ServiceAccount shop/robot"},
		{muster.Progressing, "FailedCreate", `serviceaccount "default" not found`, ""},
		{muster.Degraded, "FailedMount", `configmap "kube-root-ca.crt" not found`, ""},
		{muster.Degraded, "CreateContainerConfigError", `couldn't find key a in Secret shop/db`, ""},
		{muster.Degraded, "CrashLoopBackOff", `its last words were: secret "db" not found`, ""},
	} {
		verdict := muster.Verdict{State: c.state, Reason: c.reason, Message: c.message}
		if got, ok := Lacked("shop", verdict); ok != (c.want != "") || ok && got.String() != c.want || Stalled(verdict) != ok {
			t.Errorf("%s: got %v, %t", c.message, got, ok)
		}
	}

	links := LinksOf(object(t, "batch/v1", "CronJob", "report", `spec: {jobTemplate: {spec: {template: {spec: {imagePullSecrets: [{name: pull}],
		containers: [{envFrom: [{configMapRef: {name: needed}}, {configMapRef: {name: extra, optional: true}}]}]}}}}}`))
	pull := key("Secret", "shop", "pull")
	for reason, want := range map[string][]workload.Key{"ImagePullBackOff": {pull}, "FailedMount": {key("ConfigMap", "shop", "needed"), pull}} {
		if got := Suspects(muster.Verdict{State: muster.Degraded, Reason: reason}, links); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", reason, got, want)
		}
	}
}

func TestExempt(t *testing.T) {
	for k, want := range map[workload.Key]bool{
		key("Service", "shop", "web"):                              false,
		key("FederatedService.types.kubefed.io", "shop", "web"):    false,
		key("Role.rbac.authorization.k8s.io", "kube-system", "ca"): false,
		key("ConfigMap", "kube-public", "mine"):                    false,
		key("Secret", "shop", "sh.helm.release.v1.web.v2"):         true,
		key("PropagationPolicy.policy.karmada.io", "shop", "web"):  true,
		key("ConfigMap", "shop", "kube-root-ca.crt"):               true,
		key("Service", "default", "kubernetes"):                    true,
		key("Namespace", "", "kube-system"):                        true,
	} {
		if got := Exempt(k, &metav1.ObjectMeta{Name: k.Name}); got != want {
			t.Errorf("%s: got %t", k, got)
		}
	}
}

func TestTheAdviceNamesAPolicyThatCanReachTheObject(t *testing.T) {
	gap := Gap{Clusters: []string{"west"}, Workload: key("Deployment.apps", "shop", "web")}
	const namespaced, clusterWide = "PropagationPolicy/web", "ClusterPropagationPolicy/all"
	service := key("Service", "shop", "web")
	for _, c := range []struct {
		finding      Finding
		reason, ends string
	}{
		{Finding{Key: service, WorkloadPolicy: namespaced}, NoPolicy, "kind: Service, name: web} to the resourceSelectors of " + namespaced},
		{Finding{Key: service, WorkloadPolicy: clusterWide}, NoPolicy, "namespace: shop, name: web} to the resourceSelectors of " + clusterWide},
		{Finding{Key: key("Service", "other", "web"), WorkloadPolicy: namespaced}, NoPolicy, "of a PropagationPolicy in other"},
		{Finding{Key: key("PersistentVolume", "", "web"), WorkloadPolicy: namespaced}, NoPolicy, "of a ClusterPropagationPolicy"},
		{Finding{Key: key("Service", "kube-system", "web"), WorkloadPolicy: clusterWide}, NoPolicy, "with allowKubeSystem"},
		{Finding{Key: key("Service", "kube-public", "web")}, NeverPropagated, "move it to another namespace"},
		{Finding{Key: service, Policy: "PropagationPolicy/svc", WorkloadPolicy: namespaced}, MissesCluster, "of " + namespaced},
		{Finding{Key: service, Policy: namespaced, WorkloadPolicy: namespaced}, MissesCluster, placedApart},
		{Finding{Key: key("Secret", "shop", "db"), Needed: true}, NoPolicy, "or set propagateDeps"},
		{Finding{Key: key("Secret", "shop", "db"), Needed: true, Absent: true}, NotInMember, "of a PropagationPolicy in shop"},
		{Finding{Key: key("FederatedService.types.kubefed.io", "shop", "web"), Policy: "itself"}, MissesCluster, "its spec.placement"},
	} {
		c.finding.APIVersion, c.finding.Gap = "v1", gap
		verdict, selector := c.finding.Explain()
		if verdict.State != muster.Missing || verdict.Reason != c.reason || !strings.HasSuffix(verdict.Message, c.ends) {
			t.Errorf("%s: got %v, want %s and …%s", c.finding.Key, verdict, c.reason, c.ends)
		}
		if strings.Contains(verdict.Message, "{") != (selector != nil) {
			t.Errorf("%q comes with the selector %v", verdict.Message, selector)
		}
	}
}

func TestTheSelectorReadsBackAsItIs(t *testing.T) {
	for _, name := range []string{"web", "a.b-c", "no", "y", "null", "123", "1e3", "0x1f", "system:view", "a, kind: Secret}", "\x1b[2J", "é #", `"\`} {
		want := policy.ResourceSelector{APIVersion: "apps/v1", Kind: "Role", Namespace: "007", Name: name}
		var got map[string]any
		line := flowStyle(&want)
		if err := yaml.UnmarshalStrict([]byte(line), &got); err != nil || len(got) != 4 || got["name"] != name || got["namespace"] != "007" {
			t.Errorf("%s reads as %v, %v", line, got, err)
		}
	}
}
