// Package view reads as much of the tree as one caller may see, with that caller's own rights.
//
// RBAC cannot filter a list, so only a platform admin lists. For anyone else the tenants' names come from a review
// of their own rules, and the namespaces from the indexes in those tenants' homes.
package view

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

const (
	// parallelism hides a distant server's latency, and stays inside one user's share of its queues.
	parallelism = 32
	// fewHomes is the most that are cheaper to read one by one than with one list of all.
	fewHomes = tree.MaxDepth
	// cached asks for an API server's own cache, which spares etcd a request for each tenant.
	cached = "0"
)

// View is the tree as one caller sees it. An ancestor that the caller may not read is in it with only its name and
// parent, so that paths are whole: ask Sees before trusting what a tenant leaves unset. It is for one goroutine.
type View struct {
	*tree.Tree

	hub      client.Client
	listsAll bool
	tenants  sets.Set[string]
	// read holds, for each type of list, the tenants whose homes have been asked for it.
	read map[reflect.Type]sets.Set[string]
	// refused holds the tenants whose homes refused a list.
	refused sets.Set[string]
}

// Load reads every Tenant that the caller may see. Read adds what their homes hold.
func Load(ctx context.Context, hub client.Client) (*View, error) {
	var all v1alpha1.TenantList
	err := hub.List(ctx, &all)
	listsAll := err == nil
	if apierrors.IsForbidden(err) {
		var subtrees [][]string
		if subtrees, err = namedSubtrees(ctx, hub); err == nil {
			all.Items, err = getTenants(ctx, hub, sets.New(slices.Concat(subtrees...)...).UnsortedList())
		}
	}
	if err != nil {
		return nil, err
	}
	v := newView(time.Now(), listsAll, all.Items)
	v.hub = hub
	return v, nil
}

func newView(now time.Time, listsAll bool, tenants []v1alpha1.Tenant) *View {
	v := &View{Tree: tree.New(now), listsAll: listsAll, tenants: sets.New[string](), read: map[reflect.Type]sets.Set[string]{}, refused: sets.New[string]()}
	for i := range tenants {
		v.Put(&tenants[i])
		v.tenants.Insert(tenants[i].Name)
	}
	if !listsAll {
		for _, top := range v.Tops() {
			v.outlineAncestors(v.Get(top))
		}
	}
	return v
}

func getTenants(ctx context.Context, hub client.Client, names []string) ([]v1alpha1.Tenant, error) {
	tenants := make([]v1alpha1.Tenant, len(names))
	err := inParallel(ctx, names, func(ctx context.Context, i int, name string) error {
		err := hub.Get(ctx, client.ObjectKey{Name: name}, &tenants[i], &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: cached}})
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			return nil // It has moved or gone since the review.
		}
		return err
	})
	return slices.DeleteFunc(tenants, func(tenant v1alpha1.Tenant) bool { return tenant.Name == "" }), err
}

// outlineAncestors adds the names above a tenant, which its status tells.
func (v *View) outlineAncestors(tenant *v1alpha1.Tenant) {
	above := []string{tenant.Spec.Parent}
	if strings.HasSuffix(tenant.Status.Path, "/"+tenant.Spec.Parent+"/"+tenant.Name) {
		above = strings.Split(strings.TrimSuffix(tenant.Status.Path, "/"+tenant.Name), "/")
	}
	parent := ""
	for _, name := range above {
		if name != "" && !v.Sees(name) && (parent != "" || v.Tenant(name) == nil) {
			v.Put(&v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}})
		}
		parent = name
	}
}

// SeesAll reports whether the caller may list Tenants, as a platform admin may.
func (v *View) SeesAll() bool { return v.listsAll }

// Sees reports whether the caller may read a tenant.
func (v *View) Sees(tenant string) bool { return v.tenants.Has(tenant) }

// Get returns a tenant that the caller sees, also one that is being deleted, or nil.
func (v *View) Get(tenant string) *v1alpha1.Tenant {
	if !v.Sees(tenant) {
		return nil
	}
	return v.Tree.Get[*v1alpha1.Tenant]("", tenant)
}

// Tenants returns the names of all that the caller sees, sorted.
func (v *View) Tenants() []string { return sets.List(v.tenants) }

// Tops returns the tenants whose subtrees make up the view, sorted. A cycle's top is its first name.
func (v *View) Tops() []string {
	return slices.DeleteFunc(v.Tenants(), func(name string) bool {
		parent := v.Get(name).Spec.Parent
		above := v.Lineage(parent)
		return v.Sees(parent) && (!slices.Contains(above, name) || slices.Min(above) != name)
	})
}

// Hidden returns those on a tenant's path, root first, whose settings or homes the caller may not read.
func (v *View) Hidden(tenant string) []string {
	return slices.DeleteFunc(v.Path(tenant).Names(), func(name string) bool { return v.Sees(name) && !v.refused.Has(name) })
}

// Read adds the objects of one kind, such as &v1alpha1.GrantList{}, in these tenants' homes. It passes over
// the homes that the caller may not read, and those that it has read before.
func (v *View) Read(ctx context.Context, kind client.ObjectList, tenants ...string) error {
	key := reflect.TypeOf(kind)
	unread := v.tenants.Intersection(sets.New(tenants...)).Difference(v.read[key])
	var mu sync.Mutex
	read := func(ctx context.Context, options *client.ListOptions) error {
		list := kind.DeepCopyObject().(client.ObjectList)
		if err := v.hub.List(ctx, list, options); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		return v.putAll(list)
	}

	if v.listsAll && len(unread) > fewHomes {
		if err := read(ctx, &client.ListOptions{}); !apierrors.IsForbidden(err) {
			if err == nil {
				v.read[key] = v.tenants
			}
			return err
		}
	}
	err := inParallel(ctx, unread.UnsortedList(), func(ctx context.Context, _ int, tenant string) error {
		err := read(ctx, &client.ListOptions{Namespace: v1alpha1.HomeOf(tenant), Raw: &metav1.ListOptions{ResourceVersion: cached}})
		if !apierrors.IsForbidden(err) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		v.refused.Insert(tenant)
		return nil
	})
	if err == nil {
		v.read[key] = unread.Union(v.read[key])
	}
	return err
}

// ReadClusters adds the Clusters, if the caller may list them.
func (v *View) ReadClusters(ctx context.Context) error {
	var clusters v1alpha1.ClusterList
	if err := v.hub.List(ctx, &clusters); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	return v.putAll(&clusters)
}

func (v *View) putAll(list client.ObjectList) error {
	return meta.EachListItem(list, func(item runtime.Object) error {
		v.Put(item.(metav1.Object))
		return nil
	})
}

// inParallel works on every item, and stops at the first error.
func inParallel[T any](ctx context.Context, items []T, work func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error { return work(ctx, i, item) })
	}
	return group.Wait()
}
