package view

import (
	"context"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// nowhere is no tenant's home or namespace, so a review of rules in it gives the cluster-wide ones alone.
const nowhere = v1alpha1.HomePrefix + "-nowhere"

func rulesIn(ctx context.Context, c client.Client, namespace string) ([]authorizationv1.ResourceRule, error) {
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	err := c.Create(ctx, review)
	return review.Status.ResourceRules, err
}

// May asks a cluster whether the caller may do something, in a namespace or, with none, in all of it.
func May(ctx context.Context, c client.Client, verb string, resource schema.GroupResource, namespace string) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: namespace},
	}}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// namedSubtrees returns the names in each of the caller's rules on Tenants. For each tenant in which they have a
// Grant, one holds that tenant and then all below it.
func namedSubtrees(ctx context.Context, hub client.Client) (subtrees [][]string, _ error) {
	rules, err := rulesIn(ctx, hub, nowhere)
	for _, rule := range rules {
		if slices.Contains(rule.APIGroups, v1alpha1.Group) && slices.Contains(rule.Resources, "tenants") && len(rule.ResourceNames) > 0 {
			subtrees = append(subtrees, rule.ResourceNames)
		}
	}
	return subtrees, err
}

// Highest returns the highest tenants in whose homes the caller may create a resource, such as "spaces", sorted.
// It is for a caller who may not list Tenants. Where Grants give the right, its work does not grow with their subtrees.
func Highest(ctx context.Context, hub client.Client, resource string) ([]string, error) {
	subtrees, err := namedSubtrees(ctx, hub)
	if err != nil {
		return nil, err
	}
	tops := sets.New[string]()
	for _, subtree := range subtrees {
		tops.Insert(subtree[0])
	}
	allowed, err := mayCreateIn(ctx, hub, resource, tops.UnsortedList())
	if err == nil && len(allowed) == 0 {
		// A binding that was made by hand can be in any home.
		allowed, err = mayCreateIn(ctx, hub, resource, sets.New(slices.Concat(subtrees...)...).Difference(tops).UnsortedList())
	}
	if err != nil {
		return nil, err
	}
	tenants, err := getTenants(ctx, hub, allowed)
	v := newView(time.Now(), false, tenants)
	return slices.DeleteFunc(v.Tenants(), func(tenant string) bool { return slices.ContainsFunc(v.Lineage(tenant)[1:], v.Sees) }), err
}

// mayCreateIn returns those of some tenants in whose homes the caller may create a resource.
func mayCreateIn(ctx context.Context, hub client.Client, resource string, tenants []string) ([]string, error) {
	return filter(ctx, tenants, func(ctx context.Context, tenant string) (bool, error) {
		return May(ctx, hub, "create", v1alpha1.Resource(resource), v1alpha1.HomeOf(tenant))
	})
}

// Usable returns those of one cluster's namespaces in which the caller has a role. It asks the cluster, because
// a Grant shows a whole subtree even where it gives a role in only a part.
func Usable(ctx context.Context, cluster client.Client, namespaces []Namespace) ([]Namespace, error) {
	pods := schema.GroupResource{Resource: "pods"}
	if everywhere, err := May(ctx, cluster, "list", pods, ""); everywhere || err != nil {
		return namespaces, err
	}
	clusterWide, err := rulesIn(ctx, cluster, nowhere)
	if err != nil {
		return nil, err
	}
	return filter(ctx, namespaces, func(ctx context.Context, namespace Namespace) (bool, error) {
		if allowed, err := May(ctx, cluster, "list", pods, namespace.Name); allowed || err != nil {
			return allowed, err
		}
		// A custom role need not mention pods. Its rules are dearer to ask for.
		rules, err := rulesIn(ctx, cluster, namespace.Name)
		return len(rules) > len(clusterWide), err
	})
}

// filter tests items in parallel, and keeps their order.
func filter[T any](ctx context.Context, items []T, test func(context.Context, T) (bool, error)) (kept []T, _ error) {
	passed := make([]bool, len(items))
	err := inParallel(ctx, items, func(ctx context.Context, i int, item T) (err error) {
		passed[i], err = test(ctx, item)
		return err
	})
	for i, item := range items {
		if passed[i] {
			kept = append(kept, item)
		}
	}
	return kept, err
}
