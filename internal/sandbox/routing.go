package sandbox

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox/gatewayapi"
)

// RoutingDomain ends the generated hosts of a cluster that serves Routes. Such names lead only to this machine.
func (c *Cluster) RoutingDomain() string { return "apps." + c.Name + ".localhost" }

// ServeRoutes gives clusters Gateway API and a routing domain. The sandbox runs no gateway.
func (s *Sandbox) ServeRoutes(ctx context.Context, clusters ...*Cluster) error {
	var group errgroup.Group
	for _, c := range clusters {
		group.Go(func() error { return c.installGatewayAPI(ctx) })
		group.Go(func() error { return s.setRoutingDomain(ctx, c) })
	}
	return group.Wait()
}

func (c *Cluster) installGatewayAPI(ctx context.Context) error {
	if err := gatewayapi.Install(ctx, c.Client); err != nil {
		return fmt.Errorf("installing Gateway API in %s: %w", c.Name, err)
	}
	return nil
}

func (s *Sandbox) setRoutingDomain(ctx context.Context, c *Cluster) error {
	return s.whenWebhookAnswers(ctx, func() error { return s.patchRoutingDomain(ctx, c) })
}

func (s *Sandbox) patchRoutingDomain(ctx context.Context, c *Cluster) error {
	// The hub has no Cluster until a manager has run.
	cluster := &v1alpha1.Cluster{Name: c.Name}
	if c == s.Hub() {
		if err := s.Hub().Client.Create(ctx, cluster.DeepCopy()); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	patch := client.MergeFrom(cluster.DeepCopy())
	cluster.Spec.Routing = &v1alpha1.Routing{Domain: c.RoutingDomain()}
	return s.Hub().Client.Patch(ctx, cluster, patch)
}
