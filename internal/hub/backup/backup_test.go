package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

var objects = map[string]string{
	"configmaps/shop/web":                        "a-telltale-value",
	"clusterroles/é:" + strings.Repeat("x", 250): "\x00\xff",
	"empty": "",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(t *testing.T) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, Header{Revision: 7}, map[string][]byte{"ca.key": []byte("key")})
	for key, value := range objects {
		err = errors.Join(err, w.Add(key, []byte(value)))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func zipped(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write(content))
	must(0, w.Close())
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	read := map[string]string{}
	summary, err := Read(bytes.NewReader(sample(t)), func(key string, value []byte) error {
		read[key] = string(value)
		return nil
	})
	if err != nil || !maps.Equal(read, objects) || summary.Objects != 3 || summary.Revision != 7 || string(summary.Keys["ca.key"]) != "key" {
		t.Errorf("read %q, %+v, %v", read, summary, err)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	whole := sample(t)
	for length := range whole {
		if _, err := Verify(bytes.NewReader(whole[:length])); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("%d of %d bytes: %v", length, len(whole), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	plain := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(sample(t))))))
	edited := func(old, with string) []byte { return zipped(bytes.Replace(plain, []byte(old), []byte(with), 1)) }
	var huge bytes.Buffer
	must(0, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: headerEntry, Size: 1 << 32}))
	for want, file := range map[string][]byte{
		"checksum does not match": edited("telltale", "tall-one"),
		"has format 2":            edited(`"format":1`, `"format":2`),
		"not a backup":            []byte("apiVersion: v1\nkind: ConfigMap\n"),
		"is not a backup":         zipped(bytes.Repeat([]byte("text"), 1000)),
		"the limit is 16 MiB":     zipped(huge.Bytes()),
	} {
		if _, err := Verify(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFailedSaveKeepsTheLastBackup(t *testing.T) {
	whole := sample(t)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { must(w.Write(whole[:len(whole)-1])) }))
	defer hub.Close()
	path := filepath.Join(t.TempDir(), "hub.backup")
	must(0, os.WriteFile(path, whole, 0o600))
	if _, err := Save(t.Context(), &rest.Config{Host: hub.URL}, path); err == nil {
		t.Error("a truncated answer was saved")
	}
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 1 || !bytes.Equal(must(os.ReadFile(path)), whole) {
		t.Errorf("the folder holds %v, or the file has changed", files)
	}
}
