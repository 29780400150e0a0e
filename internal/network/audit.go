package network

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

// auditInterval is how often a Tenant that waits for a policy further down looks again.
const auditInterval = 5 * time.Second

func (v *views) ownPolicies(member *fleet.Member) *fleet.Mirror[*networkingv1.NetworkPolicy, string] {
	return &fleet.Mirror[*networkingv1.NetworkPolicy, string]{
		Object:   &networkingv1.NetworkPolicy{},
		Selector: "!" + v1alpha1.GeneratedLabel,
		Trim: func(object client.Object) *networkingv1.NetworkPolicy {
			own := object.(*networkingv1.NetworkPolicy)
			if new(Ceiling).Check(own) == nil {
				return nil
			}
			return &networkingv1.NetworkPolicy{
				Namespace: own.Namespace, Name: own.Name,
				Spec: networkingv1.NetworkPolicySpec{Ingress: own.Spec.Ingress},
			}
		},
		Group: namespaceOf,
		Changed: func(event fleet.Event[*networkingv1.NetworkPolicy]) {
			if event.Before != nil || event.After != nil {
				v.touch(member.Namespaces.Named(event.Key.Namespace))
			}
		},
	}
}

func namespaceOf(p *networkingv1.NetworkPolicy) string {
	if p == nil {
		return ""
	}
	return p.Namespace
}

func (v *views) touch(namespace *tree.Namespace) {
	if tenant := namespace.Tenant(); tenant != "" {
		v.hub.Touch[*v1alpha1.Tenant](client.ObjectKey{Name: tenant})
		v.hub.Touch[*v1alpha1.NamespaceNetwork](client.ObjectKey{Namespace: v1alpha1.HomeOf(tenant), Name: namespace.Name})
	}
}

// A leak is a tenant's own policy that admission would refuse now: it is older than the isolation, or than its
// namespace's place in the tree. It is the tenant's, so nothing changes or deletes it.
type leak struct {
	cluster   string
	namespace *tree.Namespace
	policy    string
}

type leaks []leak

func (all leaks) String() string {
	names := make([]string, len(all))
	for i, l := range all {
		names[i] = l.cluster + "/" + l.namespace.Name + "/" + l.policy
	}
	slices.Sort(names)
	return prose.List(names)
}

func (all leaks) verdict() hub.Verdict {
	return hub.Verdict{Reason: v1alpha1.ReasonPolicyTooWide, Message: fmt.Sprintf("NetworkPolicies let in more than the isolation allows; narrow or delete %s", all)}
}

// enforced leaves out those where rules only warn, and so no isolation is to be in force.
func (all leaks) enforced() leaks {
	return slices.DeleteFunc(slices.Clone(all), func(l leak) bool { return l.namespace.Warn() })
}

// tooWide returns the leaks that a path's tenant would have if its namespaces had these reaches,
// and whether all of its clusters are in sight.
func (v *views) tooWide(t *tree.Tree, path tree.Path, reachOf func(namespace string) Reach) (wide leaks, whole bool) {
	whole = true
	for _, name := range t.ClusterNames(path.MayUse) {
		member, _ := v.hub.Fleet.Member(name)
		seen := v.of(member)
		if seen == nil {
			whole = false
			continue
		}
		for _, namespace := range member.Namespaces.In(path.Tenant().Name) {
			for _, own := range seen.policies.In(namespace.Name) {
				if reachOf(namespace.Name).ceiling(t.Cluster(name), path, namespace.Name, seen.layout.Load().hosts).Check(own) != nil {
					wide = append(wide, leak{name, namespace, own.Name})
				}
			}
		}
	}
	return wide, whole
}

// leaksOf is tooWide for the reaches that the tree gives.
func (v *views) leaksOf(t *tree.Tree, path tree.Path) (wide leaks, whole bool) {
	return v.tooWide(t, path, func(namespace string) Reach { return Of(t, path, namespace) })
}

// warnOfWide tells whoever narrows an isolation of the policies that undo it, which may lie far below what they watch.
func warnOfWide(review *webhook.Review, wide leaks) {
	if len(wide) > 0 {
		review.Warn("NetworkPolicies will go on letting in more than this isolation allows; narrow or delete %s", wide)
	}
}

// audit reports a tenant's leaks, and takes back the Ready that the Tenant's earlier step has given it.
func (v *views) audit(pass *hub.Pass, tenant *v1alpha1.Tenant) {
	var own, below leaks
	var whole bool
	stored := v.hub.Read(func(t *tree.Tree) *v1alpha1.Tenant {
		own, whole = v.leaksOf(t, t.Path(tenant.Name))
		stored := cmp.Or(t.Tenant(tenant.Name), tenant)
		// A change waits for the whole subtree. After that, nothing done further down takes an ancestor's Ready away.
		if v1alpha1.IsReady(tenant) && !v1alpha1.IsReady(stored) {
			for _, name := range t.Subtree(tenant.Name)[1:] {
				wide, _ := v.leaksOf(t, t.Path(name))
				below = append(below, wide.enforced()...)
			}
		}
		return stored
	})

	switch {
	case !whole && meta.FindStatusCondition(tenant.Status.Conditions, v1alpha1.ConditionIsolated) != nil:
		// What was found in a cluster that is out of sight stands.
	case len(own) == 0:
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionIsolated)
	default:
		own.verdict().Record(tenant, v1alpha1.ConditionIsolated)
	}

	if len(below) > 0 {
		pass.After(auditInterval)
	}
	if all := append(own.enforced(), below...); len(all) > 0 && v1alpha1.IsReady(tenant) {
		// Going by way of true would renew the time of the transition, and so write on every pass.
		if before := meta.FindStatusCondition(stored.Status.Conditions, v1alpha1.ConditionReady); before != nil {
			*v1alpha1.Ready(tenant) = *before
		}
		all.verdict().Record(tenant, v1alpha1.ConditionReady)
	}
}
