// Package plan tests that a plan equals what then happens on real API servers.
package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/plan"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// file writes objects as they would be kept in git.
func file(t *testing.T, objects ...client.Object) string {
	t.Helper()
	var text bytes.Buffer
	printer := &printers.YAMLPrinter{}
	for _, object := range objects {
		written, err := manifest.Of(object)
		h.Must(t, err)
		h.Must(t, printer.PrintObj(written, &text))
	}
	path := filepath.Join(t.TempDir(), "change.yaml")
	h.Must(t, os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

// apply does what kubectl apply --server-side does with the same file.
func apply(t *testing.T, f *h.Fleet, object client.Object, options ...client.ApplyOption) error {
	t.Helper()
	written, err := manifest.Of(object)
	h.Must(t, err)
	return f.Hub.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(written), append(options, client.FieldOwner("test"), client.ForceOwnership)...)
}

// applyAll returns when the objects are Ready. It leaves them as they were written.
func applyAll(t *testing.T, f *h.Fleet, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		h.Must(t, apply(t, f, object))
	}
	for _, object := range objects {
		if reporter, ok := object.DeepCopyObject().(v1alpha1.Reporter); ok {
			f.Ready(t, reporter)
		}
	}
}

// planOf also checks that the exit status says what the plan does.
func planOf(t *testing.T, banyan h.CLI, args ...string) *plan.Plan {
	t.Helper()
	got, made := banyan.Run(slices.Concat([]string{"plan", "-o", "json"}, args)...), &plan.Plan{}
	if err := json.Unmarshal([]byte(got.Stdout), made); err != nil {
		t.Fatalf("%v, with exit status %d: %s", err, got.Status, got.Stderr)
	}
	if finding := made.Harms() || len(made.Unchecked) > 0; finding != (got.Status == cli.ExitFinding) || got.Status == cli.ExitFailure {
		t.Errorf("exit status %d for %s", got.Status, got.Stdout)
	}
	return made
}

func equal(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got\n\t%s\nwant\n\t%s", what, strings.Join(got, "\n\t"), strings.Join(slices.Sorted(slices.Values(want)), "\n\t"))
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func refused(refusals []plan.Refusal) (names []string) {
	for _, refusal := range refusals {
		names = append(names, fmt.Sprint(refusal.Kind, " ", refusal.Name))
	}
	return names
}
