package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

func secret(name string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: " + name + "}\n"
}

func summarize(documents []Document) (summary []string) {
	for _, d := range documents {
		summary = append(summary, fmt.Sprintf("%s %s %s", d.Position, d.Object.GetKind(), d.Object.GetName()))
	}
	return summary
}

func parseOne(t *testing.T, text string) Document {
	t.Helper()
	documents, err := Parse("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[len(documents)-1]
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	two := secret("a") + "---\n" + secret("b")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(two)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		text string
		a, b int
	}{
		"plain":            {two, 1, 5},
		"CRLF":             {strings.ReplaceAll(two, "\n", "\r\n"), 1, 5},
		"BOM":              {"\ufeff---\n" + two, 2, 6},
		"PowerShell":       {utf16, 1, 5},
		"no final newline": {strings.TrimSpace(two), 1, 5},
		"Helm":             {"---\n# Source: a\n" + secret("a") + "---\n# Source: off\n---\n---\n\n--- # b\n" + secret("b") + "---\n", 3, 12},
		"end markers":      {secret("a") + "...\n---\n" + secret("b") + "...\n", 1, 6},
		"List": {`apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: a}}
- {apiVersion: v1, kind: List, items: null}
- {apiVersion: v1, kind: Secret, metadata: {name: b}}`, 4, 6},
		"JSON from the API": {`{
	"apiVersion": "v1", "kind": "SecretList", "items": [
		{"metadata": {"name": "a"}},
		{"metadata": {"name": "b"}}
	]
}`, 3, 4},
	} {
		t.Run(name, func(t *testing.T) {
			documents, err := Parse("f", strings.NewReader(test.text))
			want := []string{fmt.Sprintf("f:%d Secret a", test.a), fmt.Sprintf("f:%d Secret b", test.b)}
			if got := summarize(documents); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	got := parseOne(t, secret("a")+"spec: {<<: {m: 1.5}, b: yes, s: 'yes', mode: 0644, day: 2030-01-01, k: 1, k: 2, 80: http}").Object.Object["spec"]
	want := map[string]any{"m": 1.5, "b": true, "s": "yes", "mode": int64(420), "day": "2030-01-01", "k": int64(2), "80": "http"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestJSONMayEscapeAnyCharacter(t *testing.T) {
	got := parseOne(t, `{"apiVersion": "v1", "kind": "A", "text": "\ud83c\udf33 \\ud83c\\udf33 \u00e9 a\/b"}`).Object.Object["text"]
	if want := "\U0001f333 \\ud83c\\udf33 é a/b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMistakesAreLocated(t *testing.T) {
	laughs := []byte("a0: &a0 [x, x]\n")
	for i := range 60 {
		laughs = fmt.Appendf(laughs, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, test := range map[string]struct{ text, want string }{
		"tab":            {"a:\n  b: 1\n\tc: 2\n", "f:7: invalid YAML: found a tab"},
		"indentation":    {"a:\n  - b: 1\n    c: 1\n   d: 2\n", "f:8: invalid YAML: did not find expected '-'"},
		"first line":     {"a: b: c\n", "f:5: invalid YAML: mapping values"},
		"no kind":        {"\napiVersion: v1\n", "f:6: not a Kubernetes object"},
		"text":           {"hello\n", "f:5: not a Kubernetes object"},
		"no separator":   {"{\"kind\": \"A\"}\n{\"kind\": \"B\"}\n", "f:6: invalid YAML"},
		"cycle":          {"a: &a [*a]\n", "f:5: anchor a contains itself"},
		"nested aliases": {string(laughs), "aliases expand past the limit of 8 MiB"},
		"long alias":     {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 9) + "]\n", "f:6: aliases expand"},
		"depth":          {strings.Repeat("[", 20000), "exceeded max depth"},
		"size":           {strings.Repeat("#", MaxFileBytes), "f: larger than the limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("f", strings.NewReader(secret("a")+"---\n"+test.text))
			if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestLocate(t *testing.T) {
	pod := parseOne(t, secret("a")+`---
apiVersion: v1
kind: Pod
metadata:
  labels:
    app: a
    app.kubernetes.io/name: b
spec:
  containers:
  - name: a
  - name: b
    Image: c
`)
	for path, want := range map[string]int{
		"":                         5,
		"status":                   5,
		"spec.containers[1]":       14,
		"spec.containers[1].Image": 15,
		"spec.containers[0].securityContext.privileged": 13,
		"spec.containers[7]":                            12,
		"metadata.labels.app":                           9,
		"metadata.labels.app.kubernetes.io/name":        10,
		"metadata.labels[app.kubernetes.io/name]":       10,
	} {
		if got := pod.Locate(path).Line; got != want {
			t.Errorf("%q is on line %d, want %d", path, got, want)
		}
	}
	if err, want := pod.Decode(&corev1.Pod{}), `f:15: Pod: unknown field "spec.containers[1].Image"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestReadTakesFilesFoldersAndStandardInput(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"dir/a.yaml": secret("a"), "dir/sub/b.YML": secret("b"), "c.txt": secret("c"),
		"dir/README.md": "[", "dir/.git/x.yaml": "[", "dir/.lint.yaml": "[", "empty/README.md": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	documents, err := Read([]string{"dir", "-", "c.txt"}, strings.NewReader(secret("d")))
	want := []string{"dir/a.yaml:1 Secret a", "dir/sub/b.YML:1 Secret b", "<stdin>:1 Secret d", "c.txt:1 Secret c"}
	if got := summarize(documents); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, path := range []string{"missing", "empty"} {
		if _, err := Read([]string{path}, nil); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("reading %s: got %v, want an error that names it", path, err)
		}
	}
}
