package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/tree"
)

// File is one object of a user's files, of a kind that plans cover.
type File struct {
	// Object has the API server's defaults.
	Object   client.Object
	Document manifest.Document
}

// Files are manifests for the hub.
type Files struct {
	// Items has each object once. Of two with one name, the later counts.
	Items []File
	// others are the kinds that were passed over, and shared names those of their objects that a home shares.
	others, shared sets.Set[string]
}

// ReadFiles decodes documents. A mistake in one is a *manifest.Error.
func ReadFiles(documents []manifest.Document) (Files, error) {
	files, at := Files{others: sets.New[string](), shared: sets.New[string]()}, map[Object]int{}
	objects, mistakes := make([]client.Object, len(documents)), make([]error, len(documents))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(documents), func(i int) { objects[i], mistakes[i] = decode(documents[i]) })
	if err := cmp.Or(mistakes...); err != nil {
		return files, err
	}
	for i, document := range documents {
		object := objects[i]
		if object == nil {
			other := document.Object
			if files.others.Insert(other.GetKind()); other.GetLabels()[v1alpha1.ShareLabel] == "true" {
				files.shared.Insert(Object{Kind: other.GetKind(), Namespace: other.GetNamespace(), Name: other.GetName()}.String())
			}
		} else if earlier, repeated := at[NameOf(object)]; repeated {
			files.Items[earlier] = File{object, document}
		} else {
			at[NameOf(object)], files.Items = len(files.Items), append(files.Items, File{object, document})
		}
	}
	return files, nil
}

// decode returns nil for a kind that plans do not cover.
func decode(document manifest.Document) (client.Object, error) {
	object, err := check.Decode(document)
	if kind := document.Object.GroupVersionKind(); err == nil && kind.Group == rbacv1.GroupName {
		_, _, err = roles.Decode(document)
		if other := map[string]client.Object{
			"Role": &rbacv1.Role{}, "RoleBinding": &rbacv1.RoleBinding{}, "ClusterRoleBinding": &rbacv1.ClusterRoleBinding{},
		}[kind.Kind]; other != nil && err == nil {
			object, err = other, document.Decode(other)
		}
	}
	if err != nil {
		return nil, err
	}

	switch object.(type) {
	case *v1alpha1.Grant, *v1alpha1.Space, *v1alpha1.Guardrail, *v1alpha1.NamespaceNetwork:
		if v1alpha1.TenantOf(object) == "" {
			return nil, document.Errorf("metadata.namespace", "it must be in a tenant's home, %s", v1alpha1.HomeOf("TENANT"))
		}
	case *rbacv1.Role, *rbacv1.RoleBinding:
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	case *v1alpha1.Tenant, *v1alpha1.Cluster, *rbacv1.ClusterRole, *rbacv1.ClusterRoleBinding, *guardrail.Stored, *podsecurity.SCC, *corev1.Namespace:
		object.SetNamespace("")
	default:
		return nil, nil
	}
	if object.GetName() == "" {
		return nil, document.Errorf("metadata.name", "it needs a name")
	}
	return object, nil
}

// Notes names the kinds that a plan of the files passes over.
func (f Files) Notes() []string {
	if len(f.others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("this leaves out the files' %s; `banyan check` judges workloads", prose.Named("kind", sets.List(f.others)))}
}

// Unshared says what a plan cannot tell if the files go and others stay: who loses the objects that only they share.
func (f Files) Unshared(kept Files) []string {
	lost := sets.List(f.shared.Difference(kept.shared))
	if len(lost) == 0 {
		return nil
	}
	return []string{"which namespaces lose their copies of " + prose.List(lost)}
}

// Between returns the plan for new clusters whose hub has been given some files, and is then given others in
// their place. What those lack is deleted.
func Between(ctx context.Context, before, after Files, now time.Time) *Plan {
	hub := &v1alpha1.Cluster{Name: v1alpha1.HubCluster}
	// What a hub has of itself is as it was shipped when the files no longer have it.
	shipped, t := tree.New(now, hub), tree.New(now, hub)
	for _, role := range roles.Stock() {
		shipped.Put(role)
	}
	change, given, kept := Change{}, map[Place]*tree.Namespace{}, sets.New[Object]()
	for _, file := range after.Items {
		kept.Insert(NameOf(file.Object))
	}
	for _, file := range before.Items {
		object := file.Object.DeepCopyObject().(client.Object)
		object.SetCreationTimestamp(metav1.NewTime(now))
		if _, ok := object.(*corev1.Namespace); ok {
			given[Place{hub.Name, object.GetName()}] = tree.NamespaceOf(object)
		} else {
			t.Put(object)
		}
		switch own := Stored(shipped, object); {
		case kept.Has(NameOf(object)):
		case own != nil:
			change.Store(own)
		default:
			change.Remove(object)
		}
	}
	for _, file := range after.Items {
		if had := given[Place{hub.Name, file.Object.GetName()}]; kindOf(file.Object) != "Namespace" || had == nil || !maps.Equal(had.Labels, file.Object.GetLabels()) {
			change.Store(file.Object)
		}
	}
	for _, role := range audit.ClusterRoles(t, hub.Name, hubRoles(t)) {
		t.Put(role)
	}

	p := newPlanner(State{Tree: t, Namespaces: Settled(t, given)}, change)
	p.plan.Notes = Files{others: before.others.Union(after.others)}.Notes()
	p.plan.Unchecked = append(p.plan.Unchecked, before.Unshared(after)...)
	p.findLacks(before.hasCluster() || after.hasCluster())
	return p.run(ctx)
}
