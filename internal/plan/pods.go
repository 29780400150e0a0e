package plan

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

const runningPods = "running pods"

// takesPods reports whether a namespace has pods now, and rules of Banyan's that may refuse them after the change.
func (o outcome) takesPods() bool {
	return o.was.Existing != nil && (o.will.Fate == desired.Governed || o.will.Closed != "") && !o.will.Existing.Warn()
}

// podsAtRisk returns the namespaces in which the change alters what admission would say of a pod.
func (p *planner) podsAtRisk() []outcome {
	everywhere := p.rulesPodsEverywhere()
	return slices.DeleteFunc(slices.Clone(p.outcomes), func(o outcome) bool {
		return !o.takesPods() || (!everywhere && !p.rulesPodsOtherwise(o) && !p.guardsOtherwise(o))
	})
}

// rulesPodsOtherwise covers what policies read of a namespace, and who may use an SCC in it.
func (p *planner) rulesPodsOtherwise(o outcome) bool {
	if o.was.Closed != o.will.Closed || !maps.Equal(o.was.Labels, o.will.Labels) || !maps.Equal(o.was.Annotations, o.will.Annotations) {
		return true
	}
	return o.loses(p.mayGiveSCC)
}

// loses reports whether anyone loses, in the namespace, a role that passes a test.
func (o outcome) loses(pass func(role string) bool) bool {
	s := o.seating()
	kept := sets.New(s.will...)
	return slices.ContainsFunc(s.was, func(held seat) bool { return !kept.Has(held) && pass(held.role.Name) })
}

// guardsOtherwise reports whether a Guardrail is new to a namespace, or is changed, or has its policy changed.
func (p *planner) guardsOtherwise(o outcome) bool {
	for _, tenant := range o.will.Path {
		for bound := range p.after.InHome[*v1alpha1.Guardrail](tenant.Name) {
			if !o.was.Path.Contains(tenant.Name) || o.was.Cluster != o.will.Cluster || Stored(p.before, bound) != bound ||
				guardrail.PolicyOf(p.before, bound) != guardrail.PolicyOf(p.after, bound) {
				return true
			}
		}
	}
	return false
}

// rulesPodsEverywhere reports whether the change may refuse pods of tenants that it does not otherwise touch.
func (p *planner) rulesPodsEverywhere() bool {
	if p.edited[*podsecurity.SCC]() || slices.ContainsFunc(p.changedHubRoles(), func(name string) bool {
		return givesSCC(p.before.Get[*rbacv1.ClusterRole]("", name))
	}) {
		return true
	}
	for _, e := range p.edits {
		if grant, ok := e.before.(*v1alpha1.Grant); ok && cmp.Or(grant.Spec.Scope, v1alpha1.ScopeNamespaces) != v1alpha1.ScopeNamespaces && p.mayGiveSCC(grant.Spec.Role) {
			return true
		}
		if role, ok := e.before.(*rbacv1.Role); ok && givesSCC(&rbacv1.ClusterRole{Rules: role.Rules}) {
			return true
		}
		if slices.ContainsFunc(seatsOf(v1alpha1.HubCluster, true, e.before), func(s seat) bool { return p.mayGiveSCC(s.role.Name) }) {
			return true
		}
	}
	// A toleration that one tenant is given is refused to all others.
	return p.edited[*v1alpha1.Tenant]() && slices.ContainsFunc(p.before.Clusters(), func(cluster *v1alpha1.Cluster) bool {
		return !reflect.DeepEqual(confine.Policies(p.before, cluster), confine.Policies(p.after, cluster))
	})
}

// mayGiveSCC is also true of a role whose rules are not known.
func (p *planner) mayGiveSCC(role string) bool {
	return p.lacksRules(role) || givesSCC(p.hubRoleFor(role))
}

func (p *planner) hubRoleFor(role string) *rbacv1.ClusterRole {
	return p.before.Get[*rbacv1.ClusterRole]("", access.OriginOf(access.GrantedAs(role)))
}

func (p *planner) lacksRules(role string) bool {
	onHub := p.hubRoleFor(role)
	return onHub == nil || len(onHub.Rules) == 0
}

func givesSCC(role *rbacv1.ClusterRole) bool {
	return role != nil && slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		rule.ResourceNames = nil
		return rbac.RuleAllows(authorizer.AttributesRecord{
			ResourceRequest: true, Verb: "use", APIGroup: podsecurity.Resource.Group, Resource: podsecurity.Resource.Resource,
		}, &rule)
	})
}

// findRefusedPods puts the running pods of some namespaces through admission. A refusal that they would also get
// under the tree before, if that is not nil, is none of the change's doing.
func (p *planner) findRefusedPods(ctx context.Context, atRisk []outcome, before *tree.Tree) {
	byCluster := map[string]map[string]outcome{}
	for _, o := range atRisk {
		if byCluster[o.Cluster] == nil {
			byCluster[o.Cluster] = map[string]outcome{}
		}
		byCluster[o.Cluster][o.Namespace] = o
	}
	for cluster, outcomes := range byCluster {
		workloads := p.workloadsIn(ctx, cluster, outcomes)
		if len(workloads) == 0 {
			continue
		}
		p.noteUnread(workloads)
		// Most pods need no binding that was made by hand, so those are read only for the pods that fail without.
		suspects := p.refused(ctx, p.judge(p.after, cluster, nil), workloads)
		if len(suspects) == 0 {
			continue
		}
		own := p.ownRBAC(ctx, cluster, suspects)
		suspects = p.refused(ctx, p.judge(p.after, cluster, own), suspects)
		if len(p.Unread) > 0 && slices.ContainsFunc(suspects, func(w *workload) bool { return w.outcome.loses(p.lacksRules) }) {
			p.uncheckedf("whether %s in cluster %s need a role that is lost, whose rules you may not read", runningPods, cluster)
		}
		if former := p.judge(before, cluster, own); former != nil {
			eachOf(ctx, suspects, func(w *workload) {
				known := former.Pod(ctx, w.was, w.pod)
				w.findings = slices.DeleteFunc(w.findings, func(f admit.Finding) bool { return slices.Contains(known, f) })
			})
		}
		for _, w := range suspects {
			for _, finding := range w.findings {
				if finding.Severity == admit.Refusal {
					w.Reasons = append(w.Reasons, finding.Message)
				}
			}
			if len(w.Reasons) > 0 {
				p.plan.Pods = append(p.plan.Pods, w.Refusal)
			}
		}
	}
	slices.SortStableFunc(p.plan.Pods, Refusal.compare)
}

func (p *planner) noteUnread(workloads []*workload) {
	if len(p.Unread) == 0 {
		return
	}
	p.notef("you may not list %s, so pods were judged by those that Banyan ships", prose.Named("kind", p.Unread))
	if slices.ContainsFunc(workloads, func(w *workload) bool { return p.guardsOtherwise(w.outcome) }) {
		p.uncheckedf("%s against the policies of Guardrails as the hub has them, which you may not read", runningPods)
	}
}

// refused returns the workloads whose next pods a cluster would refuse.
func (p *planner) refused(ctx context.Context, cluster *check.Cluster, workloads []*workload) []*workload {
	eachOf(ctx, workloads, func(w *workload) { w.findings = cluster.Pod(ctx, w.will, w.pod) })
	for _, w := range workloads {
		for _, finding := range w.findings {
			// A pod that runs has the ServiceAccount and the classes that it names.
			if finding.Severity == admit.Unchecked && !slices.Contains([]string{"ServiceAccount", "Priority", "RuntimeClass"}, finding.Rule) {
				p.uncheckedf("%s against %s: %s", runningPods, finding.Rule, finding.Message)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(workloads), func(w *workload) bool { return !w.findings.Has(admit.Refusal) })
}

func eachOf(ctx context.Context, workloads []*workload, work func(*workload)) {
	workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(workloads), func(i int) { work(workloads[i]) })
}

// judge returns a cluster under a tree, with some RBAC of its own. It is nil for no tree.
func (p *planner) judge(t *tree.Tree, cluster string, own []client.Object) *check.Cluster {
	if t == nil {
		return nil
	}
	var mu sync.Mutex
	snapshot := t.Snapshot(func(cluster, name string) *tree.Namespace {
		mu.Lock()
		defer mu.Unlock()
		return t.Namespace(cluster, name)
	})
	// The tree has those of the hub's that the change may name.
	own = slices.DeleteFunc(slices.Clone(own), func(object client.Object) bool {
		return cluster == v1alpha1.HubCluster && Stored(p.before, object) != nil
	})
	for object := range t.All() {
		switch object.(type) {
		case *rbacv1.Role, *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
			if snapshot.Remove(object); cluster == v1alpha1.HubCluster {
				own = append(own, object.(client.Object))
			}
		}
	}
	model := check.NewModel(snapshot)
	model.Put(cluster, own...)
	return model.Cluster(cluster)
}

// ownRBAC returns the roles and bindings that Banyan did not write, and that count for some workloads.
func (p *planner) ownRBAC(ctx context.Context, cluster string, workloads []*workload) []client.Object {
	const what = "rights to SCCs that were given by hand"
	names, byHand := sets.New[string](), selecting("!"+v1alpha1.GeneratedLabel)
	for _, w := range workloads {
		names.Insert(w.Namespace)
	}
	own := slices.Concat(
		p.list(ctx, cluster, what, &rbacv1.RoleBindingList{}, sets.List(names), byHand),
		p.list(ctx, cluster, what, &rbacv1.RoleList{}, sets.List(names), byHand))
	if len(p.Unread) > 0 {
		// Whoever may not list SCCs may not list these either, and has been told what was assumed.
		return own
	}
	own = append(own, p.list(ctx, cluster, what, &rbacv1.ClusterRoleBindingList{}, nil, byHand)...)
	if cluster != v1alpha1.HubCluster {
		own = append(own, p.list(ctx, cluster, what, &rbacv1.ClusterRoleList{}, nil, byHand)...)
	}
	return own
}

// whole returns a namespace with all of its metadata, which one that is known from an index lacks.
func (p *planner) whole(ctx context.Context, cluster string, namespace *tree.Namespace) *tree.Namespace {
	if namespace.UID != "" {
		return namespace
	}
	var stored corev1.Namespace
	if err := p.connect(cluster, runningPods).Get(ctx, client.ObjectKey{Name: namespace.Name}, &stored); err != nil {
		p.uncheckedf("%s in %s: %v", runningPods, Place{cluster, namespace.Name}, err)
		return nil
	}
	return tree.NamespaceOf(&stored)
}
