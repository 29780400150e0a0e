//go:build helm

package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

const (
	withImage = "--set=image.repository=registry.example.com/banyan,image.tag=v1"
	// everything switches on all that needs no CRD of another project's.
	everything = "--values=testdata/everything.yaml"
)

func helm(t *testing.T, f *h.Fleet, args ...string) string {
	t.Helper()
	output, err := f.Helm(t, args...)
	h.Must(t, err)
	return output
}

func render(t *testing.T, f *h.Fleet, args ...string) []*unstructured.Unstructured {
	t.Helper()
	output := helm(t, f, append([]string{"template", "banyan", h.Chart, "--kube-version=1.36.0", withImage}, args...)...)
	objects, err := manifests.Read(fstest.MapFS{"all": {Data: []byte(output)}}, "all")
	h.Must(t, err)
	return objects
}

func find(objects []*unstructured.Unstructured, kind, name string) *unstructured.Unstructured {
	if i := slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind && o.GetName() == name }); i >= 0 {
		return objects[i]
	}
	return nil
}

func managerPod(t *testing.T, objects []*unstructured.Unstructured) corev1.PodSpec {
	var deployment appsv1.Deployment
	h.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(find(objects, "Deployment", "banyan-manager").Object, &deployment, true))
	return deployment.Spec.Template.Spec
}

// No manager runs here, since the nodes are simulated. test/node runs it.
func TestChart(t *testing.T) {
	t.Parallel()
	f := h.Bare(t, t.TempDir(), "")
	for _, step := range []struct {
		name string
		run  func(*testing.T, *h.Fleet)
	}{
		{"it has the manifests, and no other rights", hasTheManifests},
		{"values reach the manager", valuesReachTheManager},
		{"bad values are refused", badValues},
		{"another's CRD of SCCs is left alone", foreignSCCs},
		{"CRDs are upgraded and kept", lifeCycle},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(t, f) })
	}
}

func hasTheManifests(t *testing.T, f *h.Fleet) {
	helm(t, f, "lint", "--strict", h.Chart, withImage, everything, "--kube-version=1.36.0")
	source, err := manifests.Hub()
	h.Must(t, err)
	rendered := render(t, f)
	for _, want := range source {
		got := find(rendered, want.GetKind(), want.GetName())
		if (got == nil) != (want.GetKind() == "Namespace") {
			t.Errorf("for %s %s the chart has %v", want.GetKind(), want.GetName(), got)
		} else if got != nil {
			want.SetAnnotations(got.GetAnnotations())
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s %s differs; run go generate ./...\n%s", want.GetKind(), want.GetName(), diff)
			}
		}
	}
	for _, object := range rendered {
		if strings.Contains(object.GetKind(), "Role") && find(source, object.GetKind(), object.GetName()) == nil {
			t.Errorf("the chart adds %s %s", object.GetKind(), object.GetName())
		}
	}
}

func valuesReachTheManager(t *testing.T, f *h.Fleet) {
	if args := strings.Join(managerPod(t, render(t, f)).Containers[0].Args, " "); strings.Contains(args, "--no-") || strings.Contains(args, "--console") {
		t.Errorf("by default the manager gets %s", args)
	}

	rendered := render(t, f, everything, "--set=openshift.routes=false,openshift.securityContextConstraints=false,metrics.podMonitor=true,metrics.alerts=true")
	pod := managerPod(t, rendered)
	args := pod.Containers[0].Args
	h.Says(t, strings.Join(args, " "), "--no-route-api=true", "--no-scc-api=true", "--lease-duration=20s", "--verbosity=1", "--webhook-host=banyan.example.com",
		"--console-url=https://console.example.com", "--console-oidc-groups-prefix=oidc: #")
	// The command reads every flag before it gives its help, and refuses one that it lacks.
	f.CLI(t, nil).OK(append(args, "--help")...)

	var mounted []string
	for _, source := range pod.Volumes[0].Projected.Sources {
		var items []corev1.KeyToPath
		if source.Secret != nil {
			items = source.Secret.Items
		} else {
			items = source.ConfigMap.Items
		}
		for _, item := range items {
			mounted = append(mounted, filepath.Join(pod.Containers[0].VolumeMounts[0].MountPath, item.Path))
		}
	}
	for _, arg := range args {
		if _, file, ok := strings.Cut(arg, "-file="); ok && !slices.Contains(mounted, file) {
			t.Errorf("%s is not among %v", arg, mounted)
		}
	}

	if find(rendered, "CustomResourceDefinition", sccDefinition) != nil {
		t.Error("the CRD of SCCs is there with its switch off")
	}
	for kind, name := range map[string]string{
		"PodMonitor": "banyan-manager", "PrometheusRule": "banyan", "ConfigMap": "banyan-dashboard", "Service": "banyan-console", "ClusterRole": "banyan:console-impersonator",
	} {
		if find(rendered, kind, name) == nil {
			t.Errorf("there is no %s %s", kind, name)
		}
	}
}

func badValues(t *testing.T, f *h.Fleet) {
	for argument, want := range map[string]string{
		"--set=replica=3":                               "additional properties 'replica' not allowed",
		"--set=openshift.routes=no":                     "/openshift/routes",
		"--set=leaseSeconds=1":                          "/leaseSeconds",
		"--set=image.repository=banyan:1":               "/image/repository",
		"--set=webhook.host=banyan.example.com:443":     "/webhook/host",
		"--set=console.url=https://example.com/console": "/console/url",
		"--set=image.tag=":                              "set image.repository, and image.tag or image.digest",
		"--namespace=default":                           "pass --namespace banyan-system",
		"--kube-version=1.35.9":                         ">= 1.36.0",
		"--set=console.enabled=true,console.oidc.issuerURL=https://id.example.com": "needs console.oidc.clientID",
		"--set=console.enabled=true,console.impersonation.enabled=true":            "needs console.oidc.issuerURL",
	} {
		_, err := f.Helm(t, "template", "banyan", h.Chart, "--kube-version=1.36.0", withImage, argument)
		h.Says(t, fmt.Sprint(err), want)
	}
}

func definition(t *testing.T, f *h.Fleet, name string) *metav1.PartialObjectMetadata {
	t.Helper()
	crd := hub.CRDMetadata()
	h.Must(t, f.Hub.Client.Get(t.Context(), client.ObjectKey{Name: name}, crd))
	return crd
}

func foreignSCCs(t *testing.T, f *h.Fleet) {
	// Argo CD renders with the cluster's APIs, and cannot look objects up.
	const served = "--api-versions=security.openshift.io/v1"
	if find(render(t, f, served), "CustomResourceDefinition", sccDefinition) != nil {
		t.Error("the chart has the CRD for a cluster that serves it")
	}
	if find(render(t, f, served, "--set=openshift.ownsSCCDefinition=true"), "CustomResourceDefinition", sccDefinition) == nil {
		t.Error("the chart lacks the CRD though it is said to be Banyan's")
	}

	theirs, err := manifests.Read(os.DirFS("testdata"), "foreign-sccs.yaml")
	h.Must(t, err)
	h.Must(t, manifests.Apply(t.Context(), f.Hub.Client, theirs))
	h.Says(t, helm(t, f, "install", "banyan", h.Chart, "--create-namespace", "--take-ownership", withImage), "their CRD was left as it is")
	helm(t, f, "upgrade", "banyan", h.Chart, withImage)
	helm(t, f, "uninstall", "banyan")
	crd := definition(t, f, sccDefinition)
	if crd.Generation != 1 || len(crd.Annotations) > 0 {
		t.Errorf("the CRD was changed: %+v", crd.ObjectMeta)
	}
	h.Must(t, f.Hub.Client.Delete(t.Context(), crd))
	h.Gone(t, f.Hub.Client, crd)
}

func lifeCycle(t *testing.T, f *h.Fleet) {
	// An earlier release, whose CRDs differ.
	earlier := t.TempDir()
	h.Must(t, os.CopyFS(earlier, os.DirFS(h.Chart)))
	for file, field := range map[string]string{"banyan.dev_tenants.yaml": "displayName:", "security.openshift.io_securitycontextconstraints.yaml": "allowHostIPC:"} {
		path := filepath.Join(earlier, "generated", file)
		crd, err := os.ReadFile(path)
		h.Must(t, err)
		h.Must(t, os.WriteFile(path, []byte(strings.Replace(string(crd), field, "former:", 1)), 0o600))
	}
	helm(t, f, "install", "banyan", earlier, "--create-namespace", withImage)
	before := definition(t, f, sccDefinition)
	tenant := h.Tenant("shop", nil)
	tenant.Spec.DisplayName = "Shop"
	create := func() error {
		return f.Hub.Client.Create(t.Context(), tenant, client.FieldValidation(metav1.FieldValidationStrict))
	}
	h.Eventually(t, func() error { return h.IsRefusal(create(), "unknown field") })

	helm(t, f, "upgrade", "banyan", h.Chart, withImage, everything, "--wait")
	h.Eventually(t, create)
	if after := definition(t, f, sccDefinition); after.UID != before.UID || after.Generation == before.Generation {
		t.Errorf("the CRD of SCCs was not upgraded in place: %+v", after.ObjectMeta)
	}

	credentials := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: "east"}
	h.Create(t, f.Hub.Client, credentials)
	helm(t, f, "uninstall", "banyan")
	h.Gone(t, f.Hub.Client, &appsv1.Deployment{Namespace: v1alpha1.SystemNamespace, Name: "banyan-manager"})
	helm(t, f, "install", "banyan", h.Chart, withImage, "--dry-run=server")
	policy := &admissionv1.ValidatingAdmissionPolicy{Name: "no-latest-tag"}
	for _, kept := range []client.Object{tenant, credentials, policy, definition(t, f, "tenants.banyan.dev"), before} {
		if h.Must(t, h.Read(t.Context(), f.Hub.Client, kept)); kept.GetDeletionTimestamp() != nil {
			t.Errorf("%s is being deleted", kept.GetName())
		}
	}
}

func TestTheChartTakesOverFromTheManifests(t *testing.T) {
	t.Parallel()
	f := h.Bare(t, t.TempDir(), "")
	objects, err := manifests.Hub()
	h.Must(t, err)
	h.Must(t, manifests.Apply(t.Context(), f.Hub.Client, objects))
	before := definition(t, f, sccDefinition)

	helm(t, f, "install", "banyan", h.Chart, withImage, "--take-ownership", "--force-conflicts", "--set=openshift.ownsSCCDefinition=true")
	if after := definition(t, f, sccDefinition); after.UID != before.UID || after.Annotations["meta.helm.sh/release-name"] != "banyan" {
		t.Errorf("the CRD of SCCs was not taken over: %+v", after.ObjectMeta)
	}
}
