// Package helm reads what Helm leaves on the hub: its records of releases, and its hooks.
package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// CurrentRecords selects the Secrets that record a release's revisions, less those that a later one has replaced.
const CurrentRecords = "owner=helm,status!=superseded"

// largestRecord bounds a record once it is unpacked.
const largestRecord = 64 << 20

// Release is one revision of a release. Helm records it before it creates any hook.
type Release struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	// Manifest has the rendered templates, without the hooks.
	Manifest string `json:"manifest"`
	Hooks    []struct {
		Manifest string `json:"manifest"`
	} `json:"hooks"`
	Chart struct {
		Files []struct {
			Name string `json:"name"`
			Data []byte `json:"data"`
		} `json:"files"`
	} `json:"chart"`
}

// Read unpacks a record of Helm 3 or 4.
func Read(record *corev1.Secret) (*Release, error) {
	release := &Release{}
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(record.Data["release"])))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unpacked, largestRecord)).Decode(release)
	}
	if err != nil {
		return nil, fmt.Errorf("the Secret %s is not a Helm release of at most %d MiB: %w", record.Name, largestRecord>>20, err)
	}
	return release, nil
}

// HookManifests returns the YAML of each hook.
func (r *Release) HookManifests() (manifests []string) {
	for _, hook := range r.Hooks {
		manifests = append(manifests, hook.Manifest)
	}
	return manifests
}

// DefinitionManifests returns the files in the chart's crds/ folder. A record lacks those of subcharts.
func (r *Release) DefinitionManifests() (manifests []string) {
	for _, file := range r.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file.Name))) {
			manifests = append(manifests, string(file.Data))
		}
	}
	return manifests
}
