package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/desired"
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
	for tenant := range tree.In[*v1alpha1.Tenant](t, "") {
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
	for role := range tree.In[*rbacv1.ClusterRole](t, "") {
		rights.put(role)
	}
	rights.put(slices.Concat(access.ClusterRoles(t, c.spec, c.model.localRoles), access.Creators(t, c.spec))...)
	for tenant := range tree.In[*v1alpha1.Tenant](t, "") {
		rights.put(access.ForTenant(t, c.spec, tenant.Name, c.model.localRoles)...)
	}
	return rights
}

// A site is a namespace as the manager would leave it.
type site struct {
	*corev1.Namespace
	// path is empty outside the tree.
	path tree.Path
	// generated holds the Namespace, and what the manager writes in it.
	generated store
	// exists is false if the namespace is only assumed to.
	exists bool
	// doubts say why its rules are not all known.
	doubts []string
}

type siteKey struct {
	name, tenant string
	guessed      bool
}

// site returns a namespace. One that is not known is taken to be this tenant's or, for none, to be any tenant's.
func (c *Cluster) site(key siteKey) *site {
	known, ok := c.sites.Load(key)
	if !ok {
		known, _ = c.sites.LoadOrStore(key, sync.OnceValue(func() *site {
			s := c.compileSite(key.name, c.model.Named(c.keptIn(), key.name))
			if s.exists || (space.CheckName(key.name) != nil && !key.guessed) {
				return s
			}
			return c.assumeSite(key)
		}))
	}
	return known.(func() *site)()
}

func (c *Cluster) compileSite(name string, existing *tree.Namespace) *site {
	m := c.model
	want := compile.Namespace(m.Tree, c.spec, name, existing, m.localRoles)
	doubts := m.doubtsOn(cmp.Or(want.Labels[v1alpha1.TenantLabel], want.Labels[v1alpha1.HomeLabel]))
	switch {
	case len(doubts) > 0 && existing.Open():
		// The manager knew more when it wrote the rules on it.
		want.Labels, want.Annotations = labels.Merge(existing.Labels, nil), labels.Merge(existing.Annotations, nil)
		assignRanges(want)
	case want.Fate == desired.Governed:
		namespace.SetState(want, true)
		assignRanges(want)
	case want.Fate == desired.Stranded:
		namespace.SetState(want, existing.Open())
	}
	s := newSite(want)
	s.exists, s.doubts = existing != nil || want.Fate != desired.Outside, doubts
	if c.assumed {
		s.doubts = append(s.doubts, "no known cluster suits the namespace's tenant, so one with the labels that it selects stood in; add the Clusters")
	}
	if reason, ok := m.unread[c.spec.Name+"/"+name]; ok {
		s.doubts = append(s.doubts, reason)
	}
	if want.Fate == desired.Governed {
		s.generated.put(c.copies(want)...)
		s.doubts = append(s.doubts, c.unboundGuardrails(want.Path)...)
	}
	return s
}

// assumeSite has the rules that hold for every tenant only warn in a namespace that may be no tenant's.
func (c *Cluster) assumeSite(key siteKey) *site {
	if key.tenant != "" {
		s := c.compileSite(key.name, &tree.Namespace{Name: key.name, Labels: map[string]string{v1alpha1.TenantLabel: key.tenant}})
		s.exists = false
		return s
	}
	want := &desired.Namespace{Name: key.name, Annotations: map[string]string{}, Labels: map[string]string{
		v1alpha1.TenantLabel: "unknown", v1alpha1.EnforceLabel: v1alpha1.EnforceWarn, v1alpha1.StateLabel: v1alpha1.StateOpen,
	}}
	assignRanges(want)
	s := newSite(want)
	s.doubts = []string{fmt.Sprintf("namespace %s is not known, so no tenant's rules were applied; add its Space or Namespace, or pass --tenant or --hub", key.name)}
	if key.guessed {
		s.doubts = []string{"it names no namespace, so no tenant's rules were applied; pass --namespace or --tenant"}
	}
	return s
}

// assignRanges gives a namespace the IDs that it has, or that it gets unless another in its cluster has taken them.
func assignRanges(want *desired.Namespace) {
	utilruntime.Must(podsecurity.NewLedger(nil).Assign(&tree.Namespace{Name: want.Name, Labels: want.Labels}, want.Annotations))
}

func newSite(want *desired.Namespace) *site {
	want.Labels[corev1.LabelMetadataName] = want.Name
	s := &site{path: want.Path, generated: store{}, Namespace: &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: want.Name, Labels: want.Labels, Annotations: want.Annotations},
		Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}}
	if want.Existing != nil {
		s.UID, s.Finalizers, s.OwnerReferences = want.Existing.UID, want.Existing.Finalizers, want.Existing.OwnerReferences
	}
	s.generated.put(slices.Concat(want.Limits, want.People, []client.Object{s.Namespace, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: want.Name, Name: anyAdmin.Name},
		RoleRef:    rbacv1.RoleRef{Kind: clusterRoleKind.Kind, Name: v1alpha1.RoleAdmin},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: anyAdmin.Name}},
	}})...)
	return s
}

// copies returns what the homes above a namespace share with it.
func (c *Cluster) copies(want *desired.Namespace) (copies []client.Object) {
	hub := c.model.stored(v1alpha1.HubCluster)
	for _, kind := range share.BuiltIn {
		for _, shared := range share.Copies(c.model.Tree, want, func(tenant string) (originals []*share.Original) {
			for _, object := range hub.List(shelfOf(kind.Object).kind, v1alpha1.HomeOf(tenant)) {
				if original := share.OriginalOf(kind, object); original != nil {
					originals = append(originals, original)
				}
			}
			return originals
		}) {
			if shared.Invalid == nil && shared.Withheld == nil {
				copies = append(copies, shared.In(want.Name))
			}
		}
	}
	return copies
}

func (c *Cluster) unboundGuardrails(path tree.Path) (reasons []string) {
	for _, tenant := range path {
		for g := range tree.InHome[*v1alpha1.Guardrail](c.model.Tree, tenant.Name) {
			if guardrail.Reaches(c.model.Tree, g, c.spec) && guardrail.PolicyOf(c.model.Tree, g) == nil {
				reasons = append(reasons, fmt.Sprintf("Guardrail %s of tenant %s was not applied, because its policy %s is not known", g.Name, tenant.Name, g.Spec.Policy))
			}
		}
	}
	slices.Sort(reasons)
	return reasons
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

// Outcome is what becomes of one pod.
type Outcome struct {
	Findings admit.Findings
	// SCC is nil if the pod gets none.
	SCC *Choice
}

// Refused reports whether the pod would be refused.
func (o Outcome) Refused() bool { return o.Findings.Has(admit.Refusal) }

// Pod says whether a new pod would be admitted, in a namespace that the tree has been applied to.
// With no user, it is a ReplicaSet's.
func (c *Cluster) Pod(ctx context.Context, existing *tree.Namespace, pod *corev1.Pod, who user.Info) Outcome {
	kind, err := c.model.catalog.Kind(admit.KindOf(pod))
	utilruntime.Must(err)
	pod = pod.DeepCopy()
	pod.Namespace = existing.Name
	kind.Default(pod)
	if who == nil {
		who = controller("replicaset")
	}
	in := state{c, c.compileSite(existing.Name, existing)}
	response := c.server.Admit(ctx, admit.Request{Kind: kind, Object: pod, User: who, Authorized: true, State: in})
	return Outcome{response.Findings, in.choice(ctx, response, who)}
}
