package guardrail

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

// CheckPlace refuses a new Guardrail that a tenant has no room for, and a new choice of clusters that it may not use.
func CheckPlace(t *tree.Tree, tenant string, before, after *v1alpha1.Guardrail) error {
	if before == nil {
		if err := CheckRoom(t, tenant); err != nil {
			return err
		}
	} else if apiequality.Semantic.DeepEqual(before.Spec.Clusters, after.Spec.Clusters) {
		return nil
	}
	return t.CheckClusters(t.Path(tenant), after.Spec.Clusters)
}

// review asks for an owner on a change to the metadata too, since an ownerReference can have a Guardrail deleted.
func (c controller) review(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Guardrail) error {
	sameSpec := before != nil && after != nil && apiequality.Semantic.DeepEqual(before.Spec, after.Spec)
	if sameSpec && before.DeletionTimestamp != nil {
		return nil
	}
	tenant, err := c.hub.HomeTenant(ctx, cmp.Or(after, before).Namespace)
	if err != nil {
		return err
	}
	refusal := c.hub.Read(func(t *tree.Tree) error { return Authorize(t, access.CallerOf(review), tenant) })
	if err := review.UnlessAdmin(refusal); err != nil || after == nil || sameSpec {
		return err
	}
	if err := c.hub.Read(func(t *tree.Tree) error { return CheckPlace(t, tenant, before, after) }); err != nil {
		return err
	}
	return c.reviewPolicy(ctx, review, after)
}

// reviewPolicy reads the policy afresh, since it may have come in the same kubectl apply.
func (c controller) reviewPolicy(ctx context.Context, review *webhook.Review, guardrail *v1alpha1.Guardrail) error {
	stored := &Stored{}
	if err := c.hub.Client.Get(ctx, client.ObjectKey{Name: guardrail.Spec.Policy}, stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	if stored.UID == "" || !bindable(stored) {
		stored = nil
	}
	switch problem := c.hub.Read(func(t *tree.Tree) *Problem { return Check(t, guardrail, stored) }); {
	case problem == nil || problem.Reason == v1alpha1.ReasonProgressing:
		return CheckScope(c.hub.Client.RESTMapper(), stored)
	case problem.Reason == v1alpha1.ReasonPolicyMissing:
		// An admin may apply or restore the two in any order.
		review.Warn("this Guardrail does nothing for now: %s", problem)
		return review.UnlessAdmin(fmt.Errorf("%w. It has: %s", problem, strings.Join(c.hub.Read(Policies), ", ")))
	default:
		return problem
	}
}

// CheckScope refuses a policy whose resources are known, every one, to be cluster-scoped.
func CheckScope(mapper meta.RESTMapper, stored *Stored) error {
	isClusterScoped := func(resource schema.GroupResource) bool {
		kind, err := mapper.KindFor(resource.WithVersion(""))
		if err != nil {
			return false
		}
		mapping, err := mapper.RESTMapping(kind.GroupKind())
		return err == nil && mapping.Scope.Name() == meta.RESTScopeNameRoot
	}
	for resource := range resourcesOf(stored) {
		if !isClusterScoped(resource) {
			return nil
		}
	}
	return unbindable(stored, errClusterScoped)
}
