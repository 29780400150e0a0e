//go:build faults

// Package faults breaks a fleet while its tenants keep changing things, and then holds it against a model.
package faults

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/sandbox/child"
	h "banyan.dev/banyan/test/harness"
)

var (
	kills = flag.Int("kills", 100, "how often the leader is killed")
	seed  = flag.Uint64("seed", 1, "the seed of the changes, the moments and the order of a restore")
)

func TestMain(m *testing.M) { h.Main(m, 0) }

// cores is each company's budget of CPU.
const cores = 100

// A world is one company on a fleet, and its model. The faults of one fleet come one after the other.
type world struct {
	*h.Fleet
	*h.Model
	t      *testing.T
	random *rand.Rand

	root *v1alpha1.Tenant
	// boss owns the root, and is not among the model's users.
	boss      *h.User
	bossGrant *v1alpha1.Grant
	// sites are the clusters that have the company's namespaces.
	sites []*sandbox.Cluster
	// lasting Spaces get workloads, and passing ones come and go.
	lasting, passing []*v1alpha1.Space
	// admins has a client for each cluster, which outlasts the cluster's restart.
	admins map[*sandbox.Cluster]client.Client
	// unresumed is true while a restored hub binds nobody, not even the boss.
	unresumed atomic.Bool
	// stopWatching ends the watch on the budget.
	stopWatching func()

	mu        sync.Mutex
	workloads map[*sandbox.Cluster][]*corev1.Pod
}

// newWorld returns a company that is in force. From then on its budget is watched.
// Every namespace is in all of these clusters, or in the whole fleet.
func newWorld(t *testing.T, fleet *h.Fleet, sites ...*sandbox.Cluster) *world {
	t.Helper()
	w := &world{
		Fleet: fleet, Model: h.NewModel(t), t: t, random: rand.New(rand.NewPCG(*seed, 0)),
		root: h.Tenant("company", nil), boss: h.NewUser(t, "boss"), sites: sites,
		admins: map[*sandbox.Cluster]client.Client{}, workloads: map[*sandbox.Cluster][]*corev1.Pod{},
	}
	if len(sites) == 0 {
		w.sites = fleet.Clusters
	}
	for _, cluster := range fleet.Clusters {
		w.admins[cluster] = cluster.Client
		w.boss.In(cluster)
	}
	w.root.Spec.Budget = v1alpha1.AmountsOf(cpu(cores))
	w.bossGrant, w.Tenants = h.Grant(w.root, "owner", w.boss.Subject()), []*v1alpha1.Tenant{w.root}
	w.Setup(t, w.root.DeepCopy(), w.bossGrant.DeepCopy())
	for range 2 {
		h.Must(t, w.addTenant())
		team := w.Tenants[len(w.Tenants)-1]
		space := w.newSpace(team)
		w.lasting = append(w.lasting, space)
		h.Must(t, cmp.Or(w.create(space), w.grant(h.Grant(team, "edit", h.Pick(w.random, w.Users).Subject()))))
	}
	for _, space := range w.lasting {
		for _, site := range w.sites {
			h.Eventually(t, func() error { return w.run(site, space, 1) })
		}
	}
	w.watchBudget()
	return w
}

func cpu(count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceRequestsCPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

func clusterOf(cluster *sandbox.Cluster) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{Name: cluster.Name}
}

// podOf returns one that is never scheduled, which spares the machine.
func podOf(space *v1alpha1.Space, count int64) *corev1.Pod {
	pod := h.Pod(space.Name)
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/test"}}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: cpu(count)[corev1.ResourceRequestsCPU]}
	return pod
}

// run makes a pod as the boss.
func (w *world) run(site *sandbox.Cluster, space *v1alpha1.Space, count int64, options ...client.CreateOption) error {
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	pod := podOf(space, count)
	err := w.boss.In(site).Create(ctx, pod, options...)
	if err == nil && len(options) == 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.workloads[site] = append(w.workloads[site], pod)
	}
	return err
}

// restartManager is for one that has exited, or may have.
func (w *world) restartManager() { w.KillManager(w.t)() }

// exited waits until a manager has given up by itself.
func exited(t *testing.T, manager *child.Process) {
	t.Helper()
	h.Eventually(t, func() error {
		if manager.Err() == nil {
			return errors.New("the manager is still running")
		}
		return nil
	})
}

// converges ends the test unless the fleet comes to equal the model, with every workload still there.
func (w *world) converges() {
	w.t.Helper()
	for _, object := range w.objects() {
		w.Ready(w.t, object.(v1alpha1.Reporter))
	}
	for _, cluster := range w.Clusters {
		w.Ready(w.t, clusterOf(cluster))
	}
	h.Eventually(w.t, func() error { return cmp.Or(w.compareSpaces(), w.compareQuotas()) })
	h.Eventually(w.t, func() error { return cmp.Or(w.CompareNamespaces(w.sites...), w.CompareHomes(w.Hub)) })
	w.Settle(w.t)
	w.keepsWorkloads()
}

// objects returns the company as its manifests would have it.
func (w *world) objects() []client.Object {
	objects := []client.Object{w.bossGrant.DeepCopy()}
	for _, tenant := range w.Tenants {
		objects = append(objects, tenant.DeepCopy())
	}
	for _, grant := range w.Grants {
		objects = append(objects, grant.DeepCopy())
	}
	for _, space := range slices.Concat(w.lasting, w.passing) {
		objects = append(objects, space.DeepCopy())
	}
	return objects
}

// compareSpaces is nil if the company's namespaces are those of the model, open, and labelled for their ancestors.
func (w *world) compareSpaces() error {
	for _, site := range w.sites {
		var found corev1.NamespaceList
		if err := site.Client.List(w.t.Context(), &found, client.HasLabels{v1alpha1.AncestorLabelPrefix + w.root.Name}); err != nil {
			return err
		}
		standing := slices.DeleteFunc(found.Items, func(namespace corev1.Namespace) bool { return namespace.DeletionTimestamp != nil })
		if len(standing) != len(w.Namespaces) {
			return fmt.Errorf("%s has %d namespaces, want %v", site.Name, len(standing), w.Namespaces)
		}
		for _, namespace := range standing {
			tenant, labels := w.Namespaces[namespace.Name], namespace.Labels
			right := labels[v1alpha1.TenantLabel] == tenant && labels[v1alpha1.StateLabel] == v1alpha1.StateOpen
			for _, other := range w.Tenants {
				right = right && (labels[v1alpha1.AncestorLabelPrefix+other.Name] != "") == slices.Contains(w.Ancestry(tenant), other)
			}
			if !right {
				return fmt.Errorf("in %s, namespace %s of tenant %q has the labels %v", site.Name, namespace.Name, tenant, labels)
			}
		}
	}
	return nil
}

func (w *world) keepsWorkloads() {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	for site, pods := range w.workloads {
		for _, pod := range pods {
			var live corev1.Pod
			if err := site.Client.Get(w.t.Context(), client.ObjectKeyFromObject(pod), &live); err != nil || live.UID != pod.UID || live.DeletionTimestamp != nil {
				w.t.Errorf("in %s, pod %s is lost: %v", site.Name, client.ObjectKeyFromObject(pod), err)
			}
		}
	}
}
