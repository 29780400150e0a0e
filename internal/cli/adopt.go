package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
)

func init() { registerCommand(adoptCommand) }

type adopter struct {
	previewer

	request  live.Request
	selector string
	force    bool
}

// adoption is what adopt shows before it acts.
type adoption struct {
	Namespaces []plan.Place `json:"namespaces"`
	Plan       *plan.Plan   `json:"plan"`
	// OnceEnforced is the plan of both steps together, for namespaces whose rules are to warn for now.
	OnceEnforced *plan.Plan `json:"onceEnforced,omitempty"`
}

func (a adoption) print(p *page) {
	planTables{a.Plan}.print(p)
	if a.OnceEnforced != nil {
		later := *a.OnceEnforced
		later.Objects, later.Namespaces, later.Access = nil, nil, nil
		p.row()
		if !later.Harms() && len(later.Unchecked) == 0 {
			p.row("Once enforced: no running pod or host would be refused, and no budget passed.")
		} else {
			p.row("Once enforced:")
			planTables{&later}.print(p)
		}
	}
	p.row()
}

func adoptCommand(s *session) *cobra.Command {
	a := &adopter{writer: &writer{session: s}}
	command := &cobra.Command{
		Use:   "adopt NAMESPACE... --tenant TENANT",
		Short: "Bring existing namespaces into the tree, with rules that only warn at first",
		Long: `Bring existing namespaces into the tree. It takes a platform admin, and shows a plan before it acts.

They get their tenant's people at once, and its rules only warn: nothing is refused, changed or cut off.
Run it again with --enforce to make the rules hold. That stops at a plan that can harm a workload, unless forced.`,
		GroupID: groupFleet,
		Example: `  banyan adopt billing invoices --tenant payments --cluster east --dry-run
  banyan adopt -l team=payments --tenant payments
  banyan adopt --tenant payments --enforce`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			a.request.Names = args
			switch {
			case a.request.Tenant == "" && !a.request.Enforce:
				return errors.New("name the tenant with --tenant")
			case len(args) == 0 && a.selector == "" && (!a.request.Enforce || a.request.Tenant == ""):
				return errors.New("name the namespaces, or select them with -l")
			case len(args) > 0 && a.selector != "":
				return errors.New("name the namespaces or select them with -l, not both")
			}
			if a.request.Selector, err = labels.Parse(a.selector); err != nil {
				return fmt.Errorf("-l: %w", err)
			}
			if a.selector != "" && a.request.Selector.Empty() {
				return errors.New("-l is blank, and would select every namespace")
			}
			return a.adopt(command.Context())
		},
	}
	a.addTenantFlag(command, &a.request.Tenant, "The tenant that gets them; with --enforce, only this tenant's own")
	a.addClusterFlag(command, &a.request.Clusters)
	command.Flags().StringVarP(&a.selector, "selector", "l", "", "Take the namespaces with these labels")
	command.Flags().BoolVar(&a.request.Enforce, "enforce", false, "Make the rules hold in namespaces where they only warn")
	command.Flags().BoolVar(&a.force, "force", false, "Enforce though the plan shows harm, or is incomplete")
	a.writer.addFlags(command)
	a.addConfirmFlag(command)
	return command
}

func (a *adopter) adopt(ctx context.Context) error {
	hub, err := a.openHub(ctx, a.contexts)
	if err != nil {
		return err
	}
	found, err := hub.Find(ctx, a.request)
	if errors.As(err, &live.Refusal{}) {
		return finding{err}
	} else if err != nil {
		return err
	}
	shown := adoption{Namespaces: found.Places()}
	if shown.Plan, err = hub.Plan(ctx, found.Change(!a.request.Enforce)); err != nil {
		return err
	}
	if !a.request.Enforce && len(shown.Namespaces) > 0 {
		if shown.OnceEnforced, err = hub.Plan(ctx, found.Change(false)); err != nil {
			return err
		}
	}
	if err := a.output.print(a.Out, shown); err != nil || len(shown.Namespaces) == 0 {
		return err
	}
	if err := verdictOn(shown.Plan); err != nil && a.request.Enforce && !a.force {
		return fmt.Errorf("%w, so nothing was changed; mend what it shows, or pass --force", err)
	}
	if err := a.ask(ctx); err != nil {
		return err
	}
	return a.label(ctx, found)
}

// label goes on past a namespace that it cannot change.
func (a *adopter) label(ctx context.Context, found *live.Adoption) error {
	var failures []error
	var done []plan.Place
	for _, place := range found.Places() {
		var err error
		switch a.dryRun {
		case "":
			err = found.Label(ctx, place)
		case dryRunServer:
			err = found.Label(ctx, place, client.DryRunAll)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("namespace %s was not changed: %w", place, err))
			continue
		}
		if done = append(done, place); a.request.Enforce {
			a.sayf("namespace %s has its rules enforced", place)
		} else {
			a.sayf("namespace %s is in tenant %q, with rules that only warn", place, a.request.Tenant)
		}
	}
	if !a.request.Enforce && len(done) > 0 && a.dryRun == "" {
		a.notef("Note: to make the rules hold, run `banyan adopt --tenant %s --enforce`", a.request.Tenant)
	}
	return errors.Join(append(failures, a.await(ctx, func(ctx context.Context, _ client.Client) (string, error) {
		for ; len(done) > 0; done = done[1:] {
			if pending, err := found.Pending(ctx, done[0]); pending != "" || err != nil {
				return pending, err
			}
		}
		return "", nil
	}))...)
}
