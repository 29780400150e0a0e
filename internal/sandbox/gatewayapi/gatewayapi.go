// Package gatewayapi gives a sandbox's cluster the CRDs of Gateway API.
//
// The files in crds are generated from the Go types of sigs.k8s.io/gateway-api, which are
// Copyright The Kubernetes Authors and under the Apache License 2.0. That module embeds no CRDs of its own.
// These have no descriptions and include experimental fields, so a real cluster should get the project's release.
package gatewayapi

//go:generate go tool controller-gen crd:maxDescLen=0 paths=sigs.k8s.io/gateway-api/apis/v1 paths=sigs.k8s.io/gateway-api/apis/v1beta1 output:crd:dir=crds

import (
	"context"
	"embed"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/manifests"
)

const (
	pollInterval = 50 * time.Millisecond
	timeout      = time.Minute
)

//go:embed crds/*.yaml
var files embed.FS

// Install returns when a cluster serves every kind.
func Install(ctx context.Context, c client.Client) error {
	crds, err := manifests.Read(files, "crds/*.yaml")
	if err != nil {
		return err
	}
	for _, crd := range crds {
		// An API server wants this of every CRD in a group under k8s.io.
		crd.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, generated for a sandbox"})
	}
	if err := manifests.Apply(ctx, c, crds); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(crds, func(crd *unstructured.Unstructured) bool {
			_, err := c.RESTMapper().KindFor(schema.ParseGroupResource(crd.GetName()).WithVersion("v1"))
			return err != nil
		}), nil
	})
}
