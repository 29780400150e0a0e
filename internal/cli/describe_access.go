package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerSection(section{key: "access", order: 50, describe: describeAccess}, kindTenant, kindNamespace)
}

// grantSummary is a Grant, and where it comes from.
type grantSummary struct {
	v1alpha1.GrantSpec `json:",inline"`

	Name      string    `json:"name"`
	Tenant    string    `json:"tenant"`
	Inherited bool      `json:"inherited,omitempty"`
	Status    readiness `json:"status"`
}

func grantSummaryOf(grant *v1alpha1.Grant, seenFrom string) grantSummary {
	return grantSummary{grant.Spec, grant.Name, v1alpha1.TenantOf(grant), v1alpha1.TenantOf(grant) != seenFrom, readinessOf(grant)}
}

func summarizeGrant(_ context.Context, t *target) (printable, error) {
	return grantSummaryOf(t.view.Tree.Get[*v1alpha1.Grant](v1alpha1.HomeOf(t.tenant.Name), t.name), t.tenant.Name), nil
}

func (g grantSummary) print(p *page) {
	p.field("Grant", g.Name)
	p.field("Tenant", g.Tenant)
	p.field("Role", g.Role)
	p.field("Subjects", strings.Join(access.SubjectNames(g.Subjects), ", "))
	p.field("Holds", cmp.Or(access.Limits(g.GrantSpec), "in every namespace of the subtree"))
	p.field("Status", g.Status.sentence())
}

// accessList is the Grants on a path, the root's first.
type accessList struct {
	Grants []grantSummary `json:"grants"`
	// Hidden are the tenants on the path whose Grants the caller may not read.
	Hidden []string `json:"hidden,omitempty"`
}

func describeAccess(ctx context.Context, t *target) (printable, error) {
	grants, err := t.view.Grants(ctx, t.path()...)
	if err == nil && t.kind == kindNamespace {
		err = t.view.ReadClusters(ctx)
	}
	list := accessList{Grants: []grantSummary{}, Hidden: t.view.Hidden(t.tenant.Name)}
	for _, grant := range grants {
		if t.kind != kindNamespace || slices.ContainsFunc(t.namespaces, func(namespace view.Namespace) bool { return view.MayHoldIn(t.view.Tree, grant, namespace) }) {
			list.Grants = append(list.Grants, grantSummaryOf(grant, t.tenant.Name))
		}
	}
	return list, err
}

func (l accessList) print(p *page) {
	p.heading("Access")
	if len(l.Grants) == 0 {
		p.row("no Grant")
	} else {
		p.row("SUBJECT", "ROLE", "FROM", "GRANT", "STATUS", "LIMITS")
	}
	for _, grant := range l.Grants {
		from := grant.Tenant
		if grant.Inherited {
			from += " (inherited)"
		}
		for _, subject := range grant.Subjects {
			p.row(subject.String(), grant.Role, from, grant.Name, grant.Status.word(), cmp.Or(access.Limits(grant.GrantSpec), "none"))
		}
	}
	if len(l.Hidden) > 0 {
		p.row("Grants of " + prose.Named("tenant", l.Hidden) + " hold here too, but you may not see them.")
	}
}
