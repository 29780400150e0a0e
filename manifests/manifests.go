// Package manifests holds what is installed on a hub before the manager starts.
package manifests

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed *.yaml crds/*.yaml
var files embed.FS

// Hub returns the CRDs and the manager's identity on the hub.
func Hub() ([]*unstructured.Unstructured, error) {
	return Read(files, "crds/*.yaml", "*.yaml")
}

// Identity returns the manager's namespace, ServiceAccount and rights in any cluster.
func Identity() ([]*unstructured.Unstructured, error) {
	return Read(files, "10-identity.yaml")
}

// Apply writes objects in order, by server-side apply.
func Apply(ctx context.Context, c client.Client, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("banyan"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// Read decodes every document of the files that match the patterns, in order.
func Read(fsys fs.FS, patterns ...string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for _, pattern := range patterns {
		names, err := fs.Glob(fsys, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			documents, err := readFile(fsys, name)
			if err != nil {
				return nil, fmt.Errorf("reading %s: %w", name, err)
			}
			objects = append(objects, documents...)
		}
	}
	return objects, nil
}

func readFile(fsys fs.FS, name string) ([]*unstructured.Unstructured, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}
