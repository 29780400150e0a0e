package guardrail

import (
	"crypto/sha256"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// standsForAnnotation on a stand-in names the policy's UID and generation.
const standsForAnnotation = v1alpha1.Group + "/stands-for"

// standInName is a digest, because a policy's name may leave no room for a prefix.
func standInName(policy string) string {
	return fmt.Sprintf("banyan-types-%.8x", sha256.Sum256([]byte(policy)))
}

func versionOf(stored *Stored) string { return fmt.Sprint(stored.UID, "/", stored.Generation) }

// needsStandIn is true for a policy on a hub with CEL that Kubernetes' type checker would know the types of, but skips.
func needsStandIn(stored *Stored) bool {
	if stored == nil || stored.UID == "" || skipsTypeCheck(stored) || len(stored.Spec.Variables)+len(stored.Spec.MatchConditions) == 0 {
		return false
	}
	for _, rule := range namespacedRules(stored) {
		if !strings.Contains(strings.Join(rule.APIVersions, ""), "*") {
			return true
		}
	}
	return false
}

// standIn returns a policy that is never bound, whose validations are this one's matchConditions and variables:
// the type checker reports on validations alone. The message of each says where it came from.
func standIn(stored *Stored) *Stored {
	spec := withParams(&v1alpha1.Guardrail{}, stored)
	var validations []admissionv1.Validation
	add := func(field string, i int, expression string) {
		validations = append(validations, admissionv1.Validation{Expression: "size([\n" + expression + "\n]) > 0", Message: fmt.Sprintf("spec.%s[%d]", field, i)})
	}
	for i, condition := range spec.MatchConditions {
		add("matchConditions", i, condition.Expression)
	}
	for i, variable := range spec.Variables {
		add("variables", i, variable.Expression)
	}
	spec.Validations, spec.MatchConditions, spec.AuditAnnotations = validations, nil, nil
	return &Stored{
		Name: standInName(stored.Name), Annotations: map[string]string{standsForAnnotation: versionOf(stored)},
		Spec: spec,
	}
}

// findingsOn returns the policies whose statuses say what is wrong with this one, and whether all have been checked.
func findingsOn(t *tree.Tree, stored *Stored) (checked []*Stored, complete bool) {
	if skipsTypeCheck(stored) {
		return nil, true
	}
	if !isChecked(stored) {
		return nil, false
	}
	if !needsStandIn(stored) {
		return []*Stored{stored}, true
	}
	if other := t.Get[*Stored]("", standInName(stored.Name)); other != nil && other.Annotations[standsForAnnotation] == versionOf(stored) {
		return []*Stored{stored, other}, true
	}
	return []*Stored{stored}, false
}
