//go:build samples

package routing

import (
	"os"
	"path"
	"strings"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

// invalid has the samples that OpenShift or kubectl refuses too, and what the refusal says.
var invalid = map[string]string{
	"f5-edge-allow.yaml":   "metadata.name",
	"f5-path-weights.yaml": `unknown field "spec.termination"`,
}

func TestSamplesApplyUnchanged(t *testing.T) {
	f, dir := parallel(t), h.Samples(t)
	for _, folder := range []string{"route", "ingress"} {
		files, err := os.ReadDir(path.Join(dir, folder))
		h.Must(t, err)
		for _, file := range files {
			t.Run(file.Name(), func(t *testing.T) {
				objects, err := manifests.Read(os.DirFS(dir), path.Join(folder, file.Name()))
				h.Must(t, err)
				shop, applied := newTeam(t, f), 0
				for _, object := range objects {
					if !strings.EqualFold(object.GetKind(), folder) {
						continue
					}
					applied++
					object.SetNamespace(shop.namespace)
					// oc does the same for OpenShift 3's group-less version.
					if object.GetAPIVersion() == "v1" {
						object.SetAPIVersion(routev1.GroupVersion.String())
					}
					err := shop.Create(t.Context(), object, client.FieldValidation(metav1.FieldValidationStrict))
					if says, ok := invalid[file.Name()]; ok {
						h.Refused(t, err, says)
						continue
					}
					h.Must(t, err)
					if metadata := (metav1.ObjectMeta{Namespace: shop.namespace, Name: object.GetName()}); folder == "route" {
						h.Admitted(t, shop, &routev1.Route{ObjectMeta: metadata})
					} else {
						convertsOrSaysWhy(t, shop, &networkingv1.Ingress{ObjectMeta: metadata})
					}
				}
				if applied == 0 {
					t.Errorf("the file has no %s", folder)
				}
			})
		}
	}
}

// convertsOrSaysWhy moves a sample to Banyan's class. None comes with its Secret, so each has something to report.
func convertsOrSaysWhy(t *testing.T, shop team, ingress *networkingv1.Ingress) {
	t.Helper()
	h.Must(t, h.Edit(t.Context(), shop, ingress, func() { ingress.Spec.IngressClassName = new(routing.IngressClass) }))
	hasProblem(t, shop, ingress, ingress.Spec.Rules[0].Host)
	h.Must(t, shop.Delete(t.Context(), ingress))

	// The next sample may use the same host.
	elsewhere := newTeam(t, h.Shared(t))
	h.Eventually(t, func() error {
		return elsewhere.Create(t.Context(), h.Ingress(elsewhere.namespace, "nginx", ingress.Spec.Rules[0].Host), client.DryRunAll)
	})
}
