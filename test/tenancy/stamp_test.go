package tenancy

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/restore"
	h "banyan.dev/banyan/test/harness"
)

// Without its annotation, kubectl's next apply would leave in force what has been taken out of the file.
func TestKubectlsAnnotationOutlastsTheManagersOwn(t *testing.T) {
	t.Parallel()
	f, root := h.Shared(t), h.Tenant("company", nil)
	team := h.Tenant("team", root)
	team.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "{}"}
	team.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")})
	f.Setup(t, root, team)
	awaitStamp := func(want bool) {
		h.Eventually(t, func() error {
			err := h.Read(t.Context(), f.Hub.Client, team)
			if _, stamped := team.Annotations[restore.StampPrefix+f.East.Name]; stamped != want {
				return fmt.Errorf("the Tenant has the annotations %v", team.Annotations)
			}
			return err
		})
	}
	awaitStamp(true)
	h.Must(t, h.Edit(t.Context(), f.Hub.Client, team, func() { team.Spec.Budget = nil }))
	awaitStamp(false)
	if team.Annotations[corev1.LastAppliedConfigAnnotation] != "{}" {
		t.Errorf("the Tenant is left with the annotations %v", team.Annotations)
	}
}
