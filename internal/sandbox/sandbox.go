// Package sandbox runs a hub and its members on this machine: real control planes with simulated nodes, the manager,
// and a demo company. banyan-sandbox and the tests both start their clusters with it.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/pki"
	"banyan.dev/banyan/internal/sandbox/child"
	"banyan.dev/banyan/manifests"
)

// memberNames are given out in order. Every other member, from the first, is labelled env=prod, and the rest env=dev.
var memberNames = []string{"east", "west", "north", "south", "central", "coast", "island", "valley"}

// Options says what to start.
type Options struct {
	// Dir holds all state, which survives a restart.
	Dir     string
	Members int
	Demo    bool
	Manager bool
	// ManagerProgram, if set, is a build of banyan-manager that runs in place of this program's own manager.
	ManagerProgram string
	// Routes gives each new cluster Gateway API and a routing domain.
	Routes bool
	// Console has the manager serve the console, at ConsoleLink.
	Console bool
	// APIServerFlags are added to each API server's.
	APIServerFlags []string
	// Audit makes each cluster log the manager's writes.
	Audit bool
	// Bare leaves the clusters as Kubernetes makes them, for a test that installs Banyan its own way.
	Bare bool
	// Address, if set, is where the API servers listen in place of loopback. Real nodes can join there, so none is simulated.
	Address string
	// Servers is a program that calls servers.Serve.
	Servers string
	// Progress is told of each step as it begins.
	Progress func(step string)
}

// Sandbox is a running fleet.
type Sandbox struct {
	// Clusters has the hub first.
	Clusters []*Cluster
	// Manager is nil until one is started.
	Manager *child.Process

	options   Options
	folder    *folder
	authority *pki.Authority
}

// Start returns when the fleet is ready. If it fails, nothing is left running.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	if options.Members < 0 || options.Members > len(memberNames) {
		return nil, fmt.Errorf("a sandbox has from 0 to %d members, not %d", len(memberNames), options.Members)
	}
	folder, err := openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{options: options, folder: folder}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Hub returns the cluster that stores the tree.
func (s *Sandbox) Hub() *Cluster { return s.Clusters[0] }

// Dir returns the sandbox's folder.
func (s *Sandbox) Dir() string { return s.folder.path }

func (s *Sandbox) start(ctx context.Context) (err error) {
	names := append([]string{v1alpha1.HubCluster}, memberNames[:s.options.Members]...)
	if err := s.folder.assignPorts(ctx, names); err != nil {
		return err
	}
	if s.authority, err = s.folder.authority(); err != nil {
		return err
	}
	for _, name := range names {
		s.Clusters = append(s.Clusters, &Cluster{Name: name, sandbox: s, dir: s.folder.file(name)})
	}
	if err := s.writeKubeconfig(); err != nil {
		return err
	}

	s.options.Progress("starting etcd and Kubernetes for " + strings.Join(names, ", "))
	group, starting := errgroup.WithContext(ctx)
	for _, c := range s.Clusters {
		group.Go(func() error { return c.Start(starting) })
	}
	if err := group.Wait(); err != nil || s.options.Bare {
		return err
	}

	s.options.Progress("installing Banyan on the hub")
	if err := s.Install(ctx); err != nil {
		return err
	}
	if s.options.Manager {
		if err := s.StartManager(); err != nil {
			return err
		}
	}
	newDemo := s.options.Demo && !s.folder.DemoLoaded
	if err := s.populate(ctx, newDemo); err != nil {
		return err
	}
	if err := s.awaitManager(ctx); err != nil || !newDemo || s.Manager == nil {
		return err
	}
	return s.awaitDemo(ctx)
}

// populate does its steps side by side, because an API server holds each creation of a new kind for two seconds.
func (s *Sandbox) populate(ctx context.Context, demo bool) error {
	var steps errgroup.Group
	for i, c := range s.Clusters {
		isNew, isRouted := i > 0 && !slices.Contains(s.folder.Joined, c.Name), slices.Contains(s.folder.Routed, c.Name)
		if isNew {
			s.options.Progress("joining " + c.Name)
			s.folder.Joined = append(s.folder.Joined, c.Name)
		}
		// Only once, so that a restart keeps the user's own settings and CRDs.
		route := s.options.Routes && !isRouted
		if route {
			s.folder.Routed = append(s.folder.Routed, c.Name)
			steps.Go(func() error { return c.installGatewayAPI(ctx) })
		}
		steps.Go(func() error {
			if err := s.join(ctx, i, isNew); err != nil || !route {
				return err
			}
			return s.setRoutingDomain(ctx, c)
		})
	}
	if demo {
		s.options.Progress("loading the demo company")
		s.folder.DemoLoaded = true
		steps.Go(func() error { return s.loadDemo(ctx) })
	}
	if err := steps.Wait(); err != nil {
		return err
	}
	return s.folder.save()
}

// Install applies the manifests to the hub, and writes the manager's kubeconfig.
func (s *Sandbox) Install(ctx context.Context) error {
	objects, err := manifests.Hub()
	if err != nil {
		return err
	}
	hub := s.Hub()
	if err := manifests.Apply(ctx, hub.Client, objects); err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetKind() == "CustomResourceDefinition" {
			if err := hub.await(ctx, "CRD "+object.GetName(), func() bool { return isServed(hub.Client, object) }); err != nil {
				return err
			}
		}
	}
	kubeconfig, err := cluster.ManagerKubeconfig(ctx, hub.Config, "")
	if err != nil {
		return err
	}
	return writeFile(s.ManagerKubeconfig(), kubeconfig)
}

func isServed(c client.Client, crd *unstructured.Unstructured) bool {
	_, err := c.RESTMapper().KindFor(schema.ParseGroupResource(crd.GetName()).WithVersion(""))
	return err == nil
}

// join brings in a new member, or renews the address of one that is still in the fleet.
func (s *Sandbox) join(ctx context.Context, index int, isNew bool) error {
	member := s.Clusters[index]
	joining := cluster.Joining{Name: member.Name, Admin: member.Config}
	if isNew {
		joining.Labels = map[string]string{"env": []string{"dev", "prod"}[index%2]}
	} else if stored := s.stored(ctx, member.Name); member == s.Hub() || stored == nil || stored.DeletionTimestamp != nil || stored.Status.Server == member.server() {
		return nil
	}
	if err := s.whenWebhookAnswers(ctx, func() error { return cluster.Join(ctx, s.Hub().Client, joining) }); err != nil {
		return fmt.Errorf("joining %s: %w", member.Name, err)
	}
	return nil
}

// whenWebhookAnswers tries again while a manager that has registered its webhook before is still starting.
func (s *Sandbox) whenWebhookAnswers(ctx context.Context, write func() error) (failure error) {
	err := s.Hub().await(ctx, "the manager's webhook", func() bool {
		failure = write()
		return s.Manager == nil || s.Manager.Err() != nil || !apierrors.IsInternalError(failure)
	})
	return cmp.Or(failure, err)
}

func (s *Sandbox) stored(ctx context.Context, name string) *v1alpha1.Cluster {
	stored := &v1alpha1.Cluster{}
	if s.Hub().Client.Get(ctx, client.ObjectKey{Name: name}, stored) != nil {
		return nil
	}
	return stored
}

// awaitManager returns when the manager, if there is one, answers and has every cluster of the fleet ready.
func (s *Sandbox) awaitManager(ctx context.Context) error {
	if s.Manager == nil {
		return nil
	}
	s.options.Progress("waiting for the manager")
	for _, c := range s.Clusters {
		err := c.await(ctx, "the manager (see "+s.Manager.Log+")", func() bool {
			stored := s.stored(ctx, c.Name)
			if stored == nil {
				return c != s.Hub() || s.Manager.Err() != nil
			}
			return stored.DeletionTimestamp != nil || v1alpha1.IsReady(stored) || s.Manager.Err() != nil
		})
		if err := cmp.Or(s.Manager.Err(), err); err != nil {
			return err
		}
	}
	// After a restart, Ready may still be the last run's word.
	return s.AwaitWebhook(ctx)
}

// AwaitWebhook returns when the manager answers the hub.
func (s *Sandbox) AwaitWebhook(ctx context.Context) error {
	return s.whenWebhookAnswers(ctx, func() error {
		return s.Hub().Client.Patch(ctx, &v1alpha1.Cluster{Name: v1alpha1.HubCluster},
			client.RawPatch(types.MergePatchType, []byte("{}")), client.DryRunAll)
	})
}

// Stop ends every process, and returns when they have ended.
func (s *Sandbox) Stop() {
	if s.Manager != nil {
		s.Manager.Stop()
		_ = os.Remove(s.managerPIDFile())
	}
	var stopping sync.WaitGroup
	for _, c := range s.Clusters {
		stopping.Go(c.Stop)
	}
	stopping.Wait()
	_ = s.folder.close()
}
