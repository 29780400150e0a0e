package console

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/web"
)

const (
	// Runtimes are read from this many nodes, this seldom.
	nodesRead     = 100
	runtimesStand = time.Minute
)

type clustersData struct {
	// Only is set on the page of one cluster.
	Only     string
	Clusters []clusterData
}

type clusterData struct {
	sight.Occupancy

	Runtimes []string
}

func clustersPage(r *request) (*web.Page, error) {
	data, most := clustersData{Only: r.PathValue("cluster")}, 5
	if data.Only != "" {
		most = sight.MaxRows
	}
	data.Clusters = r.look(func(s sight.Sight) (clusters []clusterData) {
		for _, cluster := range s.Clusters() {
			if data.Only == "" || data.Only == cluster.Name {
				clusters = append(clusters, clusterData{Occupancy: s.Occupancy(cluster, most)})
			}
		}
		return clusters
	})
	if data.Only != "" && len(data.Clusters) == 0 {
		return nil, notFound("cluster")
	}
	var asking sync.WaitGroup
	for i, cluster := range data.Clusters {
		asking.Go(func() { data.Clusters[i].Runtimes = r.runtimesOf(r.Context(), cluster.Name) })
	}
	asking.Wait()
	return &web.Page{Template: "clusters", Title: cmp.Or(data.Only, "Clusters"), Section: "clusters", Refresh: refreshFromCluster, Data: data}, nil
}

// runtimesOf returns the container runtimes of a cluster's nodes, such as containerd. The manager watches nodes anyway,
// and a pod's status tells its runtime to anyone who runs one. Their versions are left out.
func (c *console) runtimesOf(ctx context.Context, cluster string) []string {
	if known, ok := c.runtimes.Get(cluster); ok {
		return known.([]string)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var nodes corev1.NodeList
	if member, health := c.hub.Fleet.Member(cluster); !health.Connected() || member.Client.List(ctx, &nodes, client.Limit(nodesRead)) != nil {
		return nil
	}
	names := sets.New[string]()
	for _, node := range nodes.Items {
		name, _, _ := strings.Cut(node.Status.NodeInfo.ContainerRuntimeVersion, "://")
		names.Insert(name)
	}
	runtimes := sets.List(names.Delete(""))
	c.runtimes.Set(cluster, runtimes, runtimesStand)
	return runtimes
}
