package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

// kind is a kind of thing that can be described.
type kind string

const (
	kindTenant    kind = "tenant"
	kindNamespace kind = "namespace"
	kindSpace     kind = "space"
	kindCluster   kind = "cluster"
	kindGrant     kind = "grant"
)

// kinds is the order in which a bare name is tried.
var kinds = []kind{kindTenant, kindNamespace, kindSpace, kindCluster, kindGrant}

// target is the thing that is being described.
type target struct {
	session *session
	view    *view.View
	kind    kind
	name    string
	// tenant is the target, or the one that it belongs to. It is nil for a cluster.
	tenant *v1alpha1.Tenant
	// namespaces has an entry for each cluster that a namespace is in. It is empty for the other kinds.
	namespaces []view.Namespace
}

// section is one part of a description.
type section struct {
	// key names the section in JSON.
	key string
	// order places the section: the summary is 0, access 50, and the lists of children and namespaces 80 and 90.
	order int
	// describe returns nil if there is nothing to say. Its error is reported after the rest has been printed.
	describe func(ctx context.Context, t *target) (printable, error)
}

var sections = map[kind][]section{}

// registerSection adds a section to the descriptions of these kinds.
func registerSection(added section, of ...kind) {
	for _, kind := range of {
		sections[kind] = append(sections[kind], added)
		slices.SortStableFunc(sections[kind], func(a, b section) int { return a.order - b.order })
	}
}

func init() { registerCommand(describeCommand) }

func describeCommand(s *session) *cobra.Command {
	var output format
	var tenant string
	command := &cobra.Command{
		Use:   "describe [KIND] NAME",
		Short: "Show a tenant, namespace, Space, Grant or cluster, with all that holds for it",
		Long: `Show a tenant, namespace, Space, Grant or cluster, with all that holds for it.

KIND is tenant, namespace, space, cluster or grant. A bare name is tried as each, in that order.`,
		GroupID: groupSee,
		Example: `  banyan describe payments
  banyan describe namespace checkout
  banyan describe grant leads --tenant retail -o yaml`,
		Args: takes(1, 2),
		ValidArgsFunction: candidates(func(ctx context.Context, args []string) ([]string, error) {
			return s.completeTargets(ctx, args, tenant)
		}).complete,
		RunE: func(command *cobra.Command, args []string) error {
			found, err := s.find(command.Context(), args, tenant)
			if err != nil && tenant == "" {
				var outside description
				if outside, err = s.describeOutside(command.Context(), args, err); err == nil {
					return output.print(s.Out, outside)
				}
			}
			if err != nil {
				return err
			}
			described, incomplete := found.describe(command.Context())
			return errors.Join(output.print(s.Out, described), incomplete)
		},
	}
	s.addTenantFlag(command, &tenant, "The tenant that the namespace, Space or Grant belongs to")
	output.addFlag(command)
	return command
}

func parseKind(word string) (kind, error) {
	if word == "ns" {
		return kindNamespace, nil
	}
	if parsed := kind(strings.TrimSuffix(strings.ToLower(word), "s")); slices.Contains(kinds, parsed) {
		return parsed, nil
	}
	return "", fmt.Errorf("cannot describe a %q; the kinds are tenant, namespace, space, cluster and grant", word)
}

// find takes NAME, KIND NAME or KIND/NAME.
func (s *session) find(ctx context.Context, args []string, tenant string) (*target, error) {
	if len(args) == 1 {
		args = strings.SplitN(args[0], "/", 2)
	}
	name, tried, noun := args[len(args)-1], kinds, "tenant, namespace, Space, cluster or Grant"
	if len(args) == 2 {
		only, err := parseKind(args[0])
		if err != nil {
			return nil, err
		}
		tried, noun = []kind{only}, string(only)
	}
	for _, kind := range tried {
		all, err := s.targets(ctx, kind, tenant)
		if err != nil {
			return nil, err
		}
		switch owners := slices.Compact(slices.Sorted(slices.Values(all[name]))); {
		case len(owners) > 1:
			return nil, fmt.Errorf("%s each have a %s %q; choose one with --tenant", prose.Named("tenant", owners), kind, name)
		case len(owners) == 1:
			found := &target{session: s, view: s.seen, kind: kind, name: name, tenant: s.seen.Get(owners[0])}
			if kind == kindNamespace {
				found.namespaces, err = found.ownNamespaces(ctx)
			}
			return found, err
		}
	}
	return nil, notSeen(noun, name)
}

// targets returns the names of one kind that the caller sees, each with the tenants that have one of that name.
func (s *session) targets(ctx context.Context, of kind, tenant string) (map[string][]string, error) {
	v, tenants, err := s.subtree(ctx, tenant)
	if err != nil {
		return nil, err
	}
	if tenant != "" {
		tenants = []string{tenant}
	}
	owners := map[string][]string{}
	add := func(name, tenant string) { owners[name] = append(owners[name], tenant) }
	switch of {
	case kindTenant:
		for _, name := range tenants {
			add(name, name)
		}
	case kindNamespace:
		var namespaces []view.Namespace
		namespaces, err = v.Namespaces(ctx, tenants...)
		for _, namespace := range namespaces {
			add(namespace.Name, namespace.Tenant)
		}
	case kindSpace:
		err = v.Read(ctx, &v1alpha1.SpaceList{}, tenants...)
		for _, tenant := range tenants {
			for space := range v.InHome[*v1alpha1.Space](tenant) {
				add(space.Name, tenant)
			}
		}
	case kindGrant:
		var grants []*v1alpha1.Grant
		grants, err = v.Grants(ctx, tenants...)
		for _, grant := range grants {
			add(grant.Name, v1alpha1.TenantOf(grant))
		}
	case kindCluster:
		var clusters []string
		clusters, err = s.clusterNames(ctx, nil)
		for _, name := range clusters {
			add(name, "")
		}
	}
	return owners, err
}

func (s *session) completeTargets(ctx context.Context, args []string, tenant string) ([]string, error) {
	switch len(args) {
	case 0:
		words, err := s.completeTenants(ctx, nil)
		for _, kind := range kinds {
			words = append(words, string(kind))
		}
		return words, err
	case 1:
		kind, err := parseKind(args[0])
		if err != nil {
			return nil, err
		}
		all, err := s.targets(ctx, kind, tenant)
		return slices.Collect(maps.Keys(all)), err
	default:
		return nil, nil
	}
}

// description holds the target's kind and name, and the data of each section.
type description map[string]any

func (t *target) describe(ctx context.Context) (description, error) {
	described := description{"kind": t.kind, "name": t.name}
	var failures []error
	for _, section := range sections[t.kind] {
		part, err := section.describe(ctx, t)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", section.key, err))
		} else if part != nil {
			described[section.key] = part
		}
	}
	return described, errors.Join(failures...)
}

func (d description) print(p *page) {
	for _, section := range sections[d["kind"].(kind)] {
		if part, ok := d[section.key].(printable); ok {
			part.print(p)
		}
	}
}
