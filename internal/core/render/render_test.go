package render

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"muster.dev/muster/internal/core/workload"
)

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := utilyaml.Unmarshal([]byte("{"+text+"}"), into); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
}

// object makes one of a type such as "apps/v1 Deployment", named x unless the body has metadata.
func object(t *testing.T, typ, body string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	decode(t, body, &u.Object)
	apiVersion, kind, _ := strings.Cut(typ, " ")
	u.SetAPIVersion(apiVersion)
	u.SetKind(kind)
	if u.GetName() == "" {
		u.SetName("x")
	}
	return u
}

func TestTemplate(t *testing.T) {
	const service = `spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, healthCheckNodePort: 30003,
		ports: [{port: 53, protocol: TCP, nodePort: 30001}, {port: 53, protocol: UDP, nodePort: 30002}]}`
	const owned = `fieldsV1: {"f:spec": {"f:clusterIP": {}, "f:ports": {'k:{"port":53,"protocol":"UDP"}': {".": {}, "f:nodePort": {}}}}}`
	const bare = "spec: {ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]}"
	for _, c := range [][3]string{
		{
			"v1 ConfigMap", `data: {a: b}, status: {}, metadata: {namespace: ns, uid: u, generateName: g, finalizers: [f], ownerReferences: [{}],
			labels: {muster.dev/hub: forged}, annotations: {mine: kept, deployment.kubernetes.io/revision: "2", kubectl.kubernetes.io/last-applied-configuration: z}}`,
			"data: {a: b}, metadata: {namespace: ns, annotations: {mine: kept}}",
		},
		{"v1 Service", service, service},
		{"v1 Service", "metadata: {uid: u}, " + service, bare},
		{"v1 Service", "metadata: {uid: u, managedFields: [{manager: before-first-apply, " + owned + "}]}, " + service, bare},
		{
			"v1 Service", "metadata: {uid: u, managedFields: [{manager: helm, " + owned + "}]}, " + service,
			"spec: {clusterIP: 10.0.0.9, ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP, nodePort: 30002}]}",
		},
		{"v1 Service", "metadata: {uid: u}, spec: {clusterIP: None, clusterIPs: [None]}", "spec: {clusterIP: None}"},
		{
			"batch/v1 Job", `metadata: {uid: u, labels: {job-name: x}}, spec: {ttlSecondsAfterFinished: 0, selector: {},
			template: {metadata: {labels: {app: a, controller-uid: u, batch.kubernetes.io/controller-uid: u}}}}`,
			"spec: {template: {metadata: {labels: {app: a}}}}",
		},
		{"batch/v1 Job", "spec: {manualSelector: true, selector: {}}", "spec: {manualSelector: true, selector: {}}"},
		{"v1 Namespace", "metadata: {labels: {kubernetes.io/metadata.name: x}}, spec: {finalizers: [kubernetes]}", ""},
		{"v1 ServiceAccount", "secrets: [{name: x-token-abcde}, {name: mine}]", "secrets: [{name: mine}]"},
		{
			"v1 Secret", "type: kubernetes.io/service-account-token, data: {token: t, ca.crt: c, namespace: s}, metadata: {annotations: {kubernetes.io/service-account.uid: u}}",
			"type: kubernetes.io/service-account-token",
		},
		{"v1 Secret", "type: Opaque, data: {token: t}", "type: Opaque, data: {token: t}"},
		{"rbac.authorization.k8s.io/v1 ClusterRole", "aggregationRule: {}, rules: [{}]", "aggregationRule: {}"},
		{"v1 PersistentVolume", "spec: {claimRef: {name: c, uid: u}}", "spec: {claimRef: {name: c}}"},
		{"v1 PersistentVolumeClaim", "spec: {volumeName: v}, metadata: {annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}}", "spec: {}"},
		{"v1 PersistentVolumeClaim", "spec: {volumeName: v}", "spec: {volumeName: v}"},
		{
			"v1 Pod", `metadata: {uid: u}, spec: {priority: 0, volumes: [{name: kube-api-access-abcde}], containers: [{volumeMounts: [{name: kube-api-access-abcde}]}],
			topologySpreadConstraints: [{matchLabelKeys: [v], labelSelector: {matchExpressions: [{key: v, operator: In}]}}]}`,
			"spec: {containers: [{}], topologySpreadConstraints: [{matchLabelKeys: [v], labelSelector: {}}]}",
		},
		{"example.com/v1 Service", "metadata: {uid: u}, " + service, service},
	} {
		stored := object(t, c[0], c[1])
		if got, want := Template(stored), object(t, c[0], c[2]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %v\nwant %v", c[1], got, want)
		}
		if !reflect.DeepEqual(stored, object(t, c[0], c[1])) {
			t.Errorf("%s was changed", c[1])
		}
	}
}

func apply(t *testing.T, template *unstructured.Unstructured, overriders string) (*unstructured.Unstructured, error) {
	t.Helper()
	override, before := workload.Override{Source: "OverridePolicy/p"}, template.DeepCopy()
	decode(t, overriders, &override.Overriders)
	got, err := Apply(template, []workload.Override{override})
	if !reflect.DeepEqual(template, before) {
		t.Errorf("%s changed the template", overriders)
	}
	return got, err
}

func TestApply(t *testing.T) {
	const pod = "spec: {containers: [{name: a, image: 'app:1', args: [-v, -q, -v]}], initContainers: [{image: init}]}"
	for _, c := range [][3]string{
		{pod, "imageOverrider: [{component: Tag, operator: replace, value: '2'}]", strings.Replace(pod, "app:1", "app:2", 1)},
		{
			pod, "imageOverrider: [{component: Registry, operator: add, value: r.example, predicate: {path: /spec/initContainers/0/image}}]",
			strings.Replace(pod, "image: init", "image: r.example/init", 1),
		},
		{
			pod, "argsOverrider: [{containerName: a, operator: remove, value: [-v]}], commandOverrider: [{containerName: a, operator: add, value: [sh]}]",
			strings.Replace(pod, "[-v, -q, -v]", "[-q], command: [sh]", 1),
		},
		{
			"metadata: {labels: {a: b, c: d}}", "labelsOverrider: [{operator: replace, value: {a: z, absent: z}}, {operator: remove, value: {c: '', absent: ''}}]",
			"metadata: {labels: {a: z}}",
		},
		{"", "plaintext: [{path: /metadata/annotations/a~1b, operator: add, value: c}]", "metadata: {annotations: {a/b: c}}"},
		{"", "labelsOverrider: [{operator: add, value: {muster.dev/hub: forged}}], plaintext: [{path: /metadata/uid, operator: add, value: u}]", ""},
		{"spec: {big: 9007199254740993}", "plaintext: [{path: /spec/a, operator: add, value: {b: null}}]", "spec: {big: 9007199254740993, a: {b: null}}"},
		{
			`data: {c: ' {"z": "<", "a": 1.10} '}`, "fieldOverrider: [{fieldPath: /data/c, json: [{subPath: /b, operator: add, value: true}]}]",
			`data: {c: '{"z":"<","a":1.10,"b":true}'}`,
		},
	} {
		got, err := apply(t, object(t, "v1 Pod", c[0]), c[1])
		if want := object(t, "v1 Pod", c[2]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %v, %v\nwant %v", c[1], got, err, want)
		}
	}
}

func secret(t *testing.T, content string) *unstructured.Unstructured {
	t.Helper()
	return object(t, "v1 Secret", fmt.Sprintf("data: {f: %q}", base64.StdEncoding.EncodeToString([]byte(content))))
}

func TestEmbeddedYAMLKeepsWhatItDoesNotChange(t *testing.T) {
	const clean = "# settings\nversion: 1.10\ndb:\n  host: old # main\n  debug: on\nlist:\n  - a\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), clean + "---\n"} {
		got, err := apply(t, secret(t, text), `fieldOverrider: [{fieldPath: /data/f, yaml: [{subPath: /db/host, operator: replace, value: "no"},
			{subPath: /db/debug, operator: remove}, {subPath: /list/-, operator: add, value: {b: 2}}, {subPath: /list/0, operator: add, value: z}]}]`)
		if err != nil {
			t.Fatal(err)
		}
		patched, _ := base64.StdEncoding.DecodeString(at(got.Object, "data")["f"].(string))
		if want := "# settings\nversion: 1.10\ndb:\n  host: \"no\" # main\nlist:\n  - z\n  - a\n  - b: 2\n"; string(patched) != want {
			t.Errorf("%q became %q", text, patched)
		}
	}
}

func TestApplyErrors(t *testing.T) {
	const inYAML = "fieldOverrider: [{fieldPath: /data/f, yaml: [{subPath: /a/b, operator: remove}]}]"
	inJSON := strings.Replace(inYAML, "yaml", "json", 1)
	for _, c := range [][3]string{
		{"", "plaintext: [{path: /a, operator: add, value: 1}, {path: /b, operator: replace, value: 1}, {path: /a, operator: remove}]", "cannot replace /b: the path does not exist"},
		{"", "plaintext: [{path: /data/f/g, operator: add, value: 1}]", "cannot add /data/f/g: its parent does not exist, or has no such position"},
		{"", "plaintext: [{path: /data, operator: copy}]", "cannot copy /data: the operations are add, remove and replace"},
		{"", "plaintext: [{path: '', operator: replace, value: 1}]", `cannot replace "": a path starts with /`},
		{"", "plaintext: [{path: /metadata, operator: replace, value: {name: x, namespace: kube-system}}]", "an override cannot change an object's apiVersion, kind, namespace or name"},
		{"", "plaintext: [{path: /metadata, operator: remove}]", "an override cannot change an object's apiVersion, kind, namespace or name"},
		{"", "plaintext: [{path: /metadata/labels/a, operator: add, value: 1}]", "/metadata/labels must map keys to strings; put numbers and booleans in quotes"},
		{"", "imageOverrider: [{component: Tag, operator: remove, predicate: {path: /data}}]", "imageOverrider at /data: the path does not lead to a string"},
		{"a: *hunter2", inYAML, "fieldOverrider at /data/f: the value is not YAML"},
		{"a: 1\n---\nb: 2", inYAML, "fieldOverrider at /data/f: the value holds more than one YAML document"},
		{"z: &z {b: 1}\na: *z", inYAML, "fieldOverrider at /data/f: cannot remove /a/b: the path leads through an alias; change its anchor, or replace the alias"},
		{"a: hunter2", inYAML, "fieldOverrider at /data/f: cannot remove /a/b: the path does not exist"},
		{"hunter2", inJSON, "fieldOverrider at /data/f: the value is not JSON, from byte 1 on"},
		{"null", inJSON, "fieldOverrider at /data/f: the value is no JSON object or array"},
		{`{"a": null}`, inJSON, "fieldOverrider at /data/f: cannot remove /a/b: the path does not exist"},
	} {
		if _, err := apply(t, secret(t, c[0]), c[1]); fmt.Sprint(err) != "OverridePolicy/p: "+c[2] {
			t.Errorf("%s\n got %v\nwant %s", c[1], err, c[2])
		}
	}
}

func TestPropagates(t *testing.T) {
	const crd, role = "apiextensions.k8s.io/v1 CustomResourceDefinition", "rbac.authorization.k8s.io/v1 ClusterRole"
	for want, cases := range map[bool][][2]string{
		true: {
			{"v1 Secret", "namespace: kubernetes-dashboard"},
			{"v1 Namespace", "name: team"},
			{"v1 Service", "name: kubernetes, namespace: team"},
			{crd, "name: widgets.notkarmada.io"},
			{role, "name: 'system:metrics-server'"},
			{"example.com/v1 Event", ""},
		},
		false: {
			{"v1 Secret", "namespace: kube-federation-system"},
			{"v1 Secret", "namespace: muster-system"},
			{"v1 Secret", "name: sh.helm.release.v1.web.v1"},
			{"v1 Namespace", "name: karmada-cluster"},
			{"v1 Service", "name: kubernetes, namespace: default"},
			{"v1 Event", ""},
			{"policy.karmada.io/v1alpha1 PropagationPolicy", ""},
			{crd, "name: typerules.muster.dev"},
			{role, "labels: {kubernetes.io/bootstrapping: rbac-defaults}"},
			{"scheduling.k8s.io/v1 PriorityClass", "name: system-node-critical"},
		},
	} {
		for _, c := range cases {
			u := object(t, c[0], "metadata: {"+c[1]+"}")
			if ok, why := Propagates(workload.KeyOf(u), u); ok != want || (why == "") != want {
				t.Errorf("%v: %v, %q", c, ok, why)
			}
		}
	}
}
