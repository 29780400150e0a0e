package cli

import (
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/internal/tree"
)

// clusterSelector is the value of --clusters: names such as east,west, or a label selector such as env=prod.
type clusterSelector struct{ selector **metav1.LabelSelector }

func (s *session) addClustersFlag(command *cobra.Command, selector **metav1.LabelSelector, usage string) {
	command.Flags().Var(clusterSelector{selector}, "clusters", usage+": names such as east,west, or labels such as env=prod")
	completeFlag(command, "clusters", s.clusterNames)
}

func (c clusterSelector) String() string { return tree.SelectorText(*c.selector) }

func (c clusterSelector) Type() string { return "selector" }

func (c clusterSelector) Set(value string) (err error) {
	if *c.selector != nil {
		return errors.New("give it once, with commas")
	}
	*c.selector, err = tree.ParseClusters(value)
	return err
}
