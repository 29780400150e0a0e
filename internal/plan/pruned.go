package plan

import (
	"context"
	"maps"
	"slices"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/tree"
)

// pruned gathers the places from which each object, by its kind and name, is removed.
type pruned map[[2]string][]Place

func (p pruned) add(kind, name string, place Place) {
	key := [2]string{kind, name}
	p[key] = append(p[key], place)
}

func (p pruned) sorted() (all []Pruned) {
	for _, key := range sortedPairs(p) {
		all = append(all, Pruned{key[0], key[1], slices.SortedFunc(slices.Values(p[key]), Place.Compare)})
	}
	return all
}

func sortedPairs[V any](byPair map[[2]string]V) [][2]string {
	return slices.SortedFunc(maps.Keys(byPair), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
}

// prunes reports whether the manager would take from a namespace what it no longer compiles for it.
func prunes(o outcome) bool {
	return o.was.Existing != nil && o.will.Cluster != nil && (o.will.Fate == desired.Governed || o.will.Fate == desired.Outside)
}

// prunesCopies is also true in a cluster that the tenant may not use, of the kinds that are withdrawn from there.
func (p *planner) prunesCopies(o outcome, kind share.Kind) bool {
	return prunes(o) || (kind.Withdrawn && o.was.Existing != nil && o.will.Fate == desired.Stranded && p.after.Path(tenantOf(o.will)) != nil)
}

// findPrunedCopies finds the shared objects that namespaces would lose, as when they leave an ancestor.
func (p *planner) findPrunedCopies(ctx context.Context) {
	exposed := slices.DeleteFunc(slices.Clone(p.outcomes), func(o outcome) bool {
		return o.was.Existing == nil || o.was.Fate != desired.Governed || o.will.Fate == desired.Deleted ||
			(o.will.Fate == desired.Governed && maps.Equal(o.was.Labels, o.will.Labels) && o.was.Cluster == o.will.Cluster)
	})
	if len(exposed) == 0 {
		return
	}
	for _, kind := range share.BuiltIn {
		originals := p.originals(ctx, kind, exposed)
		for _, o := range exposed {
			if !p.prunesCopies(o, kind) {
				continue
			}
			for name := range copiesIn(p.before, o.was, originals).Difference(copiesIn(p.after, o.will, originals)) {
				p.pruned.add(kind.Name, name, o.Place)
			}
		}
	}
}

// originals returns, by tenant, what is shared of one kind from above some namespaces.
func (p *planner) originals(ctx context.Context, kind share.Kind, outcomes []outcome) map[string][]*share.Original {
	homes := sets.New[string]()
	for _, o := range outcomes {
		for _, tenant := range slices.Concat(o.was.Path, o.will.Path) {
			if p.Sees(tenant.Name) {
				homes.Insert(v1alpha1.HomeOf(tenant.Name))
			}
		}
	}
	originals := map[string][]*share.Original{}
	for _, object := range p.list(ctx, v1alpha1.HubCluster, "shared objects", metadataLike(kind.Object), sets.List(homes), selecting(v1alpha1.ShareLabel+"=true")) {
		if original := share.OriginalOf(kind, object); original != nil {
			originals[original.Tenant] = append(originals[original.Tenant], original)
		}
	}
	return originals
}

func metadataLike(object client.Object) client.ObjectList {
	kind, err := apiutil.GVKForObject(object, scheme.Scheme)
	utilruntime.Must(err)
	return metadataOf(kind)
}

func copiesIn(t *tree.Tree, want *desired.Namespace, originals map[string][]*share.Original) sets.Set[string] {
	names := sets.New[string]()
	for _, copied := range share.Copies(t, want, func(tenant string) []*share.Original { return slices.Clone(originals[tenant]) }) {
		if copied.Withheld == nil {
			names.Insert(copied.Name)
		}
	}
	return names
}
