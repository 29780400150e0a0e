package guardrail

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestEverythingHoldsWithoutTheManagerAndAfterAnAPIServerRestart(t *testing.T) {
	team := newTeam(t, nil, "{"+pool(h.Name("pool"))+", allow: {registries: [registry.example.com], storageClasses: [fast], serviceTypes: [ClusterIP]}}")
	warned := newTeam(t, nil, "allow: {registries: []}")
	h.Must(t, warned.relabel(warned.f.East.Client, v1alpha1.EnforceLabel, v1alpha1.EnforceWarn))
	rail := team.guardrail(store(t, configMapPolicy+"\nvariables: [{name: unused, expression: object.spec}]").Name, "most: 2")
	rail.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: team.namespace}}
	team.bind(rail)
	f := team.f
	holds := func() {
		t.Helper()
		pod := team.pod("")
		if h.Must(t, team.try(pod)); pod.Spec.NodeSelector[corev1.LabelTopologyZone] != "zone-2" {
			t.Errorf("the pod has the nodeSelector %v", pod.Spec.NodeSelector)
		}
		h.Refused(t, team.try(team.pod(running("nginx"))), "spec.allow.registries")
		h.Refused(t, team.try(team.pod("nodeName: east-node-1")), "nodeName")
		h.Refused(t, team.try(team.object(serviceKind, "spec: {ports: [{port: 80}], externalIPs: [192.0.2.1]}")), "externalIPs")
		h.Refused(t, team.try(team.pod("tolerations: [{operator: Exists}]")), "the toleration")
		h.Refused(t, team.try(team.object(serviceKind, "spec: {type: NodePort, ports: [{port: 80}]}")), "NodePort")
		h.Refused(t, team.try(team.object(claimKind, "spec: {storageClassName: slow, "+claimSpec+"}")), "'slow'")
		h.Must(t, team.try(team.object(claimKind, "spec: {storageClassName: fast, "+claimSpec+"}")))
		warned.warnings(warned.pod(running("nginx"))).mustSay(t, "spec.allow.registries")
		h.Refused(t, team.try(team.deployment(3, "")), "at most 2")
		h.Must(t, team.try(team.deployment(2, "")))
	}

	f.Settle(t)
	restart := f.KillManager(t)
	holds()
	f.East.Stop()
	h.Must(t, f.East.Start(t.Context()))
	holds()

	writes := f.RecordWrites(t)
	restart()
	f.Settle(t)
	for _, write := range writes() {
		if write.Resource == "guardrails" || write.Name == team.Name || write.Name == team.namespace || strings.Contains(write.Resource, "admissionpolic") {
			t.Errorf("the restarted manager wrote %s", write)
		}
	}
}
