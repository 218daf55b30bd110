package cli

import (
	"io"
	"strings"
	"testing"

	"muster.dev/muster/internal/client/prune"
	"muster.dev/muster/internal/client/view"
)

func TestOnlyAPlainYesPrunes(t *testing.T) {
	retained := []view.RetainedCopy{{Cluster: "a"}, {Cluster: "b"}}
	copies := prune.Find(&view.Snapshot{Workloads: []view.Workload{{Kind: "PersistentVolumeClaim", Name: "data", Retained: retained}}}, nil)
	for typed, want := range map[string]string{
		"y\n": "ab", "Yes \r\n": "ab", "\n": "", "n\n": "", "yeah\n": "", "": "error",
		"o\nn\ny\n": "b", "o\ny\n\n": "a", "o\ny\n": "error",
	} {
		chosen, err := choose(t.Context(), strings.NewReader(typed), io.Discard, copies)
		var got strings.Builder
		for _, c := range chosen {
			got.WriteString(c.Cluster)
		}
		if err != nil {
			got.WriteString("error")
		}
		if got.String() != want {
			t.Errorf("%q: got %q, want %q", typed, got.String(), want)
		}
	}
}
