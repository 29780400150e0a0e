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
)

// Allowed is CEL for the domains that bound a namespace. It is empty also where nothing does.
const Allowed = `namespaceObject.metadata.?annotations[?"` + allowedAnnotation + `"].orValue("").split(" ").filter(domain, domain != "")`

// Govern records a tenant's domains on its namespace, for admission to read.
func Govern(_ *tree.Tree, want *desired.Namespace) {
	if bound := Of(want.Path); bound != nil {
		want.Labels[boundedLabel] = "true"
		want.Annotations[allowedAnnotation] = strings.Join(bound, " ")
	}
}
