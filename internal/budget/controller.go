// Package budget holds a subtree to one limit across clusters, with no gatekeeper on the path of a workload.
//
// Every namespace under a budget has a ResourceQuota, and together they hold no more than any budget above them.
// Allocate says where room should be and which writes are safe. The keeper takes room first, records on the hub
// what each cluster is to hold, and only then gives.
package budget

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

const (
	guardTask    fleet.TaskKind = "budget-guard"
	webhooksTask fleet.TaskKind = "budget-webhooks"
)

// Setup plugs the concern into the manager.
func Setup(h *hub.Hub, roster *restore.Roster) {
	k := newKeeper(h, roster)
	roster.OnChange(k.askAll)
	h.Go(k.run)
	h.AddLimiter(k.limit)
	h.IdleUnless(k.busy)
	h.Fleet.Generates(fleet.Kind{Object: &corev1.LimitRange{}})
	setupAdmission(h, k)

	h.OnConnect(func(ctx context.Context, _ *hub.Change, member *fleet.Member) { k.connect(ctx, member) })
	h.OnHealth(func(string) { k.askAll() })
	h.OnNamespace(k.namespaceChanged)
	h.OnChange(k.tenantChanged)
	h.OnChange(func(_ *hub.Change, before, after *v1alpha1.Space) {
		k.treeChanged(v1alpha1.TenantOf(cmp.Or(after, before)))
	})
	h.OnChange(func(change *hub.Change, _, _ *v1alpha1.Cluster) { k.treeChanged(change.Tree.Subtree("")...) })
	h.Reconcile(k.setStatus)
	h.Webhook.Validate(v1alpha1.Resource("tenants"), k.reviewMove)
	h.Webhook.Validate(v1alpha1.Resource("spaces"), k.reviewSpace)
}

func (k *keeper) tenantChanged(change *hub.Change, before, after *v1alpha1.Tenant) {
	name := cmp.Or(after, before).Name
	affected := change.Tree.Subtree(name)
	// Only a new leaf under no budget is sure to change nothing.
	if before == nil && len(affected) == 1 && !hasBudget(after) && topOf(change.Tree.Path(name)) == nil {
		return
	}
	if before != nil {
		affected = append(affected, before.Spec.Parent)
	}
	k.mu.Lock()
	if after == nil || k.moves[name].to == after.Spec.Parent {
		delete(k.moves, name)
	}
	k.mu.Unlock()
	k.treeChanged(affected...)
	change.Everywhere(fleet.Task{Kind: webhooksTask})
}

func (k *keeper) namespaceChanged(member *fleet.Member, before, after *tree.Namespace) {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := k.sites[member.Name]
	if s == nil || s.member != member {
		return
	}
	if before != nil && (after == nil || after.UID != before.UID) {
		delete(s.accounts, before.Name)
	}
	k.ask(before.Tenant(), 0)
	k.ask(after.Tenant(), 0)
}

func setupAdmission(h *hub.Hub, k *keeper) {
	guard := h.Compiler(func(*tree.Tree, *v1alpha1.Cluster, *fleet.Member, string) []client.Object { return statusGuard() })
	guard.First = true
	h.Handle(guardTask, hub.PerCluster, guard)

	// Each cluster has a URL of its own, since a review does not say where it comes from.
	var served sync.Map
	h.Handle(webhooksTask, hub.PerCluster, h.Compiler(func(t *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		name := "lend/" + member.Name
		if _, known := served.LoadOrStore(name, true); !known {
			h.Webhook.Handle(name, &admission.Webhook{Handler: lender{k, member.Name}})
		}
		if member.IsHub() {
			return webhooks(t, h.Webhook.FromHub(name))
		}
		address := h.Webhook.URL(name)
		if !reaches(member.Config.Host, address) {
			return nil
		}
		return webhooks(t, admissionv1.WebhookClientConfig{URL: &address, CABundle: h.Webhook.CertificateAuthority()})
	}))
}

func (k *keeper) reviewMove(_ context.Context, review *webhook.Review, before, after *v1alpha1.Tenant) error {
	if before != nil && after != nil && before.Spec.Parent != after.Spec.Parent {
		review.OnceAdmitted(func(ctx context.Context) error {
			k.prepareMove(ctx, after.Name, after.Spec.Parent)
			return nil
		})
	}
	return nil
}

func (k *keeper) reviewSpace(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Space) error {
	if after == nil {
		return nil
	}
	limited := k.hub.Read(func(t *tree.Tree) []corev1.ResourceName { return Limited(t.Path(v1alpha1.TenantOf(after))) })
	if len(after.Spec.Reserve) > 0 || slices.Contains(limited, v1alpha1.ResourceNamespaces) {
		if err := k.catchUpWithSpaces(ctx, after.Namespace); err != nil {
			return err
		}
	}
	return k.hub.Read(func(t *tree.Tree) error {
		for _, name := range Unlimited(t, after) {
			review.Warn("spec.reserve has no effect on %s, because no budget above this Space limits it", name)
		}
		return CheckSpace(t, before, after, census{k.hub.Fleet})
	})
}

// catchUpWithSpaces is for one file of several Spaces, which follow each other more closely than a watch does.
func (k *keeper) catchUpWithSpaces(ctx context.Context, home string) error {
	var live v1alpha1.SpaceList
	if err := k.hub.Client.List(ctx, &live, client.InNamespace(home)); err != nil {
		return err
	}
	// One that never comes has been deleted meanwhile.
	_ = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, time.Second, true, func(context.Context) (bool, error) {
		return k.hub.Read(func(t *tree.Tree) bool {
			return !slices.ContainsFunc(live.Items, func(s v1alpha1.Space) bool { return t.Get[*v1alpha1.Space](home, s.Name) == nil })
		}), nil
	})
	return nil
}

// census is what was last seen of each cluster.
type census struct{ fleet *fleet.Fleet }

func (c census) Of(cluster, tenant string) []*tree.Namespace {
	if member, _ := c.fleet.Member(cluster); member != nil {
		return member.Namespaces.In(tenant)
	}
	return nil
}

func (c census) Named(cluster, name string) *tree.Namespace {
	if member, _ := c.fleet.Member(cluster); member != nil {
		return member.Namespaces.Named(name)
	}
	return nil
}
