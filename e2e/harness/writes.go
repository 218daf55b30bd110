package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// settleTime is how long without a write counts as rest.
const settleTime = 2 * time.Second

// mark is a cluster's writes at some moment.
type mark struct {
	pid    int
	writes map[string]int
}

func (s *script) writes(_ *testscript.TestScript, args []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	switch {
	case !s.alone:
		return errors.New("a script that counts writes must run alone")
	case len(args) > 0 && args[0] == "mark":
		return s.markAtRest(ctx, args[1:])
	case len(args) >= 2:
		return s.checkWrites(ctx, args[0], args[1], args[2:])
	default:
		return errors.New("usage: writes mark [CLUSTER...], or writes CLUSTER MAX [RESOURCE...]")
	}
}

// markAtRest waits until the clusters are at rest, and notes their counts.
func (s *script) markAtRest(ctx context.Context, clusters []string) error {
	if len(clusters) == 0 {
		clusters = s.fleet.clusters()
	}
	s.marks = map[string]mark{}
	for {
		var busy []string
		for _, name := range clusters {
			// In the other order, a deletion that ran between the two reads would show in neither.
			deleting, err := s.deletingNamespace(ctx, name)
			if err != nil {
				return err
			}
			now, err := s.currentMark(ctx, name)
			if err != nil {
				return err
			}
			if before, ok := s.marks[name]; !ok || deleting || !maps.Equal(before.writes, now.writes) {
				busy = append(busy, fmt.Sprint(name, ": ", now.since(before)))
			}
			s.marks[name] = now
		}
		if len(busy) == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("never at rest; the last writes were %s", busy)
		case <-time.After(settleTime):
		}
	}
}

// deletingNamespace sees the writes that are to come: the namespace controller waits 5 s before its first.
func (s *script) deletingNamespace(ctx context.Context, name string) (bool, error) {
	client, err := s.fleet.Client(name)
	if err != nil {
		return false, err
	}
	list, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.NamespaceTerminating)})
	return err == nil && len(list.Items) > 0, err
}

func (s *script) currentMark(ctx context.Context, name string) (m mark, err error) {
	if m.pid, err = s.fleet.PID(name); err != nil {
		return m, err
	}
	m.writes, err = s.fleet.Writes(ctx, name)
	return m, err
}

// since returns the writes made after before, or after a restart if there was one.
func (m mark) since(before mark) map[string]int {
	writes := maps.Clone(m.writes)
	if m.pid == before.pid {
		for resource, count := range before.writes {
			writes[resource] -= count
		}
	}
	maps.DeleteFunc(writes, func(_ string, count int) bool { return count == 0 })
	return writes
}

func (s *script) checkWrites(ctx context.Context, name, limitText string, resources []string) error {
	limit, err := strconv.Atoi(limitText)
	if err != nil {
		return err
	}
	before, ok := s.marks[name]
	if !ok {
		return fmt.Errorf("no `writes mark` has covered %s", name)
	}
	now, err := s.currentMark(ctx, name)
	if err != nil {
		return err
	}
	writes, total := now.since(before), 0
	for key, count := range writes {
		if resource, _, _ := strings.Cut(key, "/"); len(resources) == 0 || slices.Contains(resources, resource) || slices.Contains(resources, key) {
			total += count
		}
	}
	if total > limit {
		return fmt.Errorf("%s took %d writes, over the limit of %d: %v", name, total, limit, writes)
	}
	return nil
}
