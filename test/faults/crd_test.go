//go:build faults

package faults

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

// deleteCRDs returns when they are gone, one after the other.
func (w *world) deleteCRDs(names ...string) {
	w.t.Helper()
	for _, name := range names {
		crd := hub.CRDMetadata()
		crd.Name = name
		h.Must(w.t, client.IgnoreNotFound(w.Hub.Client.Delete(w.t.Context(), crd)))
		h.Gone(w.t, w.Hub.Client, crd)
	}
}

func crdsAreReinstalled(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	w.ends(w.load())
	claim := &corev1.PersistentVolumeClaim{
		Namespace: w.lasting[0].Name, Name: "data",
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: cpu(1)[corev1.ResourceRequestsCPU]}},
		},
	}
	h.Create(t, w.boss.In(w.Hub), claim)
	objects := w.objects()
	for _, member := range w.members() {
		stored := clusterOf(member)
		h.Must(t, h.Read(t.Context(), w.Hub.Client, stored))
		objects = append(objects, &v1alpha1.Cluster{Name: stored.Name, Labels: stored.Labels, Spec: stored.Spec})
	}
	installed, err := manifests.Hub()
	h.Must(t, err)

	// The Clusters go last, which leaves the manager the longest to take the rest for deliberate deletions.
	leftAlone := w.leftAlone(w.Model)
	w.deleteCRDs("grants.banyan.dev")
	w.Reports(t, clusterOf(w.East), v1alpha1.ReasonPaused, "CRD grants.banyan.dev is gone")
	w.Reports(t, clusterOf(w.West), v1alpha1.ReasonPaused)
	stopRequests := w.requests()
	for _, object := range slices.Backward(installed) {
		if object.GetKind() == "CustomResourceDefinition" && object.GetName() != "clusters.banyan.dev" {
			w.deleteCRDs(object.GetName())
		}
	}
	w.deleteCRDs("clusters.banyan.dev")
	h.Must(t, w.Install(t.Context()))
	w.putBack(objects)
	leftAlone(w.members()...)
	stopRequests()

	load := w.load()
	w.resume(w.members()...)
	w.ends(load)
	if uid := claim.UID; h.Read(t.Context(), w.Hub.Client, claim) != nil || claim.UID != uid || claim.DeletionTimestamp != nil {
		t.Error("the volume is lost")
	}
}

// tenantCRDIsReinstalled resumes too early. While the root is back and its teams are not, they hold their part of its budget.
func tenantCRDIsReinstalled(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	w.converges()
	objects, leftAlone := w.objects(), w.leftAlone(w.Model)
	w.deleteCRDs("tenants.banyan.dev")
	w.Reports(t, clusterOf(w.East), v1alpha1.ReasonPaused, "CRD tenants.banyan.dev is gone")
	h.Must(t, w.Install(t.Context()))
	// With no second try: the door knows the root as soon as it is stored.
	w.putBack([]client.Object{w.root})
	early := w.newSpace(w.root)
	w.passing = append(w.passing, early)
	h.Create(t, w.Hub.Client, early.DeepCopy())
	leftAlone(w.members()...)

	w.resume(w.members()...)
	h.Eventually(t, func() error { return w.run(w.East, early, 0, client.DryRunAll) })
	h.Refused(t, w.run(w.East, early, cores/2), "exceeded quota")
	w.putBack(objects)
	h.Eventually(t, func() error { return w.run(w.East, early, cores/2, client.DryRunAll) })
	w.ends(w.load())
}

// guardrailCRDIsReinstalled lifts no rule in any cluster, the hub's own included, until an admin has seen that it would.
func guardrailCRDIsReinstalled(t *testing.T, fleet *h.Fleet) {
	w := newWorld(t, fleet)
	guardrail := &v1alpha1.Guardrail{ObjectMeta: h.InHome(w.root, "tags"), Spec: v1alpha1.GuardrailSpec{Policy: "no-latest-tag"}}
	w.Setup(t, guardrail.DeepCopy())
	holds := func() {
		t.Helper()
		for _, cluster := range w.Clusters {
			pod := h.Pod(w.lasting[0].Name)
			pod.Spec.Containers[0].Image = "registry.example.com/app:latest"
			h.Refused(t, w.boss.In(cluster).Create(t.Context(), pod), "latest")
		}
	}
	paused := func(message string) {
		t.Helper()
		for _, cluster := range w.Clusters {
			w.Reports(t, clusterOf(cluster), v1alpha1.ReasonPaused, message)
		}
		w.Settle(t)
		holds()
	}
	w.converges()

	w.deleteCRDs("guardrails.banyan.dev")
	paused("CRD guardrails.banyan.dev is gone")
	h.Must(t, w.Install(t.Context()))
	paused("the objects of CRD guardrails.banyan.dev")
	w.restartManager()
	paused("banyan resume")
	plan := func() string { return w.CLI(t, nil).Exits(cli.ExitFine, "resume", w.Hub.Name, "--dry-run").Stderr }
	h.Says(t, plan(), "ValidatingAdmissionPolicy")

	w.putBack([]client.Object{guardrail})
	if plan := plan(); strings.Contains(plan, "ValidatingAdmissionPolicy") || strings.Contains(plan, v1alpha1.HomeOf(w.root.Name)) {
		t.Errorf("with the Guardrail back, the plan is:\n%s", plan)
	}
	w.resume(w.Clusters...)
	w.Ready(t, guardrail)
	holds()
	w.ends(w.load())
}
