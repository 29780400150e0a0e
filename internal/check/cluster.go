package check

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/namespace"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// Cluster is one cluster of a model that has not changed since. Its parts are compiled when they are first needed.
// It is safe for concurrent use.
type Cluster struct {
	model *Model
	spec  *v1alpha1.Cluster
	// assumed is true for one that stands in for a cluster that is not known.
	assumed bool
	server  *admit.Server

	sccs func() []*podsecurity.SCC
	// policies and rights hold what the manager writes outside the tree's namespaces.
	policies, rights func() store
	sites            sync.Map
}

// Cluster returns one of the tree's Clusters, or nil.
func (m *Model) Cluster(name string) *Cluster {
	if spec := m.Tree.Cluster(name); spec != nil {
		return m.cluster(name, spec, false)
	}
	return nil
}

func (m *Model) cluster(key string, spec *v1alpha1.Cluster, assumed bool) *Cluster {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.clusters[key] == nil {
		m.settle()
		c := &Cluster{model: m, spec: spec, assumed: assumed}
		c.sccs = sync.OnceValue(func() []*podsecurity.SCC {
			sccs, _ := podsecurity.InForce(m.Tree)
			return sccs
		})
		c.policies, c.rights = sync.OnceValue(c.compilePolicies), sync.OnceValue(c.compileRights)
		c.server = admit.NewServer(m.catalog, m.compiled, state{Cluster: c})
		m.clusters[key] = c
	}
	return m.clusters[key]
}

// keptIn names the cluster in whose store its objects are.
func (c *Cluster) keptIn() string {
	if c.assumed {
		return v1alpha1.HubCluster
	}
	return c.spec.Name
}

// Policies returns the admission policies and bindings that the manager would keep in the cluster, but for those that
// follow its nodes and its Routes, or guard only a status.
func (c *Cluster) Policies() []client.Object {
	t, cluster := c.model.Tree, c.spec
	objects := slices.Concat(
		namespace.Guards(cluster), access.Inference(t, cluster), podsecurity.Policies(c.sccs(), cluster.Name), confine.Policies(t, cluster),
		network.Guards(cluster, network.AddressesOf(cluster, nil)), domain.Guards(t, cluster), routing.GatewayGuard(cluster.Spec.Routing),
		share.Guards(t, cluster), appclaim.Fence(t, c.model.localRoles))
	if cluster.Spec.Routing != nil {
		objects = append(objects, routing.Defaults(cluster.Spec.Routing)...)
	}
	if cluster.Name == v1alpha1.HubCluster {
		objects = append(objects, space.CreatorPolicy()...)
	}
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		bound, _ := guardrail.ForTenant(t, cluster, tenant.Name)
		objects = append(objects, bound...)
	}
	return slices.DeleteFunc(objects, func(object client.Object) bool { return shelfOf(object).kind.Group != policyKind.Group })
}

func (c *Cluster) compilePolicies() store {
	policies := store{}
	policies.put(c.Policies()...)
	return policies
}

func (c *Cluster) compileRights() store {
	t, rights := c.model.Tree, store{}
	for _, binding := range slices.Concat(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()) {
		rights.put(&binding)
	}
	for role := range t.In[*rbacv1.ClusterRole]("") {
		rights.put(role)
	}
	rights.put(slices.Concat(access.ClusterRoles(t, c.spec, c.model.localRoles), access.Creators(t, c.spec))...)
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		rights.put(access.ForTenant(t, c.spec, tenant.Name, c.model.localRoles)...)
	}
	return rights
}

// state is all that a cluster holds, for a request in one namespace or, with no site, in none.
type state struct {
	*Cluster
	site *site
}

func (s state) layers(kind schema.GroupKind, namespace string) layers {
	var generated layers
	if s.site != nil {
		generated = append(generated, s.site.generated)
	}
	switch {
	case kind.Group == policyKind.Group:
		generated = append(generated, s.policies())
	case kind.Group != rbacv1.GroupName:
	case namespace == "" || namespace == v1alpha1.SystemNamespace:
		generated = append(generated, s.rights())
	case s.site == nil || namespace != s.site.Name:
		generated = append(generated, s.Cluster.site(siteKey{name: namespace}).generated)
	}
	return slices.Concat(generated, layers{s.model.params}, s.model.stored(s.keptIn()))
}

func (s state) Get(kind schema.GroupKind, namespace, name string) client.Object {
	return s.layers(kind, namespace).Get(kind, namespace, name)
}

func (s state) List(kind schema.GroupKind, namespace string) []client.Object {
	return s.layers(kind, namespace).List(kind, namespace)
}

// Pod returns what an API server would say of a new pod, in a namespace that the tree has been applied to. It is a ReplicaSet's.
func (c *Cluster) Pod(ctx context.Context, existing *tree.Namespace, pod *corev1.Pod) admit.Findings {
	kind, err := c.model.catalog.Kind(admit.KindOf(pod))
	utilruntime.Must(err)
	pod = pod.DeepCopy()
	pod.Namespace = existing.Name
	kind.Default(pod)
	in := state{c, c.compileSite(existing.Name, existing)}
	return c.server.Admit(ctx, admit.Request{Kind: kind, Object: pod, User: controller("replicaset"), Authorized: true, State: in}).Findings
}
