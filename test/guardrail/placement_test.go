package guardrail

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const inZone2 = "topology.kubernetes.io/zone: zone-2"

func pool(key string) string {
	return fmt.Sprintf("nodes: {selector: {%s}, tolerations: [{key: %s, value: ours, effect: NoSchedule}]}", inZone2, key)
}

func TestPodsArePlacedAndCannotEscape(t *testing.T) {
	t.Parallel()
	key := h.Name("example.com/pool")
	parent := newTeam(t, nil, "nodes: {selector: {kubernetes.io/os: linux}}")
	team := newTeam(t, parent, pool(key))

	pod := team.pod("nodeSelector: {kubernetes.io/arch: amd64}")
	h.Create(t, team.east(), pod)
	if want := map[string]string{corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: "zone-2"}; !maps.Equal(pod.Spec.NodeSelector, want) {
		t.Errorf("the nodeSelector is %v, want %v", pod.Spec.NodeSelector, want)
	}
	given := corev1.Toleration{Key: key, Operator: corev1.TolerationOpEqual, Value: "ours", Effect: corev1.TaintEffectNoSchedule}
	if !slices.Contains(pod.Spec.Tolerations, given) {
		t.Errorf("the tolerations %v lack %v", pod.Spec.Tolerations, given)
	}
	copied := team.pod("")
	copied.Spec.Tolerations = pod.Spec.Tolerations
	if h.Must(t, team.try(copied)); len(copied.Spec.Tolerations) != len(pod.Spec.Tolerations) {
		t.Errorf("a copy of the pod has the tolerations %v, want %v", copied.Spec.Tolerations, pod.Spec.Tolerations)
	}
	awaitPod(team, pod, "on east-node-2", func() bool { return pod.Spec.NodeName == "east-node-2" })

	for spec, refusal := range map[string]string{
		"nodeName: east-node-1":                                                "nodeName is not allowed in tenant " + team.Name,
		"nodeSelector: {topology.kubernetes.io/zone: zone-1}":                  "run only on nodes with kubernetes.io/os=linux,topology.kubernetes.io/zone=zone-2",
		"nodeSelector: {" + inZone2 + "}":                                      "",
		"tolerations: [{operator: Exists}]":                                    "the toleration *: is not allowed",
		"tolerations: [{key: " + key + ", value: theirs, effect: NoSchedule}]": "=theirs:NoSchedule is not allowed",
		"tolerations: [{key: " + key + ", operator: Exists}]":                  "is not allowed",
		"tolerations: [{key: " + key + ", value: ours}]":                       "is not allowed",
		"tolerations: [{key: node-role.kubernetes.io/control-plane}]":          "is not allowed",
		"tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]": "",
	} {
		expect(t, spec, team.try(team.pod(spec)), refusal)
	}
	h.Refused(t, team.edit(pod, func() { pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: "theirs"}) }), "theirs")
	h.Refused(t, parent.try(parent.pod("tolerations: [{key: "+key+", value: ours, effect: NoSchedule}]")), "comes to []")
	team.warnings(team.deployment(1, "nodeSelector: {topology.kubernetes.io/zone: zone-1}")).mustSay(t, "this nodeSelector is not allowed")

	drawnAway := team.pod(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
  {matchFields: [{key: metadata.name, operator: In, values: [east-node-1]}]}]}}}`)
	h.Create(t, team.east(), drawnAway)
	awaitPod(team, drawnAway, "unschedulable", func() bool {
		return slices.ContainsFunc(drawnAway.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	})

	binder := &rbacv1.ClusterRole{Name: h.Name("binder"), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods/binding", "bindings"}, Verbs: []string{"create"}},
	}}
	team.f.Setup(t, binder, h.Grant(team.Tenant, binder.Name, team.owner.Subject()))
	binding := &corev1.Binding{Namespace: team.namespace, Name: drawnAway.Name, Target: corev1.ObjectReference{Name: "east-node-1"}}
	h.Eventually(t, func() error {
		return h.IsRefusal(team.east().SubResource("binding").Create(t.Context(), drawnAway, binding), "only the cluster's schedulers")
	})
	h.Refused(t, team.east().Create(t.Context(), binding), "only the cluster's schedulers")
	h.Must(t, team.f.East.Client.SubResource("binding").Create(t.Context(), drawnAway, binding))
}

func awaitPod(team *team, pod *corev1.Pod, state string, reached func() bool) {
	team.t.Helper()
	h.Eventually(team.t, func() error {
		if err := h.Read(team.t.Context(), team.east(), pod); err != nil || reached() {
			return err
		}
		return fmt.Errorf("pod %s is not %s: on %q with %v", pod.Name, state, pod.Spec.NodeName, pod.Status.Conditions)
	})
}

func TestADaemonSetRunsOnThePoolAlone(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, pool(h.Name("pool")))
	web := team.deployment(1, "")
	daemons := &appsv1.DaemonSet{ObjectMeta: web.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: web.Spec.Selector, Template: *web.Spec.Template.DeepCopy()}}
	h.Create(t, team.east(), daemons)
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), team.east(), daemons); err != nil || (daemons.Status.DesiredNumberScheduled == 1 && daemons.Status.NumberReady == 1) {
			return err
		}
		return fmt.Errorf("want one ready pod of one, got %+v", daemons.Status)
	})
	h.Must(t, team.edit(daemons, func() { daemons.Spec.Template = web.Spec.Template }))
	if daemons.Generation != 1 {
		t.Errorf("applying the same manifest again changed the template to %+v", daemons.Spec.Template.Spec)
	}
}

func TestOtherTenantsStayOffAPool(t *testing.T) {
	t.Parallel()
	key := h.Name("pool")
	other := newTeam(t, nil, "")
	toleration := "tolerations: [{key: " + key + ", value: ours}]"
	h.Must(t, other.try(other.pod(toleration)))

	holder := newTeam(t, nil, pool(key))
	h.Refused(t, other.try(other.pod(toleration)), "tenant "+other.Name+" may not tolerate "+key)
	h.Refused(t, other.try(other.pod("tolerations: [{operator: Exists}]")), "may not tolerate every taint")
	h.Refused(t, other.try(other.pod("nodeName: east-node-2")), "nodeName is not allowed")
	h.Must(t, other.try(other.pod("tolerations: [{key: spot, operator: Exists}]")))

	outside := h.Namespace(nil, "outside")
	h.Create(t, other.f.East.Client, outside)
	free := other.pod("{nodeName: east-node-2, " + toleration + "}")
	free.Namespace = outside.Name
	h.Eventually(t, func() error { return other.f.East.Client.Create(t.Context(), free, client.DryRunAll) })

	holder.setRules("")
	h.Must(t, other.try(other.pod(toleration)))
}

func TestOnlyAPlatformAdminGivesAPool(t *testing.T) {
	t.Parallel()
	key := h.Name("pool")
	company := newTeam(t, nil, "")
	h.Refused(t, company.hub().Create(t.Context(), tenantUnder(t, company, pool(key))), "only a platform admin gives that")
	h.Refused(t, company.hub().Create(t.Context(), tenantUnder(t, company, "nodes: {selector: {'a,b': c}}")), "spec.nodes.selector")

	division := newTeam(t, company, pool(key))
	child := tenantUnder(t, division, pool(key))
	h.Create(t, division.hub(), child)
	h.Refused(t, division.hub().Create(t.Context(), tenantUnder(t, division, pool("other"))), "asks for other=ours:NoSchedule")
	h.Refused(t, division.hub().Create(t.Context(), tenantUnder(t, division, "nodes: {selector: {topology.kubernetes.io/zone: zone-1}}")), "runs only on nodes with")

	// What an admin has taken away does not come back by way of the copy that the child still stores.
	division.setRules("nodes: {tolerations: []}")
	h.Refused(t, h.Edit(t.Context(), company.hub(), child, func() { child.Spec.Parent = company.Name }), "would gain "+key)
	h.Refused(t, h.Edit(t.Context(), company.hub(), division.Tenant, func() { division.Spec.Nodes = v1alpha1.Nodes{} }), "would gain "+key)

	warningsOf(t, company.owner, company.f.Hub, func(c client.Client) error {
		return h.Edit(t.Context(), c, division.Tenant, func() { division.Spec.Nodes.Selector = map[string]string{corev1.LabelTopologyZone: "zone-1"} })
	}).mustSay(t, "new pods of tenant "+child.Name+" are refused")
}
