package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

const (
	rolesTask     fleet.TaskKind = "roles"
	copiesTask    fleet.TaskKind = "role-copies"
	creatorsTask  fleet.TaskKind = "creators"
	inferenceTask fleet.TaskKind = "inference"
	tenantTask    fleet.TaskKind = "access"
)

var ownerTasks = []fleet.Task{{Kind: creatorsTask}, {Kind: inferenceTask}}

type controller struct{ hub *hub.Hub }

// Setup keeps Grants in force, and refuses those that give more than their author holds.
func Setup(h *hub.Hub) {
	c := controller{h}
	roles := h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		return ownRoles(t, cluster, RolesOf(member))
	})
	roles.First = true
	h.Handle(rolesTask, hub.PerCluster, roles)
	// A cluster may refuse a copy, which must not keep it from connecting.
	h.Handle(copiesTask, hub.PerCluster, h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		return copiedRoles(t, cluster, RolesOf(member))
	}))
	h.Handle(creatorsTask, hub.PerCluster, h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Creators(t, cluster)
	}))
	h.Handle(inferenceTask, hub.PerCluster, h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, _ *fleet.Member, _ string) []client.Object {
		return Inference(t, cluster)
	}))
	h.Handle(tenantTask, hub.PerTenant, h.Compiler(func(t *tree.Tree, cluster *v1alpha1.Cluster, member *fleet.Member, tenant string) []client.Object {
		return ForTenant(t, cluster, tenant, RolesOf(member))
	}))
	h.Handle(fleet.LocalRoleTask, hub.Own, fleet.Handler{Run: c.localRoleChanged})

	h.OnChange(grantChanged)
	h.OnChange(hubRoleChanged)
	h.OnChange(tenantChanged)
	h.OnNamespace(c.namespaceChanged)
	h.Expires(func(grant *v1alpha1.Grant) (time.Time, bool) {
		if grant.Spec.ExpiresAt == nil {
			return time.Time{}, false
		}
		return grant.Spec.ExpiresAt.Time, true
	})
	h.Reconcile(c.report)
	h.Webhook.Validate(v1alpha1.Resource("grants"), c.review)
}

// RolesOf looks up a member's own ClusterRoles.
func RolesOf(member *fleet.Member) LocalRoles {
	return func(name string) ([]rbacv1.PolicyRule, bool) { return member.Roles.Get(client.ObjectKey{Name: name}) }
}

// CallerOf returns who made a request.
func CallerOf(review *webhook.Review) Caller {
	return Caller{Name: review.User.Username, Groups: review.User.Groups}
}

func grantChanged(change *hub.Change, before, after *v1alpha1.Grant) {
	for _, grant := range []*v1alpha1.Grant{before, after} {
		switch {
		case grant == nil:
		case grant.Spec.Role == v1alpha1.RoleOwner:
			change.Everywhere(ownerTasks...)
		case !isBuiltIn(grant.Spec.Role):
			change.Everywhere(fleet.Task{Kind: copiesTask})
		}
	}
	rebind(change, cmp.Or(after, before))
}

func rebind(change *hub.Change, grant *v1alpha1.Grant) {
	if tenant, ok := v1alpha1.TenantOfHome(grant.Namespace); ok {
		change.Namespaces(tenant)
		change.Everywhere(fleet.Task{Kind: tenantTask, Name: tenant})
	}
}

// namespaceChanged follows the holder of a namespace whose ServiceAccounts are named in Grants.
func (c controller) namespaceChanged(_ *fleet.Member, before, after *tree.Namespace) {
	name := cmp.Or(after, before).Name
	if holderOf(before) != holderOf(after) && c.hub.Read(func(t *tree.Tree) bool { return len(t.GrantsToAccountsIn(name)) > 0 }) {
		c.hub.Change(func(change *hub.Change) { accountsChanged(change, name) })
	}
}

func accountsChanged(change *hub.Change, namespace string) {
	for _, grant := range change.Tree.GrantsToAccountsIn(namespace) {
		grantChanged(change, nil, grant)
		change.Touch(grant)
	}
}

func hubRoleChanged(change *hub.Change, before, after *rbacv1.ClusterRole) {
	roleChanged(change, cmp.Or(after, before).Name, before == nil || after == nil)
}

// localRoleChanged follows a member's own role, which is part of a built-in one or takes the name of a copy.
func (c controller) localRoleChanged(_ context.Context, _ *fleet.Member, task fleet.Task) error {
	c.hub.Change(func(change *hub.Change) { roleChanged(change, task.Name, true) })
	return nil
}

func roleChanged(change *hub.Change, role string, cameOrWent bool) {
	if isBuiltIn(role) {
		change.Everywhere(fleet.Task{Kind: rolesTask})
		return
	}
	for grant := range change.Tree.GrantsOfRole(role) {
		change.Everywhere(fleet.Task{Kind: copiesTask})
		change.Touch(grant)
		if cameOrWent {
			rebind(change, grant)
		}
	}
}

// tenantChanged spares the tasks that read every owner, unless the subtree has Grants or a dedicated cluster.
func tenantChanged(change *hub.Change, before, after *v1alpha1.Tenant) {
	subtree := change.Tree.Subtree(cmp.Or(after, before).Name)
	matters := slices.ContainsFunc(change.Tree.Clusters(), func(cluster *v1alpha1.Cluster) bool {
		return slices.Contains(subtree, cluster.Spec.Tenant)
	})
	for _, tenant := range subtree {
		for range change.Tree.InHome[*v1alpha1.Grant](tenant) {
			matters = true
		}
	}
	if matters {
		change.Everywhere(append(slices.Clone(ownerTasks), fleet.Task{Kind: copiesTask})...)
	}
	if before != nil && after != nil && before.Spec.Parent != after.Spec.Parent {
		for _, tenant := range subtree {
			accountsChanged(change, v1alpha1.HomeOf(tenant))
			for _, member := range change.Members() {
				for _, namespace := range member.Namespaces.In(tenant) {
					accountsChanged(change, namespace.Name)
				}
			}
		}
	}
}

func (c controller) report(_ context.Context, pass *hub.Pass, grant *v1alpha1.Grant) error {
	tenant := v1alpha1.TenantOf(grant)
	var clusters []string
	verdict := c.hub.Read(func(t *tree.Tree) hub.Verdict {
		clusters = t.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
			// An edit may have taken access away in a cluster that the Grant no longer selects.
			return cluster.Name == v1alpha1.HubCluster || Reaches(t, tenant, grant.Spec, cluster) ||
				(grant.Generation > 1 && t.Reaches(tenant, cluster))
		})
		return obstacle(t, tenant, grant)
	})
	if verdict.Reason == "" {
		verdict = pass.SubtreeProgress(clusters, tenant)
	}
	if pass.SetReady(grant, verdict) {
		subjects := make([]string, len(grant.Spec.Subjects))
		for i, subject := range grant.Spec.Subjects {
			subjects[i] = subject.String()
		}
		grant.Status.Subjects = prose.List(subjects)
	}
	return nil
}

// obstacle says why a Grant does not give what it says, or has no reason.
func obstacle(t *tree.Tree, tenant string, grant *v1alpha1.Grant) hub.Verdict {
	switch path, detached := t.Trace(tenant); {
	case detached != nil:
		return hub.Verdict(*detached)
	case Expired(t, grant):
		return hub.Verdict{Reason: v1alpha1.ReasonExpired, Message: "it expired at " + grant.Spec.ExpiresAt.UTC().Format(time.RFC3339)}
	case path.WithheldIn(v1alpha1.HubCluster):
		return hub.Verdict{Reason: v1alpha1.ReasonPaused, Message: fmt.Sprintf(
			"tenant %q has come back from a backup; delete the Grants that were revoked since, and run `banyan resume hub`, first with --dry-run", path[0].Name)}
	case !RoleExists(t, grant.Spec.Role):
		return hub.Verdict{Reason: v1alpha1.ReasonRoleMissing, Message: fmt.Sprintf("there is no ClusterRole %q on the hub", grant.Spec.Role)}
	}
	for _, subject := range grant.Spec.Subjects {
		if usurped(t, grant, subject) {
			return hub.Verdict{Reason: v1alpha1.ReasonInvalid, Message: fmt.Sprintf(
				"%s is not bound, because another tenant has made its namespace since this Grant; if that one is meant, name it in a new Grant", subject)}
		}
	}
	return hub.Verdict{}
}

func (c controller) review(ctx context.Context, review *webhook.Review, before, after *v1alpha1.Grant) error {
	if Unchanged(before, after) {
		return nil
	}
	tenant, err := c.hub.HomeTenant(ctx, cmp.Or(after, before).Namespace)
	if err != nil {
		return err
	}
	refusal := c.hub.Read(func(t *tree.Tree) error { return CallerOf(review).MayWriteGrant(t, tenant, before, after) })
	if err := review.UnlessAdmin(refusal); err != nil || after == nil {
		return err
	}
	return c.hub.Read(func(t *tree.Tree) error {
		if verdict := obstacle(t, tenant, after); verdict.Reason != "" {
			review.Warn("this Grant is not in force for now: %s", verdict.Message)
		}
		for _, subject := range after.Spec.Subjects {
			if subject.Cluster != "" && t.Cluster(subject.Cluster) == nil {
				review.Warn("%s is bound nowhere until a cluster %q joins", subject, subject.Cluster)
			}
		}
		return CheckClusters(t, tenant, before, after)
	})
}
