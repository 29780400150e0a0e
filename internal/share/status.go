package share

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// A problem is something that a tenant is told of what it shares.
type problem struct{ tenant, reason, what, cause string }

func problemOf(original *Original, reason string, cause error) problem {
	return problem{original.Tenant, reason, original.String() + " is not copied", cause.Error()}
}

func (p problem) compare(other problem) int {
	return cmp.Or(cmp.Compare(p.what, other.what), cmp.Compare(p.cause, other.cause), cmp.Compare(p.tenant, other.tenant))
}

// problems holds where each problem arises, as cluster/namespace. One that lies in the original itself has no places.
type problems map[problem][]string

func (p problems) verdict() hub.Verdict {
	sorted := slices.SortedFunc(maps.Keys(p), problem.compare)
	sentences := make([]string, len(sorted))
	for i, next := range sorted {
		var where string
		if places := slices.Sorted(slices.Values(p[next])); len(places) > 0 {
			where = " for " + prose.Named("namespace", places)
		}
		sentences[i] = next.what + where + ": " + next.cause
	}
	return hub.Verdict{Reason: sorted[0].reason, Message: strings.Join(sentences, ". ")}
}

// reportTenant keeps the Shared condition. It is apart from Ready, since one namespace's own Secret stops nothing else.
func (c *controller) reportTenant(ctx context.Context, pass *hub.Pass, tenant *v1alpha1.Tenant) error {
	select {
	case <-c.loaded:
	case <-ctx.Done():
		return nil
	}
	count, found := c.problemsOf(tenant.Name)
	if count == 0 && len(found) == 0 && meta.FindStatusCondition(tenant.Status.Conditions, v1alpha1.ConditionShared) == nil {
		return nil
	}
	clusters := c.hub.Read(func(t *tree.Tree) []string {
		return t.ClusterNames(func(cluster *v1alpha1.Cluster) bool {
			return cluster.Name == v1alpha1.HubCluster || t.Reaches(tenant.Name, cluster)
		})
	})
	// The condition stays as it is until the work is done, so a restart causes no write.
	verdict := pass.SubtreeProgress(clusters, tenant.Name)
	if verdict.Reason == v1alpha1.ReasonProgressing || pass.Progress(clusters, kindTasks).Reason == v1alpha1.ReasonProgressing {
		return nil
	}
	switch count, found = c.problemsOf(tenant.Name); {
	case len(found) > 0:
		verdict = found.verdict()
	case count == 0:
		meta.RemoveStatusCondition(&tenant.Status.Conditions, v1alpha1.ConditionShared)
		return nil
	case verdict.InForce():
		verdict.Message = fmt.Sprintf("every copy is in place; shared objects: %d", count)
	}
	verdict.Record(tenant, v1alpha1.ConditionShared)
	return nil
}

// problemsOf also counts the tenant's originals.
func (c *controller) problemsOf(tenant string) (count int, found problems) {
	found = problems{}
	for _, source := range c.allSources() {
		for _, original := range limited(source.In(tenant)) {
			count++
			if original.Invalid != nil {
				found[problemOf(original, v1alpha1.ReasonInvalid, original.Invalid)] = nil
			}
		}
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, site := range c.sites {
		site.collect(tenant, found)
	}
	return count, found
}

func (s *site) collect(tenant string, found problems) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for namespace, here := range s.problems {
		for _, next := range here {
			if next.tenant == tenant {
				found[next] = append(found[next], s.member.Name+"/"+namespace)
			}
		}
	}
}
