package rollout

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"muster.dev/muster/api/karmada/policy"
	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/delivery"
	"muster.dev/muster/internal/core/desired"
	"muster.dev/muster/internal/core/workload"
)

// Content is a revision as the hub keeps it: not the manifests, but all that it takes to render one for any cluster,
// even one that joins later. Its JSON form must stay readable for ever.
type Content struct {
	// Salt keeps the name, which bindings show, from confirming a guess at a Secret's data.
	Salt     string          `json:"salt"`
	Template json.RawMessage `json:"template"`
	// Shape is a digest of the template without its replica count.
	Shape     string              `json:"shape"`
	Overrides []workload.Override `json:"overrides,omitempty"`
	// Clusters holds what the overrides' selectors saw of each cluster, so that a new label cannot change a revision.
	Clusters map[string]Traits `json:"clusters,omitempty"`
}

// Traits are the properties of a cluster that selectors test.
type Traits struct {
	Labels   map[string]string `json:"labels,omitempty"`
	Provider string            `json:"provider,omitempty"`
	Region   string            `json:"region,omitempty"`
	Zones    []string          `json:"zones,omitempty"`
}

// Name is that of the object which stores the content. It vouches for every byte, so a binding that names a revision
// cannot be made to deliver another.
func (c *Content) Name() string { return muster.RevisionPrefix + workload.Hash(c.JSON()) }

// JSON returns the content as it is stored.
func (c *Content) JSON() []byte {
	encoded, _ := json.Marshal(c) // all of it was decoded from JSON
	return encoded
}

// contentOf returns what the workload asks for now.
func contentOf(in *Input) *Content {
	w := in.Workload
	c := &Content{Salt: in.Salt, Template: w.Template, Shape: workload.Hash(w.Template), Overrides: w.Overrides}
	if template := delivery.Decode(w.Template); in.Desired.Replicas != nil && in.Kind.SetReplicas(template, 0) == nil {
		c.Shape = workload.Hash(delivery.Encode(template))
	}

	var keys []string
	fields := false
	for _, override := range w.Overrides {
		keys, fields = append(keys, labelKeys(override.Clusters)...), fields || testsFields(override.Clusters)
	}
	if len(keys) == 0 && !fields {
		return c
	}
	c.Clusters = map[string]Traits{}
	for _, wanted := range in.Desired.Copies {
		cluster := desired.Find(in.Fleet, wanted.Cluster)
		traits := Traits{Labels: maps.Clone(cluster.Labels)}
		maps.DeleteFunc(traits.Labels, func(key, _ string) bool { return !slices.Contains(keys, key) })
		if fields {
			traits.Provider, traits.Region, traits.Zones = cluster.Provider, cluster.Region, cluster.Zones
		}
		c.Clusters[wanted.Cluster] = traits
	}
	return c
}

func labelKeys(a *policy.ClusterAffinity) []string {
	if a == nil || a.LabelSelector == nil {
		return nil
	}
	keys := slices.Collect(maps.Keys(a.LabelSelector.MatchLabels))
	for _, test := range a.LabelSelector.MatchExpressions {
		keys = append(keys, test.Key)
	}
	return keys
}

func testsFields(a *policy.ClusterAffinity) bool {
	return a != nil && a.FieldSelector != nil && len(a.FieldSelector.MatchExpressions) > 0
}

// equal reports whether two contents differ in no more than their salt and their template's replica count.
func (c *Content) equal(other *Content) bool {
	rules := func(c *Content) []byte {
		return (&Content{Shape: c.Shape, Overrides: c.Overrides, Clusters: c.Clusters}).JSON()
	}
	return bytes.Equal(rules(c), rules(other))
}

// render returns what each of the desired copies would be with this content, at its present replica count.
// It is nil for content that is absent, or is that of any other object or API version than the workload's copies have now.
func (c *Content) render(in *Input) []desired.Copy {
	if c == nil {
		return nil
	}
	then, now := delivery.Decode(c.Template), delivery.Decode(in.Workload.Template)
	if workload.KeyOf(then) != workload.KeyOf(now) || then.GetAPIVersion() != now.GetAPIVersion() {
		return nil
	}
	return in.Desired.Recast(in.Input, then, c.Overrides, func(cluster *workload.Cluster) *workload.Cluster {
		if t, seen := c.Clusters[cluster.Name]; seen {
			return &workload.Cluster{Name: cluster.Name, Labels: t.Labels, Provider: t.Provider, Region: t.Region, Zones: t.Zones}
		}
		return cluster
	})
}

// sameContent reports whether two copies ask for the same, replicas aside, or both cannot be rendered.
func sameContent(a, b desired.Copy) bool {
	if a.Manifest == nil || b.Manifest == nil {
		return a.Manifest == b.Manifest
	}
	return a.Manifest.Revision.Content == b.Manifest.Revision.Content
}
