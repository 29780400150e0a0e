package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// State is the fleet before a change.
type State struct {
	// Tree holds the hub's objects and ClusterRoles. It is only read, and must not change meanwhile.
	Tree *tree.Tree
	// Namespaces is asked only about those that the change can reach.
	Namespaces budget.Census

	// Sees keeps the plan to the tenants that someone may see. Nil is all.
	Sees func(tenant string) bool
	// Connect gives a client with which to read a cluster's workloads and RBAC. If it is nil, no I/O is done,
	// and the plan's Notes say what that leaves out.
	Connect func(cluster string) (client.Client, error)
	// Unread names the kinds of rules for pods that the tree lacks because its reader may not list them.
	Unread []string
}

// Change is what is to be done. It is taken to be admitted.
type Change struct {
	// Put holds objects of the hub as they would be stored, and Delete those that go.
	Put, Delete []client.Object
	// Namespaces holds those that an admin creates or relabels, and nil for those that are deleted.
	Namespaces map[Place]*tree.Namespace
	// homeless names the tenants whose homes' Namespaces are deleted.
	homeless []string
}

// Store adds an object of the hub to the change. A home's Namespace is its Tenant's business, and is passed over.
func (c *Change) Store(object client.Object) {
	if _, ok := object.(*corev1.Namespace); ok {
		c.Relabel(Place{v1alpha1.HubCluster, object.GetName()}, tree.NamespaceOf(object))
	} else {
		c.Put = append(c.Put, object)
	}
}

// Remove is Store for an object that goes.
func (c *Change) Remove(object client.Object) {
	if _, ok := object.(*corev1.Namespace); !ok {
		c.Delete = append(c.Delete, object)
	} else if tenant, home := v1alpha1.TenantOfHome(object.GetName()); home {
		c.homeless = append(c.homeless, tenant)
	} else {
		c.Relabel(Place{v1alpha1.HubCluster, object.GetName()}, nil)
	}
}

// Relabel adds to Namespaces.
func (c *Change) Relabel(place Place, namespace *tree.Namespace) {
	if c.Namespaces == nil {
		c.Namespaces = map[Place]*tree.Namespace{}
	}
	if !isHome(place) {
		c.Namespaces[place] = namespace
	}
}

// planner is the work on one plan.
type planner struct {
	State

	before, after *tree.Tree
	edits         []edit
	relabelled    map[Place]*tree.Namespace
	// tenants are those whose own namespaces the change can reach.
	tenants  sets.Set[string]
	outcomes []outcome

	read   reader
	pruned pruned
	plan   Plan
}

// Make returns what a change would do.
func Make(ctx context.Context, state State, change Change) *Plan {
	return newPlanner(state, change).run(ctx)
}

func (p *planner) run(ctx context.Context) *Plan {
	p.compile(ctx)
	p.compareNamespaces()
	p.compareAccess(ctx)
	p.compareRoles(ctx)
	p.compareTenants()
	p.findPassedBudgets(ctx)
	p.findRefusedHosts(ctx)
	p.findRefusedPods(ctx, p.podsAtRisk(), p.before)
	p.findPrunedCopies(ctx)
	p.noteHiddenAncestors()
	return p.finish()
}

func newPlanner(state State, change Change) *planner {
	p := &planner{State: state, relabelled: change.Namespaces, pruned: pruned{}, read: reader{lists: map[string][]client.Object{}, roles: map[string]roles.Set{}}}
	if p.Sees == nil {
		p.Sees = func(string) bool { return true }
	}
	p.before = state.Tree.Snapshot(state.Namespaces.Named)
	for tenant := range state.Tree.In[*v1alpha1.Tenant]("") {
		if !p.Sees(tenant.Name) {
			for grant := range state.Tree.InHome[*v1alpha1.Grant](tenant.Name) {
				p.before.Remove(grant)
			}
		}
	}
	p.after = p.before.Snapshot(p.Named)
	p.apply(change)
	p.deleteHomes(change.homeless)
	p.tenants = p.reach()
	return p
}

// Named returns a namespace as the change leaves it, before the manager has followed. With Of it makes a budget.Census.
func (p *planner) Named(cluster, name string) *tree.Namespace {
	if namespace, ok := p.relabelled[Place{cluster, name}]; ok {
		return namespace
	}
	return p.Namespaces.Named(cluster, name)
}

// Of is Named for all of a tenant's own namespaces.
func (p *planner) Of(cluster, tenant string) []*tree.Namespace {
	namespaces := slices.DeleteFunc(slices.Clone(p.Namespaces.Of(cluster, tenant)), func(namespace *tree.Namespace) bool {
		_, relabelled := p.relabelled[Place{cluster, namespace.Name}]
		return relabelled
	})
	for place, namespace := range p.relabelled {
		if place.Cluster == cluster && namespace.Tenant() == tenant {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

func (p *planner) noteHiddenAncestors() {
	if len(p.plan.Access)+len(p.plan.Roles)+len(p.plan.Namespaces)+len(p.plan.Settings) == 0 {
		return
	}
	hidden := sets.New[string]()
	for tenant := range p.tenants {
		hidden.Insert(slices.DeleteFunc(slices.Concat(p.before.Path(tenant).Names(), p.after.Path(tenant).Names()), p.Sees)...)
	}
	if len(hidden) > 0 {
		p.notef("you may not see %s, whose Grants and budgets hold beside these", prose.Named("tenant", sets.List(hidden)))
	}
}

func (p *planner) notef(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) uncheckedf(format string, args ...any) {
	p.plan.Unchecked = append(p.plan.Unchecked, fmt.Sprintf(format, args...))
}

func (p *planner) finish() *Plan {
	if len(p.read.skipped) > 0 {
		p.notef("no cluster was read, so this leaves out %s", prose.List(distinct(p.read.skipped)))
	}
	slices.SortFunc(p.plan.Objects, func(a, b Object) int { return cmp.Compare(a.String(), b.String()) })
	p.plan.Notes, p.plan.Unchecked, p.plan.Pruned = distinct(p.plan.Notes), distinct(p.plan.Unchecked), p.pruned.sorted()
	return &p.plan
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
