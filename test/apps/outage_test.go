package apps

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/appclaim"
	h "banyan.dev/banyan/test/harness"
)

// One fleet serves for all that stops the manager or takes a cluster away.
func TestAppsAndCopiesThroughOutages(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.New(t, 1), func(spec *v1alpha1.TenantSpec) { spec.NamespaceLabels = map[string]string{"team": "shop"} })
	routed(t, m.Fleet)
	claim := exposed(m.namespace, "")
	claim.Spec.LivenessProbe = &platformv1.Probe{}
	claim.Spec.LivenessProbe.HTTPGet = &corev1.HTTPGetAction{Port: intstr.FromString("http")}
	m.ship(t, claim, v1alpha1.ReasonInForce)
	blocked := newClaim(m.namespace)
	h.Create(t, m.East.Client, secret(m.named("taken"), "mine"),
		&corev1.Service{ObjectMeta: m.named(blocked.Name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 1}}}})
	m.ship(t, blocked, v1alpha1.ReasonNameTaken)
	until(t, m.East.Client, blocked, func() error { return equal("readyReplicas", blocked.Status.ReadyReplicas, 1) })

	kept, revoked := secret(shared(m.tenant, "kept", "note", "a"), "1"), secret(shared(m.company, "revoked"), "1")
	kept.Immutable = new(true)
	m.Setup(t, &v1alpha1.SharedKind{ObjectMeta: in("", "podtemplates")})
	h.Create(t, m.Hub.Client, kept, revoked, secret(shared(m.tenant, "taken"), "1"),
		&corev1.PodTemplate{ObjectMeta: shared(m.company, "base"), Template: corev1.PodTemplateSpec{Spec: h.Pod("").Spec}})
	m.sharing(t, v1alpha1.ReasonNameTaken)
	deployment := &appsv1.Deployment{ObjectMeta: m.named(claim.Name)}

	t.Run("a restart writes nothing, with conflicts too", func(t *testing.T) {
		m.Settle(t)
		writes := m.RecordWrites(t)
		m.KillManager(t)()
		m.Settle(t)
		if got := writes(); len(got) > 0 {
			t.Errorf("the restart wrote %v", got)
		}
	})

	t.Run("writing and deleting copies is counted, so that a hub from before then is paused", func(t *testing.T) {
		east, original := &v1alpha1.Cluster{ObjectMeta: in("", m.East.Name)}, secret(shared(m.tenant, "passing"), "1")
		counted := func(change func() error) {
			h.Must(t, h.Read(t.Context(), m.Hub.Client, east))
			before := east.Status.Revision
			h.Must(t, change())
			until(t, m.Hub.Client, east, func() error { return equal("being counted", east.Status.Revision > before, true) })
		}
		counted(func() error { return m.Hub.Client.Create(t.Context(), original) })
		counted(func() error { return m.Hub.Client.Delete(t.Context(), original) })
	})

	t.Run("what changed while the manager was down is caught up with", func(t *testing.T) {
		restart := m.KillManager(t)
		h.Must(t, m.Hub.Client.Delete(t.Context(), revoked))
		h.Must(t, m.Hub.Client.Delete(t.Context(), kept))
		h.Create(t, m.Hub.Client, secret(shared(m.tenant, "kept"), "2"))
		edit(t, m.East.Client, deployment, func() { deployment.Spec.Template.Spec.Containers[0].Image = image + "-drifted" })
		restart()

		h.Gone(t, m.East.Client, secret(m.named("revoked"), ""))
		holds(t, m.East, m.named("kept"), "2")
		until(t, m.East.Client, deployment, func() error { return equal("the image", deployment.Spec.Template.Spec.Containers[0].Image, image) })
	})

	t.Run("a cluster's own CRD and its claims are left alone until they are handed over", func(t *testing.T) {
		restart, crd, namespace := m.KillManager(t), appclaim.Definition(), h.Namespace(nil, "theirs")
		edit(t, m.Hub.Client, crd, func() { crd.SetLabels(nil); crd.SetAnnotations(nil) })
		theirs := newClaim(namespace.Name)
		h.Create(t, m.Hub.Client, namespace, theirs)
		restart()
		m.Settle(t)
		h.Must(t, h.Read(t.Context(), m.Hub.Client, theirs))
		h.Must(t, equal("the count of conditions", len(theirs.Status.Conditions), 0))

		edit(t, m.Hub.Client, crd, func() { crd.SetAnnotations(map[string]string{"banyan.dev/installed": ""}) })
		says(t, m.Hub.Client, theirs, v1alpha1.ReasonInForce)
	})

	t.Run("copies and apps outlast their tenant and their cluster's leaving", func(t *testing.T) {
		edit(t, m.Hub.Client, m.tenant, func() { m.tenant.Annotations = map[string]string{v1alpha1.ForceAnnotation: "true"} })
		east := &v1alpha1.Cluster{ObjectMeta: in("", m.East.Name)}
		edit(t, m.Hub.Client, east, func() { east.Annotations = map[string]string{v1alpha1.ForceAnnotation: "true"} })
		h.Must(t, m.Hub.Client.Delete(t.Context(), m.tenant))
		h.Gone(t, m.Hub.Client, m.tenant)
		h.Must(t, m.Hub.Client.Delete(t.Context(), east))
		h.Gone(t, m.Hub.Client, east)

		h.Must(t, h.Read(t.Context(), m.East.Client, secret(m.named("kept"), "")))
		h.Must(t, h.Read(t.Context(), m.East.Client, deployment))
	})
}
