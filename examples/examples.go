// Package examples holds the manifests that the demo applies.
package examples

import "embed"

// Demo has one object in each file.
//
//go:embed *.yaml
var Demo embed.FS

// Rollout has the folder "rollout", with one object in each file.
//
//go:embed rollout/*.yaml
var Rollout embed.FS
