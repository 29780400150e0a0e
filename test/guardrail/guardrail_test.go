package guardrail

import (
	"fmt"
	"reflect"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const onDeployments = `
matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}
`

// storedPolicy takes its spec as YAML.
func storedPolicy(t *testing.T, spec string) *admissionv1.ValidatingAdmissionPolicy {
	t.Helper()
	stored := &admissionv1.ValidatingAdmissionPolicy{Name: h.Name("policy")}
	h.Must(t, yaml.UnmarshalStrict([]byte(spec), &stored.Spec))
	return stored
}

func store(t *testing.T, spec string) *admissionv1.ValidatingAdmissionPolicy {
	t.Helper()
	stored := storedPolicy(t, spec)
	h.Create(t, h.Shared(t).Hub.Client, stored)
	return stored
}

func TestAGuardrailHoldsInItsSubtreeAlone(t *testing.T) {
	t.Parallel()
	company := newTeam(t, nil, "")
	division := newTeam(t, company, "")
	rail := division.guardrail("max-replicas", "maxReplicas: 5")
	division.bind(rail)
	child := newTeam(t, division, "")

	for _, cluster := range child.f.Clusters {
		h.Refused(t, child.owner.In(cluster).Create(t.Context(), child.deployment(6, "")), division.Name, rail.Name, "it asks for 6 replicas, and the limit is 5")
		h.Must(t, child.owner.In(cluster).Create(t.Context(), child.deployment(5, ""), client.DryRunAll))
	}
	h.Must(t, company.try(company.deployment(6, "")))
	want := []v1alpha1.GuardrailInForce{{From: division.Name, Name: rail.Name, Policy: "max-replicas", Action: v1alpha1.ActionDeny, Params: `{"maxReplicas":5}`}}
	if !reflect.DeepEqual(child.Status.Guardrails, want) {
		t.Errorf("the child reports %+v, want %+v", child.Status.Guardrails, want)
	}

	h.Must(t, h.Edit(t.Context(), company.hub(), rail, func() { rail.Spec.Clusters = h.Only(v1alpha1.HubCluster) }))
	child.f.Ready(t, rail)
	h.Must(t, child.try(child.deployment(6, "")))
	h.Refused(t, child.hub().Create(t.Context(), child.deployment(6, "")), "the limit is 5")

	h.Must(t, division.hub().Delete(t.Context(), rail))
	h.Eventually(t, func() error { return child.hub().Create(t.Context(), child.deployment(6, ""), client.DryRunAll) })
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), child.hub(), child.Tenant); err != nil || child.Status.Guardrails == nil {
			return err
		}
		return fmt.Errorf("the child still reports %+v", child.Status.Guardrails)
	})
}

func TestANamespaceInANewClusterOpensOnlyOnceItsGuardrailsAreThere(t *testing.T) {
	t.Parallel()
	f, tenant := h.Shared(t), h.Tenant("team", nil)
	tenant.Spec.Clusters = h.Only(v1alpha1.HubCluster)
	space := h.Space(tenant, "apps")
	team := &team{Tenant: tenant, namespace: space.Name, t: t, f: f}
	f.Setup(t, tenant, space, team.guardrail("max-replicas", "maxReplicas: 1"))

	h.Must(t, h.Edit(t.Context(), f.Hub.Client, tenant, func() { tenant.Spec.Clusters = nil }))
	namespace := &corev1.Namespace{Name: space.Name}
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), f.East.Client, namespace); err != nil || namespace.Labels[v1alpha1.StateLabel] == v1alpha1.StateOpen {
			return err
		}
		return fmt.Errorf("namespace %s is not open", space.Name)
	})
	h.Refused(t, f.East.Client.Create(t.Context(), team.deployment(2, "")), "the limit is 1")
}

func TestNoChildLiftsAGuardrail(t *testing.T) {
	t.Parallel()
	parent := newTeam(t, nil, "")
	child := newTeam(t, parent, "")
	rail := parent.guardrail("max-replicas", "maxReplicas: 1")
	rail.Spec.NamespaceSelector = &metav1.LabelSelector{
		MatchLabels:      map[string]string{"stage": "prod"},
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "exempt", Operator: metav1.LabelSelectorOpDoesNotExist}},
	}
	parent.bind(rail)
	child.bind(child.guardrail("max-replicas", "maxReplicas: 100"))
	h.Must(t, child.try(child.deployment(2, "")))
	h.Must(t, child.relabel(child.east(), "stage", "prod"))
	h.Eventually(t, func() error { return h.IsRefusal(child.try(child.deployment(2, "")), "the limit is 1") })

	for _, label := range [][2]string{{"stage", ""}, {"stage", "dev"}, {"exempt", "true"}} {
		h.Refused(t, child.relabel(child.east(), label[0], label[1]), "out of Guardrail "+rail.Name+" of tenant "+parent.Name)
	}
	h.Refused(t, child.relabel(child.east(), v1alpha1.AncestorLabelPrefix+parent.Name, ""), "only a platform admin")
	h.Refused(t, child.relabel(child.east(), v1alpha1.EnforceLabel, v1alpha1.EnforceWarn), "only a platform admin")
	h.Must(t, child.relabel(child.east(), "colour", "green"))
	h.Refused(t, child.hub().Delete(t.Context(), rail), "cannot delete")

	// RBAC is made to let these two write in the home, so that the refusal is Banyan's.
	admin, partOwner := h.NewUser(t, "admin"), h.NewUser(t, "part-owner")
	partly := h.Grant(parent.Tenant, v1alpha1.RoleOwner, partOwner.Subject())
	partly.Spec.Clusters = h.Env("prod")
	parent.f.Setup(t, h.Grant(parent.Tenant, v1alpha1.RoleAdmin, admin.Subject()), partly)
	h.Create(t, parent.f.Hub.Client, adminOf(rail.Namespace, admin, partOwner))
	for _, user := range []*h.User{admin, partOwner} {
		c := user.In(parent.f.Hub)
		h.Eventually(t, func() error { return h.IsRefusal(c.Delete(t.Context(), rail), "written by its owners") })
		h.Refused(t, c.Create(t.Context(), parent.guardrail("no-exec", "")), "written by its owners")
		h.Refused(t, h.Edit(t.Context(), c, rail, func() {
			rail.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: "gone"}}
		}), "written by its owners")
	}
	h.Must(t, child.relabel(child.f.East.Client, "stage", ""))
}

func TestActionsAndObjectSelector(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	warn, audit, deny := team.guardrail("max-replicas", "maxReplicas: 1"), team.guardrail("max-replicas", "maxReplicas: 2"), team.guardrail("max-replicas", "maxReplicas: 3")
	warn.Spec.Action, audit.Spec.Action = v1alpha1.ActionWarn, v1alpha1.ActionAudit
	deny.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "web"}}
	team.bind(warn, audit, deny)

	if got := team.warnings(team.deployment(4, "")); len(got) != 1 || !got.say("the limit is 1") {
		t.Errorf("want only the Warn Guardrail's warning, got %q", got)
	}
	web := team.deployment(4, "")
	web.Labels = deny.Spec.ObjectSelector.MatchLabels
	h.Refused(t, team.try(web), "the limit is 3")

	binding := &admissionv1.ValidatingAdmissionPolicyBinding{Name: audit.Namespace + "." + audit.Name + ".guardrail"}
	if h.Must(t, h.Read(t.Context(), team.f.East.Client, binding)); !reflect.DeepEqual(binding.Spec.ValidationActions, []admissionv1.ValidationAction{admissionv1.Audit}) {
		t.Errorf("the Audit Guardrail has the actions %v", binding.Spec.ValidationActions)
	}
}

func TestAGuardrailThatRefusesEverythingHoldsUpNeitherBanyanNorCleanUp(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	held := team.object("v1 ConfigMap", "{metadata: {finalizers: [example.com/hold]}, data: {a: b}}")
	h.Create(t, team.east(), held)
	team.bind(team.guardrail(store(t, `
matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]}
validations: [{expression: "false", message: frozen}]`).Name, ""))
	h.Refused(t, team.east().Delete(t.Context(), held), "frozen")
	h.Must(t, team.f.East.Client.Create(t.Context(), h.Namespace(nil, "outside"), client.DryRunAll))

	viewer := h.NewUser(t, "viewer")
	team.f.Setup(t, h.Grant(team.Tenant, v1alpha1.RoleView, viewer.Subject()), h.Space(team.Tenant, "later"))
	h.Eventually(t, func() error {
		return viewer.Can(team.f.East, h.Right{Verb: "list", Resource: "pods", Namespace: team.namespace})
	})

	h.Refused(t, team.edit(held, func() { held.SetFinalizers(nil); delete(held.Object, "data") }), "frozen")
	h.Refused(t, team.edit(held, func() { held.SetFinalizers(nil); held.SetLabels(map[string]string{"a": "b"}) }), "frozen")
	h.Must(t, team.edit(held, func() { held.SetFinalizers(nil) }))
	h.Must(t, team.east().Delete(t.Context(), &corev1.Namespace{Name: team.namespace}))
	h.Gone(t, team.f.East.Client, held)
}

func TestUnderWarnNothingIsRefusedOrChanged(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "{nodes: {selector: {pool: ours}}, allow: {registries: [], storageClasses: []}}")
	team.bind(team.guardrail("no-latest-tag", ""))
	h.Must(t, team.relabel(team.f.East.Client, v1alpha1.EnforceLabel, v1alpha1.EnforceWarn))
	spec := "{nodeName: east-node-1, " + running("nginx") + "}"
	h.Eventually(t, func() error { return team.try(team.pod(spec)) })

	pod := team.pod(spec)
	team.warnings(pod).mustSay(t, "the image docker.io/library/nginx", "nodeName", "run only on nodes with pool=ours", "other than latest")
	if pod.Spec.NodeSelector != nil {
		t.Errorf("the pod was given the nodeSelector %v", pod.Spec.NodeSelector)
	}
	web := team.deployment(1, "")
	daemons := &appsv1.DaemonSet{ObjectMeta: web.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: web.Spec.Selector, Template: web.Spec.Template}}
	if h.Must(t, team.try(daemons)); daemons.Spec.Template.Spec.NodeSelector != nil {
		t.Errorf("the DaemonSet was given the nodeSelector %v", daemons.Spec.Template.Spec.NodeSelector)
	}
	team.warnings(team.object(claimKind, "spec: {storageClassName: slow, "+claimSpec+"}")).mustSay(t, "'slow'")
	team.warnings(team.object(serviceKind, "spec: {ports: [{port: 80}], externalIPs: [192.0.2.1]}")).mustSay(t, "externalIPs")
}

func adminOf(namespace string, users ...*h.User) client.Object {
	binding := &rbacv1.RoleBinding{
		Namespace: namespace, Name: h.Name("admins"),
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"},
	}
	for _, user := range users {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: user.Name})
	}
	return binding
}
