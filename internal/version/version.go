// Package version says which muster this is.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// release is set by the linker in a packaged build, which may have no repository to take a version from.
var release string

// Info describes a build.
type Info struct {
	// Version is muster's own.
	Version string `json:"version"`
	// Kubernetes is the version of the embedded API server.
	Kubernetes string `json:"kubernetes"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

// Get describes the running binary.
func Get() Info {
	info := Info{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return info
	}
	info.Version = cmp.Or(release, build.Main.Version, info.Version)
	for _, dep := range build.Deps {
		if dep.Path == "k8s.io/kubernetes" {
			info.Kubernetes = dep.Version
		}
	}
	return info
}
