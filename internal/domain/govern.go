package domain

import (
	"strings"

	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

const (
	// boundedLabel is on a namespace whose hosts must lie in the domains that allowedAnnotation lists.
	boundedLabel      = "domains.banyan.dev/bounded"
	allowedAnnotation = "domains.banyan.dev/allowed"
	ownLabel          = "domains.banyan.dev/own"
)

// Allowed is CEL for the domains that bound a namespace. It is empty also where nothing does.
const Allowed = `namespaceObject.metadata.?annotations[?"` + allowedAnnotation + `"].orValue("").split(" ").filter(domain, domain != "")`

// HasOwn is CEL for Owns, of a namespace's tenant.
const HasOwn = `"` + ownLabel + `" in namespaceObject.metadata.labels`

// Owns reports whether the path's tenant was given domains itself. Those that it only inherits, its siblings share.
func Owns(path tree.Path) bool { return len(path) > 0 && len(path.Tenant().Spec.Domains) > 0 }

// Govern records a tenant's domains on its namespace, for admission to read.
func Govern(_ *tree.Tree, want *desired.Namespace) {
	if bound := Of(want.Path); bound != nil {
		want.Labels[boundedLabel] = "true"
		want.Annotations[allowedAnnotation] = strings.Join(bound, " ")
	}
	if Owns(want.Path) {
		want.Labels[ownLabel] = "true"
	}
}
