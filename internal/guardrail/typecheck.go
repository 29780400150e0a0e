package guardrail

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
)

var (
	// finding matches one error in a warning, which lists those of each matched kind in turn.
	finding = regexp.MustCompile(`ERROR: <input>:(\d+:\d+: .*)`)
	// blindSpot matches what the type checker says of fields that hold quantities, which it does not know.
	blindSpot = regexp.MustCompile(`undefined field '(requests|limits|overhead|sizeLimit|divisor|hard|used|capacity|min|max|default|defaultRequest|maxLimitRequestRatio|value|averageValue)'`)
)

func skipsTypeCheck(stored *Stored) bool {
	return stored.Annotations[v1alpha1.TypeCheckAnnotation] == "false"
}

// typeChecked reports whether the hub's controller manager has judged the policy as it is now.
func typeChecked(stored *Stored) bool {
	return skipsTypeCheck(stored) || stored.Status.ObservedGeneration >= stored.Generation
}

// typeError returns an error that a validation has for every kind that the policy matches. One that it has only for
// some is how a sound policy looks when it tells a Pod from a Deployment.
func typeError(stored *Stored) error {
	kinds := len(resourcesOf(stored))
	for _, doubt := range doubts(stored) {
		if doubt.kinds >= kinds {
			return fmt.Errorf("%s has a type error at %s; a platform admin corrects the policy, or sets its annotation %s=false",
				doubt.field, doubt.text, v1alpha1.TypeCheckAnnotation)
		}
	}
	return nil
}

// A doubt is one finding of the type checker, and the number of kinds for which it has it.
type doubt struct {
	field, text string
	kinds       int
}

func doubts(stored *Stored) []doubt {
	if skipsTypeCheck(stored) || stored.Status.TypeChecking == nil {
		return nil
	}
	var all []doubt
	for _, warning := range stored.Status.TypeChecking.ExpressionWarnings {
		if !strings.HasSuffix(warning.FieldRef, ".expression") {
			continue
		}
		for _, match := range finding.FindAllStringSubmatch(warning.Warning, -1) {
			found := doubt{warning.FieldRef, match[1], strings.Count(warning.Warning, match[0])}
			if !blindSpot.MatchString(found.text) && !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	return all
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
