package application

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type marks = map[string]string

func TestTheFirstMarkDecides(t *testing.T) {
	object := &metav1.ObjectMeta{
		Namespace: "own", Name: "web",
		Annotations: marks{HelmNameAnnotation: "release", HelmNamespaceAnnotation: "charts", ArgoTrackingAnnotation: "team_tracked:apps/Deployment:own/web"},
		Labels: marks{
			ArgoInstanceLabel: "labelled", fluxHelmRelease + "name": "hr", fluxHelmRelease + "namespace": "flux",
			fluxKustomization + "name": "ks", InstanceLabel: "instance", PartOfLabel: "whole",
		},
	}
	for _, step := range []struct {
		by   string
		want Mark
	}{
		{HelmNameAnnotation, Mark{ID{"charts", "release"}, Helm}},
		{ArgoTrackingAnnotation, Mark{ID{"team", "tracked"}, ArgoCD}},
		{ArgoInstanceLabel, Mark{ID{"", "labelled"}, ArgoCD}},
		{fluxHelmRelease + "name", Mark{ID{"flux", "hr"}, Flux}},
		{fluxKustomization + "name", Mark{ID{"own", "ks"}, Flux}},
		{InstanceLabel, Mark{ID{"own", "instance"}, Instance}},
		{PartOfLabel, Mark{ID{"own", "whole"}, PartOf}},
	} {
		if got, ok := Of(object); !ok || got != step.want {
			t.Errorf("by %s: got %v, want %v", step.by, got, step.want)
		}
		delete(object.Labels, step.by)
		delete(object.Annotations, step.by)
	}
	if got, ok := Of(object); ok {
		t.Errorf("with no name left, got %v", got)
	}
}

func TestATrackingIDOfAnotherObjectIsNoMark(t *testing.T) {
	for _, id := range []string{"shop:apps/Deployment:own/other", "shop", ":/Service:own/web", ""} {
		if got, ok := Of(&metav1.ObjectMeta{Name: "web", Annotations: marks{ArgoTrackingAnnotation: id}}); ok {
			t.Errorf("%q gave %v", id, got)
		}
	}
}

func TestExemptionsAndHooks(t *testing.T) {
	secret, replicaSet := schema.GroupKind{Kind: "Secret"}, schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	owned := []metav1.OwnerReference{{Controller: new(true)}}
	for name, c := range map[string]struct {
		kind         schema.GroupKind
		object       metav1.ObjectMeta
		exempt, hook bool
	}{
		"a Secret":               {kind: secret, object: metav1.ObjectMeta{Name: "db"}},
		"Helm's record":          {kind: secret, object: metav1.ObjectMeta{Name: "sh.helm.release.v1.shop.v1"}, exempt: true},
		"another kind so named":  {kind: replicaSet, object: metav1.ObjectMeta{Name: "sh.helm.release.v1.shop.v1"}},
		"a Deployment's history": {kind: replicaSet, object: metav1.ObjectMeta{OwnerReferences: owned}, exempt: true},
		"hub-only by label":      {object: metav1.ObjectMeta{Labels: marks{HubOnlyMark: "true"}}, exempt: true},
		"hub-only by annotation": {object: metav1.ObjectMeta{Annotations: marks{HubOnlyMark: "true"}}, exempt: true},
		"not hub-only":           {object: metav1.ObjectMeta{Labels: marks{HubOnlyMark: "false"}}},
		"Helm's hook":            {object: metav1.ObjectMeta{Annotations: marks{HelmHookAnnotation: "test"}}, hook: true},
		"Argo CD's hook":         {object: metav1.ObjectMeta{Annotations: marks{argoHookAnnotation: "PreSync"}}, hook: true},
	} {
		if exempt, hook := Exempt(c.kind, &c.object), IsHook(&c.object); exempt != c.exempt || hook != c.hook {
			t.Errorf("%s: exempt is %t, and hook %t", name, exempt, hook)
		}
	}
}

func TestALabelJoinsTheOnlyApplicationThatItCanMean(t *testing.T) {
	type seen struct {
		mark Mark
		in   string
	}
	var (
		helmA, helmB   = Mark{ID{"a", "shop"}, Helm}, Mark{ID{"b", "shop"}, Helm}
		argo           = Mark{ID{"", "shop"}, ArgoCD}
		flux           = Mark{ID{"flux", "shop"}, Flux}
		labelA, global = Mark{ID{"a", "shop"}, Instance}, Mark{ID{"", "shop"}, Instance}
	)
	// The last object of each case is the one that is asked about.
	for name, c := range map[string]struct {
		objects []seen
		want    Mark
	}{
		"the release of its namespace":      {[]seen{{helmA, "a"}, {labelA, "a"}}, helmA},
		"Argo CD's, with a part there":      {[]seen{{argo, "a"}, {labelA, "a"}}, argo},
		"not Argo CD's, with no part there": {[]seen{{argo, "b"}, {labelA, "a"}}, labelA},
		"not a release elsewhere":           {[]seen{{helmB, "b"}, {labelA, "a"}}, labelA},
		"neither of two":                    {[]seen{{argo, "a"}, {flux, "a"}, {labelA, "a"}}, labelA},
		"cluster-scoped, the only one":      {[]seen{{labelA, "a"}, {global, ""}}, labelA},
		"cluster-scoped, by way of a label": {[]seen{{flux, "a"}, {labelA, "a"}, {global, ""}}, flux},
		"cluster-scoped, neither of two":    {[]seen{{helmA, "a"}, {helmB, "b"}, {global, ""}}, global},
		"a tool's mark never moves":         {[]seen{{argo, "a"}, {helmA, "a"}}, helmA},
	} {
		asked := c.objects[len(c.objects)-1].mark
		for range 2 {
			index := NewIndex()
			for _, object := range c.objects {
				index.Add(object.mark, object.in)
			}
			if got := index.Resolve(asked); got != c.want {
				t.Errorf("%s: got %v, want %v", name, got, c.want)
			}
			slices.Reverse(c.objects)
		}
	}
}

func TestParseID(t *testing.T) {
	for text, want := range map[string]ID{
		"shop": {Name: "shop"}, "eu/shop": {"eu", "shop"}, "": {}, "/shop": {}, "eu/": {}, "a/b/c": {}, strings.Repeat("x", 254): {},
	} {
		if got, err := ParseID(text); got != want || (err == nil) == (want == ID{}) {
			t.Errorf("%.20q: got %v, %v", text, got, err)
		}
	}
}

func TestNearest(t *testing.T) {
	known := []ID{{"us", "shop"}, {"eu", "shop"}, {"eu", "billing"}, {"eu", "kube-prometheus-stack"}, {"us", "web"}}
	for wanted, want := range map[ID][]ID{
		{"eu", "shpo"}:       {{"eu", "shop"}, {"us", "shop"}},
		{"us", "SHOP"}:       {{"us", "shop"}, {"eu", "shop"}},
		{"eu", "web"}:        {{"us", "web"}},
		{"us", "stack"}:      {{"eu", "kube-prometheus-stack"}},
		{"us", "zzz"}:        {{"us", "shop"}, {"us", "web"}},
		{"elsewhere", "zzz"}: nil,
	} {
		if got := Nearest(wanted, known); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", wanted, got, want)
		}
	}
}
