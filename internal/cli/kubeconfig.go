package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	clientcmdlatest "k8s.io/client-go/tools/clientcmd/api/latest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(kubeconfigCommand) }

func kubeconfigCommand(s *session) *cobra.Command {
	output := format("yaml")
	var clusters []string
	var file string
	var overwrite bool
	command := &cobra.Command{
		Use:   "kubeconfig [TENANT]",
		Short: "Print a kubeconfig with a context for each namespace that you may use",
		Long: `Print a kubeconfig with a context CLUSTER/NAMESPACE for each namespace that you may use, and one
named hub. All use your own login, so the output is as secret as your own kubeconfig.

A cluster that does not answer, or does not take your login, is left out, and the exit status is 1.`,
		GroupID: groupSee,
		Example: `  banyan kubeconfig --file ~/.kube/fleet
  kubectl --kubeconfig ~/.kube/fleet --context east/checkout get pods`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeFirst(s.completeTenants),
		RunE: func(command *cobra.Command, args []string) error {
			namespaces, err := s.namespaces(command.Context(), firstOf(args), clusters)
			if err != nil {
				return err
			}
			config, leftOut, err := s.kubeconfig(command.Context(), namespaces)
			if err != nil {
				return err
			}
			var text strings.Builder
			if err := output.encode(&text, config); err != nil {
				return err
			}
			if file == "" {
				_, err = fmt.Fprint(s.Out, text.String())
			} else if err = writeKubeconfig(file, text.String(), overwrite); err == nil {
				s.notef("Wrote %d contexts to %s.", len(config.Contexts), file)
			}
			if err == nil && len(leftOut) > 0 {
				return findingf("%s", strings.Join(leftOut, "\n"))
			}
			return err
		},
	}
	s.addClusterFlag(command, &clusters)
	command.Flags().StringVar(&file, "file", "", "Write to this new file, which only you can read")
	command.Flags().BoolVar(&overwrite, "overwrite", false, "Replace the file if it exists")
	output.addFlag(command)
	return command
}

// kubeconfig also says which clusters it has left out, and why.
func (s *session) kubeconfig(ctx context.Context, namespaces []view.Namespace) (_ *clientcmdv1.Config, leftOut []string, _ error) {
	hub, err := s.config()
	if err != nil {
		return nil, nil, err
	}
	var self authenticationv1.SelfSubjectReview
	if err := s.hubClient.Create(ctx, &self); err != nil {
		return nil, nil, err
	}
	caller := self.Status.UserInfo.Username
	byCluster := map[string][]view.Namespace{}
	for _, namespace := range namespaces {
		// A ServiceAccount exists in the hub alone, so its token is shown to no member.
		foreign := namespace.Cluster != v1alpha1.HubCluster && strings.HasPrefix(caller, serviceaccount.ServiceAccountUsernamePrefix)
		if !foreign && !namespace.Terminating {
			byCluster[namespace.Cluster] = append(byCluster[namespace.Cluster], namespace)
		}
	}

	config := view.NewKubeconfig(caller, hub)
	clusters := slices.Sorted(maps.Keys(byCluster))
	usable, failures := make([][]view.Namespace, len(clusters)), make([]error, len(clusters))
	var asking sync.WaitGroup
	for i, cluster := range clusters {
		member, err := s.member(byCluster[cluster][0])
		if failures[i] = err; err == nil {
			asking.Go(func() { usable[i], failures[i] = view.Usable(ctx, member, byCluster[cluster]) })
		}
	}
	asking.Wait()
	for i, cluster := range clusters {
		if failures[i] != nil {
			leftOut = append(leftOut, fmt.Sprintf("cluster %s is left out: %v", cluster, failures[i]))
			continue
		}
		for _, namespace := range usable[i] {
			config.Add(hub, namespace)
		}
	}

	versioned := &clientcmdv1.Config{}
	err = errors.Join(ctx.Err(), clientcmdlatest.Scheme.Convert(config.Config, versioned, nil))
	versioned.APIVersion, versioned.Kind = clientcmdlatest.Version, "Config"
	return versioned, leftOut, err
}

// writeKubeconfig replaces a file only when told to, and then in one step and with a mode of its own.
func writeKubeconfig(path, text string, overwrite bool) error {
	if _, err := os.Lstat(path); err == nil && !overwrite {
		return findingf("%s exists; choose another file, or pass --overwrite to replace all that it holds", path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".kubeconfig-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
