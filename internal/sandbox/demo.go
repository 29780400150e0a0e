package sandbox

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/examples"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/manifests"
)

// Personas are the demo company's people.
var Personas = []Persona{
	{User: "payments-lead", Groups: []string{"payments-leads"}, About: "owns payments"},
	{User: "payments-dev", Groups: []string{"payments-team"}, About: "edits in payments"},
	{User: "retail-lead", Groups: []string{"retail-leads"}, About: "owns retail, and so payments and storefront"},
	{User: "analyst", Groups: []string{"data-team"}, About: "edits in data, and has nothing in retail"},
	{User: "auditor", Groups: []string{"auditors"}, About: "views the whole company"},
}

// loadDemo applies the demo company while the manager starts, and returns when all of it is in force.
func (s *Sandbox) loadDemo(ctx context.Context) error {
	s.options.Progress("loading the demo company")
	objects, err := manifests.Read(examples.Demo, "demo/*.yaml")
	if err != nil {
		return err
	}
	hub := s.Hub()
	if err := s.whenWebhookAnswers(ctx, func() error { return manifests.Apply(ctx, hub.Client, objects) }); err != nil {
		return err
	}
	s.folder.DemoLoaded = true
	if err := s.folder.save(); err != nil || s.Manager == nil {
		return err
	}
	if err := s.awaitManager(ctx); err != nil {
		return err
	}
	for _, object := range objects {
		typed, _ := scheme.Scheme.New(object.GroupVersionKind())
		reporter, ok := typed.(v1alpha1.Reporter)
		if !ok {
			continue
		}
		key := client.ObjectKeyFromObject(object)
		if err := hub.await(ctx, fmt.Sprint(object.GetKind(), " ", key), func() bool {
			return hub.Client.Get(ctx, key, reporter) == nil && isSettled(reporter)
		}); err != nil {
			return err
		}
	}
	return s.loadDemoApps(ctx)
}

// isSettled also accepts a Space that has no cluster, as in a sandbox with few members.
func isSettled(object v1alpha1.Reporter) bool {
	ready := v1alpha1.Ready(object)
	return v1alpha1.IsReady(object) || (ready != nil && ready.Reason == v1alpha1.ReasonNoCluster)
}
