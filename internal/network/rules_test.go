package network_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

type (
	spec    = v1alpha1.NetworkSpec
	ownSpec = v1alpha1.NamespaceNetworkSpec
	peers   = []v1alpha1.Peer
)

func tenant(name, parent string, network spec) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: name}
	tenant.Spec.Parent, tenant.Spec.Network = parent, network
	return tenant
}

func namespaceNetwork(tenant, name string, network ownSpec) *v1alpha1.NamespaceNetwork {
	return &v1alpha1.NamespaceNetwork{Namespace: v1alpha1.HomeOf(tenant), Name: name, Spec: network}
}

func TestWhatHasNoEffectIsRefused(t *testing.T) {
	for name, test := range map[string]struct {
		parent, child spec
		own           ownSpec
		want          string
		refused       bool
	}{
		"default":                   {want: "Tenant []"},
		"allowFrom adds up":         {parent: spec{AllowFrom: peers{"a"}}, child: spec{AllowFrom: peers{"b"}}, own: ownSpec{AllowFrom: peers{"c/d"}}, want: "Tenant [a b c/d]"},
		"Global is inherited":       {parent: spec{Isolation: "Global"}, want: "Global []"},
		"Global is narrowed":        {parent: spec{Isolation: "Global"}, child: spec{Isolation: "Tenant"}, want: "Tenant []"},
		"Namespace holds":           {parent: spec{Isolation: "Namespace"}, child: spec{Isolation: "Tenant"}, want: "Namespace []", refused: true},
		"Namespace holds to Global": {parent: spec{Isolation: "Namespace"}, own: ownSpec{Isolation: "Global"}, want: "Namespace []", refused: true},
		"Namespace is not openable": {parent: spec{Isolation: "Namespace", AllowFrom: peers{"a"}}, child: spec{AllowFrom: peers{"b"}}, want: "Namespace [a]", refused: true},
		"nor to the own tenant":     {parent: spec{Isolation: "Namespace", AllowFrom: peers{"parent"}}, own: ownSpec{AllowFrom: peers{"child/db"}}, want: "Namespace [parent]", refused: true},
		"unless it says so":         {parent: spec{Isolation: "Namespace", OpenableTo: peers{"parent"}}, own: ownSpec{AllowFrom: peers{"child/db"}}, want: "Namespace [child/db]"},
		"every bound holds":         {parent: spec{OpenableTo: peers{"a"}}, child: spec{OpenableTo: peers{"a", "b"}}, own: ownSpec{AllowFrom: peers{"a", "b"}}, want: "Tenant [a]", refused: true},
		"apart keeps whom it names": {child: spec{AllowFrom: peers{"a", "b"}, OpenableTo: peers{}}, own: ownSpec{Isolation: "Namespace", AllowFrom: peers{"a", "child/db"}}, want: "Namespace [a child/db]"},
	} {
		child, own := tenant("child", "parent", test.child), namespaceNetwork("child", "web", test.own)
		model := tree.New(time.Time{}, tenant("parent", "", test.parent), child, own)
		reach := network.Of(model, model.Path("child"), "web")
		if got := fmt.Sprint(reach.Isolation, " ", reach.AllowFrom); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
		if err := errors.Join(network.CheckTenant(model, nil, child), network.CheckNamespace(model, model.Path("child"), nil, own)); (err != nil) != test.refused {
			t.Errorf("%s: the door says %v", name, err)
		}
		if err := errors.Join(network.CheckTenant(model, child, child), network.CheckNamespace(model, model.Path("child"), own, own)); err != nil {
			t.Errorf("%s: what has not changed is refused: %v", name, err)
		}
	}
}

func TestAllowFromHasALimitInTheWholeSubtree(t *testing.T) {
	model, parent := tree.New(time.Time{}), "top"
	for level := range 4 {
		var many peers
		for i := range 64 {
			many = append(many, v1alpha1.Peer(fmt.Sprint("peer-", level, "-", i)))
		}
		model.Put(tenant(fmt.Sprint("level-", level), parent, spec{AllowFrom: many}))
		parent = fmt.Sprint("level-", level)
	}
	if err := network.CheckTenant(model, nil, tenant("top", "", spec{})); err != nil {
		t.Error(err)
	}
	if err := network.CheckTenant(model, nil, tenant("top", "", spec{AllowFrom: peers{"more"}})); !strings.Contains(fmt.Sprint(err), "257 peers") {
		t.Errorf("got %v", err)
	}
}

func TestWhichAddressesAreLetIn(t *testing.T) {
	node := network.NodeOf(&corev1.Node{
		Annotations: map[string]string{"flannel.alpha.coreos.com/backend-type": "vxlan"},
		Spec:        corev1.NodeSpec{PodCIDRs: []string{"11.1.3.0/24"}},
		Status:      corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Address: "10.0.0.1"}, {Address: "2001:db8::1"}, {Address: "a-name"}}},
	})
	type cidrs = []v1alpha1.CIDR
	for name, test := range map[string]struct {
		trust   v1alpha1.TrustSpec
		in, out string
	}{
		"default":      {in: "8.8.8.8 10.0.0.1 2001:db8::1 11.1.3.0", out: "10.0.0.2 100.64.0.1 192.168.1.1 11.1.3.2 11.1.4.2 2001:db8::2"},
		"pod ranges":   {v1alpha1.TrustSpec{PodCIDRs: cidrs{"11.1.0.0/20"}}, "10.0.0.2 11.1.16.1 11.1.3.0", "11.1.3.2 2001:db8::2"},
		"dual stack":   {v1alpha1.TrustSpec{PodCIDRs: cidrs{"11.0.0.0/8", "fd00::/48"}}, "2001:db8::2", "fd00::2"},
		"named ranges": {v1alpha1.TrustSpec{TrustedCIDRs: cidrs{"10.0.0.0/8", "10.9.1.0/24"}, PodCIDRs: cidrs{"10.9.0.0/16"}}, "10.0.0.2", "8.8.8.8 10.9.1.1"},
		"none":         {trust: v1alpha1.TrustSpec{TrustedCIDRs: cidrs{}, TrustNodes: new(false)}, out: "8.8.8.8 10.0.0.1"},
	} {
		model := tree.New(time.Time{}, tenant("shop", "", spec{}))
		want := &desired.Namespace{Name: "web", Cluster: &v1alpha1.Cluster{}, Path: model.Path("shop"), Annotations: map[string]string{}}
		want.Cluster.Spec.Network = test.trust
		network.Govern(model, want)
		network.Trust(want, network.AddressesOf(want.Cluster, []network.Node{node}))
		to := network.End{Namespace: &tree.Namespace{Name: "web"}, Policies: []networkingv1.NetworkPolicy{*want.Limits[0].(*networkingv1.NetworkPolicy)}}
		for address := range strings.FieldsSeq(test.in + " " + test.out) {
			got := network.Call{From: network.End{Address: netip.MustParseAddr(address)}, To: to}.Judge()
			if got.Allowed != slices.Contains(strings.Fields(test.in), address) {
				t.Errorf("%s: from %s: %+v", name, address, got)
			}
		}
	}
}

func TestNodesPastTheLimitAreCounted(t *testing.T) {
	nodes := make([]network.Node, network.MaxNodeAddresses+3)
	for i := range nodes {
		nodes[i].Addresses = []netip.Addr{netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)})}
	}
	cluster := &v1alpha1.Cluster{}
	if got := network.AddressesOf(cluster, nodes).Unlisted; got != 3 {
		t.Errorf("%d are unlisted", got)
	}
	cluster.Spec.Network.PodCIDRs = []v1alpha1.CIDR{"10.244.0.0/16"}
	if got := network.AddressesOf(cluster, nodes).Unlisted; got != 0 {
		t.Errorf("with podCIDRs, %d are unlisted", got)
	}
}

func TestJudgeCountsPortsAndEgress(t *testing.T) {
	ports := []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromString("http"))}, {Port: new(intstr.FromInt32(9000)), EndPort: new(int32(9010))}}
	call := network.Call{
		From: network.End{Namespace: &tree.Namespace{Name: "a"}},
		To: network.End{
			Namespace: &tree.Namespace{Name: "b"}, Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080, Protocol: "TCP"}},
			Policies: []networkingv1.NetworkPolicy{{Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{Ports: ports}}}}},
		},
	}
	for port, want := range map[int32]bool{0: true, 80: false, 8080: true, 9010: true, 9011: false} {
		if call.Port = port; call.Judge().Allowed != want {
			t.Errorf("port %d: %+v", port, call.Judge())
		}
	}
	if call.Port, call.Protocol = 8080, "UDP"; call.Judge().Allowed {
		t.Error("UDP goes through a rule for TCP")
	}
	call.Protocol = "TCP"
	call.From.Policies = []networkingv1.NetworkPolicy{{Spec: networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{"Egress"}}}}
	if got := call.Judge(); got.Allowed || !strings.Contains(got.Remedy, "egress rule") {
		t.Errorf("under a policy that denies egress: %+v", got)
	}
}

func TestJoinAndIsolateAsOpenShiftDid(t *testing.T) {
	known := map[v1alpha1.Peer]*network.Party{}
	for _, name := range (peers{"a", "b", "c", "d"}) {
		known[name] = &network.Party{Name: name, Isolation: new(v1alpha1.Isolation), AllowFrom: new(peers)}
	}
	all := network.Parties(func(name v1alpha1.Peer) *network.Party { return known[name] })
	expect := func(want string) {
		t.Helper()
		if got := fmt.Sprint(*all("a").AllowFrom, *all("b").AllowFrom, *all("c").AllowFrom, *all("d").AllowFrom); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	all.Join(all("a"), all("b"))
	all.Join(all("c"), all("d"))
	all.Join(all("b"), all("c"), all("c"))
	expect("[b c] [a c] [a b] []")
	all.Isolate(all("a"))
	expect("[] [c] [b] []")

	all("d").Global = true
	if all.Join(all("d"), all("a")); *all("a").Isolation != v1alpha1.IsolationGlobal {
		t.Error("joining a Global tenant does not make one Global")
	}
}
