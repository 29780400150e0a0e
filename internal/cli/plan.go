package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
	"banyan.dev/banyan/internal/prose"
)

func init() { registerCommand(planCommand) }

type planning struct {
	*session

	files, against, deleted files
	prune                   bool
	selector, resume        string
	contexts                memberContexts
	output                  format
}

func planCommand(s *session) *cobra.Command {
	p := &planning{session: s}
	command := &cobra.Command{
		Use:   "plan -f DIR",
		Short: "Show what applying manifests to the hub would do",
		Long: `Show what applying manifests to the hub would do: who gains and loses what and where, budgets that would be
passed, clusters and domains lost, namespaces deleted, and running pods that would be refused when next created.

It changes nothing, and reads with your own rights. With --against it needs no cluster.
It exits with 1 if the change can harm a workload, or if something could not be checked.`,
		GroupID: groupSee,
		Example: `  banyan plan -f tenants/
  banyan plan -f tenants/ --prune -l kustomize.toolkit.fluxcd.io/name=tenants
  banyan plan -f tenants/ --against ../main/tenants/ -o markdown`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			made, err := p.plan(command.Context())
			if err != nil {
				// A finding would pass for a plan.
				return failure{err}
			}
			if err := p.output.printPlan(s.Out, made); err != nil {
				return err
			}
			p.warnOfSpellings(made)
			return verdictOn(made)
		},
	}
	flags := command.Flags()
	p.files.addFlag(command, "The manifests to apply")
	flags.StringArrayVar((*[]string)(&p.against), "against", nil, "Compare with these manifests, and not with the hub; what only they have is deleted")
	flags.StringArrayVar((*[]string)(&p.deleted), "delete", nil, "Manifests of objects to delete, as for kubectl delete -f")
	flags.BoolVar(&p.prune, "prune", false, "Also delete the Tenants, and what homes hold, that the files lack in the subtrees that they name")
	flags.StringVarP(&p.selector, "selector", "l", "", "Prune only the objects with these labels")
	flags.StringVar(&p.resume, "resume", "", "Plan the resumption of this paused cluster, and no files")
	completeFlag(command, "resume", s.clusterNames)
	p.contexts.addFlag(command)
	p.output.addFlag(command, markdown)
	for _, flag := range []string{"delete", "prune", "context-for"} {
		command.MarkFlagsMutuallyExclusive("against", flag)
	}
	for _, flag := range []string{"filename", "against", "delete", "prune"} {
		command.MarkFlagsMutuallyExclusive("resume", flag)
	}
	return command
}

func (p *planning) plan(ctx context.Context) (*plan.Plan, error) {
	switch err := readsStdinOnce(p.files, p.against, p.deleted); {
	case p.resume == "" && len(p.files)+len(p.deleted) == 0:
		return nil, errors.New("name the manifests with -f")
	case p.selector != "" && !p.prune:
		return nil, errors.New("-l narrows --prune; pass that too")
	case err != nil:
		return nil, err
	}
	var files live.Application
	var against plan.Files
	for _, each := range []struct {
		paths []string
		into  *plan.Files
	}{{p.files, &files.Apply}, {p.deleted, &files.Delete}, {p.against, &against}} {
		documents, err := manifest.Read(each.paths, p.In)
		if err != nil {
			return nil, err
		}
		// It is what a failed command leaves in a pipe. Only the side before may be empty, as it is for a first change.
		if len(each.paths) > 0 && len(documents) == 0 {
			if each.into != &against {
				return nil, fmt.Errorf("there is no object in %s", prose.List(each.paths))
			}
			p.notef("Warning: there is no object in %s, so all is new", prose.List(each.paths))
		}
		if *each.into, err = plan.ReadFiles(documents); err != nil {
			return nil, err
		}
	}
	if len(p.against) > 0 {
		return plan.Between(ctx, against, files.Apply, time.Now()), nil
	}

	if p.prune {
		var err error
		if files.Prune, err = labels.Parse(p.selector); err != nil {
			return nil, fmt.Errorf("-l: %w", err)
		}
	}
	hub, err := p.openHub(ctx, p.contexts)
	if err != nil {
		return nil, err
	}
	if p.resume != "" {
		return hub.Resume(ctx, p.resume)
	}
	change, err := hub.Change(ctx, files)
	if err != nil {
		return nil, err
	}
	return hub.Plan(ctx, change)
}

// warnOfSpellings explains a name that looks like another, and is not.
func (s *session) warnOfSpellings(p *plan.Plan) {
	names := sets.New[string]()
	for _, access := range p.Access {
		if !norm.NFC.IsNormalString(access.Subject.Name) {
			names.Insert(access.Subject.Name)
		}
	}
	for _, name := range sets.List(names) {
		s.notef("Warning: to Kubernetes, %+q is not %+q, though they look the same", name, norm.NFC.String(name))
	}
}

func (s *session) openHub(ctx context.Context, contexts memberContexts) (*live.Hub, error) {
	login, err := s.login(ctx, contexts)
	if err != nil {
		return nil, err
	}
	return live.Open(ctx, login)
}

// verdictOn is a finding unless a plan is known to be harmless.
func verdictOn(p *plan.Plan) error {
	switch {
	case p.Harms():
		return findingf("this change can harm workloads")
	case len(p.Unchecked) > 0:
		return findingf("the plan may be incomplete, since not all was checked")
	default:
		return nil
	}
}
