package network

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	h "banyan.dev/banyan/test/harness"
)

func TestTenantsAreIsolatedUntilTheReceiverSaysOtherwise(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	c.expect(t, c.web, c.db, true)
	c.expect(t, c.ledger, c.db, false)
	// DNS and monitoring run outside the tree, and call or are called.
	for _, platform := range []string{"kube-system", "default"} {
		c.expect(t, platform, c.db, true)
		c.expect(t, c.db, platform, true)
	}
	for _, name := range []string{"default", v1alpha1.HomeOf(c.shop.Name)} {
		var policies networkingv1.NetworkPolicyList
		if h.Must(t, c.Hub.Client.List(t.Context(), &policies, client.InNamespace(name))); len(policies.Items) > 0 {
			t.Errorf("namespace %s has a NetworkPolicy", name)
		}
	}
	h.Refused(t, c.lead.In(c.East).Delete(t.Context(), &c.end(t, c.db).Policies[0]), "is Banyan's")
	web := namespaceNamed(c.web)
	h.Refused(t, h.Edit(t.Context(), c.lead.In(c.East), web, func() { web.Labels[v1alpha1.GlobalLabel] = "true" }), "only a platform admin")

	c.edit(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Network.AllowFrom = peers(c.bank.Name) })
	c.expect(t, c.ledger, c.db, true)
	c.expect(t, c.db, c.ledger, false)

	c.edit(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Network.Isolation = v1alpha1.IsolationNamespace })
	c.expect(t, c.web, c.db, false)
	c.expect(t, c.db, c.db, true)
	c.expect(t, c.ledger, c.db, true)
}

func TestOnlyAPlatformAdminSetsGlobal(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	h.Refused(t, c.try(t, c.bank, func(spec *v1alpha1.TenantSpec) { spec.Network.Isolation = v1alpha1.IsolationGlobal }), "only a platform admin")
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), c.namespaceNetwork(c.web, v1alpha1.NamespaceNetworkSpec{Isolation: v1alpha1.IsolationGlobal})),
		"only a platform admin")

	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.bank, func() { c.bank.Spec.Network.Isolation = v1alpha1.IsolationGlobal }))
	c.edit(t, c.bank, func(spec *v1alpha1.TenantSpec) { spec.DisplayName = "Bank" })
	c.expect(t, c.ledger, c.db, true)
	c.expect(t, c.db, c.ledger, true)
}

func TestOneNamespaceIsSetApartOrOpenedWithinItsAncestorsBounds(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) { c.root.Spec.Network.OpenableTo = peers(c.root.Name) })
	lead := c.lead.In(c.Hub)
	own := c.namespaceNetwork(c.db, v1alpha1.NamespaceNetworkSpec{Isolation: v1alpha1.IsolationNamespace, AllowFrom: peers("elsewhere")})
	h.Refused(t, lead.Create(t.Context(), own), c.root.Name, "openableTo")
	h.Refused(t, c.try(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Network.AllowFrom = peers("elsewhere") }), c.root.Name, "openableTo")

	own.Spec.AllowFrom = peers(c.bank.Name + "/" + c.ledger)
	h.Create(t, lead, own)
	c.Ready(t, own)
	c.expect(t, c.web, c.db, false)
	c.expect(t, c.db, c.web, false)
	c.expect(t, c.ledger, c.db, true)
	c.expect(t, c.ledger, c.web, false)

	// The bank leaves what the root is openable to.
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.bank, func() { c.bank.Spec.Parent = "" }))
	c.Reports(t, own, v1alpha1.ReasonInvalid, "openableTo")
	h.Eventually(t, func() error {
		if verdict := (network.Call{From: c.end(t, c.ledger), To: c.end(t, c.db)}).Judge(); verdict.Allowed {
			return fmt.Errorf("the bank is still let in by %s", verdict.Rule)
		}
		return nil
	})
}

func TestNothingBelowLoosensIsolationNamespace(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) { c.root.Spec.Network.Isolation = v1alpha1.IsolationNamespace })
	h.Refused(t, c.try(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Network.Isolation = v1alpha1.IsolationTenant }), "would loosen", c.root.Name)
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), c.namespaceNetwork(c.db, v1alpha1.NamespaceNetworkSpec{AllowFrom: peers(c.shop.Name + "/" + c.web)})),
		"openable to nobody")
	c.expect(t, c.web, c.db, false)
}

func TestANewTenantDoesNotInheritADoorOpenedForItsName(t *testing.T) {
	t.Parallel()
	var later *v1alpha1.Tenant
	c := newCompany(t, func(c *company) {
		later = h.Tenant("later", c.shop)
		c.bank.Spec.Network.AllowFrom = peers(later.Name)
	})
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), later), "is taken")
	h.Create(t, c.boss.In(c.Hub), later)
}

func TestWarnCutsNothingOff(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	ledger := namespaceNamed(c.ledger)
	h.Must(t, h.Edit(t.Context(), c.East.Client, ledger, func() { ledger.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn }))
	h.Gone(t, c.East.Client, &networkingv1.NetworkPolicy{Namespace: c.ledger, Name: network.PolicyName})
	c.expect(t, c.web, c.ledger, true)
	c.expect(t, c.ledger, c.web, true)
	h.Create(t, c.boss.In(c.East), ownPolicy(c.ledger))
}

func (c *company) expectAddress(t *testing.T, address string, allowed bool) {
	t.Helper()
	h.Eventually(t, func() error {
		call := network.Call{From: network.End{Address: netip.MustParseAddr(address)}, To: c.end(t, c.web)}
		if verdict := call.Judge(); verdict.Allowed != allowed {
			return fmt.Errorf("from %s: got %+v, want allowed=%t", address, verdict, allowed)
		}
		return nil
	})
}

func TestARouterOnTheHostNetworkArrives(t *testing.T) {
	c := newCompany(t)
	node := &corev1.Node{
		Name: h.Name("edge"), Annotations: map[string]string{"projectcalico.org/IPv4VXLANTunnelAddr": "10.244.7.64"},
		Spec:   corev1.NodeSpec{Unschedulable: true},
		Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.0.7"}}},
	}
	h.Create(t, c.East.Client, node)
	c.expectAddress(t, "10.0.0.7", true)
	c.expectAddress(t, "10.244.7.64", true)
	c.expectAddress(t, "203.0.113.9", true)
	c.expectAddress(t, "10.244.7.65", false)

	c.RestartWritesNothing(t)

	h.Must(t, c.East.Client.Delete(t.Context(), node))
	c.expectAddress(t, "10.0.0.7", false)
}

func TestAClusterNamesWhomItTrusts(t *testing.T) {
	c := newCompany(t)
	monitoring := h.Namespace(nil, "monitoring")
	east := &v1alpha1.Cluster{Name: c.East.Name}
	trust := func(spec v1alpha1.TrustSpec) {
		h.Must(t, h.Edit(t.Context(), c.Hub.Client, east, func() { east.Spec.Network = spec }))
		c.Ready(t, east)
		c.Settle(t)
	}
	defer trust(v1alpha1.TrustSpec{})
	trust(v1alpha1.TrustSpec{
		TrustedNamespaces: []string{monitoring.Name},
		TrustedCIDRs:      []v1alpha1.CIDR{"10.0.0.0/8"}, PodCIDRs: []v1alpha1.CIDR{"10.244.0.0/16"},
	})

	h.Refused(t, c.lead.In(c.East).Create(t.Context(), monitoring.DeepCopy()), "no tenant may take that name")
	h.Create(t, c.East.Client, monitoring)
	c.expect(t, monitoring.Name, c.web, true)
	c.expect(t, "kube-system", c.web, true)
	c.expect(t, "default", c.web, false)
	c.expectAddress(t, "10.1.0.1", true)
	c.expectAddress(t, "10.244.0.1", false)
	c.expectAddress(t, "203.0.113.9", false)
	h.Create(t, c.lead.In(c.East), ownPolicy(c.web, fromLabels(corev1.LabelMetadataName, monitoring.Name), fromBlock("10.1.0.0/16")))
	h.Refused(t, c.lead.In(c.East).Create(t.Context(), ownPolicy(c.web, fromBlock("10.0.0.0/8"))), "10.0.0.0/8 except 10.244.0.0/16")
}

func TestIsolationWritesOnlyWhatAChangeAffects(t *testing.T) {
	c := newCompany(t)
	policyWrites := func(change func()) []string {
		c.Settle(t)
		writes := c.RecordWrites(t)
		change()
		c.Settle(t)
		var namespaces []string
		for _, write := range writes() {
			if write.Resource == "networkpolicies" {
				namespaces = append(namespaces, write.Namespace)
			}
		}
		return namespaces
	}

	space := h.Space(c.shop, "new", "east")
	if got := policyWrites(func() { c.Setup(t, space) }); !slices.Equal(got, []string{space.Name}) {
		t.Errorf("opening a namespace wrote policies in %v", got)
	}
	if got := policyWrites(func() {
		c.edit(t, c.bank, func(spec *v1alpha1.TenantSpec) { spec.Network.AllowFrom = peers(c.shop.Name) })
	}); !slices.Equal(got, []string{c.ledger}) {
		t.Errorf("the bank's allowFrom wrote policies in %v", got)
	}
	if got := policyWrites(func() {
		h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.bank, func() { c.bank.Spec.Network.Isolation = v1alpha1.IsolationGlobal }))
		c.Ready(t, c.bank)
	}); !slices.Equal(got, []string{c.ledger}) {
		t.Errorf("making the bank Global wrote policies in %v", got)
	}
}
