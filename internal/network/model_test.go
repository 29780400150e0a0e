package network_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
)

// A world is a random tree, with what it compiles to in one cluster.
type world struct {
	tree       *tree.Tree
	cluster    *v1alpha1.Cluster
	namespaces []place
}

type place struct {
	network.End

	name string
	// path is empty outside the tree.
	path tree.Path
	warn bool
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newWorld(random *rand.Rand) world {
	const tenants = 6
	w := world{tree: tree.New(time.Time{}), cluster: &v1alpha1.Cluster{}}
	w.cluster.Spec.Network.TrustedNamespaces = oneOf(random, nil, nil, []string{}, []string{"monitoring"})
	somePeers := func() (peers []v1alpha1.Peer) {
		for range random.IntN(3) {
			name := fmt.Sprint("t", random.IntN(tenants))
			peers = append(peers, v1alpha1.Peer(oneOf(random, name, name, name+"/"+name+"-a")))
		}
		return peers
	}
	for i := range tenants {
		name := fmt.Sprint("t", i)
		spec := v1alpha1.NetworkSpec{
			Isolation: oneOf[v1alpha1.Isolation](random, "", "", "", "", "Tenant", "Namespace", "Global"),
			AllowFrom: somePeers(), OpenableTo: oneOf(random, nil, nil, somePeers()),
		}
		parent := ""
		if above := random.IntN(i + 1); above < i {
			parent = fmt.Sprint("t", above)
		}
		w.tree.Put(tenant(name, parent, spec))
		if random.IntN(2) == 0 {
			w.tree.Put(namespaceNetwork(name, name+"-a", v1alpha1.NamespaceNetworkSpec{
				Isolation: oneOf[v1alpha1.Isolation](random, "", "Namespace", "Namespace", "Global"), AllowFrom: somePeers(), DefaultDeny: random.IntN(5) == 0,
			}))
		}
	}
	for _, name := range w.tree.Subtree("")[1:] {
		w.add(name+"-a", w.tree.Path(name), false)
		w.add(name+"-b", w.tree.Path(name), random.IntN(8) == 0)
	}
	for _, name := range []string{"kube-system", "monitoring", "legacy"} {
		w.add(name, nil, false)
	}
	return w
}

func (w *world) add(name string, path tree.Path, warn bool) {
	want := &desired.Namespace{Name: name, Cluster: w.cluster, Path: path, Labels: map[string]string{corev1.LabelMetadataName: name}, Annotations: map[string]string{}}
	want.Existing = &tree.Namespace{Name: name, Labels: want.Labels, Annotations: want.Annotations}
	for _, ancestor := range path {
		want.Labels[v1alpha1.AncestorLabelPrefix+ancestor.Name], want.Labels[v1alpha1.TenantLabel] = "true", ancestor.Name
	}
	if warn {
		want.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn
	}
	if len(path) > 0 {
		network.Govern(w.tree, want)
	}
	end := network.End{Namespace: want.Existing, Address: netip.AddrFrom4([4]byte{10, 244, byte(len(w.namespaces)), 2})}
	for _, limit := range want.Limits {
		end.Policies = append(end.Policies, *limit.(*networkingv1.NetworkPolicy))
	}
	w.namespaces = append(w.namespaces, place{end, name, path, warn})
}

func (w *world) reach(p place) network.Reach { return network.Of(w.tree, p.path, p.name) }

// mayReach is the model, in the documentation's words. It knows nothing of labels or policies.
func (w *world) mayReach(from, to place) bool {
	trusted := w.cluster.Spec.Network.TrustedNamespaces
	switch {
	case from.name == to.name, w.reach(to).Isolation == v1alpha1.IsolationGlobal:
		return true
	case from.name == "kube-system", slices.Contains(trusted, from.name), trusted == nil && (len(from.path) == 0 || from.warn):
		return true
	case len(from.path) == 0:
		return false
	}
	caller, receiver := w.reach(from), w.reach(to)
	switch {
	case caller.Isolation == v1alpha1.IsolationGlobal, slices.Contains(receiver.AllowFrom, v1alpha1.Peer(caller.Tenant+"/"+from.name)):
		return true
	case caller.Tenant == receiver.Tenant:
		return receiver.Isolation == v1alpha1.IsolationTenant && !caller.Apart
	default:
		return slices.ContainsFunc(receiver.AllowFrom, func(peer v1alpha1.Peer) bool { return from.path.Contains(string(peer)) })
	}
}

func TestPoliciesDoWhatTheModelSays(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(200) {
		w := newWorld(rand.New(rand.NewPCG(seed, 0)))
		for _, to := range w.namespaces {
			isolated := len(to.path) > 0 && !to.warn
			for _, from := range w.namespaces {
				want := !isolated || (!w.reach(to).DefaultDeny && w.mayReach(from, to))
				got := network.Call{From: from.End, To: to.End}.Judge()
				if outcomes[want]++; got.Allowed != want || got.Rule == "" || got.Allowed == (got.Remedy != "") {
					t.Fatalf("seed %d: %s to %s: got %+v, want allowed=%t", seed, from.name, to.name, got, want)
				}
			}
		}
	}
	if outcomes[true] < 5000 || outcomes[false] < 5000 {
		t.Errorf("the worlds are lopsided: %v", outcomes)
	}
}

func TestNoPolicyUnderTheCeilingLetsInMoreThanTheModel(t *testing.T) {
	admitted := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(random)
		for range 200 {
			to, peer := oneOf(random, w.namespaces[:12]...), w.somePeer(random)
			own := networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{peer}}}}}
			if network.CeilingOf(w.tree, w.cluster, to.path, to.name, nil).Check(&own) != nil {
				continue
			}
			admitted++
			to.Policies = []networkingv1.NetworkPolicy{own}
			for _, from := range w.namespaces {
				// A namespace that is set apart is still the tenant's, for its other namespaces to let in.
				sibling := from.Namespace.Tenant() == to.Namespace.Tenant() && w.reach(to).Isolation == v1alpha1.IsolationTenant
				if (network.Call{From: from.End, To: to.End}).Judge().Allowed && !w.mayReach(from, to) && !sibling {
					t.Fatalf("seed %d: %s lets %s into %s", seed, &peer, from.name, to.name)
				}
			}
		}
	}
	if admitted < 2000 {
		t.Errorf("only %d policies were admitted", admitted)
	}
}

// somePeer makes up a peer from the labels that the world's namespaces have.
func (w *world) somePeer(random *rand.Rand) networkingv1.NetworkPolicyPeer {
	if random.IntN(5) == 0 {
		return networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{
			CIDR: oneOf(random, "8.0.0.0/5", "8.0.0.0/7", "10.244.0.0/16", "0.0.0.0/0"), Except: oneOf(random, nil, []string{"10.0.0.0/8"}, []string{"10.0.0.0/9"}),
		}}
	}
	selector := &metav1.LabelSelector{}
	for range random.IntN(4) {
		labels := oneOf(random, w.namespaces...).Namespace.Labels
		key := oneOf(random, slices.Sorted(maps.Keys(labels))...)
		requirement := metav1.LabelSelectorRequirement{Key: key, Operator: oneOf[metav1.LabelSelectorOperator](random, "In", "In", "NotIn", "Exists", "DoesNotExist")}
		if strings.HasSuffix(string(requirement.Operator), "In") {
			requirement.Values = []string{labels[key], oneOf(random, w.namespaces...).Namespace.Labels[key]}[:1+random.IntN(2)]
		}
		selector.MatchExpressions = append(selector.MatchExpressions, requirement)
	}
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: selector}
}
