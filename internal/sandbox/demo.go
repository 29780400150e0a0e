package sandbox

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

func demoObjects() ([]*unstructured.Unstructured, error) {
	return manifests.Read(examples.Demo, "demo/*.yaml")
}

// loadDemo applies the homes, and then all else at once: an admin may apply a tree in any order.
func (s *Sandbox) loadDemo(ctx context.Context) error {
	objects, err := demoObjects()
	if err != nil {
		return err
	}
	var applying errgroup.Group
	for _, object := range objects {
		apply := func() error {
			return s.whenWebhookAnswers(ctx, func() error { return manifests.Apply(ctx, s.Hub().Client, []*unstructured.Unstructured{object}) })
		}
		if object.GetKind() != "Namespace" {
			applying.Go(apply)
		} else if err := apply(); err != nil {
			return errors.Join(err, applying.Wait())
		}
	}
	return applying.Wait()
}

// awaitDemo returns when all of the demo company is in force, and its apps run.
func (s *Sandbox) awaitDemo(ctx context.Context) error {
	objects, err := demoObjects()
	if err != nil {
		return err
	}
	hub := s.Hub()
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
