package migrate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

// Read returns every object of the peer's API group in a cluster, the others that it needs, and Banyan's own Tenants.
// It fails if any cannot be read, since a part could hide a restriction.
func (p Peer) Read(ctx context.Context, config *rest.Config) ([]manifest.Document, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	lists, err := server.ServerPreferredResourcesWithContext(ctx)
	broken, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, err
	}
	served, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, lists))
	if err != nil {
		return nil, err
	}
	c, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}

	var documents []manifest.Document
	// A wanted resource with no name stands for its whole group.
	read := func(wanted ...schema.GroupResource) error {
		for version, cause := range broken {
			if slices.ContainsFunc(wanted, func(resource schema.GroupResource) bool { return resource.Group == version.Group }) {
				return fmt.Errorf("reading %s: %w", version, cause)
			}
		}
		for resource := range served {
			if !slices.Contains(wanted, resource.GroupResource()) && !slices.Contains(wanted, schema.GroupResource{Group: resource.Group}) {
				continue
			}
			list, _, err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return c.Resource(resource).List(ctx, options)
			}).List(ctx, metav1.ListOptions{})
			if err != nil {
				return fmt.Errorf("reading %s: %w", resource.GroupResource(), err)
			}
			if err := meta.EachListItem(list, func(item runtime.Object) error {
				documents = append(documents, manifest.Document{Object: item.(*unstructured.Unstructured)})
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	}
	if err := read(schema.GroupResource{Group: p.Group}); err != nil {
		return nil, err
	}
	if err := read(append(p.Needs(documents), v1alpha1.Resource("tenants"))...); err != nil {
		return nil, err
	}
	return documents, nil
}
