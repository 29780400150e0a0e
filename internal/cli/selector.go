package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"banyan.dev/banyan/api/v1alpha1"
)

// clusterSelector is the value of --clusters: names such as east,west, or a label selector such as env=prod.
type clusterSelector struct{ selector **metav1.LabelSelector }

func (s *session) addClustersFlag(command *cobra.Command, selector **metav1.LabelSelector, usage string) {
	command.Flags().Var(clusterSelector{selector}, "clusters", usage+": names such as east,west, or labels such as env=prod")
	completeFlag(command, "clusters", s.clusterNames)
}

func (c clusterSelector) String() string { return selectorText(*c.selector) }

func (c clusterSelector) Type() string { return "selector" }

func (c clusterSelector) Set(value string) (err error) {
	if *c.selector != nil {
		return errors.New("give it once, with commas")
	}
	*c.selector, err = parseClusters(value)
	return err
}

func parseClusters(text string) (*metav1.LabelSelector, error) {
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
