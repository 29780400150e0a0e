package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

const (
	tenantTask fleet.TaskKind = "guardrails"
	roleTask   fleet.TaskKind = "guardrail-role"
)

var guardrails = v1alpha1.Resource("guardrails")

type controller struct{ hub *hub.Hub }

// Setup keeps Guardrails in force, and refuses those that would not work or that their author may not write.
func Setup(h *hub.Hub) {
	c := controller{h}
	h.Handle(tenantTask, hub.PerTenant, fleet.Handler{Run: c.run})
	role := h.Compiler(func(_ *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		if !member.IsHub() {
			return nil
		}
		return []client.Object{access.FoldInto(v1alpha1.RoleAdmin, guardrails.Resource, rbacv1.PolicyRule{
			APIGroups: []string{guardrails.Group}, Resources: []string{guardrails.Resource},
			Verbs: []string{"create", "update", "patch", "delete", "deletecollection"},
		})}
	})
	role.First = true
	h.Handle(roleTask, hub.PerCluster, role)
	h.AddLimiter(c.awaitGuardrails)

	hub.OnChange(h, func(change *hub.Change, before, after *v1alpha1.Guardrail) { rebind(change, cmp.Or(after, before)) })
	hub.OnUpdate(h, summaryChanged)
	// The type checker's findings are in a policy's status.
	hub.OnUpdate(h, policyChanged)
	hub.Reconcile(h, c.report)
	hub.Reconcile(h, c.reportOnTenant)
	webhook.Validate(h.Webhook, guardrails, c.review)
}

func (c controller) run(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	var objects []client.Object
	keep := hub.Read(c.hub, func(t *tree.Tree) (keep func(client.ObjectKey) bool) {
		if cluster := t.Cluster(member.Name); cluster != nil {
			objects, keep = ForTenant(t, cluster, task.Name)
		}
		return keep
	})
	if keep == nil {
		return nil
	}
	return member.SyncKeeping(ctx, fleet.Set{Task: task}, objects, keep)
}

// awaitGuardrails keeps a namespace closed until the Guardrails above it have reached its cluster,
// as when that has just joined. It makes no request.
func (c controller) awaitGuardrails(_ context.Context, member *fleet.Member, want *desired.Namespace) error {
	if want.Existing.Open() {
		return nil
	}
	tasks := hub.Read(c.hub, func(t *tree.Tree) (tasks []fleet.Task) {
		for _, tenant := range want.Path {
			if len(of(t, tenant.Name)) > 0 {
				tasks = append(tasks, fleet.Task{Kind: tenantTask, Name: tenant.Name})
			}
		}
		return tasks
	})
	again := fleet.Task{Kind: fleet.NamespaceTask, Name: want.Name}
	progress := member.Progress(tasks, c.hub.Fleet.Now(), fleet.Waiter{Key: again, Wake: func() { member.EnqueuePrompt(again) }})
	switch {
	case progress.Pending:
		return apierrors.NewConflict(corev1.Resource("namespaces"), want.Name, errors.New("its Guardrails are on their way"))
	case apierrors.IsInvalid(progress.Err):
		// A policy that this cluster will never take shows on its Guardrail, and closes nothing.
		return nil
	default:
		return progress.Err
	}
}

func rebind(change *hub.Change, guardrail *v1alpha1.Guardrail) {
	if tenant, ok := v1alpha1.TenantOfHome(guardrail.Namespace); ok {
		change.Everywhere(fleet.Task{Kind: tenantTask, Name: tenant})
	}
}

func policyChanged(change *hub.Change, before, after *Stored) {
	if !bindable(before) && !bindable(after) {
		return
	}
	for tenant := range tree.In[*v1alpha1.Tenant](change.Tree, "") {
		for guardrail := range tree.InHome[*v1alpha1.Guardrail](change.Tree, tenant.Name) {
			if guardrail.Spec.Policy == cmp.Or(after, before).Name {
				rebind(change, guardrail)
				change.Touch(guardrail)
			}
		}
	}
}

func summaryChanged(change *hub.Change, before, after *v1alpha1.Guardrail) {
	was, _ := summarize(before)
	is, _ := summarize(after)
	if was == is {
		return
	}
	for _, name := range change.Tree.Subtree(cmp.Or(is.From, was.From)) {
		if tenant := change.Tree.Tenant(name); tenant != nil {
			change.Touch(tenant)
		}
	}
}

func (c controller) report(_ context.Context, pass *hub.Pass, guardrail *v1alpha1.Guardrail) error {
	tenant, _ := v1alpha1.TenantOfHome(guardrail.Namespace)
	var clusters []string
	var stored *Stored
	verdict := hub.Read(c.hub, func(t *tree.Tree) hub.Verdict {
		if _, detached := t.Trace(tenant); detached != nil {
			return hub.Verdict(*detached)
		}
		stored = PolicyOf(t, guardrail)
		clusters = t.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
			// An edit may have lifted it in a cluster that it no longer selects.
			return Reaches(t, guardrail, cluster) || (guardrail.Generation > 1 && t.Reaches(tenant, cluster))
		})
		return hub.Verdict{}
	})
	if verdict.Reason == "" {
		verdict = verdictOn(guardrail, stored, clusters, pass.Progress(clusters, func(*tree.Tree, *fleet.Member) []fleet.Task {
			return []fleet.Task{{Kind: tenantTask, Name: tenant}}
		}))
	}
	pass.SetReady(guardrail, verdict)
	return nil
}

// verdictOn reports a problem only once the Guardrail has been withdrawn from the clusters that can be reached.
func verdictOn(guardrail *v1alpha1.Guardrail, stored *Stored, clusters []string, progress hub.Verdict) hub.Verdict {
	switch problem := Check(guardrail, stored); {
	case progress.Reason == v1alpha1.ReasonProgressing:
	case problem != nil:
		return hub.Verdict(*problem)
	case len(clusters) == 0:
		return hub.Verdict{Reason: v1alpha1.ReasonNoCluster, Message: "it selects no cluster that its subtree may use"}
	case progress.InForce() && len(doubts(stored)) > 0:
		first := doubts(stored)[0]
		progress.Message += fmt.Sprintf("; for some of the kinds that policy %q matches, %s has a type error at %s", stored.Name, first.field, first.text)
	}
	return progress
}

// reportOnTenant waits for a verdict on the tenant, so that both are one write.
func (c controller) reportOnTenant(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
	if v1alpha1.Ready(tenant) != nil {
		tenant.Status.Guardrails = hub.Read(c.hub, func(t *tree.Tree) []v1alpha1.GuardrailInForce { return InForce(t, t.Path(tenant.Name)) })
	}
	return nil
}
