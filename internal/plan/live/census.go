package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// few is the most tenants or namespaces that are cheaper to ask about by name than with one list of all.
const few = 32

// census reads namespaces as they are needed. A platform admin lists them in each cluster. For anyone else, and for
// a cluster that does not answer, they come from the indexes in the tenants' homes.
type census struct {
	hub *Hub
	ctx context.Context

	loaded   sets.Set[string]
	misses   int
	clusters map[string]*namespaces
	// failure is the hub's first, since a budget.Census returns none.
	failure error
}

// namespaces are one cluster's, as far as they are known.
type namespaces struct {
	byName   map[string]*tree.Namespace
	byTenant map[string][]*tree.Namespace
	stored   map[string]*metav1.ObjectMeta
	// asked holds the names that have been looked up one by one.
	asked    sets.Set[string]
	complete bool
}

func newCensus(ctx context.Context, hub *Hub) *census {
	return &census{hub: hub, ctx: ctx, loaded: sets.New(""), clusters: map[string]*namespaces{}}
}

func (c *census) in(cluster string) *namespaces {
	if c.clusters[cluster] == nil {
		c.clusters[cluster] = &namespaces{byName: map[string]*tree.Namespace{}, byTenant: map[string][]*tree.Namespace{}, stored: map[string]*metav1.ObjectMeta{}, asked: sets.New[string]()}
	}
	return c.clusters[cluster]
}

// add keeps the first sight of a namespace, so that both sides of a plan see the same.
func (n *namespaces) add(namespace *tree.Namespace, stored *metav1.ObjectMeta) {
	if _, known := n.byName[namespace.Name]; !known {
		n.byName[namespace.Name], n.stored[namespace.Name] = namespace, stored
		n.byTenant[namespace.Tenant()] = append(n.byTenant[namespace.Tenant()], namespace)
	}
}

// Of implements budget.Census.
func (c *census) Of(cluster, tenant string) []*tree.Namespace {
	if !c.loaded.Has(tenant) && !c.in(cluster).complete {
		if c.misses++; c.misses > few/4 {
			c.load(c.hub.view.Tenants())
		}
		c.load([]string{tenant})
	}
	return c.in(cluster).byTenant[tenant]
}

// Named implements budget.Census.
func (c *census) Named(cluster, name string) *tree.Namespace {
	known := c.in(cluster)
	if namespace := known.byName[name]; namespace != nil || known.asked.Has(name) || known.complete || !c.hub.view.SeesAll() {
		return namespace
	}
	// A cluster that does not answer has only what the indexes tell.
	if len(known.asked) == few {
		_ = c.listAll(cluster)
	} else {
		_ = c.list(cluster, known, client.MatchingFields{"metadata.name": name})
	}
	known.asked.Insert(name)
	return known.byName[name]
}

func (c *census) listAll(cluster string) error {
	known := c.in(cluster)
	err := c.list(cluster, known, &client.ListOptions{})
	known.complete = err == nil
	return err
}

func (c *census) list(cluster string, into *namespaces, narrowed client.ListOption) error {
	member, err := c.hub.members.connect(cluster)
	if err != nil {
		return err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	err = member.List(c.ctx, list, narrowed)
	for i := range list.Items {
		into.add(tree.NamespaceOf(&list.Items[i]), &list.Items[i].ObjectMeta)
	}
	return err
}

// load reads these tenants' own namespaces.
func (c *census) load(tenants []string) {
	tenants = slices.DeleteFunc(slices.Clone(tenants), c.loaded.Has)
	if len(tenants) == 0 {
		return
	}
	c.loaded.Insert(tenants...)
	indexed, err := c.hub.view.Namespaces(c.ctx, tenants...)
	c.failure = cmp.Or(c.failure, err)
	for _, namespace := range indexed {
		c.hub.members.endpoints.Store(namespace.Cluster, namespace.Endpoint)
	}

	var listed sync.Map
	var listing sync.WaitGroup
	for _, cluster := range c.hub.view.Clusters() {
		known := c.in(cluster.Name)
		listing.Go(func() {
			if c.hub.view.SeesAll() && c.listTenants(cluster.Name, known, tenants) == nil {
				listed.Store(cluster.Name, true)
			}
		})
	}
	listing.Wait()
	for _, namespace := range indexed {
		if _, ok := listed.Load(namespace.Cluster); !ok {
			c.in(namespace.Cluster).add(c.outline(namespace), nil)
		}
	}
}

func (c *census) listTenants(cluster string, into *namespaces, tenants []string) error {
	if into.complete {
		return nil
	}
	selector := labels.Everything()
	if len(tenants) <= few {
		var err error
		if selector, err = labels.Parse(fmt.Sprintf("%s in (%s)", v1alpha1.TenantLabel, strings.Join(tenants, ","))); err != nil {
			return err
		}
	}
	err := c.list(cluster, into, client.MatchingLabelsSelector{Selector: selector})
	into.complete = err == nil && selector.Empty()
	return err
}

// outline gives a namespace the metadata that its index entry implies. It takes it to be made by the Space of its name.
func (c *census) outline(indexed view.Namespace) *tree.Namespace {
	namespace := &tree.Namespace{
		Name: indexed.Name, Terminating: indexed.Terminating,
		Labels: map[string]string{v1alpha1.TenantLabel: indexed.Tenant}, Annotations: map[string]string{},
	}
	if indexed.Closed == "" {
		namespace.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen
	}
	if indexed.Warn {
		namespace.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn
	}
	if space := c.hub.view.Tree.Get[*v1alpha1.Space](v1alpha1.HomeOf(indexed.Tenant), indexed.Name); space != nil {
		namespace.Annotations[v1alpha1.SpaceAnnotation] = indexed.Tenant
		namespace.Annotations[v1alpha1.CreatorAnnotation] = space.Annotations[v1alpha1.CreatorAnnotation]
	}
	return namespace
}

// namespace returns one of the hub's as it is stored, or nil.
func (c *census) namespace(name string) *corev1.Namespace {
	c.Named(v1alpha1.HubCluster, name)
	if stored := c.in(v1alpha1.HubCluster).stored[name]; stored != nil {
		return &corev1.Namespace{ObjectMeta: *stored}
	}
	return nil
}
