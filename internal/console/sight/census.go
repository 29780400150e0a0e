package sight

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/tree"
)

// Census holds the sums and indexes that take a walk over the whole tree, so that no page has to.
type Census struct {
	totals map[string]Totals
	// granted gives, for a subject's name, the tenants with a Grant that names it.
	granted map[string][]string
	// opened gives, for a tenant, the tenants that name it or one of its namespaces in an allowFrom.
	opened map[string][]string
	// global holds the tenants that set isolation Global, for themselves or a namespace.
	global []string
	// stranded holds the tops of subtrees that hang from no root.
	stranded []string
}

// Totals count a subtree, its top included.
type Totals struct {
	Tenants, Namespaces int
	// Troubled counts the tenants and namespaces that need attention.
	Troubled int
}

func (t Totals) plus(other Totals) Totals {
	return Totals{t.Tenants + other.Tenants, t.Namespaces + other.Namespaces, t.Troubled + other.Troubled}
}

// Count takes a census.
func Count(t *tree.Tree, fleet budget.Census) *Census {
	c := &Census{totals: map[string]Totals{}, granted: map[string][]string{}, opened: map[string][]string{}}
	clusters := t.Clusters()
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		own := Totals{Tenants: 1}
		if tenantHealth(tenant).Troubled() {
			own.Troubled++
		}
		for _, cluster := range clusters {
			for _, namespace := range fleet.Of(cluster.Name, tenant.Name) {
				if own.Namespaces++; namespaceHealth(namespace).Troubled() {
					own.Troubled++
				}
			}
		}
		for _, name := range t.Lineage(tenant.Name) {
			c.totals[name] = c.totals[name].plus(own)
		}
		for grant := range t.InHome[*v1alpha1.Grant](tenant.Name) {
			for _, subject := range grant.Spec.Subjects {
				c.granted[subject.Name] = append(c.granted[subject.Name], tenant.Name)
			}
		}
		c.noteOpenings(tenant.Name, tenant.Spec.Network.Isolation, tenant.Spec.Network.AllowFrom)
		for own := range t.InHome[*v1alpha1.NamespaceNetwork](tenant.Name) {
			c.noteOpenings(tenant.Name, own.Spec.Isolation, own.Spec.AllowFrom)
		}
		if isStranded(t, tenant) {
			c.stranded = append(c.stranded, tenant.Name)
		}
	}
	slices.Sort(c.stranded)
	return c
}

func (c *Census) noteOpenings(tenant string, isolation v1alpha1.Isolation, peers []v1alpha1.Peer) {
	if isolation == v1alpha1.IsolationGlobal {
		c.global = append(c.global, tenant)
	}
	for _, peer := range peers {
		from, _ := peer.Split()
		c.opened[from] = append(c.opened[from], tenant)
	}
}

// isStranded is true for a tenant whose parent is missing, and for the first name of a cycle.
func isStranded(t *tree.Tree, tenant *v1alpha1.Tenant) bool {
	parent := tenant.Spec.Parent
	if parent == "" || t.Get[*v1alpha1.Tenant]("", parent) == nil {
		return parent != ""
	}
	above := t.Lineage(parent)
	return slices.Contains(above, tenant.Name) && slices.Min(above) == tenant.Name
}

// grantedTo returns, sorted, every tenant that may have a Grant for the caller, and perhaps some more.
func (c *Census) grantedTo(caller access.Caller) []string {
	names := append([]string{caller.Name}, caller.Groups...)
	if _, account, err := serviceaccount.SplitUsername(caller.Name); err == nil {
		names = append(names, account)
	}
	tenants := sets.New[string]()
	for _, name := range names {
		tenants.Insert(c.granted[name]...)
	}
	return sets.List(tenants)
}
