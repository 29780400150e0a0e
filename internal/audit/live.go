package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/view"
)

const (
	// parallelism bounds the requests in flight to one cluster.
	parallelism = 16
	// fewNamespaces is the most that are cheaper to read one by one than with one list of all.
	fewNamespaces = 32
)

// Login is how the caller reaches the fleet. No other credential is ever used.
type Login struct {
	Hub    client.Client
	Config *rest.Config
	// Members holds the caller's logins for those members that do not take the one for the hub.
	Members map[string]*rest.Config
	// Member, if set, is the only way to a member, so that Config is never shown to one.
	Member func(name string) (*rest.Config, error)
}

// Self asks the hub who the caller is.
func (l Login) Self(ctx context.Context) (authenticationv1.UserInfo, error) {
	var self authenticationv1.SelfSubjectReview
	err := l.Hub.Create(ctx, &self)
	return self.Status.UserInfo, err
}

// Read reads a scope from the clusters. What the caller cannot read in them is a Gap, and no error.
func Read(ctx context.Context, login Login, v *view.View, scope Scope) (*Fleet, error) {
	self, err := login.Self(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{login: login, self: self, view: v, scope: scope, endpoints: map[string]*v1alpha1.Endpoint{}}
	clusters, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}

	var reading sync.WaitGroup
	for _, c := range clusters {
		if err := r.connect(ctx, c); err != nil {
			c.gaps = []Gap{{Cluster: c.name, Reason: "not read: " + err.Error()}}
		} else {
			reading.Go(func() { c.read(ctx) })
		}
	}
	err = r.readGrants(ctx, slices.Concat(v.Lineage(scope.Tenant), r.tenants()))
	reading.Wait()
	if err == nil && slices.ContainsFunc(clusters, (*snapshot).hasBindingsOutsideTenants) {
		// A Grant of any tenant can hold cluster-wide.
		err = r.readGrants(ctx, v.Tenants())
	}
	if err != nil {
		return nil, err
	}

	var hubRoles roles.Set
	if hub := slices.IndexFunc(clusters, func(c *snapshot) bool { return c.name == v1alpha1.HubCluster }); hub >= 0 {
		hubRoles = clusters[hub].clusterRoles
	} else if hubRoles, err = listClusterRoles(ctx, login.Hub); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	fleet := newFleet(v.Tree, hubRoles, clusters)
	fleet.lacking = r.unseen()
	return fleet, ctx.Err()
}

// reader finds its way from the hub to the clusters in a scope.
type reader struct {
	login     Login
	self      authenticationv1.UserInfo
	view      *view.View
	scope     Scope
	endpoints map[string]*v1alpha1.Endpoint
}

func (r *reader) tenants() []string {
	if r.scope.Tenant == "" {
		return r.view.Tenants()
	}
	return r.view.Subtree(r.scope.Tenant)
}

// locate returns an empty snapshot for each cluster in the scope.
func (r *reader) locate(ctx context.Context) ([]*snapshot, error) {
	if err := r.view.ReadClusters(ctx); err != nil {
		return nil, err
	}
	namespaces, err := r.view.Namespaces(ctx, r.tenants()...)
	if err != nil {
		return nil, err
	}
	whole, clusters := r.scope.Tenant == "" && r.view.SeesAll(), map[string]*snapshot{}
	named := func(name string) *snapshot {
		if clusters[name] == nil {
			clusters[name] = &snapshot{name: name, scope: r.scope, whole: whole, tenants: map[string]string{}}
		}
		return clusters[name]
	}
	for _, namespace := range namespaces {
		named(namespace.Cluster).tenants[namespace.Name], r.endpoints[namespace.Cluster] = namespace.Tenant, namespace.Endpoint
	}
	hub := named(v1alpha1.HubCluster)
	for _, tenant := range r.tenants() {
		hub.tenants[v1alpha1.HomeOf(tenant)] = tenant
	}
	for member := range r.view.In[*v1alpha1.Cluster]("") {
		if whole || r.view.Reaches(r.scope.Tenant, member) {
			named(member.Name)
		}
	}
	if err := checkClusters(r.scope, slices.Collect(maps.Keys(clusters))); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(clusters)), func(c *snapshot) bool { return !r.scope.hasCluster(c.name) }), nil
}

// unseen names what the hub would not tell, without which whole clusters and namespaces go unnoticed.
func (r *reader) unseen() (gaps []Gap) {
	if r.scope.Tenant == "" && r.view.SeesAll() && r.view.Cluster(v1alpha1.HubCluster) == nil {
		gaps = append(gaps, Gap{Reason: "you may not list Clusters, so members may be missing"})
	}
	refused := slices.DeleteFunc(r.tenants(), func(tenant string) bool { return !slices.Contains(r.view.Hidden(tenant), tenant) })
	if len(refused) > 0 {
		gaps = append(gaps, Gap{Reason: fmt.Sprintf("you may not read the Grants or the list of namespaces of %s", prose.Named("tenant", refused))})
	}
	return gaps
}

// checkClusters keeps a misspelt cluster from passing for one in which nobody has access.
func checkClusters(scope Scope, known []string) error {
	if unknown := sets.New(scope.Clusters...).Delete(known...); len(unknown) > 0 {
		return fmt.Errorf("there is no %s here; there is %s", prose.Named("cluster", sets.List(unknown)), prose.List(slices.Sorted(slices.Values(known))))
	}
	return nil
}

// readGrants adds to the view what it takes to trace a binding to these tenants' Grants.
func (r *reader) readGrants(ctx context.Context, tenants []string) error {
	grants, err := r.view.Grants(ctx, tenants...)
	if err != nil {
		return err
	}
	provisioned := sets.New[string]()
	for _, grant := range grants {
		if tenant := v1alpha1.TenantOf(grant); grant.Spec.Role == v1alpha1.RoleProvisioner && !provisioned.Has(tenant) {
			provisioned.Insert(r.view.Subtree(tenant)...)
		}
	}
	return r.view.Read(ctx, &v1alpha1.SpaceList{}, provisioned.Intersection(sets.New(r.tenants()...)).UnsortedList()...)
}

func (c *snapshot) hasBindingsOutsideTenants() bool {
	return slices.ContainsFunc(c.bindings, func(b binding) bool { return c.tenants[b.Namespace] == "" })
}

func (r *reader) connect(ctx context.Context, c *snapshot) error {
	config, err := r.login.ConfigFor(ctx, r.self, c.name, r.endpoints[c.name])
	if err != nil {
		return err
	}
	if c.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return err
	}
	c.client, err = view.Connect(config)
	return err
}

// ConfigFor returns the way to a cluster for a caller, who is as Self gives them. The endpoint is an index's, or nil.
func (l Login) ConfigFor(ctx context.Context, self authenticationv1.UserInfo, name string, endpoint *v1alpha1.Endpoint) (_ *rest.Config, err error) {
	const wayOut = "name a context of your own for it with --context-for"
	switch {
	case name == v1alpha1.HubCluster:
		return l.Config, nil
	case l.Member != nil:
		return l.Member(name)
	case l.Members[name] != nil:
		return l.Members[name], nil
	case strings.HasPrefix(self.Username, serviceaccount.ServiceAccountUsernamePrefix):
		return nil, fmt.Errorf("a ServiceAccount's token is shown to the hub alone; %s", wayOut)
	case endpoint == nil:
		// No tenant has a namespace there, and so none has an index.
		var member v1alpha1.Cluster
		if err = l.Hub.Get(ctx, client.ObjectKey{Name: name}, &member); err == nil {
			endpoint, err = cluster.EndpointOf(ctx, l.Hub, &member)
		}
		if err != nil {
			return nil, fmt.Errorf("its address is not known: %w; %s", err, wayOut)
		}
	}
	return view.MemberConfig(l.Config, view.Namespace{Cluster: name, Endpoint: endpoint}), nil
}

// Reread reads the clusters' RBAC again, for the same namespaces.
func (f *Fleet) Reread(ctx context.Context) error {
	var reading sync.WaitGroup
	for _, c := range f.clusters {
		if c.client != nil {
			reading.Go(func() { c.read(ctx) })
		}
	}
	reading.Wait()
	return ctx.Err()
}

func (c *snapshot) read(ctx context.Context) {
	defer c.sortBindings()
	c.bindings, c.roles, c.gaps = nil, map[client.ObjectKey][]rbacv1.PolicyRule{}, nil
	gap := func(reason string) { c.gaps = append(c.gaps, Gap{Cluster: c.name, Reason: reason}) }

	var wide rbacv1.ClusterRoleBindingList
	switch err := c.client.List(ctx, &wide); {
	case apierrors.IsForbidden(err):
		gap("you may not list ClusterRoleBindings, so those with rights in all of it are missing")
	case err != nil:
		gap("not read: " + err.Error())
		c.client, c.discovery = nil, nil
		return
	}
	for i := range wide.Items {
		c.bindings = append(c.bindings, bindingOf(&wide.Items[i]))
	}
	var err error
	if c.clusterRoles, err = listClusterRoles(ctx, c.client); err != nil {
		gap(reasonOf(err, "ClusterRoles") + ", so the path to a right ends at its role")
	}

	namespaces := slices.DeleteFunc(slices.Sorted(maps.Keys(c.tenants)), func(name string) bool { return !c.covers(name) })
	if c.whole && c.scope.Namespace != "" {
		namespaces = []string{c.scope.Namespace}
	} else if c.whole || len(namespaces) > fewNamespaces {
		reason := c.readNamespace(ctx, "", &sync.Mutex{})
		if reason == "" {
			return
		}
		if c.whole {
			gap(reason + ", so namespaces outside the tree are missing")
		}
	}
	var mu sync.Mutex
	reasons := make([]string, len(namespaces))
	workqueue.ParallelizeUntil(ctx, parallelism, len(namespaces), func(i int) { reasons[i] = c.readNamespace(ctx, namespaces[i], &mu) })
	c.gaps = append(c.gaps, gapsOf(c.name, namespaces, reasons)...)
}

// readNamespace adds the bindings of one namespace, or of all, and the Roles if any is bound. If it cannot, it says why.
func (c *snapshot) readNamespace(ctx context.Context, namespace string, mu *sync.Mutex) (reason string) {
	var bindings rbacv1.RoleBindingList
	if err := c.client.List(ctx, &bindings, client.InNamespace(namespace)); err != nil {
		return reasonOf(err, "RoleBindings")
	}
	var local []roles.Role
	if slices.ContainsFunc(bindings.Items, func(b rbacv1.RoleBinding) bool { return b.RoleRef.Kind == roles.NamespacedKind }) {
		var err error
		if local, err = roles.ListRoles(ctx, c.client, namespace); err != nil {
			return reasonOf(err, "Roles")
		}
	}
	mu.Lock()
	defer mu.Unlock()
	for i := range bindings.Items {
		if c.covers(bindings.Items[i].Namespace) {
			c.bindings = append(c.bindings, binding{&bindings.Items[i]})
		}
	}
	for _, role := range local {
		c.roles[client.ObjectKeyFromObject(role)] = role.Rules
	}
	return ""
}

func listClusterRoles(ctx context.Context, c client.Reader) (roles.Set, error) {
	listed, err := roles.ListClusterRoles(ctx, c)
	if err != nil {
		return nil, err
	}
	return roles.Set{}.With(listed), nil
}

func reasonOf(err error, kinds string) string {
	if apierrors.IsForbidden(err) {
		return "you may not list " + kinds
	}
	return fmt.Sprintf("listing %s failed: %v", kinds, err)
}
