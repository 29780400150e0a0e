package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"

	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func parse(tb testing.TB, text string) []manifest.Document {
	tb.Helper()
	documents, err := manifest.Parse("f", strings.NewReader(strings.TrimPrefix(text, "\n")))
	must(tb, err)
	return documents
}

// compiled spares each test the compiling of the same policies.
var compiled admit.Compiled

// company returns a model of testdata/company.yaml, and of more.
func company(tb testing.TB, more string) *Model {
	tb.Helper()
	documents, err := manifest.Read([]string{"testdata/company.yaml"}, nil)
	must(tb, err)
	m := NewModel(tree.New(time.Now()))
	m.compiled = &compiled
	must(tb, m.Load(append(documents, parse(tb, more)...), Options{Namespace: "shop"}))
	return m
}

func person(name string, groups ...string) user.Info {
	return &user.DefaultInfo{Name: name, Groups: append(groups, user.AllAuthenticated)}
}

// A story checks files against the company, and expects the last document's verdict and parts of its lines.
type story struct {
	existing, files string
	options         Options
	verdict         Verdict
	says            []string
}

func tell(t *testing.T, stories map[string]story) {
	t.Parallel()
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if s.options == (Options{}) || s.options.User != nil || s.options.Explain {
				s.options.Namespace = "shop"
			}
			report, err := company(t, s.existing).Check(t.Context(), parse(t, s.files), s.options)
			must(t, err)
			result := report.Results[len(report.Results)-1]
			var lines []string
			for _, each := range report.Results {
				lines = append(lines, each.Details()...)
			}
			text := strings.Join(lines, "\n")
			if result.Verdict != s.verdict || (len(s.says) == 0 && text != "") {
				t.Errorf("got %s, want %s:\n%s", result.Verdict, s.verdict, text)
			}
			for _, part := range s.says {
				if !strings.Contains(text, part) {
					t.Errorf("want %q in:\n%s", part, text)
				}
			}
		})
	}
}

// deployment has its replicas on line 5, its image on line 12, and these lines of its pod's spec from line 13.
func deployment(replicas int, image string, more ...string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: %s
      %s
`, replicas, image, strings.Join(more, "\n      "))
}

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n---\n", apiVersion, kind, metadata, rest)
}

func own(kind, metadata, spec string) string {
	return object("banyan.dev/v1alpha1", kind, metadata, "spec: "+spec)
}

const image = "registry.example.com/web:1"
