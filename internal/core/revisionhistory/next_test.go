package revisionhistory

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// shelf holds one workload's records as JSON, and applies writes to them.
type shelf struct {
	*testing.T
	owner  *Owner
	stored map[string][]byte
}

func newShelf(t *testing.T, kind, name string) *shelf {
	t.Helper()
	owner := &Owner{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: kind}, ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: "first"}}
	owner.Spec.Replicas, owner.Spec.RevisionHistoryLimit = 2, new(int32(2))
	s := &shelf{T: t, owner: owner, stored: map[string][]byte{}}
	s.setImage("1")
	return s
}

func (s *shelf) setImage(image string) {
	s.owner.Generation++
	s.owner.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: image}}
}

func (s *shelf) rollOut() {
	status, n := &s.owner.Status, s.owner.Spec.Replicas
	status.ObservedGeneration, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas = s.owner.Generation, n, n, n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// records are oldest first.
func (s *shelf) records() (all []*Record) {
	for _, encoded := range s.stored {
		all = append(all, must(Read(encoded)))
	}
	slices.SortFunc(all, func(a, b *Record) int { return int(a.revision - b.revision) })
	return all
}

func (s *shelf) apply(w *Write) {
	patch := func(name string, body any) {
		s.stored[name] = must(must(jsonpatch.DecodePatch(must(json.Marshal(body)))).Apply(s.stored[name]))
	}
	switch w.Verb {
	case Create:
		encoded := must(json.Marshal(w.Body))
		name := must(Read(encoded)).Name
		if problems := validation.IsDNS1123Subdomain(name); s.stored[name] != nil || problems != nil {
			s.Fatalf("the name %s is taken or not valid: %v", name, problems)
		}
		s.stored[name] = encoded
		patch(name, []op{{"add", "/metadata/uid", name}, {"add", "/metadata/generation", 1}})
	case Patch:
		patch(w.Record.Name, append(w.Body.([]op), op{"add", "/metadata/generation", w.Record.generation + 1}))
	case PatchStatus:
		patch(w.Record.Name, w.Body)
	case Delete:
		delete(s.stored, w.Record.Name)
	}
}

func (s *shelf) sync(owner *Owner) (writes int) {
	for ; writes < 4*MaxOld; writes++ {
		w := Next(s.owner.key(), owner, s.records())
		if w == nil {
			return writes
		}
		s.apply(w)
	}
	s.Fatal("the writes never end")
	return writes
}

func (s *shelf) want(revisions string) {
	s.Helper()
	var got []int64
	for _, r := range s.records() {
		got = append(got, r.revision)
	}
	if fmt.Sprint(got) != revisions {
		s.Fatalf("the revisions are %v, want %s", got, revisions)
	}
}

func TestNumbersAndPruning(t *testing.T) {
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		s := newShelf(t, kind, strings.Repeat("a", 241)+"."+strings.Repeat("b", 11))
		for _, image := range []string{"1", "2", "3", "4"} {
			s.setImage(image)
			s.sync(s.owner)
		}
		s.want("[1 2 3 4]") // none has rolled out, so the last good one may be any
		s.setImage("2")
		s.sync(s.owner)
		s.want("[1 3 4 5]")
		s.rollOut()
		s.sync(s.owner)
		s.want("[3 4 5]")

		s.owner.UID = "second"
		s.sync(s.owner)
		s.want("[1]")
		s.sync(nil)
		s.want("[]")
	}
}

func TestWritesOfADeployment(t *testing.T) {
	s := newShelf(t, "Deployment", "web")
	for _, want := range []int{2, 4} {
		writes := s.sync(s.owner)
		s.rollOut()
		if writes += s.sync(s.owner); writes != want {
			t.Errorf("generation %d took %d writes, want %d", s.owner.Generation, writes, want)
		}
		s.setImage("2")
	}
}

func TestAUsersCopyOfARecordStays(t *testing.T) {
	s := newShelf(t, "Deployment", "web")
	s.sync(s.owner)
	name := s.records()[0].Name
	s.stored["web-copy"] = []byte(strings.ReplaceAll(string(s.stored[name]), name, "web-copy"))
	if s.sync(nil); len(s.stored) != 1 || s.stored["web-copy"] == nil {
		t.Errorf("%d records are left, want only the user's", len(s.stored))
	}
}

// Whenever no retraction is due, the owner's status may move on. No record may then claim more than that status does.
func TestNeverEarlyAndBounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := newShelf(t, "Deployment", "web")
	s.owner.Spec.RevisionHistoryLimit = new(int32(1 << 30))
	for step := range 1000 {
		switch o := s.owner; random.IntN(7) {
		case 0, 1:
			s.setImage(fmt.Sprint(random.IntN(2 * MaxOld)))
		case 2:
			o.Generation, o.Spec.Replicas = o.Generation+1, random.Int32N(4)
		case 3:
			o.Generation, o.Spec.Paused = o.Generation+1, random.IntN(4) == 0
		case 4:
			o.Status.AvailableReplicas = 0
		default:
			s.rollOut()
		}
		done := s.owner.Status.ObservedGeneration == s.owner.Generation && s.owner.Status.AvailableReplicas == s.owner.Spec.Replicas
		for {
			records := s.records()
			w := Next(s.owner.key(), s.owner, records)
			early := func(r *Record) bool { return r.vouches() && (!done || r.template != digest(s.owner.Spec.Template)) }
			if (w == nil || !w.Retracts) && slices.ContainsFunc(records, early) {
				t.Fatalf("step %d: a ReplicaSet reads ready early", step)
			}
			if w != nil {
				s.apply(w)
				continue
			}
			if len(records) > MaxOld+1 {
				t.Fatalf("step %d: %d records", step, len(records))
			}
			if done && !s.owner.Spec.Paused && !records[len(records)-1].vouches() {
				t.Fatalf("step %d: the newest ReplicaSet does not read ready", step)
			}
			break
		}
	}
}
