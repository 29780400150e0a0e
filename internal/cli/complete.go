package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
)

// completionTimeout keeps a hub that does not answer from holding up the shell.
const completionTimeout = 5 * time.Second

// candidates gives the words that may come next, after these arguments.
type candidates func(ctx context.Context, args []string) ([]string, error)

func (c candidates) complete(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	words, err := c(ctx, args)
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
	}
	// Some shells expand what they are offered, so users' text with a special character is not offered.
	return slices.DeleteFunc(sets.List(sets.New(words...)), func(word string) bool {
		return !strings.HasPrefix(word, typed) || plain(word) != word || strings.ContainsAny(word, "$`\\\"'<>|&;(){}*?! ")
	}), cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(command *cobra.Command, flag string, words candidates) {
	utilruntime.Must(command.RegisterFlagCompletionFunc(flag, words.complete))
}

// completeFirst completes a command's only argument.
func completeFirst(words candidates) cobra.CompletionFunc {
	return candidates(func(ctx context.Context, args []string) ([]string, error) {
		if len(args) > 0 {
			return nil, nil
		}
		return words(ctx, args)
	}).complete
}

func oneOf(words ...string) candidates {
	return func(context.Context, []string) ([]string, error) { return words, nil }
}

func (s *session) completeContexts(context.Context, []string) ([]string, error) {
	config, err := s.flags.ToRawKubeConfigLoader().RawConfig()
	return slices.Collect(maps.Keys(config.Contexts)), err
}

func (s *session) completeTenants(ctx context.Context, _ []string) ([]string, error) {
	_, tenants, err := s.subtree(ctx, "")
	return tenants, err
}

// clusterNames gives the Clusters that the caller may list, and those that the caller's tenants may use.
func (s *session) clusterNames(ctx context.Context, _ []string) (names []string, _ error) {
	v, tenants, err := s.subtree(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, tenant := range tenants {
		names = append(names, v.Get(tenant).Status.Clusters...)
	}
	err = v.ReadClusters(ctx)
	for cluster := range v.In[*v1alpha1.Cluster]("") {
		names = append(names, cluster.Name)
	}
	return names, err
}

// addTenantFlag adds --tenant, and completes it.
func (s *session) addTenantFlag(command *cobra.Command, tenant *string, usage string) {
	command.Flags().StringVarP(tenant, "tenant", "t", "", usage)
	completeFlag(command, "tenant", s.completeTenants)
}
