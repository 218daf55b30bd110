package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster.dev/muster/api/muster"
	"muster.dev/muster/internal/core/application"
)

// The reasons for which an application as a whole is Missing.
const (
	// ReasonNoObjects means that it has nothing to deliver.
	ReasonNoObjects = "NoObjects"
	// ReasonNotFound means that the hub lacks an object of its files.
	ReasonNotFound = "NotFound"
)

// Application is the hub objects that carry one mark, or that one set of files names, with what their pods need.
type Application struct {
	application.ID
	// Tool is empty for the objects of files.
	Tool application.Tool `json:"tool,omitempty"`
	// Verdict is that of its worst object.
	muster.Verdict
	// Replicas are the totals of its workloads.
	Replicas *muster.Replicas `json:"replicas,omitempty"`
	// Clusters have, by name, the worst verdict in each, and in a snapshot with workloads the total replicas.
	Clusters []Copy `json:"clusters"`
	// Objects are in the order of a snapshot's workloads.
	Objects []Part `json:"objects"`
}

// Part is an object of an application. A snapshot's workloads have its details.
type Part struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	muster.Verdict
}

// Ref names the object as kubectl would take it, as in "service/nginx".
func (p *Part) Ref() string { return strings.ToLower(p.Kind) + "/" + p.Name }

// Summary says in one line how the application is doing.
func (a *Application) Summary() string {
	summary := fmt.Sprintf("%s is %s", a.Title(), a.State)
	if a.Reason != "" {
		summary += " (" + a.Reason + ")"
	}
	return summary
}

// Title is what a sentence calls the application.
func (a *Application) Title() string {
	if a.Tool == "" {
		return a.Name
	}
	return "application " + a.String()
}

// membership is an application before it is judged. A snapshot's workloads say which of them are its parts.
type membership struct {
	application.Mark
	// doubt says why it may have more parts than could be seen.
	doubt string
	// lacking names the objects of its files that the hub does not have.
	lacking string
}

// sumUpApplications judges each application by its workloads, once nothing more will change their verdicts.
func (s *Snapshot) sumUpApplications(asked Parts) {
	if asked&Applications == 0 {
		return
	}
	parts := make([][]*Workload, len(s.memberships))
	for i := range s.Workloads {
		for _, number := range s.Workloads[i].partOf {
			parts[number] = append(parts[number], &s.Workloads[i])
		}
	}
	s.Applications = make([]Application, len(s.memberships))
	for i, m := range s.memberships {
		s.Applications[i] = m.sumUp(parts[i])
	}
	if asked&Workloads != 0 {
		return
	}
	s.Workloads = nil
	for _, a := range s.Applications {
		for i := range a.Clusters {
			a.Clusters[i].Replicas = nil // brief bindings lack them
		}
	}
}

func (m membership) sumUp(parts []*Workload) Application {
	a := Application{ID: m.ID, Tool: m.Tool, Verdict: verdictOf(parts), Clusters: clustersOf(parts), Objects: make([]Part, len(parts))}
	for i, w := range parts {
		a.Objects[i] = Part{APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Name, Verdict: w.Verdict}
		a.Replicas = plus(a.Replicas, w.Replicas)
	}
	if m.lacking != "" {
		a.atBest(muster.Missing.Because(ReasonNotFound, "the hub has no %s", m.lacking))
	}
	if m.doubt != "" && a.State == muster.Healthy {
		a.atBest(muster.Unknown.Because(ReasonUnverified, "what can be seen of it is Healthy, but %s", m.doubt))
	}
	return a
}

// atBest puts the verdict in the place of any that is no worse, in each cluster too.
func (a *Application) atBest(verdict muster.Verdict) {
	if !a.State.WorseThan(verdict.State) {
		a.Verdict = verdict
	}
	for i := range a.Clusters {
		if verdict.State.WorseThan(a.Clusters[i].State) {
			a.Clusters[i].Verdict = verdict
		}
	}
}

// verdictOf also names a part that is not delivered when another is worse off, since that is often the cause.
func verdictOf(parts []*Workload) muster.Verdict {
	if len(parts) == 0 {
		return muster.Missing.Because(ReasonNoObjects, "it has no object that is meant for a member")
	}
	worst := parts[0]
	for _, w := range parts {
		if w.State.WorseThan(worst.State) || w.State == worst.State && w.isUndelivered() && !worst.isUndelivered() {
			worst = w
		}
	}
	verdict := blame(worst, worst.Verdict)
	if i := slices.IndexFunc(parts, (*Workload).isUndelivered); i >= 0 && !worst.isUndelivered() {
		verdict.Message += "; " + blame(parts[i], parts[i].Verdict).Message
	}
	return verdict
}

// blame puts the part's name before its bad news. Good news needs no reason.
func blame(w *Workload, verdict muster.Verdict) muster.Verdict {
	if verdict.State == muster.Healthy {
		return muster.Verdict{State: muster.Healthy}
	}
	verdict.Message = w.Ref() + ": " + cmp.Or(verdict.Message, verdict.Reason, string(verdict.State))
	return verdict
}

// clustersOf counts a part that is in no cluster against every one.
func clustersOf(parts []*Workload) []Copy {
	clusters := []Copy{}
	worsen := func(sum *Copy, w *Workload, verdict muster.Verdict) {
		if verdict.State.WorseThan(sum.State) {
			sum.Verdict = blame(w, verdict)
		}
	}
	for _, w := range parts {
		for _, c := range w.Copies {
			at, listed := findCopy(clusters, c.Cluster)
			if !listed {
				clusters = slices.Insert(clusters, at, Copy{Cluster: c.Cluster, Verdict: muster.Verdict{State: muster.Healthy}})
			}
			sum := &clusters[at]
			worsen(sum, w, c.Verdict)
			sum.Replicas, sum.LastSeen = plus(sum.Replicas, c.Replicas), cmp.Or(sum.LastSeen, c.LastSeen)
		}
	}
	for _, w := range parts {
		for i := 0; len(w.Copies) == 0 && i < len(clusters); i++ {
			worsen(&clusters[i], w, w.Verdict)
		}
	}
	return clusters
}

func findCopy(copies []Copy, cluster string) (at int, found bool) {
	return slices.BinarySearchFunc(copies, cluster, func(c Copy, name string) int { return cmp.Compare(c.Cluster, name) })
}

// plus changes neither of its arguments. Nil is no counters.
func plus(a, b *muster.Replicas) *muster.Replicas {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &muster.Replicas{
		Desired: a.Desired + b.Desired, Current: a.Current + b.Current, Ready: a.Ready + b.Ready,
		UpToDate: a.UpToDate + b.UpToDate, Available: a.Available + b.Available,
	}
}

// isUndelivered reports whether it is a part of an application that will stay Missing until somebody acts.
func (w *Workload) isUndelivered() bool { return w.undelivered && w.State == muster.Missing }

// NearestNames ends a sentence about an application that is not found, with what may have been meant.
func (s *Snapshot) NearestNames() string {
	if len(s.NearNames) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(s.NearNames, " or ") + "?"
}
