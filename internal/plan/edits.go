package plan

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// An edit is one object that differs. Before is nil for a new one, and after for one that goes.
type edit struct{ before, after client.Object }

func (e edit) object() client.Object { return cmp.Or(e.after, e.before) }

// editsOf yields the edits of one kind.
func (p *planner) editsOf[T client.Object]() iter.Seq2[T, T] {
	return func(yield func(before, after T) bool) {
		for _, e := range p.edits {
			before, had := e.before.(T)
			after, has := e.after.(T)
			if (had || has) && !yield(before, after) {
				return
			}
		}
	}
}

func (p *planner) edited[T client.Object]() bool {
	for range p.editsOf[T]() {
		return true
	}
	return false
}

func editsIn(t *tree.Tree, change Change) (edits []edit) {
	for _, object := range change.Put {
		stored := Stored(t, object)
		if stored != nil && Same(stored, object) {
			continue
		}
		// A Space's ttl counts from its creation.
		object = object.DeepCopyObject().(client.Object)
		if object.SetCreationTimestamp(metav1.NewTime(t.Now())); stored != nil {
			object.SetCreationTimestamp(stored.GetCreationTimestamp())
		}
		edits = append(edits, edit{stored, object})
	}
	for _, object := range change.Delete {
		if stored := Stored(t, object); stored != nil {
			edits = append(edits, edit{stored, nil})
		}
	}
	return edits
}

// apply makes the tree after.
func (p *planner) apply(change Change) {
	p.edits = editsIn(p.before, change)
	for _, e := range p.edits {
		if e.after != nil {
			p.after.Put(e.after)
		} else {
			p.after.Remove(e.before)
		}
	}
	if p.edited[*rbacv1.ClusterRole]() {
		for _, t := range []*tree.Tree{p.before, p.after} {
			for _, role := range hubRoles(t).Aggregated() {
				t.Put(role)
			}
		}
	}

	for _, e := range p.edits {
		object := NameOf(e.object())
		object.Effect = effectOf(e.before != nil, e.after != nil)
		p.plan.Objects = append(p.plan.Objects, object)
	}
	for place, namespace := range p.relabelled {
		if existing := p.Namespaces.Named(place.Cluster, place.Namespace); place.Cluster == v1alpha1.HubCluster && (existing != nil || namespace != nil) {
			p.plan.Objects = append(p.plan.Objects, Object{Effect: effectOf(existing != nil, namespace != nil), Kind: "Namespace", Name: place.Namespace})
		}
	}
}

func effectOf(was, is bool) Effect {
	switch {
	case !was:
		return Created
	case !is:
		return Deleted
	default:
		return Changed
	}
}

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }

// NameOf returns what tells an object from every other.
func NameOf(object client.Object) Object {
	return Object{Kind: kindOf(object), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Stored returns the tree's object of the same kind and name, or nil.
func Stored(t *tree.Tree, object client.Object) client.Object {
	stored, _ := t.Counterpart(object).(client.Object)
	return stored
}

// Same compares what an author writes. It tells a list that is left out, and inherits, from an empty one.
func Same(a, b client.Object) bool {
	written := func(object client.Object) []any {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		utilruntime.Must(err) // API types always convert.
		if content["aggregationRule"] != nil {
			delete(content, "rules")
		}
		maps.DeleteFunc(content, func(field string, _ any) bool {
			return field == "apiVersion" || field == "kind" || field == "metadata" || field == "status"
		})
		annotations := map[string]string{}
		maps.Copy(annotations, object.GetAnnotations())
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		return []any{content, annotations}
	}
	return maps.Equal(a.GetLabels(), b.GetLabels()) && reflect.DeepEqual(written(a), written(b))
}

func hubRoles(t *tree.Tree) roles.Set {
	set := roles.Set{}
	for role := range t.In[*rbacv1.ClusterRole]("") {
		set[role.Name] = role
	}
	return set
}

// Reach returns the tenants whose own namespaces a change can reach, so that a caller need read no others' Spaces.
func Reach(state State, change Change) []string { return sets.List(newPlanner(state, change).tenants) }

func (p *planner) reach() sets.Set[string] {
	own, tops := sets.New[string](), sets.New[string]()
	for _, e := range p.edits {
		switch object := e.object().(type) {
		case *v1alpha1.Tenant:
			if !onlyRenamed(e) {
				tops.Insert(object.Name)
			}
		case *v1alpha1.Grant, *v1alpha1.Guardrail:
			tops.Insert(v1alpha1.TenantOf(object))
		case *v1alpha1.Space, *v1alpha1.NamespaceNetwork:
			own.Insert(v1alpha1.TenantOf(object))
		case *guardrail.Stored:
			tops.Insert(p.bindersOf(object.Name)...)
		}
	}
	for _, name := range p.changedHubRoles() {
		for _, role := range access.ResultingRoles(name) {
			for _, t := range []*tree.Tree{p.before, p.after} {
				for grant := range t.GrantsOfRole(role) {
					tops.Insert(v1alpha1.TenantOf(grant))
				}
			}
		}
	}
	for place, namespace := range p.relabelled {
		own.Insert(namespace.Tenant(), p.Namespaces.Named(place.Cluster, place.Namespace).Tenant())
	}
	tops.Delete("")
	if p.edited[*v1alpha1.Cluster]() || p.rulesPodsEverywhere() {
		for _, t := range []*tree.Tree{p.before, p.after} {
			for tenant := range t.In[*v1alpha1.Tenant]("") {
				own.Insert(tenant.Name)
			}
		}
	}
	return p.visible(own.Union(p.subtrees(tops)))
}

func onlyRenamed(e edit) bool {
	if e.before == nil || e.after == nil {
		return false
	}
	renamed := e.before.(*v1alpha1.Tenant).DeepCopy()
	renamed.Spec.DisplayName, renamed.ObjectMeta = e.after.(*v1alpha1.Tenant).Spec.DisplayName, e.after.(*v1alpha1.Tenant).ObjectMeta
	return Same(renamed, e.after)
}

func (p *planner) subtrees(tops sets.Set[string]) sets.Set[string] {
	all := sets.New[string]()
	for _, t := range []*tree.Tree{p.before, p.after} {
		walked := sets.New[string]()
		for top := range tops {
			if !walked.Has(top) {
				walked.Insert(t.Subtree(top)...)
			}
		}
		maps.Copy(all, walked)
	}
	return all
}

func (p *planner) visible(tenants sets.Set[string]) sets.Set[string] {
	maps.DeleteFunc(tenants, func(tenant string, _ sets.Empty) bool { return tenant == "" || !p.sees(tenant) })
	return tenants
}

// sees is true of a tenant that the change creates, since its author knows all there is to it.
func (p *planner) sees(tenant string) bool {
	return p.Sees(tenant) || (p.before.Tenant(tenant) == nil && p.after.Tenant(tenant) != nil)
}

// bindersOf returns the tenants that have a Guardrail on a policy.
func (p *planner) bindersOf(policy string) (tenants []string) {
	for tenant := range p.after.In[*v1alpha1.Tenant]("") {
		for bound := range p.after.InHome[*v1alpha1.Guardrail](tenant.Name) {
			if bound.Spec.Policy == policy {
				tenants = append(tenants, tenant.Name)
			}
		}
	}
	return tenants
}

// changedHubRoles returns the hub's ClusterRoles that come, go or have other rules, by aggregation too.
func (p *planner) changedHubRoles() (names []string) {
	if !p.edited[*rbacv1.ClusterRole]() {
		return nil
	}
	before, after := hubRoles(p.before), hubRoles(p.after)
	for name := range sets.KeySet(before).Union(sets.KeySet(after)) {
		if before[name] == nil || after[name] == nil || !reflect.DeepEqual(before[name].Rules, after[name].Rules) {
			names = append(names, name)
		}
	}
	return names
}

// Differing returns the objects of a change that differ from a tree's, and the tree's that they replace or delete.
func Differing(t *tree.Tree, change Change) (objects []client.Object) {
	for _, e := range editsIn(t, change) {
		objects = append(objects, e.before, e.after)
	}
	return slices.DeleteFunc(objects, func(object client.Object) bool { return object == nil })
}
