package domain_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

func tenant(name, parent string, domains ...string) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: name}
	tenant.Spec.Parent, tenant.Spec.Domains = parent, domains
	return tenant
}

func company() *tree.Tree {
	return tree.New(time.Time{},
		tenant("acme", ""), tenant("data", "acme"), tenant("retail", "acme", "example.com"), tenant("shop", "retail"),
		tenant("payments", "retail", "pay.example.com", "lost.test"), tenant("quiet", "retail", []string{}...))
}

func says(err error, want string) bool {
	return (err == nil) == (want == "") && strings.Contains(fmt.Sprint(err), want)
}

func TestAllows(t *testing.T) {
	model, cluster := company(), &v1alpha1.Cluster{}
	cluster.Spec.Routing = &v1alpha1.Routing{Domain: "apps.example.com"}
	for _, test := range []struct{ tenant, host, refusal string }{
		{"shop", "example.com", ""},
		{"shop", "WWW.Example.COM.", ""},
		{"shop", "notexample.com", "outside the domains"},
		{"shop", "repay.example.com", ""},
		{"shop", "a.PAY.example.com", "held"},
		{"retail", "pay.example.com", "held"},
		{"shop", "*.example.com", "held"},
		{"shop", domain.AnyHost, "outside the domains"},
		{"payments", "*.pay.example.com", ""},
		{"payments", "www.example.com", "outside the domains"},
		{"payments", "lost.test", "outside the domains"},
		{"data", "lost.test", ""},
		{"data", "*.com", "held"},
		{"data", domain.AnyHost, "held"},
		{"data", "site-web.apps.example.com", ""},
		{"data", "site-other.apps.example.com", "held"},
		{"quiet", "site-web.apps.example.com", ""},
		{"quiet", "www.example.com", "(none)"},
		{"", "pay.example.com", ""},
	} {
		if err := domain.Allows(model, cluster, model.Path(test.tenant), "web", test.host); !says(err, test.refusal) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

// ownerOf returns a caller who is made an owner of a tenant.
func ownerOf(model *tree.Tree, name string) access.Caller {
	grant := &v1alpha1.Grant{Namespace: v1alpha1.HomeOf(name), Name: "owner"}
	grant.Spec.Role, grant.Spec.Subjects = v1alpha1.RoleOwner, []v1alpha1.Subject{{Kind: "User", Name: name}}
	model.Put(grant)
	return access.Caller{Name: name}
}

func TestAnInheritedDomainIsNotOnesToGive(t *testing.T) {
	model := company()
	model.Put(tenant("outlet", "shop", "outlet.example.com"))
	model.Put(tenant("stall", "shop"))
	for _, test := range []struct {
		owner   string
		after   *v1alpha1.Tenant
		refusal string
	}{
		{"shop", tenant("new", "shop", "www.example.com"), `close it to the rest of tenant "retail"`},
		{"shop", tenant("stall", "shop", "www.example.com"), "close it to the rest"},
		{"shop", tenant("outlet", "shop", "outlet.example.com", "www.example.com"), "close it to the rest"},
		{"retail", tenant("new", "shop", "www.example.com"), ""},
		{"payments", tenant("new", "payments", "eu.pay.example.com"), ""},
		{"shop", tenant("new", "shop", []string{}...), ""},
		{"shop", tenant("outlet", "shop", "eu.outlet.example.com"), ""},
		{"shop", tenant("outlet", "stall", "outlet.example.com"), ""},
	} {
		if err := domain.Authorize(model, ownerOf(model, test.owner), model.Tenant(test.after.Name), test.after); !says(err, test.refusal) {
			t.Errorf("an owner of %s gives %s %v: got %v", test.owner, test.after.Name, test.after.Spec.Domains, err)
		}
	}
}

func TestTheDoor(t *testing.T) {
	model := company()
	boss := ownerOf(model, "acme")
	for _, test := range []struct {
		after           *v1alpha1.Tenant
		check, nonAdmin string
	}{
		{tenant("shop", "retail", "shop.example.com"), "", ""},
		{tenant("shop", "retail", "example.org"), "outside those", ""},
		{tenant("shop", "retail", "eu.pay.example.com"), `"payments" holds`, ""},
		{tenant("shop", "retail", "example.com"), `"payments" holds`, ""},
		{tenant("new", "quiet", "quiet.example.com"), "(none)", ""},
		{tenant("data", "acme", "example.org"), "", "platform admin"},
		{tenant("data", "acme", "com"), "holds", "platform admin"},
		{tenant("acme", "", "com"), "", "platform admin"},
		{tenant("payments", "retail", "lost.test"), "", ""},
		{tenant("payments", "data", "pay.example.com"), `"retail" holds`, "platform admin"},
		{tenant("retail", "acme"), "", "platform admin"},
	} {
		before := model.Tenant(test.after.Name)
		if check, nonAdmin := domain.Check(model, before, test.after), domain.Authorize(model, boss, before, test.after); !says(check, test.check) || !says(nonAdmin, test.nonAdmin) {
			t.Errorf("%s %v: got %v and %v", test.after.Name, test.after.Spec.Domains, check, nonAdmin)
		}
	}
}

func TestWhatTheDoorAdmitsNoStrangerCanUse(t *testing.T) {
	names := []string{"a.test", "b.test", "x.a.test", "y.a.test", "z.x.a.test", "xa.test"}
	for seed := range uint64(200) {
		random, model := rand.New(rand.NewPCG(seed, 0)), tree.New(time.Time{})
		for range 12 {
			existing := model.Subtree("")
			next := tenant(fmt.Sprint("t", len(existing)), existing[random.IntN(len(existing))], [][]string{nil, {names[random.IntN(len(names))]}}[random.IntN(2)]...)
			if domain.Check(model, nil, next) == nil {
				model.Put(next)
			}
		}
		for holder := range model.In[*v1alpha1.Tenant]("") {
			for _, held := range holder.Spec.Domains {
				served := false
				for user := range model.In[*v1alpha1.Tenant]("") {
					path := model.Path(user.Name)
					allowed := domain.Allows(model, &v1alpha1.Cluster{}, path, "web", "www."+held) == nil
					if served = served || allowed; allowed && !path.Contains(holder.Name) {
						t.Fatalf("seed %d: %s may use %s of %s", seed, path, held, holder.Name)
					}
				}
				if !served {
					t.Fatalf("seed %d: nobody may use %s of %s", seed, held, holder.Name)
				}
			}
		}
	}
}

func TestGuardsStaySmallAndChangeLittle(t *testing.T) {
	model, cluster := tree.New(time.Time{}), &v1alpha1.Cluster{}
	for i := range 2000 {
		model.Put(tenant(fmt.Sprint("team-", i), "", fmt.Sprintf("team-%d.example.com", i)))
	}
	before := domain.Guards(model, cluster)
	model.Put(tenant("team-7", "", "team-7.example.com", "new.example.com"))
	changed := 0
	for i, guard := range domain.Guards(model, cluster) {
		if !reflect.DeepEqual(guard, before[i]) {
			changed++
		}
		if guard, ok := guard.(*admissionv1.ValidatingAdmissionPolicy); ok {
			for _, variable := range guard.Spec.Variables {
				if len(variable.Expression) > policy.MaxExpression {
					t.Errorf("%s of %s has %d characters", variable.Name, guard.Name, len(variable.Expression))
				}
			}
		}
	}
	if changed != 1 || len(before) > 3*17 {
		t.Errorf("one more domain changes %d of %d objects", changed, len(before))
	}
}

func TestAHolderIsNotNamedWhereItMayNotGo(t *testing.T) {
	cluster := &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Tenant: "data"}}
	if guards := fmt.Sprint(domain.Guards(company(), cluster)); strings.Contains(guards, "payments") || !strings.Contains(guards, "pay.example.com") {
		t.Errorf("got %s", guards)
	}
}
