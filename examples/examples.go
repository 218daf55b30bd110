// Package examples holds the manifests that the demo applies.
package examples

import "embed"

// Demo has one object in each file.
//
//go:embed *.yaml
var Demo embed.FS
