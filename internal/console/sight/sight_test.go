package sight

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/tree"
)

// company is a tree, with each tenant's namespaces in the one cluster east.
type company struct {
	*tree.Tree

	namespaces map[string][]*tree.Namespace
}

func newCompany() company {
	return company{tree.New(time.Now(), &v1alpha1.Cluster{Name: "east"}), map[string][]*tree.Namespace{}}
}

func (c company) Of(_, tenant string) []*tree.Namespace { return slices.Clone(c.namespaces[tenant]) }

func (c company) Named(_, name string) *tree.Namespace {
	for _, namespace := range slices.Concat(slices.Collect(maps.Values(c.namespaces))...) {
		if namespace.Name == name {
			return namespace
		}
	}
	return nil
}

func (c company) add(name, parent string, namespaces int) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}}
	c.Put(tenant)
	for i := range namespaces {
		c.namespaces[name] = append(c.namespaces[name], &tree.Namespace{
			Name: fmt.Sprint(name, "-app", i), Labels: map[string]string{v1alpha1.TenantLabel: name, v1alpha1.StateLabel: v1alpha1.StateOpen},
		})
	}
	return tenant
}

func (c company) grant(tenant, role, user string) *v1alpha1.Grant {
	grant := &v1alpha1.Grant{
		Namespace: v1alpha1.HomeOf(tenant), Name: role + "-" + user,
		Spec: v1alpha1.GrantSpec{Role: role, Subjects: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: user}}},
	}
	c.Put(grant)
	return grant
}

func (c company) seenBy(user string) Sight {
	return New(c.Tree, c, Count(c.Tree, c), signin.Rights{Name: user, SeesAll: user == "admin"})
}

func rowsOf(branch *Branch) (names []string) {
	for _, node := range branch.Tenants {
		if names = append(names, node.Name); node.Below != nil {
			names = append(names, rowsOf(node.Below)...)
		}
	}
	for _, namespace := range branch.Namespaces {
		names = append(names, namespace.Name)
	}
	return names
}

// readable returns the Tenants that the RBAC which the manager compiles lets a user get.
func (c company) readable(user string) sets.Set[string] {
	names, hub := sets.New[string](), &v1alpha1.Cluster{Name: v1alpha1.HubCluster}
	for tenant := range c.In[*v1alpha1.Tenant]("") {
		objects := access.ForTenant(c.Tree, hub, tenant.Name, nil)
		for i, object := range objects {
			if binding, ok := object.(*rbacv1.ClusterRoleBinding); ok && slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == user }) {
				names.Insert(objects[i-1].(*rbacv1.ClusterRole).Rules[0].ResourceNames...)
			}
		}
	}
	return names
}

func TestPeopleSeeWhatTheHubWouldLetThemRead(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for round := range 200 {
		c, unfolded := newCompany(), map[string]int{}
		for i := range 15 {
			// Some parents are missing, and some make cycles.
			parent := []string{"", fmt.Sprint("t", random.IntN(17))}[min(1, random.IntN(5))]
			unfolded[c.add(fmt.Sprint("t", i), parent, 1).Name] = screenful
		}
		grantSome := func() {
			for range 3 {
				grant := c.grant(fmt.Sprint("t", random.IntN(15)), []string{"owner", "view", "no-such-role"}[random.IntN(3)], []string{"me", "other"}[random.IntN(2)])
				if random.IntN(4) == 0 {
					grant.Spec.ExpiresAt = &metav1.Time{}
				}
			}
		}
		grantSome()
		s, want := c.seenBy("me"), c.readable("me")
		everything := s.Outline(Query{Shown: unfolded})
		if got := sets.New(s.Tenants()...); !got.Equal(want) || len(rowsOf(&everything.Branch)) != 2*len(want) || everything.Totals.Tenants != len(want) {
			t.Fatalf("round %d: sees %v, in the rows %v; want %v", round, sets.List(got), rowsOf(&everything.Branch), sets.List(want))
		}
		all := c.seenBy("admin").Outline(Query{Shown: unfolded})
		if rows := rowsOf(&all.Branch); len(rows) != 30 || len(sets.New(rows...)) != 30 {
			t.Fatalf("round %d: an admin has the rows %v, want each of 15 tenants and namespaces once", round, rows)
		}

		// The census is now out of date, which must show nobody anything more.
		for grant := range c.InHome[*v1alpha1.Grant](fmt.Sprint("t", random.IntN(15))) {
			c.Remove(grant)
		}
		grantSome()
		want = c.readable("me")
		for name := range unfolded {
			_, hasNamespace := s.NamespaceIn("east", name+"-app0")
			found, rooted := s.Outline(Query{Text: name + "-app"}), s.Outline(Query{Root: name})
			if seen := want.Has(name); (s.Tenant(name, 5) != nil) != seen || hasNamespace != seen || (len(rooted.Branch.Tenants) > 0) != seen || (!seen && len(rowsOf(&found.Branch)) > 0) {
				t.Fatalf("round %d: %s is readable: %t, but has a page: %t, a namespace: %t, and the matches %v", round, name, seen, s.Tenant(name, 5) != nil, hasNamespace, rowsOf(&found.Branch))
			}
		}
	}
}

func TestALargeTreeOpensToAScreenfulAndIsBoundedHoweverItIsAsked(t *testing.T) {
	for _, fanOut := range []int{3, 12, 2000} {
		c, unfolded := newCompany(), map[string]int{}
		c.add("t0", "", 5)
		for i := 1; i < 2000; i++ {
			unfolded[c.add(fmt.Sprint("t", i), fmt.Sprint("t", (i-1)/fanOut), 5).Name], unfolded["t0"] = 1e6, 1e6
		}
		s := c.seenBy("admin")
		for _, test := range []struct {
			query Query
			most  int
			cut   bool
			has   string
		}{
			{Query{}, screenful + 1, false, "t1"},
			{Query{Shown: map[string]int{"t0": 0}}, 1, false, "t0"},
			{Query{Shown: unfolded}, MaxRows, true, "t1"},
			{Query{Text: "APP"}, MaxRows, true, "t0-app0"},
			{Query{Text: "t1999-app4"}, 9, false, "t1999-app4"},
		} {
			outline := s.Outline(test.query)
			if rows := rowsOf(&outline.Branch); len(rows) > test.most || outline.Cut != test.cut || !slices.Contains(rows, test.has) || outline.Totals.Namespaces != 10000 {
				t.Errorf("fan-out %d, %q: got %d rows, cut=%t, %+v; want at most %d, cut=%t, with %s", fanOut, test.query.Text, len(rows), outline.Cut, outline.Totals, test.most, test.cut, test.has)
			}
		}
	}
}

func TestTroubleIsCountedAndFound(t *testing.T) {
	c := newCompany()
	c.add("acme", "", 1)
	c.add("data", "acme", 2)
	*c.namespaces["data"][1] = tree.Namespace{Name: "shut", Annotations: map[string]string{v1alpha1.ClosedReasonAnnotation: "past the budget"}}
	outline := c.seenBy("admin").Outline(Query{Troubled: true})
	if rows := rowsOf(&outline.Branch); outline.Troubled != 1 || !slices.Equal(rows, []string{"acme", "data", "shut"}) {
		t.Errorf("got %d in the rows %v", outline.Troubled, rows)
	}
}

func TestActionsAreOfferedByRole(t *testing.T) {
	c := newCompany()
	c.add("retail", "", 0)
	c.add("payments", "retail", 0)
	c.grant("retail", "owner", "above")
	c.grant("payments", "owner", "lead")
	c.grant("payments", "owner", "narrowed").Spec.Namespaces = []string{"checkout"}
	c.grant("payments", "provisioner", "ci")
	c.grant("payments", "admin", "dev")
	for user, want := range map[string]Can{
		"above": {true, true, true, true}, "lead": {Own: true, Grant: true, Provision: true}, "narrowed": {Grant: true, Provision: true}, "ci": {Provision: true}, "dev": {},
	} {
		if got := c.seenBy(user).Can("payments"); got != want {
			t.Errorf("%s can %+v, want %+v", user, got, want)
		}
	}
}

func TestArrowsFollowIsolationAndNameNoHiddenTenantsChoice(t *testing.T) {
	c := newCompany()
	c.add("retail", "", 0)
	c.add("payments", "retail", 0).Spec.Network.AllowFrom = []v1alpha1.Peer{"billing"}
	c.add("shop", "retail", 0).Spec.Network.AllowFrom = []v1alpha1.Peer{"payments/checkout"}
	c.add("billing", "", 0).Spec.Network.AllowFrom = []v1alpha1.Peer{"retail"}
	c.add("dns", "", 0).Spec.Network.Isolation = v1alpha1.IsolationGlobal
	c.grant("retail", "view", "viewer")
	names := func(links Some[Link]) (all []string) {
		for _, link := range links.Items {
			all = append(all, link.Name)
		}
		return all
	}
	for user, want := range map[string]string{"admin": "[The platform billing dns] [billing dns shop]", "viewer": "[The platform billing] [shop]"} {
		network := c.seenBy(user).Tenant("payments", 9).Network
		if got := fmt.Sprint(names(network.In), names(network.Out)); got != want {
			t.Errorf("%s sees %s, want %s", user, got, want)
		}
	}
}

func TestABudgetIsDividedAmongItsChildren(t *testing.T) {
	c := newCompany()
	use := func(tenant *v1alpha1.Tenant, used string) {
		tenant.Status.Budget = []v1alpha1.BudgetUse{{
			Resource: "requests.memory", Used: resource.MustParse(used), Tightest: v1alpha1.TightestBudget{Tenant: "top", Limit: resource.MustParse("100Gi")},
		}}
	}
	use(c.add("top", "", 0), "90Gi")
	for i := range 8 {
		use(c.add(fmt.Sprint("t", i), "top", 0), fmt.Sprint(1536*(i+1), "Mi"))
	}
	budget := c.seenBy("admin").Tenant("top", 9).Budgets[0]
	var got []string
	for _, part := range budget.ByChild {
		got = append(got, fmt.Sprint(part.Name, " ", part.Used, " at ", part.From))
	}
	want := []string{"its own 36Gi at 0", "t7 12Gi at 36", "t6 10.5Gi at 48", "t5 9Gi at 58.5", "t4 7.5Gi at 67.5", "4 more 15Gi at 75"}
	if !slices.Equal(got, want) || budget.Percent != 90 || budget.Tone != Warn {
		t.Errorf("got %q of %+v, want %q", got, budget.Gauge, want)
	}
}

func TestWhoeverSeesBeyondADedicatedClustersSubtreeOutranksIt(t *testing.T) {
	c := newCompany()
	c.Put(&v1alpha1.Cluster{Name: "lab", Spec: v1alpha1.ClusterSpec{Tenant: "data"}})
	for name, parent := range map[string]string{"acme": "", "data": "acme", "ml": "data", "retail": "acme"} {
		c.add(name, parent, 0)
		c.grant(name, "view", "of-"+name)
	}
	c.grant("ml", "view", "of-retail")
	for user, want := range map[string][]string{"admin": {"lab"}, "of-acme": {"lab"}, "of-retail": {"lab"}, "of-data": nil, "of-ml": nil} {
		if got := c.seenBy(user).Outranked(); !slices.Equal(got, want) {
			t.Errorf("%s outranks %v, want %v", user, got, want)
		}
	}
}
