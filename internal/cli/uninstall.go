package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/uninstall"
	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(uninstallCommand) }

const leasePoll = 250 * time.Millisecond

type uninstaller struct {
	*session

	options            uninstall.Options
	contexts           map[string]string
	yes, dryRun, alone bool
	output             format
}

func uninstallCommand(s *session) *cobra.Command {
	u := &uninstaller{session: s}
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Take Banyan's policies, webhooks and access out of every cluster, and leave workloads running",
		Long: `Take Banyan's policies, webhooks and access out of every cluster. It deletes no workload, namespace or CRD.

Stop the manager first. The command shows what goes and what stays, and asks before it changes
anything. Run it again to finish a cluster that was out of reach.`,
		GroupID: groupFleet,
		Example: `  banyan uninstall --dry-run
  helm uninstall banyan --namespace banyan-system && banyan uninstall`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return u.run(command.Context()) },
	}
	flags := command.Flags()
	flags.BoolVar(&u.dryRun, "dry-run", false, "Only show what goes and what stays")
	flags.BoolVar(&u.yes, "yes", false, "Do not ask")
	flags.BoolVar(&u.options.KeepAccess, "keep-access", false, "Keep people's RoleBindings in tenants' namespaces, although no policy bounds them any more")
	flags.BoolVar(&u.options.KeepQuotas, "keep-quotas", false, "Keep each namespace's present share of its budgets as a fixed quota")
	flags.BoolVar(&u.alone, "alone", false, "Clean just the current context: a cluster that has left, or whose hub or CRDs are gone")
	flags.StringToStringVar(&u.contexts, "member-context", nil, "Reach a member by your own context, as CLUSTER=CONTEXT, and not by the manager's credential")
	u.output.addFlag(command)
	return command
}

// site is one cluster's part in uninstalling. With neither a survey nor a problem, it is done already.
type site struct {
	*uninstall.Survey `json:",inline"`

	Name    string `json:"name"`
	Problem string `json:"problem,omitempty"`

	// member is nil for the hub, and secret if the member has none.
	member *v1alpha1.Cluster
	secret *corev1.Secret
}

func (u *uninstaller) run(ctx context.Context) error {
	plan, hub, err := u.look(ctx)
	if err != nil {
		return err
	}
	if err := u.output.print(u.Out, plan); err != nil {
		return err
	}
	if u.dryRun {
		if err := managerStopped(ctx, hub); err != nil {
			u.notef("Before you uninstall: %v", err)
		}
		return plan.unfinished("cannot be cleaned")
	}
	if err := managerStopped(ctx, hub); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if !u.yes {
		fmt.Fprint(u.ErrOut, "\nType uninstall to go on: ")
		if answer, _ := bufio.NewReader(u.In).ReadString('\n'); strings.TrimSpace(answer) != "uninstall" {
			return findingf("nothing was changed; pass --yes to go on without being asked")
		}
	}

	// The hub's webhook would refuse every change to a Cluster, so the hub is first.
	if err := plan.Clusters[0].Remove(ctx); err != nil {
		return failure{fmt.Errorf("the hub is partly cleaned, and no member is; run this again: %w", err)}
	}
	if err := abandonAll(ctx, hub, plan.held...); err != nil {
		return failure{fmt.Errorf("removing finalizers on the hub; run this again: %w", err)}
	}
	if err := uninstall.RetractReady(ctx, hub); err != nil {
		return failure{fmt.Errorf("setting Ready to false on the hub; run this again: %w", err)}
	}
	plan.eachMember(func(member *site) error { return member.clean(ctx, hub) })
	if err := managerStopped(ctx, hub); err != nil {
		return fmt.Errorf("run this again, because %w", err)
	}
	for _, cleaned := range plan.Clusters {
		if cleaned.Problem == "" {
			u.notef("Cluster %s is clean.", cleaned.Name)
		}
	}
	return plan.unfinished("was not cleaned, and Banyan's policies and access may still be in force there")
}

func abandonAll(ctx context.Context, hub client.Client, objects ...client.Object) error {
	return uninstall.Each(ctx, objects, func(ctx context.Context, object client.Object) error { return abandon(ctx, hub, object) })
}

// awaitLease returns when the lease has ended or been renewed. `helm uninstall` takes the manager's rights
// before its pods, so it cannot give the lease up.
func (u *uninstaller) awaitLease(ctx context.Context, hub client.Client) error {
	holder, first, err := uninstall.Leader(ctx, hub)
	if err != nil || holder == "" || u.dryRun {
		return err
	}
	u.notef("Waiting for the manager's lease, which ends at %s unless it is renewed.", timestamp(first))
	return wait.PollUntilContextCancel(ctx, leasePoll, false, func(ctx context.Context) (bool, error) {
		holder, until, err := uninstall.Leader(ctx, hub)
		return holder == "" || !until.Equal(first), err
	})
}

func managerStopped(ctx context.Context, hub client.Client) error {
	holder, until, err := uninstall.Leader(ctx, hub)
	if err != nil || holder == "" {
		return err
	}
	return findingf("the manager %s is running, and would put everything back; stop it, as with `helm uninstall`. If it has just stopped, its lease ends at %s",
		holder, timestamp(until))
}

func (u *uninstaller) look(ctx context.Context) (*uninstallPlan, client.Client, error) {
	config, err := u.config()
	if err != nil {
		return nil, nil, err
	}
	plan := &uninstallPlan{Clusters: []*site{{Name: v1alpha1.HubCluster}}, options: u.options}
	hub, err := u.hub(ctx)
	switch notHub := errors.Is(err, view.ErrNotHub); {
	case notHub && u.alone:
		plan.Clusters[0].Name = config.Host
		hub, err = view.Connect(config)
	case notHub:
		err = fmt.Errorf("%w. If its hub or Banyan's CRDs are gone, clean it with --alone", err)
	case err == nil && u.alone:
		err = errors.New("--alone is for a cluster that has no hub, and this one is a hub")
	case err == nil:
		// Until its lease ends, a manager may write what the survey would miss.
		if err = u.awaitLease(ctx, hub); err == nil {
			err = plan.load(ctx, hub)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for name := range u.contexts {
		if !slices.ContainsFunc(plan.Clusters[1:], func(member *site) bool { return member.Name == name }) {
			return nil, nil, fmt.Errorf("--member-context names %q, which is no member", name)
		}
	}
	if plan.Clusters[0].Survey, err = u.survey(ctx, config, false); err != nil {
		return nil, nil, err
	}
	plan.eachMember(func(member *site) error { return u.lookAt(ctx, hub, member) })
	return plan, hub, nil
}

func (u *uninstaller) survey(ctx context.Context, config *rest.Config, asManager bool) (*uninstall.Survey, error) {
	survey, err := uninstall.Look(ctx, config, asManager, u.options)
	if err != nil {
		return nil, err
	}
	if err = survey.CheckCaller(ctx); errors.Is(err, uninstall.ErrOwnAccess) {
		return nil, finding{err}
	}
	return survey, err
}

func (u *uninstaller) lookAt(ctx context.Context, hub client.Client, s *site) error {
	config, secret, err := cluster.CredentialOf(ctx, hub, s.member)
	s.secret = secret
	name, own := u.contexts[s.Name]
	if own {
		config, err = u.configFrom(&genericclioptions.ConfigFlags{KubeConfig: u.flags.KubeConfig, Context: &name})
	}
	var identity fleet.Identity
	if err == nil {
		config.QPS, config.Timeout = -1, u.requestTimeout
		identity, err = fleet.Identify(ctx, config)
	}
	// The finalizer goes once a member is clean, and its credential after that.
	switch clean := !controllerutil.ContainsFinalizer(s.member, v1alpha1.Finalizer) || s.member.Status.ID == ""; {
	case !own && clean && (apierrors.IsNotFound(err) || apierrors.IsUnauthorized(err)):
		return nil
	case err != nil:
		return err
	case s.member.Status.ID != "" && identity.ID != s.member.Status.ID:
		return fmt.Errorf("the cluster at %s is another than the one that joined", config.Host)
	case s.member.Status.PausedAt != "" && !own:
		return errors.New("it is paused, so another hub may be managing it")
	}
	survey, err := u.survey(ctx, config, !own)
	if err != nil {
		return err
	}
	if !own {
		if foreign, err := restore.IsForeign(ctx, hub, survey.Client()); err != nil {
			return err
		} else if foreign {
			return errors.New("another hub managed it last, and may still do so")
		}
	}
	s.Survey = survey
	return nil
}

// clean leaves the Cluster itself, so that joining again restores its settings.
func (s *site) clean(ctx context.Context, hub client.Client) error {
	if s.Survey != nil {
		if err := s.Remove(ctx); err != nil {
			return err
		}
	}
	if err := abandonAll(ctx, hub, s.member); err != nil {
		return err
	}
	if s.Survey != nil {
		if err := cluster.Revoke(ctx, s.Client(), s.secret); err != nil {
			return err
		}
	}
	return deleteJoinedSecret(ctx, hub, s.member)
}

// eachMember works on the members that have had no problem, side by side, and records theirs.
func (p *uninstallPlan) eachMember(work func(*site) error) {
	var group sync.WaitGroup
	for _, member := range p.Clusters[1:] {
		if member.Problem == "" {
			group.Go(func() {
				if err := work(member); err != nil {
					member.Problem = err.Error()
				}
			})
		}
	}
	group.Wait()
}

func (p *uninstallPlan) unfinished(outcome string) error {
	var lines, names []string
	for _, member := range p.Clusters {
		if member.Problem != "" {
			lines, names = append(lines, fmt.Sprintf("cluster %s %s: %s", member.Name, outcome, member.Problem)), append(names, member.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return findingf("%s\nRun this again when you can reach %s, if need be with --member-context. For one that is gone for good, run `banyan leave NAME --force`",
		strings.Join(lines, "\n"), prose.List(names))
}
