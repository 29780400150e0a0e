package network

import (
	"cmp"
	"context"
	"net/netip"
	"reflect"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

type controller struct {
	hub   *hub.Hub
	views *views
}

// Setup keeps isolation in force, and refuses what would loosen it.
func Setup(h *hub.Hub) {
	h.Fleet.Generates(fleet.Kind{Object: &networkingv1.NetworkPolicy{}})
	c := controller{h, setupViews(h)}

	h.OnChange(tenantChanged)
	h.OnChange(func(change *hub.Change, before, after *v1alpha1.NamespaceNetwork) {
		own := cmp.Or(after, before)
		change.Everywhere(fleet.Task{Kind: fleet.NamespaceTask, Name: own.Name})
		if tenant := change.Tree.Tenant(v1alpha1.TenantOf(own)); tenant != nil {
			change.Touch(tenant)
		}
	})
	h.OnOutcome(func(member *fleet.Member, task fleet.Task) {
		if tenant := member.Namespaces.Named(task.Name).Tenant(); tenant != "" && task.Kind == fleet.NamespaceTask {
			h.Touch[*v1alpha1.NamespaceNetwork](client.ObjectKey{Namespace: v1alpha1.HomeOf(tenant), Name: task.Name})
		}
	})
	h.Reconcile(c.reportTenant)
	h.Reconcile(c.reportNamespace)
	h.Webhook.Validate(v1alpha1.Resource("tenants"), c.reviewTenant)
	h.Webhook.Validate(v1alpha1.Resource("namespacenetworks"), c.reviewNamespace)
	h.Webhook.Validate(v1alpha1.Resource("clusters"), c.reviewCluster)
}

// tenantChanged follows a subtree into, or out of, what its receivers are openable to.
func tenantChanged(change *hub.Change, before, after *v1alpha1.Tenant) {
	if before != nil && after != nil && before.Spec.Parent == after.Spec.Parent && after.DeletionTimestamp == nil {
		return
	}
	for receiver := range receivers(change.Tree, change.Tree.Subtree(cmp.Or(after, before).Name)) {
		change.Namespaces(receiver)
		change.TouchSubtree(receiver)
	}
}

func (c controller) reportTenant(_ context.Context, pass *hub.Pass, tenant *v1alpha1.Tenant) error {
	tenant.Status.Network = c.hub.Read(func(t *tree.Tree) v1alpha1.NetworkInForce { return OfTenant(t, t.Path(tenant.Name)).InForce() })
	c.views.audit(pass, tenant)
	return nil
}

func (c controller) reportNamespace(_ context.Context, pass *hub.Pass, own *v1alpha1.NamespaceNetwork) error {
	var clusters []string
	verdict := c.hub.Read(func(t *tree.Tree) hub.Verdict {
		path, detached := t.Trace(v1alpha1.TenantOf(own))
		if detached != nil {
			return hub.Verdict(*detached)
		}
		if err := CheckNamespace(t, path, nil, own); err != nil {
			return hub.Verdict{Reason: v1alpha1.ReasonInvalid, Message: err.Error()}
		}
		if clusters = t.ClusterNames(path.MayUse); len(clusters) == 0 {
			return hub.Verdict{Reason: v1alpha1.ReasonNoCluster, Message: "its tenant may use no cluster"}
		}
		return hub.Verdict{}
	})
	if verdict.Reason == "" {
		verdict = pass.Progress(clusters, func(*tree.Tree, *fleet.Member) []fleet.Task {
			return []fleet.Task{{Kind: fleet.NamespaceTask, Name: own.Name}}
		})
	}
	if verdict.InForce() {
		wide := c.hub.Read(func(t *tree.Tree) leaks {
			all, _ := c.views.leaksOf(t, t.Path(v1alpha1.TenantOf(own)))
			return slices.DeleteFunc(all.enforced(), func(l leak) bool { return l.namespace.Name != own.Name })
		})
		if len(wide) > 0 {
			verdict = wide.verdict()
		}
	}
	pass.SetReady(own, verdict)
	return nil
}

// reviewTenant only warns. What refuses a Tenant is in tenant.Rules.
func (c controller) reviewTenant(_ context.Context, review *webhook.Review, before, after *v1alpha1.Tenant) error {
	if after == nil {
		return nil
	}
	return c.hub.Read(func(t *tree.Tree) error {
		warnOfMissing(t, review, after.Name, after.Spec.Network.AllowFrom)
		if before != nil && (before.Spec.Parent != after.Spec.Parent || !reflect.DeepEqual(before.Spec.Network, after.Spec.Network)) {
			var all leaks
			for _, path := range t.PathsAfter(after) {
				wide, _ := c.views.leaksOf(t, path)
				all = append(all, wide...)
			}
			warnOfWide(review, all)
		}
		return nil
	})
}

func (c controller) reviewNamespace(ctx context.Context, review *webhook.Review, before, after *v1alpha1.NamespaceNetwork) error {
	tenant, err := c.hub.HomeTenant(ctx, cmp.Or(after, before).Namespace)
	if err == nil {
		err = c.hub.CatchUp(ctx, tenant)
	}
	if err != nil && before == nil {
		return err
	}
	refusal := c.hub.Read(func(t *tree.Tree) error { return AuthorizeNamespace(t, access.CallerOf(review), tenant, before, after) })
	if err := review.UnlessAdmin(refusal); err != nil {
		return err
	}
	warnOfWide(review, c.hub.Read(func(t *tree.Tree) leaks {
		path := t.Path(tenant)
		wide, _ := c.views.tooWide(t, path, func(namespace string) Reach {
			if namespace == cmp.Or(after, before).Name {
				return ofNamespace(t, OfTenant(t, path), after)
			}
			return Of(t, path, namespace)
		})
		return wide
	}))
	if after == nil {
		return nil
	}
	if !slices.ContainsFunc(c.hub.Fleet.Members(), func(member *fleet.Member) bool { return member.Namespaces.Named(after.Name).Tenant() == tenant }) {
		review.Warn("tenant %q has no namespace %q for now; this will hold when it has", tenant, after.Name)
	}
	return c.hub.Read(func(t *tree.Tree) error {
		warnOfMissing(t, review, tenant, after.Spec.AllowFrom)
		return CheckNamespace(t, t.Path(tenant), before, after)
	})
}

func warnOfMissing(t *tree.Tree, review *webhook.Review, receiver string, peers []v1alpha1.Peer) {
	for _, peer := range peers {
		if tenant, _ := peer.Split(); tenant != receiver && t.Tenant(tenant) == nil {
			review.Warn("allowFrom %s lets in nobody until there is a tenant %q; a namespace is named as tenant/namespace", peer, tenant)
		}
	}
}

// reviewCluster only warns, since what a cluster trusts is an admin's to say.
func (c controller) reviewCluster(_ context.Context, review *webhook.Review, _, after *v1alpha1.Cluster) error {
	if after == nil {
		return nil
	}
	spec := after.Spec.Network
	private := slices.DeleteFunc(prefixes(spec.TrustedCIDRs), func(cidr netip.Prefix) bool {
		return cidr.Addr().Is4() && !slices.ContainsFunc(privateRanges, cidr.Overlaps)
	})
	if len(private) > 0 && len(spec.PodCIDRs) == 0 {
		review.Warn("a pod with an address in %s would reach every tenant; if there can be one, set spec.network.podCIDRs", prose.List(texts(private)))
	}
	if member, _ := c.hub.Fleet.Member(after.Name); member != nil {
		for _, name := range spec.TrustedNamespaces {
			if tenant := member.Namespaces.Named(name).Tenant(); tenant != "" {
				review.Warn("the trusted namespace %s belongs to tenant %q, whose pods there reach every tenant", name, tenant)
			}
		}
	}
	return nil
}
