package view

import (
	"context"
	"slices"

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

// namedTenants returns the tenants that the caller's rules name.
func namedTenants(ctx context.Context, hub client.Client) ([]string, error) {
	rules, err := rulesIn(ctx, hub, nowhere)
	names := sets.New[string]()
	for _, rule := range rules {
		if slices.Contains(rule.APIGroups, v1alpha1.Group) && slices.Contains(rule.Resources, "tenants") {
			names.Insert(rule.ResourceNames...)
		}
	}
	return names.UnsortedList(), err
}

// Highest returns the highest tenants in whose homes the caller may create a resource, such as "spaces", sorted.
func (v *View) Highest(ctx context.Context, resource string) ([]string, error) {
	var highest []string
	tops := v.Tops()
	for level := tops; len(level) > 0; {
		allowed := make([]bool, len(level))
		if err := inParallel(ctx, level, func(ctx context.Context, i int, tenant string) (err error) {
			allowed[i], err = May(ctx, v.hub, "create", v1alpha1.Resource(resource), v1alpha1.HomeOf(tenant))
			return err
		}); err != nil {
			return nil, err
		}
		var below []string
		for i, tenant := range level {
			if allowed[i] {
				highest = append(highest, tenant)
			} else {
				below = append(below, v.Children(tenant)...)
			}
		}
		level = slices.DeleteFunc(below, func(tenant string) bool { return slices.Contains(tops, tenant) })
	}
	slices.Sort(highest)
	return highest, nil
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
	usable := make([]Namespace, len(namespaces))
	err = inParallel(ctx, namespaces, func(ctx context.Context, i int, namespace Namespace) error {
		allowed, err := May(ctx, cluster, "list", pods, namespace.Name)
		if err == nil && !allowed {
			// A custom role need not mention pods. Its rules are dearer to ask for.
			var rules []authorizationv1.ResourceRule
			rules, err = rulesIn(ctx, cluster, namespace.Name)
			allowed = len(rules) > len(clusterWide)
		}
		if allowed {
			usable[i] = namespace
		}
		return err
	})
	return slices.DeleteFunc(usable, func(namespace Namespace) bool { return namespace.Name == "" }), err
}
