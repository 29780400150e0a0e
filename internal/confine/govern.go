package confine

import (
	"strings"

	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

const (
	// keyPrefix and a rule's field make the annotation that lists its values, with commas between them.
	keyPrefix = "rules.banyan.dev/"

	// These labels say which policies have anything to check in a namespace.
	podsLabel      = keyPrefix + "pods"
	placedLabel    = keyPrefix + "nodes"
	claimsLabel    = keyPrefix + "claims"
	ingressesLabel = keyPrefix + "ingresses"
)

// Govern writes the rules in force on a governed namespace. One that has none gets nothing.
func Govern(_ *tree.Tree, want *desired.Namespace) {
	for _, r := range rules {
		held := r.along(want.Path)
		if held.From == nil {
			continue
		}
		want.Annotations[keyPrefix+r.field] = strings.Join(held.Values, ",")
		for _, label := range r.labels {
			want.Labels[label] = "true"
		}
	}
}
