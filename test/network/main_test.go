// Package network tests isolation and domains on real API servers, as the users concerned.
package network

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// company is two teams under one root. Web and db are the shop's namespaces in east, and ledger the bank's.
type company struct {
	*h.Fleet

	root, shop, bank *v1alpha1.Tenant
	// boss owns the root, and lead the shop.
	boss, lead      *h.User
	web, db, ledger string
}

func newCompany(t *testing.T, prepare ...func(*company)) *company {
	t.Helper()
	c := &company{Fleet: h.Shared(t), root: h.Tenant("company", nil), boss: h.NewUser(t, "boss"), lead: h.NewUser(t, "lead")}
	c.shop, c.bank = h.Tenant("shop", c.root), h.Tenant("bank", c.root)
	for _, change := range prepare {
		change(c)
	}
	web, db, ledger := h.Space(c.shop, "web", "east"), h.Space(c.shop, "db", "east"), h.Space(c.bank, "ledger", "east")
	c.web, c.db, c.ledger = web.Name, db.Name, ledger.Name
	c.Setup(t, c.root, c.shop, c.bank, h.Grant(c.root, "owner", c.boss.Subject()), h.Grant(c.shop, "owner", c.lead.Subject()), web, db, ledger)
	return c
}

// edit changes a Tenant as the root's owner, and waits until that is in force.
func (c *company) edit(t *testing.T, tenant *v1alpha1.Tenant, change func(*v1alpha1.TenantSpec)) {
	t.Helper()
	h.Must(t, c.try(t, tenant, change))
	c.Ready(t, tenant)
}

func (c *company) try(t *testing.T, tenant *v1alpha1.Tenant, change func(*v1alpha1.TenantSpec)) error {
	return h.Edit(t.Context(), c.boss.In(c.Hub), tenant, func() { change(&tenant.Spec) })
}

// end reads what east holds of a namespace.
func (c *company) end(t *testing.T, name string) network.End {
	t.Helper()
	namespace := namespaceNamed(name)
	var policies networkingv1.NetworkPolicyList
	h.Must(t, h.Read(t.Context(), c.East.Client, namespace))
	h.Must(t, c.East.Client.List(t.Context(), &policies, client.InNamespace(name)))
	return network.End{Namespace: tree.NamespaceOf(namespace), Policies: policies.Items}
}

func (c *company) expect(t *testing.T, from, to string, allowed bool) {
	t.Helper()
	if verdict := (network.Call{From: c.end(t, from), To: c.end(t, to)}).Judge(); verdict.Allowed != allowed {
		t.Errorf("%s to %s: got %+v, want allowed=%t", from, to, verdict, allowed)
	}
}

func (c *company) namespaceNetwork(name string, spec v1alpha1.NamespaceNetworkSpec) *v1alpha1.NamespaceNetwork {
	return &v1alpha1.NamespaceNetwork{Namespace: v1alpha1.HomeOf(c.shop.Name), Name: name, Spec: spec}
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{Name: name}
}

func peers(names ...string) []v1alpha1.Peer {
	all := []v1alpha1.Peer{}
	for _, name := range names {
		all = append(all, v1alpha1.Peer(name))
	}
	return all
}
