package view

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseTargets(t *testing.T) {
	for args, want := range map[string]string{
		"":                    "[]",
		"deploy":              "[deploy]",
		"deploy,sts":          "[deploy sts]",
		"deploy a b":          "[deploy/a deploy/b]",
		"deploy/a svc/b":      "[deploy/a svc/b]",
		"deploy/a deploy/a":   "[deploy/a]",
		"clusterrole/sys:one": "[clusterrole/sys:one]",
		"deploy/":             "refused",
		"/a":                  "refused",
		"deploy/a/b":          "refused",
		"deploy svc/b":        "refused",
		"deploy,":             "refused",
	} {
		targets, err := ParseTargets(strings.Fields(args))
		got := fmt.Sprint(targets)
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%q: got %s (%v), want %s", args, got, err, want)
		}
	}
}
