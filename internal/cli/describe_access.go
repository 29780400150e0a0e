package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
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
	return grantSummaryOf(tree.Get[*v1alpha1.Grant](t.view.Tree, v1alpha1.HomeOf(t.tenant.Name), t.name), t.tenant.Name), nil
}

func (g grantSummary) print(p *page) {
	p.field("Grant", g.Name)
	p.field("Tenant", g.Tenant)
	p.field("Role", g.Role)
	p.field("Subjects", strings.Join(subjectNames(g.Subjects), ", "))
	p.field("Holds", cmp.Or(limitsOf(g.GrantSpec), "in every namespace of the subtree"))
	p.field("Status", g.Status.sentence())
}

func subjectNames(subjects []v1alpha1.Subject) []string {
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = subject.String()
	}
	return names
}

// limitsOf words how a Grant differs from one that holds for good in every namespace of the subtree.
func limitsOf(spec v1alpha1.GrantSpec) string {
	var limits []string
	if spec.Scope != "" && spec.Scope != v1alpha1.ScopeNamespaces {
		limits = append(limits, "with scope "+string(spec.Scope))
	}
	if len(spec.Namespaces) > 0 {
		limits = append(limits, "in "+prose.Named("namespace", spec.Namespaces))
	}
	if selector := selectorText(spec.Clusters); selector != "" {
		limits = append(limits, "in clusters with "+selector)
	}
	if spec.ExpiresAt != nil {
		limits = append(limits, "until "+timestamp(spec.ExpiresAt.Time))
	}
	return strings.Join(limits, ", ")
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
		if t.kind != kindNamespace || slices.ContainsFunc(t.namespaces, func(namespace view.Namespace) bool { return mayHoldIn(t.view, grant, namespace) }) {
			list.Grants = append(list.Grants, grantSummaryOf(grant, t.tenant.Name))
		}
	}
	return list, err
}

// mayHoldIn takes a Grant's choice of clusters to match where the caller may not read the cluster's labels.
func mayHoldIn(v *view.View, grant *v1alpha1.Grant, namespace view.Namespace) bool {
	cluster, names := v.Cluster(namespace.Cluster), grant.Spec.Namespaces
	return (len(names) == 0 || slices.Contains(names, namespace.Name)) && (cluster == nil || access.Reaches(v.Tree, v1alpha1.TenantOf(grant), grant.Spec, cluster))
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
			p.row(subject.String(), grant.Role, from, grant.Name, grant.Status.word(), cmp.Or(limitsOf(grant.GrantSpec), "none"))
		}
	}
	if len(l.Hidden) > 0 {
		p.row("Grants of " + prose.Named("tenant", l.Hidden) + " hold here too, but you may not see them.")
	}
}
