package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	h "banyan.dev/banyan/test/harness"
)

var checkedManifests = flag.Int("manifests", 10_000, "How many manifests BenchmarkCheck checks")

// checkedTree has a rule of each sort on the way of a workload.
const checkedTree = `{apiVersion: banyan.dev/v1alpha1, kind: Tenant, metadata: {name: checked}, spec: {allow: {registries: [registry.example.com]}, domains: [example.com]}}
---
{apiVersion: banyan.dev/v1alpha1, kind: Grant, metadata: {name: team, namespace: banyan-checked}, spec: {role: edit, subjects: [{kind: Group, name: team}]}}
---
{apiVersion: banyan.dev/v1alpha1, kind: Guardrail, metadata: {name: replicas, namespace: banyan-checked}, spec: {policy: max-replicas, params: {maxReplicas: 5}}}
---
{apiVersion: banyan.dev/v1alpha1, kind: Space, metadata: {name: checked, namespace: banyan-checked}, spec: {}}
`

// checkedApp is the five manifests of one app, as a chart renders them. No two apps have a name, image or host in common.
const checkedApp = `apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
  namespace: checked
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
  namespace: checked
data:
  LOG_LEVEL: info
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
  namespace: checked
spec:
  selector:
    app: NAME
  ports:
    - port: 80
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: checked
spec:
  replicas: 2
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      containers:
        - name: app
          image: registry.example.com/NAME:1
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - configMapRef:
                name: NAME
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: NAME
  namespace: checked
spec:
  rules:
    - host: NAME.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: NAME
                port:
                  number: 80
---
`

// BenchmarkCheck compares the program, from its start to its exit, with a server-side dry run of the same file by the
// same user. The dry run sends one request for each object, one after another, as kubectl create does; kubectl apply
// sends two. It judges no pod, which check does.
func BenchmarkCheck(b *testing.B) {
	dir := b.TempDir()
	write := func(name, text string) string {
		h.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	program, tree := h.Build(b, "banyan"), write("tree.yaml", checkedTree)

	f := h.New(b, 0)
	documents, err := manifest.Read([]string{tree}, nil)
	h.Must(b, err)
	for _, document := range documents {
		typed, err := f.Hub.Client.Scheme().New(document.Object.GroupVersionKind())
		h.Must(b, err)
		h.Must(b, document.Decode(typed))
		f.Setup(b, typed.(v1alpha1.Reporter))
	}
	f.Settle(b)
	user := h.NewUser(b, "developer", "team")

	for _, count := range []int{5, *checkedManifests} {
		var apps strings.Builder
		for i := range count / 5 {
			apps.WriteString(strings.ReplaceAll(checkedApp, "NAME", fmt.Sprint("app-", i)))
		}
		file := write("apps.yaml", apps.String())
		b.Run(fmt.Sprint(count, "-manifests"), func(b *testing.B) {
			h.Compare(b, func() time.Duration {
				return h.Timed(func() {
					documents, err := manifest.Read([]string{file}, nil)
					h.Must(b, err)
					for _, document := range documents {
						h.Must(b, user.In(f.Hub).Create(b.Context(), document.Object, client.DryRunAll, client.FieldValidation("Strict")))
					}
				})
			}, func() time.Duration {
				var output []byte
				took := h.Timed(func() {
					output, err = exec.CommandContext(b.Context(), program, "check", "-f", file, "--existing", tree, "--user", user.Name, "--group", "team").Output()
				})
				h.Must(b, err)
				h.Says(b, string(output), fmt.Sprintf("\n%d admitted, 0 refused, 0 unchecked", count))
				return took
			})
		})
	}
}
