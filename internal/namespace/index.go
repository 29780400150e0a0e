package namespace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const indexTask fleet.TaskKind = "index"

// An index is rewritten whole, so changes are gathered for longer the longer it is.
const (
	indexDelay             = 50 * time.Millisecond
	indexDelayPerNamespace = time.Millisecond
	maxIndexDelay          = 2 * time.Second
)

type indexer struct{ hub *hub.Hub }

func setupIndex(h *hub.Hub) {
	i := indexer{h}
	h.Fleet.Generates(fleet.Kind{Object: &v1alpha1.NamespaceIndex{}, HubOnly: true})
	h.Handle(indexTask, hub.PerTenant, fleet.Handler{Run: i.run})
	h.OnNamespace(i.namespaceChanged)
	h.OnConnect(func(_ context.Context, change *hub.Change, _ *fleet.Member) { i.reindexAll(change) })
	h.OnChange(func(change *hub.Change, _, _ *v1alpha1.Cluster) { i.reindexAll(change) })
}

func (i indexer) reindexAll(change *hub.Change) {
	if onHub, _ := i.hub.Fleet.Member(v1alpha1.HubCluster); onHub != nil {
		for tenant := range change.Tree.In[*v1alpha1.Tenant]("") {
			onHub.Enqueue(fleet.Task{Kind: indexTask, Name: tenant.Name})
		}
	}
}

func (i indexer) namespaceChanged(member *fleet.Member, before, after *tree.Namespace) {
	onHub, _ := i.hub.Fleet.Member(v1alpha1.HubCluster)
	if onHub == nil {
		return
	}
	tenants := []string{before.Tenant(), after.Tenant()}
	if before == nil && member.IsHub() {
		tenants = append(tenants, after.Labels[v1alpha1.HomeLabel])
	}
	for _, tenant := range tenants {
		if tenant != "" {
			delay := indexDelay + time.Duration(member.Namespaces.Count(tenant))*indexDelayPerNamespace
			onHub.EnqueueAfter(min(delay, maxIndexDelay), fleet.Task{Kind: indexTask, Name: tenant})
		}
	}
}

func (i indexer) run(ctx context.Context, onHub *fleet.Member, task fleet.Task) error {
	home := onHub.Namespaces.Named(v1alpha1.HomeOf(task.Name))
	if !onHub.IsHub() || home == nil || home.Terminating {
		return nil
	}
	var indexes []client.Object
	unseen := sets.New[string]()
	for _, cluster := range i.hub.Read((*tree.Tree).Clusters) {
		if member, _ := i.hub.Fleet.Member(cluster.Name); member == nil {
			unseen.Insert(cluster.Name)
		} else if namespaces := member.Namespaces.In(task.Name); len(namespaces) > 0 {
			indexes = append(indexes, index(home.Name, cluster, member, namespaces))
		}
	}
	return onHub.SyncKeeping(ctx, fleet.Set{Task: task}, indexes, func(key client.ObjectKey) bool { return unseen.Has(key.Name) })
}

func index(home string, cluster *v1alpha1.Cluster, member *fleet.Member, namespaces []*tree.Namespace) client.Object {
	index := &v1alpha1.NamespaceIndex{
		Namespace: home, Name: cluster.Name,
		Count: len(namespaces),
		Endpoint: v1alpha1.Endpoint{
			Server:               cmp.Or(cluster.Spec.Server, member.Config.Host),
			TLSServerName:        member.Config.ServerName,
			CertificateAuthority: slices.Clone(member.Config.CAData),
		},
	}
	for _, namespace := range namespaces {
		entry := v1alpha1.IndexedNamespace{Name: namespace.Name, Warn: namespace.Warn(), Terminating: namespace.Terminating}
		if !namespace.Open() {
			entry.Closed = cmp.Or(namespace.Annotations[v1alpha1.ClosedReasonAnnotation], "it has yet to get its limits")
		}
		index.Namespaces = append(index.Namespaces, entry)
	}
	slices.SortFunc(index.Namespaces, func(a, b v1alpha1.IndexedNamespace) int { return cmp.Compare(a.Name, b.Name) })
	return index
}
