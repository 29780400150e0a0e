package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// An outcome is one namespace or home as the manager keeps it before the change, and after.
type outcome struct {
	Place
	was, will *desired.Namespace
	// reason says why it is deleted, if it is.
	reason string
}

// clusterNames returns those of the fleet before or after, sorted.
func (p *planner) clusterNames() []string {
	all := func(*v1alpha1.Cluster) bool { return true }
	return distinct(append(p.before.ClusterNames(all), p.after.ClusterNames(all)...))
}

// compile works out the outcome of each namespace that the change can reach.
func (p *planner) compile(ctx context.Context) {
	p.tenants = p.tenants.Union(p.visible(p.subtrees(p.grantersToAccounts())))
	for _, cluster := range p.clusterNames() {
		before, after := p.localRoles(ctx, cluster)
		for _, name := range p.namesIn(cluster) {
			place := Place{cluster, name}
			var existing, relabelled *tree.Namespace
			if !isHome(place) {
				existing, relabelled = p.Namespaces.Named(cluster, name), p.Named(cluster, name)
			}
			if existing != nil && (existing.Terminating || (existing.Tenant() != "" && !p.sees(existing.Tenant()))) {
				continue
			}
			p.addOutcome(place, compileIn(p.before, place, existing, before), compileIn(p.after, place, relabelled, after))
		}
	}
}

func (p *planner) addOutcome(place Place, was, will *desired.Namespace) {
	o := outcome{Place: place, was: was, will: will}
	if o.reason = p.deletes(o); o.reason != "" {
		will.Fate, will.Path, will.People = desired.Deleted, nil, nil
	}
	p.outcomes = append(p.outcomes, o)
}

// grantersToAccounts returns the tenants with Grants to ServiceAccounts whose namespaces come into other hands.
func (p *planner) grantersToAccounts() sets.Set[string] {
	var names []string
	for place := range p.relabelled {
		names = append(names, place.Namespace)
	}
	for before, after := range p.editsOf[*v1alpha1.Tenant]() {
		if before == nil || after == nil || before.Spec.Parent == after.Spec.Parent {
			continue
		}
		for _, tenant := range p.after.Subtree(after.Name) {
			names = append(names, v1alpha1.HomeOf(tenant))
			for _, cluster := range p.before.Clusters() {
				for _, namespace := range p.Namespaces.Of(cluster.Name, tenant) {
					names = append(names, namespace.Name)
				}
			}
		}
	}
	granters := sets.New[string]()
	for _, name := range names {
		for _, grant := range p.after.GrantsToAccountsIn(name) {
			granters.Insert(v1alpha1.TenantOf(grant))
		}
	}
	return granters.Delete("")
}

func (p *planner) namesIn(cluster string) []string {
	var names []string
	for tenant := range p.tenants {
		if cluster == v1alpha1.HubCluster {
			names = append(names, v1alpha1.HomeOf(tenant))
		}
		for _, namespace := range p.Namespaces.Of(cluster, tenant) {
			names = append(names, namespace.Name)
		}
		for _, t := range []*tree.Tree{p.before, p.after} {
			for s := range t.InHome[*v1alpha1.Space](tenant) {
				if in := t.Cluster(cluster); in != nil && space.Wants(t, s, in) {
					names = append(names, s.Name)
				}
			}
		}
	}
	for place := range p.relabelled {
		if place.Cluster == cluster {
			names = append(names, place.Namespace)
		}
	}
	return distinct(names)
}

func isHome(place Place) bool {
	_, ok := v1alpha1.TenantOfHome(place.Namespace)
	return ok && place.Cluster == v1alpha1.HubCluster
}

// compileIn takes a namespace of a cluster that is not in the fleet to be outside the tree.
func compileIn(t *tree.Tree, place Place, existing *tree.Namespace, local access.LocalRoles) *desired.Namespace {
	if cluster := t.Cluster(place.Cluster); cluster != nil && cluster.DeletionTimestamp == nil {
		return compile.Namespace(t, cluster, place.Namespace, existing, local)
	}
	return &desired.Namespace{Name: place.Namespace, Existing: existing}
}

// deletes says why a namespace would be deleted, or is empty.
func (p *planner) deletes(o outcome) string {
	was, will := o.was.Space, o.will.Space
	switch {
	case o.was.Fate == desired.Home && o.will.Fate != desired.Home:
		return "it is the home of a Tenant that is deleted"
	case o.was.Existing == nil:
		return ""
	case o.will.Fate == desired.Deleted && o.was.Fate != desired.Deleted:
		return "its Space is being deleted"
	case o.will.Existing == nil:
		return "its Namespace is deleted"
	case was != nil && Stored(p.after, was) == nil && space.TakesAlong(p.before, was, o.was.Cluster):
		return "its Space is deleted, and has deletionPolicy Delete"
	case will != nil && space.Expired(p.after, will) && space.TakesAlong(p.after, will, o.will.Cluster):
		return "the ttl of its Space has run out"
	default:
		return ""
	}
}

// deleteHomes covers the homes that go without their Tenants. The manager makes them again, with nothing in them.
func (p *planner) deleteHomes(tenants []string) {
	for _, tenant := range tenants {
		if home := v1alpha1.HomeOf(tenant); p.before.Tenant(tenant) == nil || p.after.Tenant(tenant) != nil {
			p.plan.Objects = append(p.plan.Objects, Object{Effect: Deleted, Kind: "Namespace", Name: home})
			p.plan.Namespaces = append(p.plan.Namespaces, Namespace{Place{v1alpha1.HubCluster, home}, tenant, Deleted, "its Namespace is deleted, with its Grants, Spaces and shared objects"})
			p.uncheckedf("who loses what with the Grants and shared objects in %s", home)
		}
	}
}

// hastens reports whether a namespace's Space gets a ttl, or a shorter one, that has yet to run out.
func (p *planner) hastens(o outcome) bool {
	was, will := o.was.Space, o.will.Space
	if o.was.Existing == nil || was == nil || will == nil || will.Spec.TTL == nil || !space.Wants(p.after, will, o.will.Cluster) {
		return false
	}
	return was.Spec.TTL == nil || will.Spec.TTL.Duration < was.Spec.TTL.Duration
}

func tenantOf(want *desired.Namespace) string {
	if want.Fate == desired.Home {
		return want.Labels[v1alpha1.HomeLabel]
	}
	return want.Labels[v1alpha1.TenantLabel]
}

func (p *planner) compareNamespaces() {
	for _, o := range p.outcomes {
		if effect, reason := p.effectOn(o); effect != "" {
			p.plan.Namespaces = append(p.plan.Namespaces, Namespace{o.Place, cmp.Or(tenantOf(o.will), tenantOf(o.was)), effect, reason})
		}
	}
	slices.SortFunc(p.plan.Namespaces, func(a, b Namespace) int { return a.Compare(b.Place) })
}

func (p *planner) effectOn(o outcome) (_ Effect, reason string) {
	was, will := o.was, o.will
	switch {
	case o.reason != "":
		return Deleted, o.reason
	case p.hastens(o):
		return Deleted, fmt.Sprintf("when its Space is %s old, by its new ttl", will.Space.Spec.TTL.Duration)
	case was.Existing == nil && was.Fate == desired.Outside && will.Closed != "":
		return Closed, will.Closed
	case was.Existing == nil && was.Fate == desired.Outside && will.Fate != desired.Outside:
		return Created, ""
	case was.Existing == nil || (was.Fate == desired.Outside && will.Fate == desired.Outside):
		return "", ""
	case will.Cluster == nil:
		return Released, "its cluster leaves the fleet, so it keeps its limits and loses its people"
	case will.Fate == desired.Outside:
		return Released, "it loses all that Banyan put there"
	case will.Closed != "" && was.Closed == "":
		return Closed, will.Closed
	case will.Fate == desired.Stranded && was.Fate != desired.Stranded:
		_, detached := p.after.Trace(tenantOf(will))
		return Stranded, detached.Message
	case tenantOf(was) != tenantOf(will) && will.Existing.Warn():
		return Adopted, fmt.Sprintf("into tenant %q, with rules that only warn", tenantOf(will))
	case tenantOf(was) != tenantOf(will):
		return Adopted, fmt.Sprintf("into tenant %q, and %s", tenantOf(will), enforcement)
	case was.Fate == desired.Stranded && will.Fate == desired.Governed:
		return Reopened, ""
	case was.Existing.Warn() && !will.Existing.Warn():
		return Enforced, enforcement
	case !was.Existing.Warn() && will.Existing.Warn():
		return Relaxed, "its rules only warn"
	default:
		return "", ""
	}
}

const enforcement = "its budget, pod rules and network isolation take hold"
