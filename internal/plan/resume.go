package plan

import (
	"context"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/share"
)

// The values of the label banyan.dev/generated on a namespace's People and Limits.
const (
	peopleSet = string(fleet.NamespaceTask) + ".people"
	limitsSet = string(fleet.NamespaceTask) + "." + fleet.LastingPart
)

// Resume returns what the manager would do to a member that it has not followed, as one that is paused after a
// restore. It compares what the member holds with what the tree compiles to. The cluster is one of the tree's.
func Resume(ctx context.Context, state State, cluster *v1alpha1.Cluster) *Plan {
	r := resumption{newPlanner(state, Change{}), cluster}
	for tenant := range r.after.In[*v1alpha1.Tenant]("") {
		r.tenants.Insert(tenant.Name)
	}
	local := audit.LocalRoles(r.memberRoles(ctx, cluster.Name))
	r.observe(ctx, local)
	if len(r.plan.Unchecked) > 0 {
		// With a part of the member unread, all of that part would seem to come back.
		return r.finish()
	}

	var wide []client.Object
	for _, binding := range r.generated(ctx, "ClusterRoleBindings", &rbacv1.ClusterRoleBindingList{}, access.TenantsSet) {
		if access.IsClusterWide(binding.GetName()) {
			wide = append(wide, binding)
		}
	}
	seatings := []seating{{Place{Cluster: cluster.Name}, seatsOf(cluster.Name, false, wide...), wideSeats(r.after, cluster.Name, local)}}
	for _, o := range r.outcomes {
		seatings = append(seatings, o.seating())
	}
	r.compareNamespaces()
	r.plan.Access = accessChanges(slices.Values(seatings))
	r.compareCopiedRoles(ctx, local, seatings)
	r.findPrunedLimits(ctx)
	r.findOrphanedCopies(ctx)
	returning := r.compareGuardrails(ctx)
	r.findRefusedPods(ctx, slices.DeleteFunc(slices.Clone(r.outcomes), func(o outcome) bool {
		return !o.takesPods() || (!r.rulesPodsOtherwise(o) && !slices.ContainsFunc(o.will.Path.Names(), returning.Has))
	}), nil)
	return r.finish()
}

type resumption struct {
	*planner
	cluster *v1alpha1.Cluster
}

func (r resumption) generated(ctx context.Context, what string, kind client.ObjectList, sets ...string) []client.Object {
	return r.list(ctx, r.cluster.Name, "Banyan's "+what, kind, nil, selecting(v1alpha1.GeneratedLabel+" in ("+strings.Join(sets, ",")+")"))
}

// observe takes each namespace, as it was before, from the member.
func (r resumption) observe(ctx context.Context, local access.LocalRoles) {
	people := map[string][]client.Object{}
	for _, binding := range r.generated(ctx, "RoleBindings", &rbacv1.RoleBindingList{}, peopleSet) {
		people[binding.GetNamespace()] = append(people[binding.GetNamespace()], binding)
	}
	// Among them are those of tenants that the hub does not know.
	names := slices.AppendSeq(r.namesIn(r.cluster.Name), maps.Keys(people))
	for _, namespace := range r.list(ctx, r.cluster.Name, "namespaces", metadataLike(&corev1.Namespace{}), nil, selecting(v1alpha1.TenantLabel)) {
		names = append(names, namespace.GetName())
	}
	for _, name := range distinct(names) {
		place, existing := Place{r.cluster.Name, name}, r.Named(r.cluster.Name, name)
		was := &desired.Namespace{Name: name, Cluster: r.cluster, Existing: existing, People: people[name]}
		if existing != nil && existing.Terminating {
			continue
		}
		if existing.Tenant() != "" {
			was.Fate, was.Labels, was.Annotations = desired.Governed, maps.Clone(existing.Labels), existing.Annotations
			delete(was.Labels, v1alpha1.StateLabel)
		}
		will := compileIn(r.after, place, existing, local)
		if existing != nil && will.Fate == desired.Stranded && existing.Annotations[v1alpha1.ClosedReasonAnnotation] != "" {
			was.Fate, was.Closed = desired.Stranded, existing.Annotations[v1alpha1.ClosedReasonAnnotation]
		}
		if existing != nil && will.Fate == desired.Home {
			// Only its people can differ.
			was.Fate, was.Path, was.Labels, was.Annotations = will.Fate, will.Path, will.Labels, will.Annotations
		}
		r.addOutcome(place, was, will)
	}
}

func (r resumption) compareCopiedRoles(ctx context.Context, local access.LocalRoles, seatings []seating) {
	var changes roleChanges
	compiled := rulesIn(r.after, r.cluster, local)
	for _, role := range r.generated(ctx, "ClusterRoles", &rbacv1.ClusterRoleList{}, access.RolesSet, access.CopiesSet) {
		name, all := role.GetName(), Place{Cluster: r.cluster.Name}
		if rules, stays := compiled[name]; stays {
			changes.add(roleAt{all, name}, access.GrantedAs(name), role.(*rbacv1.ClusterRole).Rules, rules)
		} else {
			r.pruned.add(kindOf(role), name, all)
		}
	}
	for _, s := range seatings {
		changes.hold(s)
	}
	r.plan.Roles = changes.sorted(func(string) bool { return false })
}

// wantsWhere returns what each namespace will be, of those that pass a test.
func (r resumption) wantsWhere(pass func(outcome) bool) map[string]*desired.Namespace {
	wants := map[string]*desired.Namespace{}
	for _, o := range r.outcomes {
		if pass(o) {
			wants[o.Namespace] = o.will
		}
	}
	return wants
}

func (r resumption) findPrunedLimits(ctx context.Context) {
	wants := r.wantsWhere(prunes)
	for _, object := range slices.Concat(
		r.generated(ctx, "NetworkPolicies", &networkingv1.NetworkPolicyList{}, limitsSet),
		r.generated(ctx, "LimitRanges", &corev1.LimitRangeList{}, limitsSet),
	) {
		if want := wants[object.GetNamespace()]; want != nil && !slices.ContainsFunc(want.Limits, func(limit client.Object) bool { return NameOf(limit) == NameOf(object) }) {
			r.pruned.add(kindOf(object), object.GetName(), Place{r.cluster.Name, want.Name})
		}
	}
	for name, want := range wants {
		if want.Existing.Labels[budget.BoundLabel] != "" && want.Labels[budget.BoundLabel] == "" {
			r.pruned.add("ResourceQuota", budget.QuotaName, Place{r.cluster.Name, name})
		}
	}
}

// findOrphanedCopies finds the copies of shared objects that the hub no longer has.
func (r resumption) findOrphanedCopies(ctx context.Context) {
	for _, kind := range share.BuiltIn {
		copies := r.list(ctx, r.cluster.Name, "shared objects", metadataLike(kind.Object), nil, selecting(v1alpha1.SharedByLabel+","+v1alpha1.GeneratedLabel))
		if len(copies) == 0 {
			continue
		}
		originals, wants := r.originals(ctx, kind, r.outcomes), r.wantsWhere(func(o outcome) bool { return r.prunesCopies(o, kind) })
		for _, copied := range copies {
			if want := wants[copied.GetNamespace()]; want != nil && !copiesIn(r.after, want, originals).Has(copied.GetName()) {
				r.pruned.add(kind.Name, copied.GetName(), Place{r.cluster.Name, want.Name})
			}
		}
	}
}

// compareGuardrails finds the policies that go, and returns the tenants that have some which the member lacks.
func (r resumption) compareGuardrails(ctx context.Context) (returning sets.Set[string]) {
	held := map[string]sets.Set[string]{}
	for _, policy := range r.generated(ctx, "admission policies", metadataLike(&admissionv1.ValidatingAdmissionPolicy{}), guardrail.Set) {
		tenant := policy.GetAnnotations()[v1alpha1.GeneratedForAnnotation]
		held[tenant] = sets.New(policy.GetName()).Union(held[tenant])
	}
	returning = sets.New[string]()
	for tenant := range r.tenants.Union(sets.KeySet(held)) {
		objects, keep := guardrail.ForTenant(r.after, r.cluster, tenant)
		compiled := sets.New[string]()
		for _, object := range objects {
			if _, ok := object.(*admissionv1.ValidatingAdmissionPolicy); ok {
				compiled.Insert(object.GetName())
			}
		}
		for name := range held[tenant].Difference(compiled) {
			if !keep(client.ObjectKey{Name: name}) {
				r.pruned.add("ValidatingAdmissionPolicy", name, Place{Cluster: r.cluster.Name})
			}
		}
		if !held[tenant].IsSuperset(compiled) {
			returning.Insert(tenant)
		}
	}
	return returning
}
