package plan

import (
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/plan"
	h "banyan.dev/banyan/test/harness"
)

// It is not parallel, since it stops the manager.
func TestResumingDoesWhatItsPlanSays(t *testing.T) {
	f, team := h.Shared(t), h.Tenant("team", nil)
	east, banyan := &v1alpha1.Cluster{Name: "east"}, f.CLI(t, nil)
	space, doomed, revoked := h.Space(team, "shop", "east"), h.Space(team, "old", "east"), h.Grant(team, "edit", h.Group("former"))
	doomed.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	applyAll(t, f, team, space, doomed, revoked)
	f.Settle(t)
	h.Says(t, banyan.OK("plan", "--resume", "east"), "Nothing would change")
	h.Must(t, h.Read(t.Context(), f.Hub.Client, east))
	revisionInBackup := east.Status.Revision

	role, child := &rbacv1.ClusterRole{Name: h.Name("custom")}, h.Tenant("child", team)
	secret := &corev1.Secret{ObjectMeta: h.InHome(team, "token")}
	secret.Labels = map[string]string{v1alpha1.ShareLabel: "true"}
	newer := h.Space(child, "new", "east")
	since := []client.Object{
		role, h.Grant(team, role.Name, h.Group("newcomers")), secret, child, newer,
		&v1alpha1.Guardrail{ObjectMeta: h.InHome(team, "tags"), Spec: v1alpha1.GuardrailSpec{Policy: "no-latest-tag"}},
	}
	applyAll(t, f, since...)
	for _, object := range []client.Object{revoked, doomed} {
		h.Must(t, f.Hub.Client.Delete(t.Context(), object))
		h.Gone(t, f.Hub.Client, object.DeepCopyObject().(client.Object))
	}
	h.Gone(t, f.East.Client, &corev1.Namespace{Name: doomed.Name})
	f.Settle(t)

	// The hub goes back to its backup.
	forced := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"finalizers": null, "annotations": {%q: "true"}}}`, v1alpha1.ForceAnnotation))
	for _, object := range since {
		h.Must(t, f.Hub.Client.Patch(t.Context(), object, forced))
	}
	f.Settle(t)
	restart := f.KillManager(t)
	for _, object := range since {
		h.Must(t, f.Hub.Client.Patch(t.Context(), object, forced))
		h.Must(t, f.Hub.Client.Delete(t.Context(), object))
	}
	for _, object := range []client.Object{revoked, doomed} {
		object.SetAnnotations(map[string]string{v1alpha1.ForceAnnotation: "true"})
		h.Create(t, f.Hub.Client, object)
	}
	h.Must(t, f.Hub.Client.Status().Patch(t.Context(), east, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"revision": %d}}`, revisionInBackup))))
	restart()
	f.Reports(t, east, v1alpha1.ReasonPaused)
	f.Settle(t)

	before, made := observe(t, f), planOf(t, banyan, "--resume", "east")
	h.Says(t, banyan.Exits(cli.ExitFine, "resume", "east", "--dry-run").Stderr,
		"group:former gains edit", "group:newcomers loses "+role.Name, "created east/"+doomed.Name, "stranded east/"+newer.Name)
	var kinds []string
	for _, pruned := range made.Pruned {
		kinds = append(kinds, pruned.Kind)
		h.Must(t, h.Read(t.Context(), f.East.Client, objectOf(pruned)))
	}
	equal(t, "pruned", kinds, []string{"ClusterRole", "Secret", "ValidatingAdmissionPolicy"})

	if got := banyan.Exits(cli.ExitFine, "resume", "east"); got.Stdout != "cluster \"east\" resumed\n" {
		t.Errorf("the output is %q", got.Stdout)
	}
	comesTrue(t, f, made, before)
	for _, pruned := range made.Pruned {
		h.Gone(t, f.East.Client, objectOf(pruned))
	}
	if left := planOf(t, banyan, "--resume", "east"); len(left.Access)+len(left.Pruned)+len(left.Roles) > 0 {
		t.Errorf("once it is resumed, the plan is %+v", left)
	}
}

func objectOf(pruned plan.Pruned) client.Object {
	object := map[string]client.Object{
		"ClusterRole": &rbacv1.ClusterRole{}, "Secret": &corev1.Secret{}, "ValidatingAdmissionPolicy": &admissionv1.ValidatingAdmissionPolicy{},
	}[pruned.Kind]
	object.SetName(pruned.Name)
	object.SetNamespace(pruned.Places[0].Namespace)
	return object
}
