// Package version says which muster this is, from what the Go toolchain recorded in the binary.
package version

import (
	"runtime"
	"runtime/debug"
)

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
	if build.Main.Version != "" {
		info.Version = build.Main.Version
	}
	for _, dep := range build.Deps {
		if dep.Path == "k8s.io/kubernetes" {
			info.Kubernetes = dep.Version
		}
	}
	return info
}
