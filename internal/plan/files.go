package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/space"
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
	// others are the kinds that were passed over.
	others sets.Set[string]
}

// ReadFiles decodes documents. A mistake in one is a *manifest.Error.
func ReadFiles(documents []manifest.Document) (Files, error) {
	files, at := Files{others: sets.New[string]()}, map[Object]int{}
	objects, mistakes := make([]client.Object, len(documents)), make([]error, len(documents))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(documents), func(i int) { objects[i], mistakes[i] = decode(documents[i]) })
	if err := cmp.Or(mistakes...); err != nil {
		return files, err
	}
	for i, document := range documents {
		object := objects[i]
		if object == nil {
			files.others.Insert(document.Object.GetKind())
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
	object, _, err := check.Decode(document)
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

// Between returns the plan for new clusters whose hub has been given some files, and is then given others in
// their place. What those lack is deleted.
func Between(ctx context.Context, before, after Files, now time.Time) *Plan {
	hub := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubCluster}}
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
	p.plan.Notes = after.Notes()
	p.findLacks()
	return p.run(ctx)
}

// findLacks names the changes that come to nothing only because the files are not the whole story.
func (p *planner) findLacks() {
	for _, e := range p.edits {
		if e.after == nil {
			continue
		}
		tenant := v1alpha1.TenantOf(e.after)
		if _, ok := e.after.(*v1alpha1.Tenant); ok {
			tenant = e.after.GetName()
		}
		if tenant != "" && p.after.Path(tenant) == nil && p.before.Path(tenant) == nil {
			lineage := p.after.Lineage(tenant)
			p.uncheckedf("all below tenant %q, which the files lack", lineage[len(lineage)-1])
		} else if grant, ok := e.after.(*v1alpha1.Grant); ok && !access.RoleExists(p.after, grant.Spec.Role) {
			p.uncheckedf("the Grants of ClusterRole %q, which the files lack", grant.Spec.Role)
		}
	}
	var unplaced []string
	for tenant := range p.tenants {
		for _, t := range []*tree.Tree{p.before, p.after} {
			for s := range tree.InHome[*v1alpha1.Space](t, tenant) {
				if !placed(p.before, s) && !placed(p.after, s) && t.Path(tenant) != nil {
					unplaced = append(unplaced, s.Name)
				}
			}
		}
	}
	if len(unplaced) > 0 {
		p.uncheckedf("%s, which no cluster suits; add the Clusters, with their labels, to the files", prose.Named("Space", distinct(unplaced)))
	}
}

func placed(t *tree.Tree, s *v1alpha1.Space) bool {
	stored, ok := Stored(t, s).(*v1alpha1.Space)
	return ok && slices.ContainsFunc(t.Clusters(), func(cluster *v1alpha1.Cluster) bool { return space.Wants(t, stored, cluster) })
}
