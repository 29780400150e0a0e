package guardrail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	tenantTask fleet.TaskKind = "guardrails"
	typesTask  fleet.TaskKind = "guardrail-types"
	roleTask   fleet.TaskKind = "guardrail-role"
)

// Set is the value of the label banyan.dev/generated on what ForTenant gives.
const Set = string(tenantTask)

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
		return []client.Object{Role()}
	})
	role.First = true
	h.Handle(roleTask, hub.PerCluster, role)
	h.AddLimiter(c.awaitGuardrails)
	h.Handle(typesTask, hub.Own, fleet.Handler{Run: c.checkTypes})
	h.OnConnect(func(_ context.Context, change *hub.Change, member *fleet.Member) {
		for _, name := range Policies(change.Tree) {
			member.Enqueue(fleet.Task{Kind: typesTask, Name: name})
		}
	})

	h.OnChange(guardrailChanged)
	h.OnUpdate(summaryChanged)
	// The type checker's findings are in a policy's status.
	h.OnUpdate(policyChanged)
	h.Reconcile(c.report)
	h.Reconcile(c.reportOnTenant)
	h.Webhook.Validate(guardrails, c.review)
}

// Role folds the writing of Guardrails into the hub's admin.
func Role() client.Object {
	return access.FoldInto(v1alpha1.RoleAdmin, guardrails.Resource, rbacv1.PolicyRule{
		APIGroups: []string{guardrails.Group}, Resources: []string{guardrails.Resource},
		Verbs: []string{"create", "update", "patch", "delete", "deletecollection"},
	})
}

func (c controller) run(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	var objects []client.Object
	keep := c.hub.Read(func(t *tree.Tree) (keep func(client.ObjectKey) bool) {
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
	tasks := c.hub.Read(func(t *tree.Tree) (tasks []fleet.Task) {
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
		return notYet(again, "its Guardrails are on their way")
	case apierrors.IsInvalid(progress.Err):
		// A policy that this cluster will never take shows on its Guardrail, and closes nothing.
		return nil
	default:
		return progress.Err
	}
}

// rebind puts a Guardrail's change, or its policy's, in force.
func rebind(change *hub.Change, guardrail *v1alpha1.Guardrail) {
	if tenant, ok := v1alpha1.TenantOfHome(guardrail.Namespace); ok {
		change.Everywhere(fleet.Task{Kind: tenantTask, Name: tenant})
		change.Touch(guardrail)
	}
}

func guardrailChanged(change *hub.Change, before, after *v1alpha1.Guardrail) {
	for _, guardrail := range []*v1alpha1.Guardrail{before, after} {
		if guardrail != nil {
			change.Everywhere(fleet.Task{Kind: typesTask, Name: guardrail.Spec.Policy})
		}
	}
	rebind(change, cmp.Or(after, before))
}

func policyChanged(change *hub.Change, before, after *Stored) {
	name := cmp.Or(after, before).Name
	change.Everywhere(fleet.Task{Kind: typesTask, Name: name})
	for _, guardrail := range naming(change.Tree, name) {
		rebind(change, guardrail)
	}
}

// checkTypes keeps the stand-in of a policy that some Guardrail names, and brings it into the tree once it is checked.
func (c controller) checkTypes(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	if !member.IsHub() {
		return nil
	}
	objects := c.hub.Read(func(t *tree.Tree) []client.Object {
		if stored := t.Get[*Stored]("", task.Name); needsStandIn(stored) && len(naming(t, task.Name)) > 0 {
			return []client.Object{standIn(stored)}
		}
		return nil
	})
	if err := member.Sync(ctx, fleet.Set{Task: task}, objects); err != nil {
		return err
	}
	checked := &Stored{Name: standInName(task.Name)}
	if objects == nil {
		c.hub.Change(func(change *hub.Change) { change.Tree.Remove(checked) })
		return nil
	}
	if err := member.Client.Get(ctx, client.ObjectKeyFromObject(checked), checked); err != nil {
		return err
	}
	if !isChecked(checked) {
		return notYet(task, "it has yet to be type-checked")
	}
	c.hub.Change(func(change *hub.Change) {
		if known := change.Tree.Get[*Stored]("", checked.Name); known == nil || known.ResourceVersion != checked.ResourceVersion {
			change.Tree.Put(checked)
			for _, guardrail := range naming(change.Tree, task.Name) {
				rebind(change, guardrail)
			}
		}
	})
	return nil
}

// notYet has a task run again, without counting as failed.
func notYet(task fleet.Task, why string) error {
	return apierrors.NewConflict(guardrails, task.Name, errors.New(why))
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
	tenant := v1alpha1.TenantOf(guardrail)
	clusters := c.hub.Read(func(t *tree.Tree) []string {
		return t.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
			// An edit may have lifted it in a cluster that it no longer selects.
			return Reaches(t, guardrail, cluster) || (guardrail.Generation > 1 && t.Reaches(tenant, cluster))
		})
	})
	verdict := c.hub.Read(func(t *tree.Tree) hub.Verdict { return verdictOn(t, tenant, guardrail) })
	progress := pass.Progress(clusters, func(*tree.Tree, *fleet.Member) []fleet.Task {
		return []fleet.Task{{Kind: tenantTask, Name: tenant}}
	})
	switch {
	case verdict.InForce() && progress.InForce():
		verdict.Message = progress.Message + verdict.Message
	case verdict.InForce() || progress.Reason == v1alpha1.ReasonProgressing:
		// A problem is reported once the Guardrail has been withdrawn from the clusters that can be reached.
		verdict = progress
	}
	pass.SetReady(guardrail, verdict)
	return nil
}

// verdictOn is what a Guardrail reports once every cluster has followed. If it is in force, the message is a postscript.
func verdictOn(t *tree.Tree, tenant string, guardrail *v1alpha1.Guardrail) hub.Verdict {
	if _, detached := t.Trace(tenant); detached != nil {
		return hub.Verdict(*detached)
	}
	stored := PolicyOf(t, guardrail)
	if problem := Check(t, guardrail, stored); problem != nil {
		return hub.Verdict(*problem)
	}
	if !slices.ContainsFunc(t.Clusters(), func(cluster *v1alpha1.Cluster) bool { return Reaches(t, guardrail, cluster) }) {
		return hub.Verdict{Reason: v1alpha1.ReasonNoCluster, Message: "it selects no cluster that its subtree may use"}
	}
	verdict := hub.Verdict{Reason: v1alpha1.ReasonInForce}
	if found, _ := typeErrors(t, stored); len(found) > 0 {
		verdict.Message = fmt.Sprintf("; for some of the kinds that policy %q matches, %v", stored.Name, found[0])
	}
	return verdict
}

// reportOnTenant waits for a verdict on the tenant, so that both are one write.
func (c controller) reportOnTenant(_ context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
	if v1alpha1.Ready(tenant) != nil {
		tenant.Status.Guardrails = c.hub.Read(func(t *tree.Tree) []v1alpha1.GuardrailInForce { return InForce(t, t.Path(tenant.Name)) })
	}
	return nil
}
