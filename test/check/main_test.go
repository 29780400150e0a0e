// Package check holds `banyan check` to the verdicts of real API servers.
package check

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/manifest"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// A world is the shared fleet with testdata applied, and the same in files.
type world struct {
	*h.Fleet
	// clusters is the fleet's Clusters, as manifests.
	clusters string
}

var shared struct {
	sync.Once
	*world
}

func sharedWorld(t *testing.T) *world {
	t.Helper()
	shared.Do(func() { shared.world = newWorld(t) })
	if shared.world == nil {
		t.Fatal("the fleet could not be set up")
	}
	return shared.world
}

func newWorld(t *testing.T) *world {
	w := &world{Fleet: h.Shared(t)}
	h.Must(t, w.ServeRoutes(t.Context(), w.East))
	hub := read(t, "testdata/hub.yaml")
	h.Create(t, w.Hub.Client, hub...)
	for _, object := range hub {
		if typed, err := w.Hub.Client.Scheme().New(object.GetObjectKind().GroupVersionKind()); err == nil {
			if reporter, ok := typed.(v1alpha1.Reporter); ok {
				reporter.SetNamespace(object.GetNamespace())
				reporter.SetName(object.GetName())
				w.Ready(t, reporter)
			}
		}
	}
	h.Create(t, w.East.Client, read(t, "testdata/east.yaml")...)
	for _, namespace := range namespaces {
		for _, account := range []string{"default", "legacy"} {
			h.Eventually(t, func() error {
				return w.East.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: account}, &corev1.ServiceAccount{})
			})
		}
	}
	h.Eventually(t, func() error {
		pink := objects(t, object("v1", "ConfigMap", "name: c, namespace: outside, labels: {colour: pink}", ""))[0]
		return h.IsRefusal(w.East.Client.Create(t.Context(), pink, client.DryRunAll), "no red in outside")
	})
	w.Settle(t)

	var clusters v1alpha1.ClusterList
	h.Must(t, w.Hub.Client.List(t.Context(), &clusters))
	var manifests []string
	for _, cluster := range clusters.Items {
		manifests = append(manifests, own("Cluster", "name: "+cluster.Name+", labels: "+flow(t, cluster.Labels), flow(t, cluster.Spec)))
	}
	w.clusters = strings.Join(manifests, "")
	return w
}

// existing returns the flags that tell check of the world as one cluster has it, with no way to any cluster.
func (w *world) existing(t *testing.T, cluster string) []string {
	flags := []string{"--cluster", cluster, "--existing", write(t, w.clusters), "--existing", "testdata/hub.yaml"}
	if cluster == w.East.Name {
		flags = append(flags, "--existing", "testdata/east.yaml")
	}
	return flags
}

func offline(t *testing.T) h.CLI { return h.NewCLI(t, os.DevNull) }

// report runs the command, and holds its exit status to its report.
func report(t *testing.T, banyan h.CLI, flags ...string) *check.Report {
	t.Helper()
	outcome := banyan.Run(slices.Concat([]string{"check", "-o", "json"}, flags)...)
	var r check.Report
	if err := json.Unmarshal([]byte(outcome.Stdout), &r); err != nil || (outcome.Status == cli.ExitFinding) != (r.Summary.Refused > 0) {
		t.Fatalf("exit status %d with %+v: %v\n%s", outcome.Status, r.Summary, err, outcome.Stderr)
	}
	return &r
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "manifests.yaml")
	h.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, path string) (all []client.Object) {
	documents, err := manifest.Read([]string{path}, nil)
	h.Must(t, err)
	for _, document := range documents {
		all = append(all, document.Object)
	}
	return all
}

func objects(t *testing.T, text string) (all []*unstructured.Unstructured) {
	documents, err := manifest.Parse("generated", strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for _, document := range documents {
		all = append(all, document.Object)
	}
	return all
}

func flow(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	h.Must(t, err)
	return string(text)
}

func object(apiVersion, kind, metadata, rest string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {" + metadata + "}\n" + rest + "\n---\n"
}

func own(kind, metadata, spec string) string {
	return object("banyan.dev/v1alpha1", kind, metadata, "spec: "+spec)
}
