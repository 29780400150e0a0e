package appclaim

import (
	"context"
	"embed"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/manifests"
)

// definitionLabel tells Banyan's CRD from one that a cluster has of its own, whose claims are another controller's.
const definitionLabel = "banyan.dev/appclaims"

//go:embed platform.labhub.io_appclaims.yaml
var generated embed.FS

// Definition returns the CRD. Its v1alpha1 is a copy of the generated v1, so the two cannot come to differ.
func Definition() *unstructured.Unstructured {
	documents, err := manifests.Read(generated, "*.yaml")
	utilruntime.Must(err)
	crd := documents[0]
	versions, _, err := unstructured.NestedSlice(crd.Object, "spec", "versions")
	utilruntime.Must(err)

	alpha := maps.Clone(versions[0].(map[string]any))
	alpha["name"], alpha["storage"] = "v1alpha1", false
	utilruntime.Must(unstructured.SetNestedSlice(crd.Object, []any{alpha, versions[0]}, "spec", "versions"))
	crd.SetLabels(map[string]string{definitionLabel: "true"})
	return crd
}

// AreOurs reports whether a cluster's claims are Banyan's to carry out.
func AreOurs(ctx context.Context, c client.Reader) (bool, error) {
	crd := hub.CRDMetadata()
	err := c.Get(ctx, client.ObjectKey{Name: platformv1.AppClaims.String()}, crd)
	return crd.Labels[definitionLabel] != "", client.IgnoreNotFound(err)
}
