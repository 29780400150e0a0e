package tree

import (
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"banyan.dev/banyan/api/v1alpha1"
)

// ParseClusters reads names such as east,west, or a label selector such as env=prod.
func ParseClusters(text string) (*metav1.LabelSelector, error) {
	// An unset shell variable must not come to mean every cluster.
	if strings.Trim(text, ", ") == "" {
		return nil, errors.New("it is empty; leave the flag out for every cluster")
	}
	if !strings.ContainsAny(text, "=!(") {
		text = v1alpha1.ClusterLabel + " in (" + text + ")"
	}
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	// A LabelSelector has no "!=", and holds only one value for a key in matchLabels.
	selector := &metav1.LabelSelector{}
	for _, requirement := range requirements {
		key, values := requirement.Key(), requirement.Values().List()
		operator, known := selectorOperators[requirement.Operator()]
		_, repeated := selector.MatchLabels[key]
		switch {
		case !known:
			return nil, fmt.Errorf("%q is not a way to select clusters", requirement.String())
		case operator == metav1.LabelSelectorOpIn && len(values) == 1 && !repeated:
			metav1.AddLabelToSelector(selector, key, values[0])
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: values})
		}
	}
	return selector, nil
}

var selectorOperators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// SelectorText is empty for a selector that picks every cluster.
func SelectorText(selector *metav1.LabelSelector) string {
	if Implies(nil, selector) {
		return ""
	}
	return metav1.FormatLabelSelector(selector)
}
