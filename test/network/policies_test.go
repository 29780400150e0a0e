package network

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

// ownPolicy has one ingress rule, which lets in everyone if there are no peers.
func ownPolicy(namespace string, from ...networkingv1.NetworkPolicyPeer) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		Namespace: namespace, Name: h.Name("own"),
		Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{From: from}}},
	}
}

func fromLabels(pairs ...string) networkingv1.NetworkPolicyPeer {
	selector := &metav1.LabelSelector{}
	for i := 0; i < len(pairs); i += 2 {
		metav1.AddLabelToSelector(selector, pairs[i], pairs[i+1])
	}
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: selector}
}

func fromBlock(cidr string, except ...string) networkingv1.NetworkPolicyPeer {
	return networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: cidr, Except: except}}
}

func TestAnOwnPolicyMayNotLetInMore(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	lead := c.lead.In(c.East)
	denyAll, egress := ownPolicy(c.db), ownPolicy(c.db)
	denyAll.Spec.Ingress = nil
	egress.Spec = networkingv1.NetworkPolicySpec{Egress: []networkingv1.NetworkPolicyEgressRule{{}}, PolicyTypes: []networkingv1.PolicyType{"Egress"}}
	fine := ownPolicy(c.db,
		networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}},
		fromLabels(corev1.LabelMetadataName, "kube-system"),
		fromLabels(corev1.LabelMetadataName, c.web, v1alpha1.TenantLabel, c.shop.Name),
		fromLabels("network.openshift.io/policy-group", "ingress"),
		fromBlock("203.0.113.0/24"))
	h.Create(t, lead, denyAll, egress, fine)

	h.Refused(t, lead.Create(t.Context(), ownPolicy(c.db)), c.shop.Name, "lets in everyone", "podSelector: {}")
	h.Refused(t, c.East.Client.Create(t.Context(), ownPolicy(c.db)), "lets in everyone")
	h.Refused(t, lead.Create(t.Context(), ownPolicy(c.db, fromLabels())), "namespaceSelector {}")
	h.Refused(t, lead.Create(t.Context(), ownPolicy(c.db, fromLabels(corev1.LabelMetadataName, c.web))), "Add to it banyan.dev/tenant="+c.shop.Name)
	h.Refused(t, lead.Create(t.Context(), ownPolicy(c.db, fromBlock("0.0.0.0/0"))), "ipBlock 0.0.0.0/0", "except 10.0.0.0/8")
	h.Refused(t, h.Edit(t.Context(), lead, fine, func() { fine.Spec.Ingress[0].From = nil }), "lets in everyone")
	h.Create(t, c.East.Client, ownPolicy("kube-public"))
}

func TestATenantTightens(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	c.expectWarning(t, ownPolicy(c.db, fromLabels(v1alpha1.TenantLabel, c.shop.Name)), "banyan network default-deny "+c.db)
	own := c.namespaceNetwork(c.db, v1alpha1.NamespaceNetworkSpec{DefaultDeny: true})
	h.Create(t, c.lead.In(c.Hub), own)
	c.Ready(t, own)
	c.expect(t, c.web, c.db, false)
	c.expect(t, c.db, c.db, false)
	c.expect(t, "kube-system", c.db, false)

	api := map[string]string{"app": "api"}
	peer := fromLabels(v1alpha1.TenantLabel, c.shop.Name)
	peer.PodSelector = &metav1.LabelSelector{MatchLabels: api}
	h.Create(t, c.lead.In(c.East), ownPolicy(c.db, peer))
	h.Refused(t, c.lead.In(c.East).Create(t.Context(), ownPolicy(c.db, fromLabels(v1alpha1.TenantLabel, c.bank.Name))), "are not let in")

	c.expect(t, c.web, c.db, false)
	call := network.Call{From: c.end(t, c.web), To: c.end(t, c.db)}
	if call.From.Labels = api; !call.Judge().Allowed {
		t.Errorf("the API is kept from its database: %+v", call.Judge())
	}
	call.From, call.To.Labels = c.end(t, "kube-system"), map[string]string{v1alpha1.ExposedLabel: "true"}
	if !call.Judge().Allowed {
		t.Errorf("the platform is kept from an exposed pod: %+v", call.Judge())
	}
}

func TestAPolicyThatOutlivesItsAllowanceIsReported(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) { c.shop.Spec.Network.AllowFrom = peers(c.bank.Name) })
	own := ownPolicy(c.db, fromLabels(v1alpha1.TenantLabel, c.bank.Name))
	h.Create(t, c.lead.In(c.East), own)
	reported := func(want bool) {
		h.Eventually(t, func() error {
			h.Must(t, h.Read(t.Context(), c.Hub.Client, c.shop))
			condition := meta.FindStatusCondition(c.shop.Status.Conditions, v1alpha1.ConditionIsolated)
			if got := condition != nil && strings.Contains(condition.Message, "east/"+c.db+"/"+own.Name); got != want {
				return fmt.Errorf("the condition is %v", condition)
			}
			return nil
		})
	}

	h.Must(t, c.try(t, c.shop, func(spec *v1alpha1.TenantSpec) { spec.Network.AllowFrom = nil }))
	reported(true)
	c.Reports(t, c.shop, v1alpha1.ReasonPolicyTooWide, own.Name)
	c.Ready(t, c.root)
	h.Must(t, h.Edit(t.Context(), c.lead.In(c.East), own, func() { own.Labels = map[string]string{"still": "editable"} }))
	h.Must(t, c.lead.In(c.East).Delete(t.Context(), own))
	reported(false)
	c.Ready(t, c.shop)
}

func TestANarrowingIsNotReadyUntilItHoldsInTheWholeSubtree(t *testing.T) {
	c := newCompany(t, func(c *company) { c.root.Spec.Network.AllowFrom = peers(c.bank.Name) })
	fromBank, fromShop := ownPolicy(c.web, fromLabels(v1alpha1.TenantLabel, c.bank.Name)), ownPolicy(c.db, fromLabels(v1alpha1.TenantLabel, c.shop.Name))
	h.Create(t, c.lead.In(c.East), fromBank, fromShop)
	c.Settle(t)

	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.root, func() { c.root.Spec.Network.AllowFrom = nil }))
	c.Reports(t, c.root, v1alpha1.ReasonPolicyTooWide, fromBank.Name)
	h.Says(t, c.CLI(t, c.lead).Exits(cli.ExitFinding, "network", "isolate", c.db).Stderr, "is not Ready", fromShop.Name)
	c.Reports(t, c.root, v1alpha1.ReasonPolicyTooWide, fromShop.Name)

	c.RestartWritesNothing(t)

	h.Must(t, c.lead.In(c.East).Delete(t.Context(), fromShop))
	c.Ready(t, c.namespaceNetwork(c.db, v1alpha1.NamespaceNetworkSpec{}))
	web := namespaceNamed(c.web)
	h.Must(t, h.Edit(t.Context(), c.East.Client, web, func() { web.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn }))
	c.Ready(t, c.shop, c.root)
}

func TestAdmissionAgreesWithTheCeiling(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) {
		c.shop.Spec.Network = v1alpha1.NetworkSpec{Isolation: v1alpha1.IsolationNamespace, AllowFrom: peers(c.root.Name, c.bank.Name, "other/api")}
	})
	model := tree.New(time.Now(), c.root, c.shop, c.bank)
	ceiling := network.CeilingOf(model, &v1alpha1.Cluster{}, model.Path(c.shop.Name), c.db, nil)
	in := func(key string, values ...string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: values}
	}
	const tenant, name = v1alpha1.TenantLabel, corev1.LabelMetadataName
	requirements := []metav1.LabelSelectorRequirement{
		in(tenant, c.shop.Name), in(tenant, c.bank.Name, c.root.Name), in(tenant, c.bank.Name, c.shop.Name), in(tenant, "other"),
		in(name, "api"), in(name, c.db, "kube-system"), in(name, c.db, c.web), in(v1alpha1.AncestorLabelPrefix+c.root.Name, "true"),
		policy.IsNot(tenant, c.shop.Name), policy.IsNot(tenant, c.bank.Name), policy.Has(tenant), policy.Lacks(tenant), policy.Lacks("team"),
	}
	blocks := []networkingv1.NetworkPolicyPeer{
		fromBlock("8.0.0.0/7"), fromBlock("8.0.0.0/6"), fromBlock("8.0.0.0/6", "10.0.0.0/7"), fromBlock("8.0.0.0/6", "10.0.0.0/9"),
		fromBlock("10.1.0.0/16"), fromBlock("::/0"), fromBlock("2001:db8::/32"),
	}

	random, admitted := rand.New(rand.NewPCG(1, 1)), 0
	const rounds = 150
	for range rounds {
		peer := fromLabels()
		for range 1 + random.IntN(2) {
			peer.NamespaceSelector.MatchExpressions = append(peer.NamespaceSelector.MatchExpressions, requirements[random.IntN(len(requirements))])
		}
		if random.IntN(4) == 0 {
			peer = blocks[random.IntN(len(blocks))]
		}
		own := ownPolicy(c.db, fromLabels(name, c.db), peer)
		want, got := ceiling.Check(own), c.lead.In(c.East).Create(t.Context(), own.DeepCopy(), client.DryRunAll)
		if want != nil {
			got = h.IsRefusal(got, "lets in more than")
		} else {
			admitted++
		}
		if got != nil {
			t.Errorf("%s: the ceiling says %v, but: %v", &peer, want, got)
		}
	}
	if admitted < rounds/5 || admitted > rounds*4/5 {
		t.Errorf("%d of %d were admitted, which tests one side only", admitted, rounds)
	}
}
