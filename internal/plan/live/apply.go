package live

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/prose"
)

// Application is what is to be done with some files.
type Application struct {
	Apply, Delete plan.Files
	// Prune, if it is not nil, selects the objects that are deleted for not being in Apply. It covers Tenants and
	// what homes hold, in the subtrees of the tenants that Apply defines or puts something in.
	Prune labels.Selector
}

// Change returns what applying files would store and delete. What the caller may not see is left out, and is
// named in the plan.
func (h *Hub) Change(ctx context.Context, files Application) (change plan.Change, _ error) {
	h.notes = append(files.Apply.Notes(), files.Delete.Notes()...)
	h.unchecked = append(h.unchecked, files.Delete.Unshared(plan.Files{})...)
	all := slices.Concat(files.Apply.Items, files.Delete.Items)
	tenants := sets.New[string]()
	for _, file := range files.Apply.Items {
		tenants.Insert(tenantOf(file.Object))
	}
	tenants.Delete("")
	if err := h.readStored(ctx, all); err != nil {
		return change, err
	}

	parents, hidden := map[string]string{}, sets.New[string]()
	for _, file := range files.Apply.Items {
		if tenant, ok := file.Object.(*v1alpha1.Tenant); ok {
			parents[tenant.Name] = tenant.Spec.Parent
		}
	}
	named := sets.New[plan.Object]()
	for i, file := range all {
		name, stored := plan.NameOf(file.Object), h.stored(file.Object)
		named.Insert(name)
		object, err := applied(stored, file)
		switch {
		case err != nil:
			return change, file.Document.Errorf("", "%w", err)
		case !h.maySee(object, parents):
			hidden.Insert(name.String())
		case i >= len(files.Apply.Items):
			change.Remove(object)
		case stored == nil || !plan.Same(stored, object):
			change.Store(object)
		}
	}
	if len(hidden) > 0 {
		h.unchecked = append(h.unchecked, fmt.Sprintf("%s, which you may not see as it is on the hub", prose.List(sets.List(hidden))))
	}
	if files.Prune == nil {
		return change, nil
	}
	pruned, err := h.pruned(ctx, tenants, named, files.Prune)
	change.Delete = append(change.Delete, pruned...)
	return change, err
}

// tenantOf returns the tenant that an object is or, for one of Banyan's kinds, belongs to.
func tenantOf(object metav1.Object) string {
	switch object.(type) {
	case *v1alpha1.Tenant:
		return object.GetName()
	case *v1alpha1.Grant, *v1alpha1.Space, *v1alpha1.Guardrail, *v1alpha1.NamespaceNetwork:
		return v1alpha1.TenantOf(object)
	default:
		return ""
	}
}

// readStored reads the hub's objects that some files may name.
func (h *Hub) readStored(ctx context.Context, files []plan.File) error {
	var homes []string
	kinds := sets.New[string]()
	for _, file := range files {
		homes = append(homes, v1alpha1.TenantOf(file.Object))
		kinds.Insert(plan.NameOf(file.Object).Kind)
	}
	for kind, list := range map[string]client.ObjectList{
		"Role": &rbacv1.RoleList{}, "RoleBinding": &rbacv1.RoleBindingList{}, "ClusterRoleBinding": &rbacv1.ClusterRoleBindingList{},
	} {
		if kinds.Has(kind) {
			if err := h.readAll(ctx, kind, list, "!"+v1alpha1.GeneratedLabel); err != nil {
				return err
			}
		}
	}
	return h.readHomes(ctx, homes)
}

func (h *Hub) stored(object client.Object) client.Object {
	if _, ok := object.(*corev1.Namespace); !ok {
		return plan.Stored(h.view.Tree, object)
	}
	if namespace := h.census.namespace(object.GetName()); namespace != nil {
		namespace.Spec = object.(*corev1.Namespace).Spec
		return namespace
	}
	return nil
}

// maySee takes a Tenant that the caller does not see to be a new one, if it hangs from one that they do.
func (h *Hub) maySee(object client.Object, parents map[string]string) bool {
	kind, tenant := plan.NameOf(object).Kind, tenantOf(object)
	if h.closed.Has(kind) || h.view.SeesAll() || tenant == "" {
		return !h.closed.Has(kind) && (h.view.SeesAll() || kind != "Namespace")
	}
	if moved, ok := object.(*v1alpha1.Tenant); ok && h.view.Sees(tenant) && h.view.Get(tenant).Spec.Parent != moved.Spec.Parent {
		tenant = moved.Spec.Parent
	}
	for range len(parents) {
		if h.view.Tenant(tenant) == nil {
			tenant = parents[tenant]
		}
	}
	return h.view.Sees(tenant)
}

func (h *Hub) pruned(ctx context.Context, tops sets.Set[string], named sets.Set[plan.Object], selector labels.Selector) (objects []client.Object, _ error) {
	covered, below := sets.New[string](), sets.New[string]()
	for top := range tops {
		if !covered.Has(top) && h.view.Sees(top) {
			subtree := h.view.Subtree(top)
			covered.Insert(subtree...)
			below.Insert(subtree[1:]...)
		}
	}
	if err := h.readHomes(ctx, covered.UnsortedList()); err != nil {
		return nil, err
	}
	for stored := range h.view.All() {
		object, scope := stored.(client.Object), covered
		if _, ok := object.(*v1alpha1.Tenant); ok {
			scope = below
		}
		if scope.Has(tenantOf(object)) && !named.Has(plan.NameOf(object)) && selector.Matches(labels.Set(object.GetLabels())) {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// fields is an object, or a part of one, as JSON holds it.
type fields = map[string]any

// applied returns an object as applying a file leaves it, on the client or on the server: a field that the file
// leaves out goes if an earlier apply set it, and stays if anything else did. Stored is nil for a new object.
func applied(stored client.Object, file plan.File) (client.Object, error) {
	if stored == nil {
		return file.Object, nil
	}
	bare := stored.DeepCopyObject().(client.Object)
	bare.SetManagedFields(nil)
	current, err := runtime.DefaultUnstructuredConverter.ToUnstructured(bare)
	if err != nil {
		return nil, err
	}
	defaulted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(file.Object)
	if err != nil {
		return nil, err
	}
	written := maps.Clone(file.Document.Object.Object)
	delete(written, "status")
	merge(current, appliedEarlier(stored), written, defaulted)

	object := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(client.Object)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(current, object)
	object.SetNamespace(stored.GetNamespace())
	return object, err
}

// merge takes its values from the defaulted object, so that a default is no change.
func merge(current, earlier, written, defaulted fields) {
	for key := range sets.KeySet(earlier).Union(sets.KeySet(written)) {
		was, wasApplied := earlier[key]
		value, isWritten := written[key]
		currentPart, nested := current[key].(fields)
		earlierPart, byField := was.(fields)
		writtenPart, _ := value.(fields)
		defaultedPart, _ := defaulted[key].(fields)
		switch {
		case nested && (byField || !wasApplied) && (writtenPart != nil || !isWritten):
			if merge(currentPart, earlierPart, writtenPart, defaultedPart); len(currentPart) == 0 && defaultedPart == nil {
				delete(current, key)
			}
		case defaulted[key] != nil:
			current[key] = defaulted[key]
		default:
			delete(current, key)
		}
	}
}

// appliedEarlier returns the fields that earlier applies set. Their values do not matter, but for being nested or not.
func appliedEarlier(stored client.Object) fields {
	earlier := fields{}
	// What is not well formed names no field.
	_ = json.Unmarshal([]byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &earlier)
	for _, entry := range stored.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" && entry.FieldsV1 != nil {
			var owned fields
			_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned)
			addOwned(earlier, owned)
		}
	}
	return earlier
}

func addOwned(into, owned fields) {
	for key, value := range owned {
		name, isField := strings.CutPrefix(key, "f:")
		if below, _ := value.(fields); isField && len(below) == 0 {
			into[name] = true
		} else if isField {
			part, ok := into[name].(fields)
			if !ok {
				part = fields{}
			}
			addOwned(part, below)
			into[name] = part
		}
	}
}
