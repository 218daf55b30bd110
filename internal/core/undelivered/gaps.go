// Package undelivered finds what an application lacks in its clusters, and says what would deliver it.
package undelivered

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"muster.dev/muster/api/kubefed"
	"muster.dev/muster/internal/core/application"
	"muster.dev/muster/internal/core/render"
	"muster.dev/muster/internal/core/workload"
)

// Exempt reports whether a hub object is never missed in a member: it is meant for the hub, or belongs to it, as a policy does.
// A user's object in a reserved namespace is not exempt. It does not leave the hub, and its application lacks it.
func Exempt(key workload.Key, object metav1.Object) bool {
	if application.Exempt(key.GroupKind, object) {
		return true
	}
	if key.Namespace != metav1.NamespaceDefault {
		key.Namespace = ""
	}
	propagates, _ := render.Propagates(key, object)
	return !propagates && key.Group != kubefed.TypesGroupVersion.Group
}

// Reserved reports whether an object is in a namespace from which nothing goes to a member unasked.
func Reserved(key workload.Key) bool {
	propagates, _ := render.Propagates(workload.Key{Namespace: key.Namespace}, &metav1.ObjectMeta{})
	return !propagates
}

// Part is an object of an application, under the key that it has in the members.
type Part struct {
	workload.Key
	// Runs is true for a workload, as opposed to what supports one.
	Runs bool
	// Clusters are, by name, those that it is sent to. For a workload they leave out those where its work has ended.
	Clusters []string
	// Links are known only if NeedLinks asks for them.
	Links Links
}

// Gap is where a part is not, though its workload runs there.
type Gap struct {
	Clusters []string
	// Workload runs in the first of them.
	Workload workload.Key
}

// Gaps returns those of each part that has any. A part's workloads are the ones that it is linked to, and failing that all.
func Gaps(parts []Part) map[workload.Key]Gap {
	gaps, everywhere, linked := map[workload.Key]Gap{}, sitesOf(parts), NeedLinks(parts)
	for i := range parts {
		part := &parts[i]
		gap := part.gapIn(everywhere)
		if linked && len(gap.Clusters) > 0 {
			if own := workloadsOf(part, parts); len(own) > 0 {
				gap = part.gapIn(sitesOf(own))
			}
		}
		if len(gap.Clusters) > 0 {
			gaps[part.Key] = gap
		}
	}
	return gaps
}

// NeedLinks reports whether it matters which workload each part serves. It does not while they all run in the same clusters,
// or every part is wherever any runs, which spares nearly every application a read of its whole objects.
func NeedLinks(parts []Part) bool {
	everywhere := sitesOf(parts)
	return slices.ContainsFunc(parts, func(p Part) bool { return p.Runs && len(p.Clusters) < len(everywhere) }) &&
		slices.ContainsFunc(parts, func(p Part) bool { return len(p.gapIn(everywhere).Clusters) > 0 })
}

// site is a cluster, and the first of the workloads that run there.
type site struct {
	cluster  string
	workload workload.Key
}

// sitesOf returns, by name, the clusters in which any of the parts runs.
func sitesOf(parts []Part) []site {
	var sites []site
	for i := range parts {
		if !parts[i].Runs {
			continue
		}
		for _, cluster := range parts[i].Clusters {
			at, listed := slices.BinarySearchFunc(sites, cluster, func(s site, name string) int { return cmp.Compare(s.cluster, name) })
			if !listed {
				sites = slices.Insert(sites, at, site{cluster, parts[i].Key})
			}
		}
	}
	return sites
}

// gapIn finds none for a workload, which goes where its own policy says.
func (p *Part) gapIn(sites []site) Gap {
	var gap Gap
	for _, s := range sites {
		if _, there := slices.BinarySearch(p.Clusters, s.cluster); there || p.Runs {
			continue
		}
		if len(gap.Clusters) == 0 {
			gap.Workload = s.workload
		}
		gap.Clusters = append(gap.Clusters, s.cluster)
	}
	return gap
}

// workloadsOf follows the links as far as they lead, as from an Ingress by its Service to a Deployment.
func workloadsOf(part *Part, parts []Part) []Part {
	var workloads []Part
	reached := []*Part{part}
	for next := 0; next < len(reached); next++ {
		from := reached[next]
		if from.Runs {
			workloads = append(workloads, *from)
			continue
		}
		for i := range parts {
			if to := &parts[i]; from.serves(to) && !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return workloads
}

func (p *Part) serves(other *Part) bool {
	selects := p.Links.podSelector != nil && other.Runs && other.Namespace == p.Namespace && p.Links.podSelector.Matches(other.Links.podLabels)
	return selects || slices.Contains(p.Links.serves, other.Key) || slices.Contains(other.Links.uses, p.Key)
}
