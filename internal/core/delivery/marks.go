// Package delivery decides what muster may do to an object in a member, from the marks and managed fields that it carries.
package delivery

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"muster.dev/muster/api/karmada/work"
	"muster.dev/muster/api/muster"
)

// Owner is the hub and the binding that a copy belongs to.
type Owner struct{ Hub, Binding string }

// Source identifies and dates the hub object that a copy was written from.
type Source struct {
	UID                 types.UID
	Created, Generation int64
}

// SourceOf returns the source that a binding records.
func SourceOf(ref work.ObjectReference) Source {
	return Source{ref.UID, ref.Created, ref.Generation}
}

// NewerThan reports whether s was written after other.
func (s Source) NewerThan(other Source) bool {
	if s.UID == other.UID {
		return s.Generation > other.Generation
	}
	return s.Created > other.Created
}

// Revision identifies what was applied. Content leaves the replica count out, so that scaling is no new content.
type Revision struct {
	Content string
	// Replicas is the count in decimal, and empty when the kind has none or the member chooses it.
	Replicas string
}

// Marks are what muster writes on a copy. Their stored form must stay readable for ever.
type Marks struct {
	Owner    Owner
	Source   Source
	Revision Revision
}

// ReadMarks returns the marks on an object. What is absent or garbled is zero.
func ReadMarks(labels, annotations map[string]string) Marks {
	marks := Marks{Owner: Owner{labels[muster.HubLabel], annotations[muster.BindingAnnotation]}}
	marks.Revision.Content, marks.Revision.Replicas, _ = strings.Cut(annotations[muster.RevisionAnnotation], "/")
	if parts := strings.Split(annotations[muster.SourceAnnotation], "/"); len(parts) == 3 {
		marks.Source.UID = types.UID(parts[0])
		marks.Source.Created, _ = strconv.ParseInt(parts[1], 10, 64)
		marks.Source.Generation, _ = strconv.ParseInt(parts[2], 10, 64)
	}
	return marks
}

// Labels returns the marks that are labels.
func (m Marks) Labels() map[string]string { return map[string]string{muster.HubLabel: m.Owner.Hub} }

// Annotations returns the marks that are annotations.
func (m Marks) Annotations() map[string]string {
	return map[string]string{
		muster.BindingAnnotation:  m.Owner.Binding,
		muster.RevisionAnnotation: strings.TrimSuffix(m.Revision.Content+"/"+m.Revision.Replicas, "/"),
		muster.SourceAnnotation:   fmt.Sprintf("%s/%d/%d", m.Source.UID, m.Source.Created, m.Source.Generation),
	}
}

// Matches reports whether a copy with these marks needs no write to carry the wanted ones.
// A new generation that renders the same manifest is not worth one, but a copy must not claim a later one than the hub has.
func (m Marks) Matches(want Marks) bool {
	return m.Owner == want.Owner && m.Source.UID == want.Source.UID && !m.Source.NewerThan(want.Source) &&
		m.Revision.Content == want.Revision.Content &&
		(want.Revision.Replicas == "" || m.Revision.Replicas == want.Revision.Replicas)
}
