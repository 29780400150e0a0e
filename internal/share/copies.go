package share

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

// MaxOriginals is the most objects of one kind that one tenant shares. The oldest count.
const MaxOriginals = 100

var errTooMany = fmt.Errorf("a tenant shares at most %d objects of one kind; merge some, or share them from lower in the tree", MaxOriginals)

// Copy is what becomes of one original in one namespace.
type Copy struct {
	*Original
	// Withheld says why the namespace gets none, though the original selects it.
	Withheld error
}

// Copies returns what a namespace gets of one kind, given the originals of that kind in each tenant's home.
// It includes invalid originals, whose copies are neither written nor removed.
func Copies(t *tree.Tree, want *desired.Namespace, originals func(tenant string) []*Original) []Copy {
	var copies []Copy
	// The highest tenant to share a name holds it, so nothing below replaces what an ancestor has handed down.
	holders := map[string]string{}
	for _, tenant := range want.Path {
		for _, original := range limited(originals(tenant.Name)) {
			if original.Invalid == nil && !original.selects(want) {
				continue
			}
			next := Copy{Original: original}
			if holder, held := holders[original.Name]; held {
				next.Withheld = fmt.Errorf("tenant %q shares one of that name; rename yours", holder)
			} else if original.Invalid == nil {
				next.Withheld = checkCopy(t, want, original)
			}
			if next.Withheld == nil {
				holders[original.Name] = tenant.Name
			}
			copies = append(copies, next)
		}
	}
	return copies
}

// limited sorts one tenant's originals of one kind, and makes those past MaxOriginals invalid.
// They are not dropped, or labelling an older object would delete the copies of a newer one.
func limited(originals []*Original) []*Original {
	slices.SortFunc(originals, func(a, b *Original) int { return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.Name, b.Name)) })
	for i := MaxOriginals; i < len(originals); i++ {
		beyond := *originals[i]
		beyond.Invalid = errTooMany
		originals[i] = &beyond
	}
	return originals
}

func (o *Original) selects(want *desired.Namespace) bool {
	cluster := labels.Set{}
	maps.Copy(cluster, want.Cluster.Labels)
	cluster[v1alpha1.ClusterLabel] = want.Cluster.Name
	return o.clusters.Matches(cluster) && o.namespaces.Matches(labels.Set(want.Labels)) && (o.Kind.Inert || !want.Existing.Warn())
}

// checkCopy stands in for admission, which lets the manager's NetworkPolicies by.
func checkCopy(t *tree.Tree, want *desired.Namespace, original *Original) error {
	if policy, ok := original.template.(*networkingv1.NetworkPolicy); ok {
		return network.CheckPolicy(t, want, policy)
	}
	return nil
}
