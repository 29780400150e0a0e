package podsecurity

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A shortcut lets by whatever it does not know of, so a rule for another field must fail here first.
func TestShortcutsKnowOfEveryRule(t *testing.T) {
	for name, c := range map[string]struct {
		rules  []rule
		limits excess
		// others are the fields that nonroot-v2 leaves free, or that ordinary and noHostPort see to.
		others []string
	}{
		"spec":      {specRules, nil, []string{"hostNetwork", "hostPID", "hostIPC", "hostUsers", "volumes", "securityContext"}},
		"pod":       {podRules, podExcess, []string{"fsGroup", "supplementalGroups"}},
		"container": {slices.Concat(contextRules, containerRules), containerExcess, []string{"readOnlyRootFilesystem", "ports"}},
	} {
		known := sets.KeySet(c.limits).Insert(c.others...)
		for _, r := range c.rules {
			if field := r.field[:strings.IndexAny(r.field+".", ".[")]; !known.Has(field) {
				t.Errorf("the shortcuts would let by any value of %s in a %s", field, name)
			}
		}
	}
}
