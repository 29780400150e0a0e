package network

import (
	"fmt"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

// withDomains gives the root <root>.test, and the bank pay.<root>.test.
func withDomains(c *company) {
	c.root.Spec.Domains = []string{c.domain()}
	c.bank.Spec.Domains = []string{"pay." + c.domain()}
}

func (c *company) domain() string { return c.root.Name + ".test" }

func objectIn(namespace string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: h.Name("site")}
}

func ingress(namespace, host string) *networkingv1.Ingress {
	return &networkingv1.Ingress{ObjectMeta: objectIn(namespace), Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: host}}}}
}

func TestADomainIsClosedToTenantsThatHaveNone(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) { c.bank.Spec.Domains = []string{c.domain()} })
	lead := c.lead.In(c.East)
	h.Create(t, lead, ingress(c.web, "not"+c.domain()))
	h.Refused(t, lead.Create(t.Context(), ingress(c.web, c.domain())), "is held by a tenant that "+c.shop.Name+" is not under")

	db := namespaceNamed(c.db)
	h.Must(t, h.Edit(t.Context(), c.East.Client, db, func() { db.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn }))
	h.Eventually(t, func() error { return lead.Create(t.Context(), ingress(c.db, c.domain())) })

	c.edit(t, c.bank, func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{} })
	h.Create(t, lead, ingress(c.web, "www."+c.domain()))
	h.Refused(t, c.boss.In(c.East).Create(t.Context(), ingress(c.ledger, "api."+c.domain())), "(none)")
}

func TestDomainsAreRefusedAtTheDoor(t *testing.T) {
	t.Parallel()
	c := newCompany(t, withDomains)
	give := func(name string) error {
		return c.try(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{name} })
	}
	h.Refused(t, give("elsewhere.test"), "outside those of the tenants above it", c.domain())
	h.Refused(t, give("eu.pay."+c.domain()), c.bank.Name, "closed to all outside its subtree")
	h.Refused(t, give("*."+c.domain()), "with no *")

	// The shop shares the root's domain with its siblings, until it is given one of its own.
	outlet := h.Tenant("outlet", c.shop)
	outlet.Spec.Domains = []string{"www.shop." + c.domain()}
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), outlet), "close it to the rest", c.root.Name)
	c.edit(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{"shop." + c.domain()} })
	h.Create(t, c.lead.In(c.Hub), outlet)

	other := newCompany(t)
	h.Refused(t, other.try(t, other.shop, func(spec *v1alpha1.TenantSpec) { spec.Domains = []string{other.domain()} }), "ask a platform admin")
	h.Refused(t, h.Edit(t.Context(), c.Hub.Client, c.bank, func() { c.bank.Spec.Parent = other.root.Name }), c.root.Name, "closed to all")
}

// The policies are those that the manager would write, for a tree too large to store in a test's time.
func TestAdmissionAgreesWithTheRuleAt2000Tenants(t *testing.T) {
	c := newCompany(t, func(c *company) { c.shop.Spec.Domains = []string{"shop." + c.domain()} })
	model := tree.New(time.Now(), c.root, c.shop, c.bank)
	hosts := []string{"*.test", "*.many.test", "free.many.test", "shop." + c.domain(), "a.b.shop." + c.domain(), "*.shop." + c.domain(), "ashop." + c.domain()}
	for i := range 2000 {
		tenant := h.Tenant("holder", nil)
		tenant.Spec.Domains = []string{fmt.Sprintf("team-%d.eu.many.test", i), fmt.Sprintf("team-%d.us.many.test", i)}
		if model.Put(tenant); i%100 == 0 {
			hosts = append(hosts, "www."+tenant.Spec.Domains[0], "*."+tenant.Spec.Domains[1], "a"+tenant.Spec.Domains[0])
		}
	}
	cluster := &v1alpha1.Cluster{}
	for _, guard := range domain.Guards(model, cluster) {
		if guard.GetName() != "banyan-domains" && guard.GetName() != "banyan-domains-warn" {
			h.Create(t, c.East.Client, guard)
			defer func() { h.Must(t, c.East.Client.Delete(t.Context(), guard)) }()
		}
	}

	boss := client.NewDryRunClient(c.boss.In(c.East))
	for _, host := range hosts {
		for namespace, tenant := range map[string]string{c.web: c.shop.Name, c.ledger: c.bank.Name} {
			h.Eventually(t, func() error {
				err := boss.Create(t.Context(), ingress(namespace, host))
				if domain.Allows(model, cluster, model.Path(tenant), namespace, host) != nil {
					return h.IsRefusal(err, "host "+host)
				}
				return err
			})
		}
	}
	wildcards := ingress(c.ledger, "*.free.test")
	for i := range 63 {
		wildcards.Spec.Rules = append(wildcards.Spec.Rules, networkingv1.IngressRule{Host: fmt.Sprintf("*.free-%d.many.test", i)})
	}
	h.Create(t, boss, wildcards)
}
