package plan

import (
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

const addClusters = "add the Clusters, with their labels, to the files"

func (f Files) hasCluster() bool {
	return slices.ContainsFunc(f.Items, func(file File) bool { return kindOf(file.Object) == "Cluster" })
}

// findLacks names the changes that come to nothing only because the files are not the whole story.
func (p *planner) findLacks(hasCluster bool) {
	for _, e := range p.edits {
		p.findLacksOf(p.before, e.before, e.moves())
		p.findLacksOf(p.after, e.after, e.moves())
		if !hasCluster && e.before != nil && !apiequality.Semantic.DeepEqual(ClustersOf(e.before), ClustersOf(e.after)) {
			p.uncheckedf("the clusters that %s selects; %s", NameOf(e.before), addClusters)
		}
	}
	var unplaced []string
	for tenant := range p.tenants {
		for _, t := range []*tree.Tree{p.before, p.after} {
			for s := range t.InHome[*v1alpha1.Space](tenant) {
				if !placed(p.before, s) && !placed(p.after, s) && t.Path(tenant) != nil {
					unplaced = append(unplaced, s.Name)
				}
			}
		}
	}
	if len(unplaced) > 0 {
		p.uncheckedf("%s, which no cluster suits; %s", prose.Named("Space", distinct(unplaced)), addClusters)
	}
}

// findLacksOf takes one side of an edit, which may be nil, and the tree that it is in.
func (p *planner) findLacksOf(t *tree.Tree, object client.Object, moved bool) {
	var tenant string
	var grants []*v1alpha1.Grant
	switch object := object.(type) {
	case *v1alpha1.Tenant:
		if tenant = object.Name; moved {
			for _, above := range t.Lineage(object.Spec.Parent) {
				grants = slices.AppendSeq(grants, t.InHome[*v1alpha1.Grant](above))
			}
		}
	case *v1alpha1.Grant:
		tenant, grants = v1alpha1.TenantOf(object), append(grants, object)
	case *v1alpha1.Space, *v1alpha1.Guardrail, *v1alpha1.NamespaceNetwork:
		tenant = v1alpha1.TenantOf(object)
	default:
		return
	}
	if lineage := t.Lineage(tenant); t.Tenant(lineage[len(lineage)-1]) == nil {
		p.uncheckedf("all below tenant %q, which the files lack", lineage[len(lineage)-1])
		return
	}
	for _, grant := range grants {
		if !access.RoleExists(t, grant.Spec.Role) {
			p.uncheckedf("the Grants of ClusterRole %q, which the files lack", grant.Spec.Role)
		}
	}
}

func (e edit) moves() bool {
	before, was := e.before.(*v1alpha1.Tenant)
	after, is := e.after.(*v1alpha1.Tenant)
	return was && is && before.Spec.Parent != after.Spec.Parent
}

// ClustersOf returns the selector by which an object's people, namespaces or rules come to be in a cluster, or nil.
func ClustersOf(object metav1.Object) *metav1.LabelSelector {
	switch object := object.(type) {
	case *v1alpha1.Tenant:
		return object.Spec.Clusters
	case *v1alpha1.Grant:
		return object.Spec.Clusters
	case *v1alpha1.Space:
		return object.Spec.Clusters
	case *v1alpha1.Guardrail:
		return object.Spec.Clusters
	default:
		return nil
	}
}

func placed(t *tree.Tree, s *v1alpha1.Space) bool {
	stored, ok := Stored(t, s).(*v1alpha1.Space)
	return ok && slices.ContainsFunc(t.Clusters(), func(cluster *v1alpha1.Cluster) bool { return space.Wants(t, stored, cluster) })
}
