package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/manifests"
)

const (
	// installedAnnotation marks a CRD as Banyan's, with a digest of what was installed.
	installedAnnotation = "banyan.dev/installed"
	discoveryInterval   = 100 * time.Millisecond
	restartInterval     = 2 * time.Second
)

var crdKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// Install has every cluster serve a CRD, and runs its controller in each from then until the connection ends,
// again if it fails. An API that a cluster serves of its own is never installed over, and no CRD is ever removed.
func (h *Hub) Install(task fleet.TaskKind, crd *unstructured.Unstructured, run func(context.Context, *fleet.Member) error) {
	i := &installer{hub: h, task: fleet.Task{Kind: task}, crd: crd.DeepCopy(), run: run}
	// Maps print sorted by key.
	i.digest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, crd.Object)))
	annotations := map[string]string{installedAnnotation: i.digest}
	maps.Copy(annotations, crd.GetAnnotations())
	i.crd.SetAnnotations(annotations)

	h.Handle(task, PerCluster, fleet.Handler{Run: i.install})
	h.OnConnect(func(ctx context.Context, _ *Change, member *fleet.Member) {
		served := make(chan struct{})
		i.served.Store(member, sync.OnceFunc(func() { close(served) }))
		context.AfterFunc(ctx, func() { i.served.Delete(member) })
		go i.serve(ctx, member, served)
	})
}

// Withhold keeps Install from adding the CRD of this name to a cluster. One that has it already goes on being served.
func (h *Hub) Withhold(crd string) { h.withheld = append(h.withheld, crd) }

// Installed reports whether a cluster has the CRD of this name from Install, and not an API of its own.
func Installed(ctx context.Context, member *fleet.Member, crd string) (bool, error) {
	live := CRDMetadata()
	err := member.Client.Get(ctx, client.ObjectKey{Name: crd}, live)
	_, ours := live.Annotations[installedAnnotation]
	return ours, client.IgnoreNotFound(err)
}

type installer struct {
	hub    *Hub
	task   fleet.Task
	crd    *unstructured.Unstructured
	digest string
	run    func(context.Context, *fleet.Member) error
	// served holds, for each connected member, the function that lets its controller start.
	served sync.Map
}

// CRDMetadata returns an empty object into which to read a CRD's metadata.
func CRDMetadata() *metav1.PartialObjectMetadata {
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(crdKind)
	return crd
}

func (i *installer) install(ctx context.Context, member *fleet.Member, _ fleet.Task) error {
	isServed := func(context.Context) (bool, error) {
		_, err := member.Client.RESTMapper().KindsFor(schema.ParseGroupResource(i.crd.GetName()).WithVersion(""))
		if meta.IsNoMatchError(err) {
			return false, nil
		}
		return err == nil, err
	}
	live := CRDMetadata()
	if err := member.Client.Get(ctx, client.ObjectKeyFromObject(i.crd), live); client.IgnoreNotFound(err) != nil {
		return err
	}
	installed, ours := live.Annotations[installedAnnotation]
	write := ours && installed != i.digest
	if live.UID == "" {
		if slices.Contains(i.hub.withheld, i.crd.GetName()) {
			return nil
		}
		// With no CRD, the API may still be served by an API server of its own, as on OpenShift.
		served, err := servedWithoutCRD(ctx, member, i.crd.GetName())
		if err != nil {
			return err
		}
		write = !served
	}
	if write {
		if err := manifests.Apply(ctx, member.Client, []*unstructured.Unstructured{i.crd.DeepCopy()}); err != nil {
			return err
		}
	}
	if err := wait.PollUntilContextCancel(ctx, discoveryInterval, true, isServed); err != nil {
		return fmt.Errorf("waiting for %s to be served: %w", i.crd.GetName(), err)
	}
	if start, ok := i.served.Load(member); ok {
		start.(func())()
	}
	return nil
}

// servedWithoutCRD asks afresh, since the member's own discovery cache remembers a CRD that has been deleted.
func servedWithoutCRD(ctx context.Context, member *fleet.Member, name string) (bool, error) {
	server, err := discovery.NewDiscoveryClientForConfig(member.Config)
	if err != nil {
		return false, err
	}
	_, lists, err := server.ServerGroupsAndResourcesWithContext(ctx)
	wanted := schema.ParseGroupResource(name)
	if broken, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
		// An API server that is down still owns its group.
		for version := range broken {
			if version.Group == wanted.Group {
				return true, nil
			}
		}
	} else if err != nil {
		return false, err
	}
	resources, err := discovery.GroupVersionResources(lists)
	for resource := range resources {
		if resource.GroupResource() == wanted {
			return true, nil
		}
	}
	return false, err
}

func (i *installer) serve(ctx context.Context, member *fleet.Member, served <-chan struct{}) {
	select {
	case <-served:
	case <-ctx.Done():
		return
	}
	drift := &fleet.Mirror[struct{}, struct{}]{
		Object: CRDMetadata(),
		Fields: fields.OneTermEqualSelector("metadata.name", i.crd.GetName()).String(),
		Trim:   func(client.Object) struct{} { return struct{}{} },
		// A deleted CRD leaves discovery a moment after it has gone.
		Changed: func(fleet.Event[struct{}]) { member.EnqueueAfter(restartInterval, i.task) },
	}
	if err := drift.Start(ctx, member.Client); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Watching a CRD failed", "crd", i.crd.GetName())
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := i.run(ctx, member); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "A controller stopped", "crd", i.crd.GetName())
		}
	}, restartInterval)
}
