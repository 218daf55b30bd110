package delivery_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/internal/core/delivery"
)

func object(text string) map[string]any { return delivery.Decode([]byte(text)).Object }

func entry(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: metav1.NewFieldsV1(fields)}
}

func appliedBy(manager, fields string) delivery.Fields {
	copied := delivery.Decode([]byte(`{}`))
	copied.SetManagedFields([]metav1.ManagedFieldsEntry{entry(manager, metav1.ManagedFieldsOperationApply, fields)})
	_, owned, _ := delivery.SplitFields(delivery.Encode(copied)) // it was just encoded
	return owned
}

// Copies in members outlive every release, so this form must stay readable.
func TestMarksHaveTheirStoredForm(t *testing.T) {
	labels := map[string]string{"muster.dev/hub": "blue"}
	annotations := map[string]string{
		"muster.dev/binding":  "shop/nginx-deployment",
		"muster.dev/revision": "0123456789abcdef0123/2",
		"muster.dev/source":   "6f1c/1798225200/3",
	}
	want := delivery.Marks{
		Owner:    delivery.Owner{Hub: "blue", Binding: "shop/nginx-deployment"},
		Source:   delivery.Source{UID: "6f1c", Created: 1798225200, Generation: 3},
		Revision: delivery.Revision{Content: "0123456789abcdef0123", Replicas: "2"},
	}
	if got := delivery.ReadMarks(labels, annotations); got != want {
		t.Errorf("read %+v, want %+v", got, want)
	}
	if !maps.Equal(want.Labels(), labels) || !maps.Equal(want.Annotations(), annotations) {
		t.Errorf("wrote %v and %v", want.Labels(), want.Annotations())
	}
}

func TestSplitFieldsKeepsAllElse(t *testing.T) {
	rest, _, err := delivery.SplitFields([]byte(`{"kind":"K","metadata":{"name":"n","managedFields":[{"manager":"m"}],"uid":"u"},"spec":{"big":9007199254740993}}`))
	if want := object(`{"kind":"K","metadata":{"name":"n","uid":"u"},"spec":{"big":9007199254740993}}`); err != nil || !reflect.DeepEqual(object(string(rest)), want) {
		t.Errorf("got %s, %v", rest, err)
	}
}

func TestMarksMatch(t *testing.T) {
	held := delivery.Marks{Source: delivery.Source{UID: "a", Generation: 3}, Revision: delivery.Revision{Content: "c", Replicas: "2"}}
	for name, tc := range map[string]struct {
		change func(*delivery.Marks)
		want   bool
	}{
		"a later generation with the same manifest": {func(m *delivery.Marks) { m.Source.Generation = 4 }, true},
		"a count that is left to the member":        {func(m *delivery.Marks) { m.Revision.Replicas = "" }, true},
		"an earlier generation, after a restore":    {func(m *delivery.Marks) { m.Source.Generation = 2 }, false},
		"another count":                             {func(m *delivery.Marks) { m.Revision.Replicas = "3" }, false},
		"other content":                             {func(m *delivery.Marks) { m.Revision.Content = "d" }, false},
		"another object of the same name":           {func(m *delivery.Marks) { m.Source.UID = "b" }, false},
		"another hub":                               {func(m *delivery.Marks) { m.Owner.Hub = "green" }, false},
	} {
		wanted := held
		if tc.change(&wanted); held.Matches(wanted) != tc.want {
			t.Errorf("%s: matches is %v", name, !tc.want)
		}
	}
}

func TestCover(t *testing.T) {
	const manifest = `{"kind":"K","metadata":{"name":"n","labels":{"a":"b"}},"spec":{"empty":{},"free":{"x":1},
		"ports":[{"port":53},{"port":53,"protocol":"UDP"}],"tags":["t"]}}`
	const whole = `{"f:metadata":{"f:labels":{"f:a":{}}},"f:spec":{"f:free":{".":{},"f:x":{}},"f:tags":{"v:\"t\"":{}},"f:ports":{
		"k:{\"port\":53,\"protocol\":\"TCP\"}":{".":{},"f:port":{}},
		"k:{\"port\":53,\"protocol\":\"UDP\"}":{".":{},"f:port":{},"f:protocol":{}}}}}`
	for name, tc := range map[string]struct {
		lost, left, content string
		want                bool
	}{
		"nothing":                   {want: true},
		"a label":                   {lost: `"f:a"`, left: `"f:other"`},
		"an item of a set":          {lost: `v:\"t\"`, left: `v:\"u\"`},
		"an item of a keyed list":   {lost: "UDP", left: "SCTP"},
		"a field of an item":        {lost: `,"f:protocol":{}`},
		"the only field of a map":   {lost: `".":{},"f:x":{}`, content: `{"spec":{"free":{"x":2}}}`},
		"nothing of an atomic map":  {lost: `".":{},"f:x":{}`, content: `{"spec":{"free":{"x":1,"defaulted":true}}}`, want: true},
		"a whole part of an object": {lost: `"f:spec"`, left: `"f:other"`},
	} {
		owned := strings.Replace(whole, tc.lost, tc.left, 1)
		fields := appliedBy("muster", owned)
		var content map[string]any
		if tc.content != "" {
			content = object(tc.content)
		}
		if got := fields.Cover(object(manifest), content); got != tc.want {
			t.Errorf("having lost %s, cover is %v", name, got)
		}
	}
	if appliedBy("helm", whole).Cover(object(manifest), nil) {
		t.Error("another manager's fields count as muster's")
	}
}

func TestPreviousWritersAreThoseThatOwnTheContent(t *testing.T) {
	const update = metav1.ManagedFieldsOperationUpdate
	entries := []metav1.ManagedFieldsEntry{
		entry("kubectl-client-side-apply", update, `{"f:spec":{"f:replicas":{},"f:old":{}}}`),
		entry("helm", metav1.ManagedFieldsOperationApply, `{"f:spec":{"f:replicas":{}}}`),
		entry("kube-controller-manager", update, `{"f:spec":{"f:replicas":{}}}`),
		entry("injector", update, `{"f:spec":{"f:sidecar":{}}}`),
		entry("kubectl-label", update, `{"f:metadata":{"f:labels":{"f:a":{}}}}`),
	}
	got := delivery.PreviousWriters(entries, object(`{"metadata":{"labels":{"a":"b"}},"spec":{"replicas":1}}`))
	if want := []string{"kubectl-client-side-apply", "helm"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUndeclaredFieldsAreOmittedInEveryItem(t *testing.T) {
	paths := delivery.UndeclaredFields("failed to create typed patch object (ns/n; apps/v1, Kind=Deployment): errors:\n" +
		"  .spec.containers[name=\"a].b\"].fresh: field not declared in schema\n  .spec.new: field not declared in schema")
	manifest := object(`{"spec":{"new":1,"containers":[{"name":"a","fresh":1},{"name":"b","fresh":2}]}}`)
	delivery.Omit(manifest, paths...)
	if want := object(`{"spec":{"containers":[{"name":"a"},{"name":"b"}]}}`); !reflect.DeepEqual(manifest, want) {
		t.Errorf("without %q: %v", paths, manifest)
	}
}

func TestRedactTakesOutASecretsValuesInBothForms(t *testing.T) {
	secret := delivery.Decode([]byte(`{"apiVersion":"v1","kind":"Secret","data":{"password":"aHVudGVyMjI="}}`))
	if got, want := delivery.Redact("hunter22 is weak (aHVudGVyMjI=)", secret), "[redacted] is weak ([redacted])"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
