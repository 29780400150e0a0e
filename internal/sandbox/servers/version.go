package servers

import (
	"errors"
	"runtime/debug"
	_ "unsafe" // for go:linkname

	"k8s.io/component-base/version"
)

// Kubernetes sets its version with linker flags, which `go run` and `go install` do not pass.
//
//go:linkname gitVersion k8s.io/component-base/version.gitVersion
var gitVersion string

// stampVersion makes the servers report the release that they were built from.
func stampVersion() error {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == "k8s.io/kubernetes" {
				gitVersion = module.Version
				return version.SetDynamicVersion(module.Version)
			}
		}
	}
	return errors.New("this program was built without module information, so it cannot tell its Kubernetes version")
}
