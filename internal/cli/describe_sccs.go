package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerSection(section{key: "securityContextConstraints", order: 60, describe: describeSCCs}, kindNamespace)
}

// sccUse is one way in which a namespace's pods may use an SCC.
type sccUse struct {
	Name     string   `json:"name"`
	Subjects []string `json:"subjects"`
	// From is a Grant, or the SCC's own users and groups.
	From string `json:"from"`
}

// sccList is in the order in which pods try them, as far as the caller may know it.
type sccList struct {
	Uses []sccUse `json:"uses"`
	// AsShipped is true if the caller may not read the hub's SCCs, so that the built-in ones are taken to be unedited.
	AsShipped bool `json:"asShipped,omitempty"`
}

func describeSCCs(ctx context.Context, t *target) (printable, error) {
	listed, err := t.view.ReadSCCs(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := t.view.Grants(ctx, t.path()...)
	sccs, _ := podsecurity.InForce(t.view.Tree)
	list, rank := sccList{AsShipped: !listed}, map[string]int{}
	for i, scc := range sccs {
		rank[scc.Name] = i - len(sccs)
		if subjects := listedFor(scc, t.namespaces); len(subjects) > 0 {
			list.Uses = append(list.Uses, sccUse{scc.Name, subjects, "its users and groups"})
		}
	}
	for _, grant := range grants {
		name, isSCC := strings.CutPrefix(grant.Spec.Role, podsecurity.RoleOf(""))
		holds := func(namespace view.Namespace) bool { return mayHoldIn(t.view, grant, namespace) }
		if isSCC && !access.Expired(t.view.Tree, grant) && slices.ContainsFunc(t.namespaces, holds) {
			list.Uses = append(list.Uses, sccUse{name, subjectNames(grant.Spec.Subjects), "Grant " + grant.Name + " of " + v1alpha1.TenantOf(grant)})
		}
	}
	slices.SortStableFunc(list.Uses, func(a, b sccUse) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
	return list, err
}

// listedFor returns those of an SCC's own subjects that may be behind a pod in one of these namespaces.
func listedFor(scc *podsecurity.SCC, namespaces []view.Namespace) []string {
	if podsecurity.ForEveryone(scc) {
		return []string{"everyone"}
	}
	var subjects []string
	for _, namespace := range namespaces {
		subjects = append(subjects, podsecurity.SubjectsIn(scc, namespace.Cluster, namespace.Name)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(subjects)))
}

func (l sccList) print(p *page) {
	p.heading("SecurityContextConstraints")
	p.row("NAME", "FOR", "FROM")
	for _, use := range l.Uses {
		p.row(use.Name, prose.List(use.Subjects), use.From)
	}
	if l.AsShipped {
		p.row("You may not read the hub's SCCs, so the built-in ones are shown as shipped.")
	}
}
