package plan

import (
	"context"
	"fmt"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
)

const (
	// parallelism bounds the requests in flight to one cluster.
	parallelism = 16
	// few is the most namespaces that are cheaper to read one by one than with one list of all.
	few = 32
)

// reader remembers each list, since several findings need the same.
type reader struct {
	lists map[string][]client.Object
	roles map[string]roles.Set
	// skipped names what would have been read, if there were a way to.
	skipped []string
}

// list returns a cluster's objects of one kind in some namespaces or, if those are nil, in all. What it cannot read
// is noted in the plan, under the name of what was to be checked.
func (p *planner) list(ctx context.Context, cluster, what string, kind client.ObjectList, namespaces []string, options ...client.ListOption) []client.Object {
	key := fmt.Sprintf("%s %s %T %v %v %v", cluster, what, kind, kind.GetObjectKind(), namespaces, options)
	if objects, known := p.read.lists[key]; known {
		return objects
	}
	var objects []client.Object
	if namespaces != nil && len(namespaces) == 0 {
		return nil
	}
	if c := p.connect(cluster, what); c != nil {
		var refused []string
		var err error
		switch objects, refused, err = listIn(ctx, c, kind, namespaces, options); {
		case len(refused) > 0:
			p.uncheckedf("%s in cluster %s: you may not read them in %s", what, cluster, prose.Named("namespace", refused))
		case apierrors.IsForbidden(err):
			p.uncheckedf("%s in cluster %s: you may not list them", what, cluster)
		case err != nil && !meta.IsNoMatchError(err):
			p.uncheckedf("%s in cluster %s: %v", what, cluster, err)
		}
	}
	p.read.lists[key] = objects
	return objects
}

// connect returns nil, and says so in the plan, if a cluster cannot be read.
func (p *planner) connect(cluster, what string) client.Client {
	if p.Connect == nil {
		p.read.skipped = append(p.read.skipped, what)
		return nil
	}
	c, err := p.Connect(cluster)
	if err != nil {
		p.uncheckedf("%s in cluster %s: %v", what, cluster, err)
		return nil
	}
	return c
}

func listIn(ctx context.Context, c client.Reader, kind client.ObjectList, namespaces []string, options []client.ListOption) (objects []client.Object, refused []string, err error) {
	var mu sync.Mutex
	wanted := sets.New(namespaces...)
	read := func(namespace string) error {
		list := kind.DeepCopyObject().(client.ObjectList)
		if err := c.List(ctx, list, append(slices.Clip(options), client.InNamespace(namespace))...); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		return meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); namespaces == nil || wanted.Has(object.GetNamespace()) {
				objects = append(objects, object)
			}
			return nil
		})
	}
	if namespaces == nil || len(namespaces) > few {
		if err := read(""); namespaces == nil || !apierrors.IsForbidden(err) {
			return objects, nil, err
		}
	}
	failures := make([]error, len(namespaces))
	workqueue.ParallelizeUntil(ctx, parallelism, len(namespaces), func(i int) { failures[i] = read(namespaces[i]) })
	err = ctx.Err()
	for i, failure := range failures {
		if apierrors.IsForbidden(failure) {
			refused = append(refused, namespaces[i])
		} else if failure != nil {
			err = failure
		}
	}
	return objects, refused, err
}

// metadataOf returns a list for only the metadata of a kind, so that no Secret's content is read.
func metadataOf(kind schema.GroupVersionKind) client.ObjectList {
	return &metav1.PartialObjectMetadataList{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind + "List"}
}

// selecting takes a selector that is known to be well formed.
func selecting(selector string) client.ListOption {
	parsed, _ := labels.Parse(selector)
	return client.MatchingLabelsSelector{Selector: parsed}
}

// handMade returns a cluster's bindings that Banyan did not write. With no cluster to read, those are the tree's.
func (p *planner) handMade(ctx context.Context, cluster string) (bindings []client.Object) {
	if p.Connect == nil && cluster == v1alpha1.HubCluster {
		for object := range p.before.All() {
			switch object.(type) {
			case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
				bindings = append(bindings, object.(client.Object))
			}
		}
	}
	for _, kind := range []client.ObjectList{&rbacv1.ClusterRoleBindingList{}, &rbacv1.RoleBindingList{}} {
		bindings = append(bindings, p.list(ctx, cluster, "bindings that were made by hand", kind, nil, selecting("!"+v1alpha1.GeneratedLabel))...)
	}
	return bindings
}
