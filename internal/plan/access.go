package plan

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// A seat is one subject of a binding.
type seat struct {
	subject v1alpha1.Subject
	role    rbacv1.RoleRef
	// binding is empty for one of Banyan's.
	binding string
}

func (s seat) roleName() string {
	switch {
	case s.role.Kind == roles.NamespacedKind:
		return s.role.Kind + " " + s.role.Name
	case s.binding == "":
		return access.GrantedAs(s.role.Name)
	default:
		return s.role.Name
	}
}

// seatsOf returns the seats of a cluster's RoleBindings and ClusterRoleBindings. It passes over other objects and nil.
func seatsOf(cluster string, byHand bool, bindings ...client.Object) (seats []seat) {
	for _, object := range bindings {
		var subjects []rbacv1.Subject
		var s seat
		switch b := object.(type) {
		case *rbacv1.RoleBinding:
			subjects, s.role = b.Subjects, b.RoleRef
		case *rbacv1.ClusterRoleBinding:
			subjects, s.role = b.Subjects, b.RoleRef
		}
		for _, bound := range subjects {
			if s.subject, s.role.APIGroup = audit.SubjectIn(cluster, object.GetNamespace(), bound), ""; byHand {
				s.binding = object.GetName()
			}
			seats = append(seats, s)
		}
	}
	return seats
}

// holders gathers the places in which each subject has each role.
type holders map[holderKey][]Place

type holderKey struct {
	subject       v1alpha1.Subject
	role, binding string
}

func (h holders) add(s seat, place Place) {
	key := holderKey{s.subject, s.roleName(), s.binding}
	h[key] = append(h[key], place)
}

func (h holders) sorted() (all []Holder) {
	for key, places := range h {
		slices.SortFunc(places, Place.Compare)
		all = append(all, Holder{key.subject, key.role, key.binding, slices.Compact(places)})
	}
	slices.SortFunc(all, Holder.compare)
	return all
}

func (h Holder) compare(other Holder) int {
	return cmp.Or(cmp.Compare(h.Subject.String(), other.Subject.String()), cmp.Compare(h.Role, other.Role), cmp.Compare(h.Binding, other.Binding))
}

// seating is who is bound in one place before the change, and after.
type seating struct {
	Place
	was, will []seat
}

func (o outcome) seating() seating {
	return seating{o.Place, seatsOf(o.Cluster, false, o.was.People...), seatsOf(o.Cluster, false, o.will.People...)}
}

// seatings yields those of every place that the change can reach.
func (p *planner) seatings(ctx context.Context) iter.Seq[seating] {
	return func(yield func(seating) bool) {
		for _, o := range p.outcomes {
			if !yield(o.seating()) {
				return
			}
		}
		for _, cluster := range p.clusterNames() {
			before, after := p.localRoles(ctx, cluster)
			if !yield(seating{Place{Cluster: cluster}, wideSeats(p.before, cluster, before), wideSeats(p.after, cluster, after)}) {
				return
			}
		}
		for _, e := range p.edits {
			place := Place{v1alpha1.HubCluster, e.object().GetNamespace()}
			if !yield(seating{place, seatsOf(place.Cluster, true, e.before), seatsOf(place.Cluster, true, e.after)}) {
				return
			}
		}
	}
}

// wideSeats covers every tenant, since the Grants of two can give the same.
func wideSeats(t *tree.Tree, name string, local access.LocalRoles) (seats []seat) {
	cluster := t.Cluster(name)
	if cluster == nil || cluster.DeletionTimestamp != nil {
		return nil
	}
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		seats = append(seats, seatsOf(name, false, access.ClusterWide(t, cluster, tenant.Name, local)...)...)
	}
	return seats
}

func (p *planner) compareAccess(ctx context.Context) {
	p.plan.Access = accessChanges(p.seatings(ctx))
}

func accessChanges(seatings iter.Seq[seating]) (changes []Access) {
	byEffect := map[Effect]holders{Gains: {}, Loses: {}}
	for s := range seatings {
		if slices.Equal(s.was, s.will) {
			continue
		}
		was, will := sets.New(s.was...), sets.New(s.will...)
		for gained := range will.Difference(was) {
			byEffect[Gains].add(gained, s.Place)
		}
		for lost := range was.Difference(will) {
			byEffect[Loses].add(lost, s.Place)
		}
	}
	for _, effect := range slices.Sorted(maps.Keys(byEffect)) {
		for _, holder := range byEffect[effect].sorted() {
			changes = append(changes, Access{effect, holder})
		}
	}
	return changes
}
