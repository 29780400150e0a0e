package tenant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

func (c controller) review(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Tenant) error {
	if err := c.hub.CatchUp(ctx, cmp.Or(after, before).Spec.Parent); err != nil {
		return err
	}
	refusal := c.hub.Read(func(t *tree.Tree) error { return Authorize(t, access.CallerOf(review), before, after) })
	if err := review.UnlessAdmin(refusal); err != nil {
		return err
	}
	if after == nil {
		return c.checkEmpty(ctx, before.Name)
	}
	if before == nil {
		if err := c.reviewName(ctx, review, after); err != nil {
			return err
		}
	}
	err := c.hub.Read(func(t *tree.Tree) error {
		if parent := after.Spec.Parent; parent != "" && t.Tenant(parent) == nil {
			review.Warn("tenant %q waits for its parent %q, and grants nothing until that exists", after.Name, parent)
		}
		return Check(t, before, after)
	})
	if err != nil {
		return err
	}
	return c.askRules(review, before, after)
}

// askRules returns the first refusal.
func (c controller) askRules(review *webhook.Review, before, after *v1alpha1.Tenant) (err error) {
	for _, rule := range Rules {
		if rule.Check != nil {
			err = c.hub.Read(func(t *tree.Tree) error { return rule.Check(t, before, after) })
		} else {
			err = review.UnlessAdmin(c.hub.Read(func(t *tree.Tree) error { return rule.Authorize(t, access.CallerOf(review), before, after) }))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reviewName runs before the API server notices that a Tenant already exists, so it looks for itself.
func (c controller) reviewName(ctx context.Context, review *webhook.Review, tenant *v1alpha1.Tenant) error {
	if err := c.hub.Client.Get(ctx, client.ObjectKeyFromObject(tenant), &v1alpha1.Tenant{}); err == nil {
		return apierrors.NewAlreadyExists(resource, tenant.Name)
	} else if !apierrors.IsNotFound(err) {
		return err
	}

	var home *tree.Namespace
	var live corev1.Namespace
	if err := c.hub.Client.Get(ctx, client.ObjectKey{Name: v1alpha1.HomeOf(tenant.Name)}, &live); err == nil {
		home = tree.NamespaceOf(&live)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if home != nil && home.Terminating {
		return fmt.Errorf("the home %s of an earlier tenant %q is still being deleted; try again in a moment", home.Name, tenant.Name)
	}
	if home != nil {
		// That parent's owners may have put anything there.
		if parent := home.Annotations[v1alpha1.ParentAnnotation]; parent != "" && parent != tenant.Spec.Parent {
			return fmt.Errorf("the name %q is taken: its home %s is set aside for another parent; choose another name, or have a platform admin delete that namespace or its annotation %s",
				tenant.Name, home.Name, v1alpha1.ParentAnnotation)
		}
	}
	hasNamespaces := slices.ContainsFunc(c.hub.Fleet.Members(), func(member *fleet.Member) bool { return member.Namespaces.Count(tenant.Name) > 0 })
	refusal := c.hub.Read(func(t *tree.Tree) error { return CheckNameIsFree(t, tenant, home, hasNamespaces) })
	if err := review.UnlessAdmin(refusal); err != nil {
		return err
	}
	if home == nil {
		review.OnceAdmitted(func(ctx context.Context) error { return c.makeHome(ctx, tenant) })
	}
	return nil
}

// makeHome returns when the home exists and the parent's people are bound in it. Of two requests for one name,
// only one creates it.
func (c controller) makeHome(ctx context.Context, tenant *v1alpha1.Tenant) error {
	home := &corev1.Namespace{
		Name:   v1alpha1.HomeOf(tenant.Name),
		Labels: map[string]string{v1alpha1.HomeLabel: tenant.Name},
	}
	if tenant.Spec.Parent != "" {
		home.Annotations = map[string]string{v1alpha1.ParentAnnotation: tenant.Spec.Parent}
	}
	if err := c.hub.Client.Create(ctx, home); apierrors.IsAlreadyExists(err) {
		return apierrors.NewAlreadyExists(resource, tenant.Name)
	} else if err != nil {
		return fmt.Errorf("making the home %s: %w", home.Name, err)
	}
	onHub, health := c.hub.AwaitMember(ctx, v1alpha1.HubCluster)
	if !health.Connected() {
		return nil
	}
	onHub.Namespaces.Wrote(home)
	return onHub.Await(ctx, fleet.Task{Kind: fleet.NamespaceTask, Name: home.Name})
}

// checkEmpty refuses to delete a tenant that has, or may have, anything below it.
func (c controller) checkEmpty(ctx context.Context, name string) error {
	var children v1alpha1.TenantList
	var spaces v1alpha1.SpaceList
	if err := errors.Join(
		c.hub.Client.List(ctx, &children, client.MatchingFields{"spec.parent": name}),
		c.hub.Client.List(ctx, &spaces, client.InNamespace(v1alpha1.HomeOf(name))),
	); err != nil {
		return err
	}
	var childNames, spaceNames []string
	for _, child := range children.Items {
		if child.DeletionTimestamp == nil {
			childNames = append(childNames, child.Name)
		}
	}
	for _, space := range spaces.Items {
		spaceNames = append(spaceNames, space.Name)
	}
	namespaces, unreachable := c.namespacesOf(ctx, name)

	var holdings []string
	for noun, names := range map[string][]string{"child tenant": childNames, "Space": spaceNames, "namespace": namespaces} {
		if len(names) > 0 {
			holdings = append(holdings, prose.Named(noun, names))
		}
	}
	if slices.Sort(holdings); len(holdings) > 0 {
		return fmt.Errorf("tenant %q still has %s; move or delete them first", name, strings.Join(holdings, "; "))
	}
	if len(unreachable) > 0 {
		return fmt.Errorf("tenant %q may have namespaces in unreachable %s; wait, or ask a platform admin to set the annotation %s=true on it",
			name, prose.Named("cluster", unreachable), v1alpha1.ForceAnnotation)
	}
	return nil
}

func (c controller) namespacesOf(ctx context.Context, tenant string) (namespaces, unreachable []string) {
	path := c.hub.Read(func(t *tree.Tree) tree.Path { return t.Path(tenant) })
	for _, cluster := range c.hub.Read((*tree.Tree).Clusters) {
		member, _ := c.hub.Fleet.Member(cluster.Name)
		if path.MayUse(cluster) {
			var health fleet.Health
			if member, health = c.hub.AwaitMember(ctx, cluster.Name); !health.Connected() {
				unreachable = append(unreachable, cluster.Name)
			}
		}
		if member == nil {
			continue
		}
		for _, namespace := range member.Namespaces.In(tenant) {
			if !namespace.Terminating {
				namespaces = append(namespaces, cluster.Name+"/"+namespace.Name)
			}
		}
	}
	slices.Sort(namespaces)
	return namespaces, unreachable
}
