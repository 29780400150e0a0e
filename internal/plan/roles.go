package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// localRoles returns a cluster's own ClusterRoles, before and after. A member's are read only if a role is edited:
// otherwise they decide no more than the names of copies, which a plan does not show.
func (p *planner) localRoles(ctx context.Context, cluster string) (before, after access.LocalRoles) {
	switch {
	case cluster == v1alpha1.HubCluster:
		return audit.LocalRoles(hubRoles(p.before)), audit.LocalRoles(hubRoles(p.after))
	case p.edited[*rbacv1.ClusterRole]():
		if p.read.roles[cluster] == nil {
			p.read.roles[cluster] = p.memberRoles(ctx, cluster)
		}
		local := audit.LocalRoles(p.read.roles[cluster])
		return local, local
	default:
		return noLocalRoles, noLocalRoles
	}
}

func noLocalRoles(string) ([]rbacv1.PolicyRule, bool) { return nil, false }

// memberRoles takes a member that is not read to have the roles of a new cluster.
func (p *planner) memberRoles(ctx context.Context, cluster string) roles.Set {
	set := roles.Set{}
	if p.before.Cluster(cluster) != nil {
		for _, object := range p.list(ctx, cluster, "the ClusterRoles of members", &rbacv1.ClusterRoleList{}, nil) {
			set[object.GetName()] = object.(*rbacv1.ClusterRole)
		}
	}
	if len(set) == 0 {
		return audit.ClusterRoles(p.before, cluster, nil)
	}
	return set
}

// rulesIn returns the rules of each ClusterRole in a cluster that follows from the tree.
func rulesIn(t *tree.Tree, cluster *v1alpha1.Cluster, local access.LocalRoles) map[string][]rbacv1.PolicyRule {
	rules := map[string][]rbacv1.PolicyRule{}
	if cluster.Name == v1alpha1.HubCluster {
		for name, role := range hubRoles(t) {
			rules[name] = role.Rules
		}
	}
	for _, role := range access.ClusterRoles(t, cluster, local) {
		rules[role.GetName()] = role.(*rbacv1.ClusterRole).Rules
	}
	return rules
}

// A roleChange is a Role in the making. Clusters in which a role changes alike share one.
type roleChange struct {
	Role
	holders holders
}

// roleChanges holds them by what they say, and by the role that they are of.
type roleChanges struct {
	alike  map[string]*roleChange
	ofRole map[roleAt]*roleChange
}

// roleAt names a ClusterRole, or with a namespace a Role.
type roleAt struct {
	Place
	name string
}

func (c *roleChanges) add(at roleAt, shown string, before, after []rbacv1.PolicyRule) {
	if reflect.DeepEqual(before, after) {
		return
	}
	_, gains := validation.Covers(before, after)
	_, loses := validation.Covers(after, before)
	if len(gains)+len(loses) == 0 {
		return
	}
	role := Role{Name: shown, Gains: roles.Compact(gains), Loses: roles.Compact(loses)}
	key := fmt.Sprintf("%s %q %q", role.Name, role.Gains, role.Loses)
	if c.alike == nil {
		c.alike, c.ofRole = map[string]*roleChange{}, map[roleAt]*roleChange{}
	}
	if c.alike[key] == nil {
		c.alike[key] = &roleChange{role, holders{}}
	}
	c.alike[key].Clusters, c.ofRole[at] = distinct(append(c.alike[key].Clusters, at.Cluster)), c.alike[key]
}

// hold notes those who keep a changed role. Whoever gains or loses the role is among the changes of access.
func (c *roleChanges) hold(s seating) {
	had := sets.New(s.was...)
	for _, held := range s.will {
		at := roleAt{Place{Cluster: s.Cluster}, held.role.Name}
		if held.role.Kind == roles.NamespacedKind {
			at.Namespace = s.Namespace
		}
		if change := c.ofRole[at]; change != nil && had.Has(held) {
			change.holders.add(held, s.Place)
		}
	}
}

// sorted leaves out the roles that nobody holds, but for those that pass a test.
func (c *roleChanges) sorted(keep func(name string) bool) (all []Role) {
	for _, key := range slices.Sorted(maps.Keys(c.alike)) {
		if change := c.alike[key]; len(change.holders) > 0 || keep(change.Name) {
			change.Holders = change.holders.sorted()
			all = append(all, change.Role)
		}
	}
	return all
}

func (p *planner) compareRoles(ctx context.Context) {
	var changes roleChanges
	written := sets.New[string]()
	for before, after := range p.editsOf[*rbacv1.Role]() {
		role, none := cmp.Or(after, before), &rbacv1.Role{}
		shown := fmt.Sprintf("%s %s/%s", roles.NamespacedKind, role.Namespace, role.Name)
		changes.add(roleAt{Place{v1alpha1.HubCluster, role.Namespace}, role.Name}, shown, cmp.Or(before, none).Rules, cmp.Or(after, none).Rules)
		written.Insert(shown)
	}
	for before, after := range p.editsOf[*rbacv1.ClusterRole]() {
		written.Insert(cmp.Or(after, before).Name)
	}
	if len(written) == 0 {
		return
	}

	for _, cluster := range p.after.Clusters() {
		if former := p.before.Cluster(cluster.Name); former != nil && p.edited[*rbacv1.ClusterRole]() {
			localBefore, localAfter := p.localRoles(ctx, cluster.Name)
			before, after := rulesIn(p.before, former, localBefore), rulesIn(p.after, cluster, localAfter)
			for name := range sets.KeySet(before).Union(sets.KeySet(after)) {
				// A member's copy comes and goes with the Grants that need it.
				if cluster.Name == v1alpha1.HubCluster || (before[name] != nil && after[name] != nil) {
					changes.add(roleAt{Place{Cluster: cluster.Name}, name}, access.GrantedAs(name), before[name], after[name])
				}
			}
		}
	}
	for s := range p.seatings(ctx) {
		changes.hold(s)
	}
	for _, cluster := range p.before.Clusters() {
		for _, binding := range p.handMade(ctx, cluster.Name) {
			if cluster.Name != v1alpha1.HubCluster || Stored(p.before, binding) == Stored(p.after, binding) {
				seats := seatsOf(cluster.Name, true, binding)
				changes.hold(seating{Place{cluster.Name, binding.GetNamespace()}, seats, seats})
			}
		}
	}
	p.plan.Roles = changes.sorted(written.Has)
	for i, role := range p.plan.Roles {
		p.plan.Roles[i].Through = p.editedSources(role.Name, written)
	}
}

// editedSources returns the edited roles from which a role has, or had, its rules.
func (p *planner) editedSources(role string, written sets.Set[string]) (names []string) {
	origin := access.OriginOf(role)
	for _, t := range []*tree.Tree{p.before, p.after} {
		for _, source := range hubRoles(t).Sources(origin) {
			names = append(names, source.Name)
		}
	}
	return slices.DeleteFunc(distinct(append(names, origin)), func(name string) bool { return name == role || !written.Has(name) })
}
