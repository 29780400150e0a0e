// Package live reads what a plan needs from the hub and the members, with the caller's own rights. Beyond Tenants,
// Grants and what only a platform admin writes, it reads only what the change can reach.
package live

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// Hub is the fleet as one caller sees it during one command. It is for one goroutine.
type Hub struct {
	login audit.Login
	self  authenticationv1.UserInfo
	view  *view.View

	members *members
	census  *census
	// closed holds the kinds that the caller may not list.
	closed sets.Set[string]

	unchecked, notes []string
}

// Open reads what every plan needs. The context must last as long as the Hub is used.
func Open(ctx context.Context, login audit.Login) (_ *Hub, err error) {
	h := &Hub{login: login, closed: sets.New[string]()}
	if h.self, err = login.Self(ctx); err != nil {
		return nil, err
	}
	if h.view, err = view.Load(ctx, login.Hub); err != nil {
		return nil, err
	}
	h.members = &members{hub: h, ctx: ctx, known: map[string]func() (client.Client, error){}}
	h.census = newCensus(ctx, h)
	if listed, err := h.view.ReadSCCs(ctx); err != nil {
		return nil, err
	} else if !listed {
		h.closed.Insert("SecurityContextConstraints")
	}
	for _, kind := range []struct {
		name, selector string
		list           client.ObjectList
	}{
		{"Cluster", "", &v1alpha1.ClusterList{}},
		// Those that let people read Tenants grow with the tree.
		{"ClusterRole", v1alpha1.GeneratedLabel + "!=" + access.TenantsSet, &rbacv1.ClusterRoleList{}},
		{"ValidatingAdmissionPolicy", "!" + v1alpha1.GeneratedLabel, &admissionv1.ValidatingAdmissionPolicyList{}},
	} {
		if err := h.readAll(ctx, kind.name, kind.list, kind.selector); err != nil {
			return nil, err
		}
	}
	return h, h.view.Read(ctx, &v1alpha1.GrantList{}, h.view.Tenants()...)
}

// readAll adds a kind to the tree, or to those that are closed.
func (h *Hub) readAll(ctx context.Context, kind string, list client.ObjectList, selector string) error {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return err
	}
	if err := h.login.Hub.List(ctx, list, client.MatchingLabelsSelector{Selector: parsed}); apierrors.IsForbidden(err) {
		h.closed.Insert(kind)
	} else if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		h.view.Put(item.(metav1.Object))
		return nil
	})
}

// Tree is what has been read so far.
func (h *Hub) Tree() *tree.Tree { return h.view.Tree }

// Connect returns the caller's client for a cluster.
func (h *Hub) Connect(cluster string) (client.Client, error) { return h.members.connect(cluster) }

// readHomes adds all that these tenants' homes hold, and the Guardrails above them.
func (h *Hub) readHomes(ctx context.Context, tenants []string) error {
	above := sets.New[string]()
	for _, tenant := range tenants {
		above.Insert(h.view.Lineage(tenant)...)
	}
	if err := h.view.Read(ctx, &v1alpha1.GuardrailList{}, above.UnsortedList()...); err != nil {
		return err
	}
	if err := h.view.Read(ctx, &v1alpha1.NamespaceNetworkList{}, tenants...); err != nil {
		return err
	}
	return h.view.Read(ctx, &v1alpha1.SpaceList{}, tenants...)
}

// Plan returns what a change would do.
func (h *Hub) Plan(ctx context.Context, change plan.Change) (*plan.Plan, error) {
	// The new parents' Guardrails come to hold too.
	var homes, parents []string
	for _, object := range slices.Concat(change.Put, change.Delete) {
		switch object := object.(type) {
		case *v1alpha1.Tenant:
			parents = append(parents, h.view.Lineage(object.Spec.Parent)...)
		case *admissionv1.ValidatingAdmissionPolicy:
			parents = append(parents, h.view.Tenants()...)
		default:
			homes = append(homes, v1alpha1.TenantOf(object))
		}
	}
	if err := h.view.Read(ctx, &v1alpha1.GuardrailList{}, parents...); err != nil {
		return nil, err
	}
	if err := h.readHomes(ctx, homes); err != nil {
		return nil, err
	}
	reach := plan.Reach(h.state(change), change)
	if err := h.readHomes(ctx, reach); err != nil {
		return nil, err
	}
	if h.reserves(reach, change) {
		// Reserves add up over all that is under a budget.
		if err := h.view.Read(ctx, &v1alpha1.SpaceList{}, h.view.Tenants()...); err != nil {
			return nil, err
		}
	}
	h.census.load(reach)
	if refused := slices.DeleteFunc(slices.Clone(reach), func(tenant string) bool {
		return !h.view.Sees(tenant) || !slices.Contains(h.view.Hidden(tenant), tenant)
	}); len(refused) > 0 {
		h.unchecked = append(h.unchecked, "the homes of "+prose.Named("tenant", refused)+", which you may not read")
	}
	state := h.state(change)
	doubts, notes := h.doubtsAboutClusters(state.Tree, change, reach)
	return h.finish(ctx, plan.Make(ctx, state, change), doubts, notes)
}

func (h *Hub) reserves(tenants []string, change plan.Change) bool {
	reserving := func(object client.Object) bool {
		space, ok := object.(*v1alpha1.Space)
		return ok && len(space.Spec.Reserve) > 0 && slices.Contains(tenants, v1alpha1.TenantOf(space))
	}
	for _, tenant := range tenants {
		for space := range h.view.InHome[*v1alpha1.Space](tenant) {
			if reserving(space) {
				return true
			}
		}
	}
	return slices.ContainsFunc(change.Put, reserving)
}

// Resume returns what the manager would do to a paused member.
func (h *Hub) Resume(ctx context.Context, name string) (*plan.Plan, error) {
	cluster := h.view.Cluster(name)
	if cluster == nil || !h.view.SeesAll() || len(h.closed) > 0 {
		return nil, fmt.Errorf("there is no cluster %q of which you may see the whole tree", name)
	}
	if err := h.readHomes(ctx, h.view.Tenants()); err != nil {
		return nil, err
	}
	if err := h.census.listAll(name); err != nil {
		return nil, fmt.Errorf("reading cluster %s: %w", name, err)
	}
	state := h.state(plan.Change{})
	if name == v1alpha1.HubCluster {
		state.Tree = withRootsResumed(state.Tree)
	}
	return h.finish(ctx, plan.Resume(ctx, state, cluster), nil, nil)
}

func withRootsResumed(t *tree.Tree) *tree.Tree {
	resumed := t.Snapshot(nil)
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		if tree.AwaitsResume(tenant) {
			resumed.Put(tree.Resumed(tenant))
		}
	}
	return resumed
}

// state has stand-ins for what the caller may not read.
func (h *Hub) state(change plan.Change) plan.State {
	state := plan.State{Tree: h.view.Tree, Namespaces: h.census, Connect: h.members.connect}
	if !h.view.SeesAll() {
		state.Sees = h.view.Sees
	}
	if len(h.closed) > 0 {
		state.Tree = state.Tree.Snapshot(nil)
	}
	if h.closed.Has("Cluster") {
		h.inferClusters(change).outline(state.Tree)
	}
	if h.closed.Has("ClusterRole") {
		granted := state.Tree.GrantedRoles()
		for _, object := range change.Put {
			if grant, ok := object.(*v1alpha1.Grant); ok {
				granted = append(granted, grant.Spec.Role)
			}
		}
		shipped := audit.ClusterRoles(state.Tree, v1alpha1.HubCluster, nil)
		for _, role := range granted {
			state.Tree.Put(&rbacv1.ClusterRole{Name: role})
		}
		for _, role := range shipped {
			state.Tree.Put(role)
		}
	}
	state.Unread = sets.List(h.closed.Intersection(sets.New("SecurityContextConstraints", "ValidatingAdmissionPolicy")))
	return state
}

func (h *Hub) finish(ctx context.Context, p *plan.Plan, unchecked, notes []string) (*plan.Plan, error) {
	p.Unchecked, p.Notes = slices.Concat(h.unchecked, unchecked, p.Unchecked), slices.Concat(h.notes, notes, p.Notes)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return p, h.census.failure
}
