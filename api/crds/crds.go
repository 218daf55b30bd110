// Package crds holds the CustomResourceDefinitions that are generated from muster's API types.
package crds

import "embed"

// Files has one YAML file per CustomResourceDefinition.
//
//go:embed *.yaml
var Files embed.FS
