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

// audit reports the policies that admission would refuse now: those that are older than the tenant's isolation,
// or than their namespace's place in the tree. They are the tenant's, so nothing changes or deletes them.
func (v *views) audit(tenant *v1alpha1.Tenant) {
	var wide []string
	whole := hub.Read(v.hub, func(t *tree.Tree) bool {
		path := t.Path(tenant.Name)
		for _, name := range t.ClusterNames(path.MayUse) {
			member, _ := v.hub.Fleet.Member(name)
			seen := v.of(member)
			if seen == nil {
				// What was found in a cluster that is out of sight stands, and the others may still add to it.
				if meta.FindStatusCondition(tenant.Status.Conditions, v1alpha1.ConditionIsolated) != nil {
					return false
				}
				continue
			}
			for _, namespace := range member.Namespaces.In(tenant.Name) {
				for _, own := range seen.policies.In(namespace.Name) {
					if CeilingOf(t, t.Cluster(name), path, namespace.Name, *seen.listed.Load()).Check(own) != nil {
						wide = append(wide, name+"/"+own.Namespace+"/"+own.Name)
					}
				}
			}
		}
		return true
	})
	switch slices.Sort(wide); {
	case !whole:
	case len(wide) == 0:
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionIsolated)
	default:
		meta.SetStatusCondition(&tenant.Status.Conditions, metav1.Condition{
			Type: v1alpha1.ConditionIsolated, Status: metav1.ConditionFalse, ObservedGeneration: tenant.Generation, Reason: v1alpha1.ReasonPolicyTooWide,
			Message: fmt.Sprintf("NetworkPolicies let in more than the tenant's isolation allows; narrow or delete %s", prose.List(wide)),
		})
	}
}
