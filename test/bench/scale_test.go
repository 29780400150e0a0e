package bench

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// BenchmarkAtScale does the other benchmarks' work in companies of three sizes, each over three clusters.
// The work that adds most to a company comes last.
func BenchmarkAtScale(b *testing.B) {
	for _, namespaces := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprint(namespaces), func(b *testing.B) {
			f := h.New(b, 2)
			leaf := fill(b, f, namespaces)
			b.Run("loaded", func(b *testing.B) { reportMemory(b, f) })
			b.Run("idle", func(b *testing.B) { reportIdle(b, f) })
			restart(b, f)
			b.Run("leaf", func(b *testing.B) { reportLeafChanges(b, f, leaf) })
			b.Run("unrelated", func(b *testing.B) { compareUnrelated(b, f) })
			b.Run("namespace", func(b *testing.B) { newTeamIn(b, f).compareOpening() })
			b.Run("pod", func(b *testing.B) { comparePodsAtScale(b, f) })
			b.Run("access", func(b *testing.B) { newTeamIn(b, f).compareAccess() })
			b.Run("burst", func(b *testing.B) { newTeamIn(b, f).compareBurst() })
			b.Run("flow-control", func(b *testing.B) { reportFlowControl(b, f) })
		})
	}
}

func comparePodsAtScale(b *testing.B, f *h.Fleet) {
	t := newTeamIn(b, f)
	confined := t.confinedNamespace()
	b.Run("against-plain", func(b *testing.B) { t.comparePods(b, confined, "restricted-v2", service) })
	b.Run("against-one-tenant", func(b *testing.B) {
		alone := newTeam(b)
		h.Compare(b, alone.podMaker(b, alone.confinedNamespace(), "restricted-v2", service), t.podMaker(b, confined, "restricted-v2", service))
	})
}

func createAll(b *testing.B, c client.Client, objects []client.Object) {
	b.Helper()
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(requestsAtATime)
	for _, object := range objects {
		group.Go(func() error { return c.Create(ctx, object) })
	}
	h.Must(b, group.Wait())
}

// fill gives a fleet a company with five namespaces and two and a half Grants to a tenant, and returns one of the deepest tenants.
func fill(b *testing.B, f *h.Fleet, size int) (leaf *v1alpha1.Tenant) {
	b.Helper()
	// Three children to a tenant make 2,000 of them eight levels deep.
	const fanOut, namespacesEach = 3, 5
	tenants := []*v1alpha1.Tenant{h.Tenant("unit", nil)}
	for i := 1; i < size/namespacesEach; i++ {
		tenants = append(tenants, h.Tenant("unit", tenants[(i-1)/fanOut]))
	}
	var nodes, grants []client.Object
	namespaces := make([][]client.Object, len(f.Clusters))
	for i, tenant := range tenants {
		if fanOut*i+1 >= len(tenants) {
			tenant.Spec.TenantRules = confinedTo(tenant.Name)
		}
		nodes = append(nodes, tenant)
		grants = append(grants, h.Grant(tenant, "owner", h.Group(tenant.Name+"-leads")), h.Grant(tenant, "edit", h.Group(tenant.Name)))
		if i%2 == 0 {
			grants = append(grants, h.Grant(tenant, "view", h.Group(tenant.Name+"-guests")))
		}
		for n := range namespacesEach {
			cluster := (i + n) % len(f.Clusters)
			namespaces[cluster] = append(namespaces[cluster], h.Namespace(tenant, "app"))
		}
	}
	createAll(b, f.Hub.Client, nodes)
	createAll(b, f.Hub.Client, grants)
	for i, cluster := range f.Clusters {
		createAll(b, cluster.Client, namespaces[i])
	}
	f.Settle(b)
	// Kubernetes' own controllers are still giving the namespaces their ServiceAccounts and ConfigMaps.
	h.Eventually(b, func() error {
		if before := writesSoFar(b, f); writesSoFar(b, f) != before {
			return errors.New("the clusters are still being written to")
		}
		return nil
	})
	return tenants[len(tenants)-1]
}

func restart(b *testing.B, f *h.Fleet) {
	b.Helper()
	var serving, settled time.Duration
	writes := writesSoFar(b, f)
	serving = h.Timed(f.KillManager(b))
	settled = serving + h.Timed(func() { f.Settle(b) })
	writes = writesSoFar(b, f) - writes
	b.Run("restart", func(b *testing.B) {
		b.ReportMetric(serving.Seconds(), "serving-s")
		b.ReportMetric(settled.Seconds(), "settled-s")
		b.ReportMetric(writes, "writes")
		reportMemory(b, f)
	})
}

// reportLeafChanges gives what a Grant on a leaf costs, from its creation to its deletion.
func reportLeafChanges(b *testing.B, f *h.Fleet, leaf *v1alpha1.Tenant) {
	for _, role := range []string{v1alpha1.RoleAdmin, v1alpha1.RoleOwner} {
		b.Run(role, func(b *testing.B) {
			processor, writes := costOf(b, f, func() {
				for b.Loop() {
					grant := h.Grant(leaf, role, h.Group(h.Name("newcomers")))
					f.Setup(b, grant)
					h.Must(b, f.Hub.Client.Delete(b.Context(), grant))
					f.Settle(b)
				}
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(processor.Milliseconds())/float64(b.N), "manager-ms")
			b.ReportMetric(writes/float64(b.N), "writes")
		})
	}
}

// compareUnrelated has someone outside the tree work outside the tree: in a cluster without Banyan, and in the hub or a member.
func compareUnrelated(b *testing.B, f *h.Fleet) {
	servers, err := h.Servers()
	h.Must(b, err)
	without, err := sandbox.Start(b.Context(), sandbox.Options{Dir: b.TempDir(), Bare: true, Servers: servers, Progress: func(string) {}})
	h.Must(b, err)
	b.Cleanup(without.Stop)

	outsider, namespace := h.NewUser(b, "outsider"), h.Namespace(nil, "outside")
	for _, cluster := range []*sandbox.Cluster{without.Hub(), f.Hub, f.East} {
		h.Create(b, cluster.Client, namespace.DeepCopy(), &rbacv1.RoleBinding{
			Namespace: namespace.Name, Name: "outsider",
			RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: outsider.Name}},
		})
		h.Eventually(b, func() error {
			return outsider.In(cluster).List(b.Context(), &corev1.ConfigMapList{}, client.InNamespace(namespace.Name))
		})
	}
	work := func(b *testing.B, cluster *sandbox.Cluster) func() time.Duration {
		as := outsider.In(cluster)
		return func() time.Duration {
			settings := &corev1.ConfigMap{Namespace: namespace.Name, Name: "settings"}
			return h.Timed(func() {
				h.Must(b, as.Create(b.Context(), settings))
				h.Must(b, as.Get(b.Context(), client.ObjectKeyFromObject(settings), settings))
				h.Must(b, as.Delete(b.Context(), settings))
			})
		}
	}
	b.Run("hub", func(b *testing.B) { h.Compare(b, work(b, without.Hub()), work(b, f.Hub)) })
	b.Run("member", func(b *testing.B) { h.Compare(b, work(b, without.Hub()), work(b, f.East)) })
}

// BenchmarkEmptyClusters shows what a connected cluster costs at rest, from the difference that four of them make.
func BenchmarkEmptyClusters(b *testing.B) {
	const members = 4
	var memory, millicores [2]float64
	for i, count := range []int{0, members} {
		b.Run(fmt.Sprint(count, "-members"), func(b *testing.B) {
			f := h.New(b, count)
			millicores[i], memory[i] = reportIdle(b, f), reportMemory(b, f)
		})
	}
	b.Run("each", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric((memory[1]-memory[0])/members, "MiB")
		b.ReportMetric((millicores[1]-millicores[0])/members, "millicores")
	})
}
