package guardrail

import (
	"fmt"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

var (
	// finding matches one error in a warning, which lists those of each matched kind in turn.
	finding = regexp.MustCompile(`ERROR: <input>:\d+:\d+: (.*)`)
	// branchesOnKind matches CEL that may have a branch for a kind that the policy does not match at all.
	branchesOnKind = regexp.MustCompile(`\b(object\.kind|request\.(kind|resource|subResource))\b`)
	// blindSpot matches what the type checker says of fields that hold quantities, which it does not know.
	blindSpot = regexp.MustCompile(`undefined field '(requests|limits|overhead|sizeLimit|divisor|hard|used|capacity|min|max|default|defaultRequest|maxLimitRequestRatio|value|averageValue)'`)
)

func skipsTypeCheck(stored *Stored) bool {
	return stored.Annotations[v1alpha1.TypeCheckAnnotation] == "false"
}

// isChecked reports whether the hub's controller manager has judged a policy as it is now.
func isChecked(policy *Stored) bool { return policy.Status.ObservedGeneration >= policy.Generation }

// A typeError is one finding of the type checker. It is certain if it holds for every kind that the policy matches.
// A sound policy may have others, where it tells a Pod from a Deployment.
type typeError struct {
	field, text string
	certain     bool
}

func (e typeError) Error() string { return fmt.Sprintf("%s has a type error: %s", e.field, e.text) }

// typeErrors returns what has been found in the CEL that decides, and whether that is all.
func typeErrors(t *tree.Tree, stored *Stored) (found []typeError, complete bool) {
	checked, complete := findingsOn(t, stored)
	for _, policy := range checked {
		for _, warning := range ptr.Deref(policy.Status.TypeChecking, admissionv1.TypeChecking{}).ExpressionWarnings {
			var i int
			if _, err := fmt.Sscanf(warning.FieldRef, "spec.validations[%d].expression", &i); err != nil || i >= len(policy.Spec.Validations) {
				continue
			}
			field, validation := warning.FieldRef, policy.Spec.Validations[i]
			if policy != stored {
				field = validation.Message
			}
			branches := branchesOnKind.MatchString(validation.Expression)
			for _, match := range finding.FindAllStringSubmatch(warning.Warning, -1) {
				if text := match[1]; !blindSpot.MatchString(text) && (!branches || !isOfAnotherKind(validation.Expression, text)) {
					found = append(found, typeError{field, text, !branches && strings.Count(warning.Warning, match[0]) >= len(resourcesOf(stored))})
				}
			}
		}
	}
	return found, complete
}

// isOfAnotherKind tells a finding on a field at the top of an object or its spec, which is where kinds differ.
func isOfAnotherKind(expression, text string) bool {
	field := strings.Trim(strings.TrimPrefix(text, "undefined field "), "'")
	return regexp.MustCompile(`(object|oldObject)(\.\??spec)?\.\??` + regexp.QuoteMeta(field) + `\b`).MatchString(expression)
}

// resourcesOf returns the resources that a policy names, wildcards too, without their subresources.
func resourcesOf(stored *Stored) sets.Set[schema.GroupResource] {
	resources := sets.New[schema.GroupResource]()
	for _, rule := range namespacedRules(stored) {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				resource, _, _ = strings.Cut(resource, "/")
				resources.Insert(schema.GroupResource{Group: group, Resource: resource})
			}
		}
	}
	return resources
}
