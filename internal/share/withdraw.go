package share

import (
	"context"
	"errors"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// reviewCopies leaves copying to the namespace's own task. That one passes over a namespace whose tenant
// may not use the cluster, so there the copies are taken back first.
func (c *controller) reviewCopies(ctx context.Context, member *fleet.Member, task fleet.Task) error {
	// Last, in case the tenant has been let in again meanwhile.
	defer member.Enqueue(fleet.Task{Kind: fleet.NamespaceTask, Name: task.Name})
	tenant := member.Namespaces.Named(task.Name).Tenant()
	barred := c.hub.Read(func(t *tree.Tree) bool {
		path, cluster := t.Path(tenant), t.Cluster(member.Name)
		return path != nil && cluster != nil && !path.MayUse(cluster)
	})
	if site := c.siteOf(member); site != nil && barred {
		return site.withdraw(ctx, task.Name)
	}
	return nil
}

func (s *site) withdraw(ctx context.Context, namespace string) error {
	var failures []error
	for _, kind := range BuiltIn {
		if tracked := s.tracked(kind.Resource); kind.Withdrawn && tracked != nil {
			failures = append(failures, tracked.Prune(ctx, copiesIn(namespace), func(string) bool { return false }))
		}
	}
	return errors.Join(failures...)
}

// withdrawIfClosed goes by the mark that a namespace's task leaves, after which no earlier run can still be copying.
func withdrawIfClosed(member *fleet.Member, before, after *tree.Namespace) {
	if reason := closedReason(after); reason != "" && reason != closedReason(before) {
		member.EnqueuePrompt(fleet.Task{Kind: copyTask, Name: after.Name})
	}
}

func closedReason(namespace *tree.Namespace) string {
	if namespace == nil {
		return ""
	}
	return namespace.Annotations[v1alpha1.ClosedReasonAnnotation]
}
