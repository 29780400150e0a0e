// Package arrive tests, on real API servers, coming to Banyan from its peers, deploying from git, and leaving.
package arrive

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/manifest"
	h "banyan.dev/banyan/test/harness"
)

const (
	fine    = cli.ExitFine
	finding = cli.ExitFinding
	failure = cli.ExitFailure
)

func TestMain(m *testing.M) { h.Main(m, 1) }

func objectsOf(documents []manifest.Document) (objects []*unstructured.Unstructured) {
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	return objects
}

func read(t *testing.T, paths ...string) []*unstructured.Unstructured {
	t.Helper()
	documents, err := manifest.Read(paths, nil)
	h.Must(t, err)
	return objectsOf(documents)
}

func parse(t *testing.T, text string) []*unstructured.Unstructured {
	t.Helper()
	documents, err := manifest.Parse("output", strings.NewReader(text))
	h.Must(t, err)
	return objectsOf(documents)
}

// apply is a strict server-side apply that, like kubectl's, goes on past a refusal.
func apply(t *testing.T, c client.Client, objects []*unstructured.Unstructured, options ...client.PatchOption) (err error) {
	for _, object := range objects {
		err = errors.Join(err, c.Patch(t.Context(), object.DeepCopy(), client.Apply, //nolint:staticcheck // Apply takes no field validation.
			append(options, client.FieldOwner("git"), client.ForceOwnership, client.FieldValidation("Strict"))...))
	}
	return err
}
