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

// Govern records a tenant's domains on its namespace, for admission to read.
func Govern(_ *tree.Tree, want *desired.Namespace) {
	if bound := Of(want.Path); bound != nil {
		want.Labels[boundedLabel] = "true"
		want.Annotations[allowedAnnotation] = strings.Join(bound, " ")
	}
}
