package console

import (
	"cmp"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// kubeconfig has the contexts that `banyan kubeconfig` gives for one namespace, and the one for this cluster current.
func kubeconfig(r *request) (*web.Page, error) {
	namespace, err := r.namespace()
	if err != nil {
		return nil, err
	}
	c, err := r.client(v1alpha1.HubCluster, nil)
	if err != nil {
		return nil, err
	}
	var index v1alpha1.NamespaceIndex
	if err := c.Get(r.Context(), client.ObjectKey{Namespace: v1alpha1.HomeOf(namespace.Tenant), Name: namespace.Cluster}, &index); err != nil {
		return nil, fmt.Errorf("the address of cluster %s could not be read: %w", namespace.Cluster, err)
	}

	toHub, complete := r.person.Portable()
	manager := rest.AnonymousClientConfig(r.hubCluster().Config)
	if err := rest.LoadTLSFiles(manager); err != nil {
		return nil, err
	}
	toHub.Host, toHub.ServerName, toHub.CAData = manager.Host, manager.ServerName, manager.CAData
	if stored := r.hub.Read(func(t *tree.Tree) *v1alpha1.Cluster { return t.Cluster(v1alpha1.HubCluster) }); stored != nil {
		toHub.Host = cmp.Or(stored.Spec.Server, toHub.Host)
	}
	config := view.NewKubeconfig(r.person.Name, toHub)
	config.CurrentContext = config.Add(toHub, view.Namespace{
		Name: namespace.Name, Cluster: namespace.Cluster, Endpoint: &index.Endpoint,
	})
	text, err := clientcmd.Write(*config.Config)
	if err != nil {
		return nil, err
	}
	if !complete {
		text = append([]byte("# This file holds no credential. Put your own login under users, or pass kubectl --token.\n"), text...)
	}
	r.w.Header().Set("Content-Type", "application/yaml")
	r.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s-%s.kubeconfig"`, namespace.Cluster, namespace.Name))
	_, _ = r.w.Write(text)
	return nil, nil
}
