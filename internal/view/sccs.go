package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/tree"
)

// ReadSCCs adds the SecurityContextConstraints, and reports whether the caller may list them.
func (v *View) ReadSCCs(ctx context.Context) (listed bool, err error) {
	var sccs securityv1.SecurityContextConstraintsList
	if err := v.hub.List(ctx, &sccs); apierrors.IsForbidden(err) {
		return false, nil
	} else if meta.IsNoMatchError(err) {
		// A hub that does without the API has only the built-in ones.
		return true, nil
	} else if err != nil {
		return false, err
	}
	return true, v.putAll(&sccs)
}

// SCCUse is one way in which a namespace's pods may use an SCC.
type SCCUse struct {
	Name     string   `json:"name"`
	Subjects []string `json:"subjects"`
	// From is a Grant, or the SCC's own users and groups.
	From string `json:"from"`
}

// SCCUses returns the ways in which these SCCs, which are in the order in which pods try them, and these Grants
// let pods run in the namespaces.
func SCCUses(t *tree.Tree, sccs []*podsecurity.SCC, grants []*v1alpha1.Grant, namespaces []Namespace) (uses []SCCUse) {
	rank := map[string]int{}
	for i, scc := range sccs {
		rank[scc.Name] = i - len(sccs)
		if subjects := listedFor(scc, namespaces); len(subjects) > 0 {
			uses = append(uses, SCCUse{scc.Name, subjects, "its users and groups"})
		}
	}
	for _, grant := range grants {
		name, isSCC := strings.CutPrefix(grant.Spec.Role, podsecurity.RoleOf(""))
		holds := func(namespace Namespace) bool { return MayHoldIn(t, grant, namespace) }
		if isSCC && !access.Expired(t, grant) && slices.ContainsFunc(namespaces, holds) {
			uses = append(uses, SCCUse{name, access.SubjectNames(grant.Spec.Subjects), "Grant " + grant.Name + " of " + v1alpha1.TenantOf(grant)})
		}
	}
	slices.SortStableFunc(uses, func(a, b SCCUse) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
	return uses
}

// listedFor returns those of an SCC's own subjects that may be behind a pod in one of these namespaces.
func listedFor(scc *podsecurity.SCC, namespaces []Namespace) []string {
	if podsecurity.ForEveryone(scc) {
		return []string{"everyone"}
	}
	var subjects []string
	for _, namespace := range namespaces {
		subjects = append(subjects, podsecurity.SubjectsIn(scc, namespace.Cluster, namespace.Name)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(subjects)))
}

// MayHoldIn takes a Grant's choice of clusters to match where the caller may not read the cluster's labels.
func MayHoldIn(t *tree.Tree, grant *v1alpha1.Grant, namespace Namespace) bool {
	cluster, names := t.Cluster(namespace.Cluster), grant.Spec.Namespaces
	return (len(names) == 0 || slices.Contains(names, namespace.Name)) && (cluster == nil || access.Reaches(t, v1alpha1.TenantOf(grant), grant.Spec, cluster))
}
