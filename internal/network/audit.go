package network

import (
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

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
				ObjectMeta: metav1.ObjectMeta{Namespace: own.Namespace, Name: own.Name},
				Spec:       networkingv1.NetworkPolicySpec{Ingress: own.Spec.Ingress},
			}
		},
		Group: func(own *networkingv1.NetworkPolicy) string {
			if own == nil {
				return ""
			}
			return own.Namespace
		},
		Changed: func(event fleet.Event[*networkingv1.NetworkPolicy]) {
			if event.Before != nil || event.After != nil {
				v.touch(member.Namespaces.Named(event.Key.Namespace))
			}
		},
	}
}

func (v *views) touch(namespace *tree.Namespace) {
	if tenant := namespace.Tenant(); tenant != "" {
		hub.Touch[*v1alpha1.Tenant](v.hub, client.ObjectKey{Name: tenant})
	}
}

// tooWide returns the policies of a path's tenant that admission would refuse if its namespaces had these reaches,
// and whether all of its clusters are in sight.
func (v *views) tooWide(t *tree.Tree, path tree.Path, reachOf func(namespace string) Reach) (wide []string, whole bool) {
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
				if reachOf(namespace.Name).ceiling(t.Cluster(name), path, namespace.Name, *seen.listed.Load()).Check(own) != nil {
					wide = append(wide, name+"/"+own.Namespace+"/"+own.Name)
				}
			}
		}
	}
	slices.Sort(wide)
	return wide, whole
}

// warnOfWide tells whoever narrows an isolation of the policies that undo it, which may lie far below what they watch.
func warnOfWide(review *webhook.Review, wide []string) {
	if len(wide) > 0 {
		review.Warn("NetworkPolicies will go on letting in more than this isolation allows; narrow or delete %s", prose.List(wide))
	}
}

// audit reports the policies that admission would refuse now: those that are older than the tenant's isolation,
// or than their namespace's place in the tree. They are the tenant's, so nothing changes or deletes them.
func (v *views) audit(tenant *v1alpha1.Tenant) {
	var wide []string
	whole := hub.Read(v.hub, func(t *tree.Tree) (whole bool) {
		path := t.Path(tenant.Name)
		wide, whole = v.tooWide(t, path, func(namespace string) Reach { return Of(t, path, namespace) })
		return whole
	})
	switch {
	case !whole && meta.FindStatusCondition(tenant.Status.Conditions, v1alpha1.ConditionIsolated) != nil:
		// What was found in a cluster that is out of sight stands.
	case len(wide) == 0:
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionIsolated)
	default:
		meta.SetStatusCondition(&tenant.Status.Conditions, metav1.Condition{
			Type: v1alpha1.ConditionIsolated, Status: metav1.ConditionFalse, ObservedGeneration: tenant.Generation, Reason: v1alpha1.ReasonPolicyTooWide,
			Message: fmt.Sprintf("NetworkPolicies let in more than the tenant's isolation allows; narrow or delete %s", prose.List(wide)),
		})
	}
}
