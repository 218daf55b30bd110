package workload_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"muster.dev/muster/internal/core/workload"
)

func TestBindingNamesAreKarmadasOrValidAndDistinct(t *testing.T) {
	key := func(name string) workload.Key {
		return workload.Key{GroupKind: schema.GroupKind{Kind: "Role"}, Name: name}
	}
	for name, want := range map[string]string{"nginx": "nginx-role", "system:Reader": "system.reader-role"} {
		if got := key(name).BindingName(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	seen := map[string]bool{}
	for _, name := range []string{strings.Repeat("a", 253), strings.Repeat("a", 252) + "b", "a b", "a_b", "_", "é"} {
		got := key(name).BindingName()
		if problems := validation.IsDNS1123Subdomain(got); len(problems) > 0 || seen[got] {
			t.Errorf("%q gives %q: %v", name, got, problems)
		}
		seen[got] = true
	}
}

func TestDigestFollowsTheUserAndNotTheStatus(t *testing.T) {
	digest := func(kind, version, content, status string) string {
		return workload.Digest(&unstructured.Unstructured{Object: map[string]any{
			"kind": kind, "metadata": map[string]any{"resourceVersion": version}, "data": content, "status": status,
		}})
	}
	if digest("Service", "1", "a", "x") != digest("Service", "2", "a", "y") {
		t.Error("a status changes the digest")
	}
	if digest("Service", "1", "a", "x") == digest("Service", "2", "b", "x") {
		t.Error("an edit leaves the digest")
	}
	if digest("Secret", "1", "a", "") != digest("Secret", "1", "b", "") || digest("Secret", "1", "a", "") == digest("Secret", "2", "a", "") {
		t.Error("a Secret's digest must follow its version, and not its data")
	}
}
