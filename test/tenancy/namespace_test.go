package tenancy

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestOwnerOfSeveralTenantsIsGivenTheChoices(t *testing.T) {
	c := parallelCompany(t)
	c.Setup(t, h.Grant(c.other, "owner", c.lead.Subject()), h.Grant(c.team, "owner", c.boss.Subject()))

	h.Refused(t, c.lead.In(c.East).Create(t.Context(), h.Namespace(nil, "app")), "Your choices: "+c.other.Name+", "+c.team.Name, v1alpha1.TenantLabel)
	h.Create(t, c.lead.In(c.East), h.Namespace(c.other, "app"))
	h.Refused(t, c.rival.In(c.East).Create(t.Context(), h.Namespace(c.team, "app")), "may not create namespace", c.team.Name)

	inferred := h.Namespace(nil, "app")
	h.Create(t, c.boss.In(c.East), inferred, h.Namespace(c.team, "app"))
	if got := inferred.Labels[v1alpha1.TenantLabel]; got != c.root.Name {
		t.Errorf("the tenant of an owner of nested tenants is %q, want the highest, %q", got, c.root.Name)
	}
}

func TestOwnersNameStaysTextInThePolicy(t *testing.T) {
	c := parallelCompany(t)
	odd := h.NewUser(t, `o"hara\": ["x"]} + {'é`)
	c.Setup(t, h.Grant(c.team, "owner", odd.Subject()))
	namespace := h.Namespace(nil, "app")
	h.Create(t, odd.In(c.East), namespace)
	if got := namespace.Labels[v1alpha1.TenantLabel]; got != c.team.Name {
		t.Errorf("the inferred tenant is %q, want %q", got, c.team.Name)
	}
}

func TestNewNamespaceBringsNothingThatGivesRights(t *testing.T) {
	c := parallelCompany(t)
	tests := map[string]func(*corev1.Namespace){
		"openshift.io/sa.scc.uid-range":               func(n *corev1.Namespace) { n.Annotations["openshift.io/sa.scc.uid-range"] = "0/10000" },
		"pod-security.kubernetes.io/enforce":          func(n *corev1.Namespace) { n.Labels["pod-security.kubernetes.io/enforce"] = "privileged" },
		"scheduler.alpha.kubernetes.io/node-selector": func(n *corev1.Namespace) { n.Annotations["scheduler.alpha.kubernetes.io/node-selector"] = "" },
		v1alpha1.EnforceLabel:                         func(n *corev1.Namespace) { n.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn },
		v1alpha1.StateLabel:                           func(n *corev1.Namespace) { n.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen },
		v1alpha1.SpaceAnnotation:                      func(n *corev1.Namespace) { n.Annotations[v1alpha1.SpaceAnnotation] = c.other.Name },
		v1alpha1.AncestorLabelPrefix:                  func(n *corev1.Namespace) { n.Labels[v1alpha1.AncestorLabelPrefix+c.other.Name] = "true" },
		"banyan-future is reserved":                   func(n *corev1.Namespace) { n.Name = "banyan-future" },
		"kube-future is reserved":                     func(n *corev1.Namespace) { n.Name = "kube-future" },
		"is reserved":                                 func(n *corev1.Namespace) { n.Name, n.GenerateName = "", "banyan-" },
		"ownerReference": func(n *corev1.Namespace) {
			n.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: "default", UID: "1"}}
		},
	}
	for message, bring := range tests {
		namespace := h.Namespace(c.team, "app")
		namespace.Annotations = map[string]string{}
		bring(namespace)
		h.Refused(t, c.lead.In(c.East).Create(t.Context(), namespace), message)
	}
	ordinary := h.Namespace(c.team, "app")
	ordinary.Labels["app.kubernetes.io/part-of"], ordinary.Annotations = "shop", map[string]string{"openshift.io/display-name": "Shop"}
	h.Create(t, c.lead.In(c.East), ordinary)
}

func TestTenantLabelIsNeitherGivenNorTakenByAnOwner(t *testing.T) {
	c := parallelCompany(t)
	own, outside := namespaceNamed(c.space(t, "east").Name), namespaceNamed("kube-system")
	// Even rights on every namespace and its subresources must not be enough.
	role := &rbacv1.ClusterRole{Name: h.Name("namespaces"), Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{""}, Resources: []string{"namespaces", "namespaces/status", "namespaces/finalize"}, Verbs: []string{"get", "update"},
	}}}
	h.Create(t, c.East.Client, role, &rbacv1.ClusterRoleBinding{
		Name:    role.Name,
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: c.lead.Name}},
	})
	east := c.lead.In(c.East)
	h.Eventually(t, func() error { return h.Read(t.Context(), east, outside) })

	for _, subresource := range []string{"", "status", "finalize"} {
		relabel := func(namespace *corev1.Namespace, change func(labels map[string]string)) error {
			h.Must(t, h.Read(t.Context(), east, namespace))
			change(namespace.Labels)
			if subresource == "" {
				return east.Update(t.Context(), namespace)
			}
			return east.SubResource(subresource).Update(t.Context(), namespace)
		}
		h.Refused(t, relabel(outside, func(labels map[string]string) { labels[v1alpha1.TenantLabel] = c.team.Name }), v1alpha1.TenantLabel)
		h.Refused(t, relabel(own, func(labels map[string]string) { delete(labels, v1alpha1.TenantLabel) }), v1alpha1.TenantLabel)
		h.Refused(t, relabel(own, func(labels map[string]string) { labels[v1alpha1.TenantLabel] = c.other.Name }), v1alpha1.TenantLabel)
		h.Refused(t, relabel(own, func(labels map[string]string) { delete(labels, v1alpha1.AncestorLabelPrefix+c.root.Name) }), v1alpha1.AncestorLabelPrefix)
		h.Must(t, relabel(own, func(labels map[string]string) { labels["through"] = subresource }))
	}
}

func ownerBinding(namespace string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{Namespace: namespace, Name: "banyan:owner"}
}

func TestTenantsCannotTouchGeneratedObjects(t *testing.T) {
	c := parallelCompany(t)
	name, east := c.space(t, "east").Name, c.lead.In(c.East)
	binding := ownerBinding(name)

	h.Refused(t, h.Edit(t.Context(), east, binding, func() { binding.Subjects = binding.Subjects[:1] }), "is Banyan's")
	h.Refused(t, h.Edit(t.Context(), east, binding, func() { binding.Labels = nil }), "is Banyan's")
	h.Refused(t, east.Delete(t.Context(), binding), "is Banyan's")
	h.Refused(t, east.DeleteAllOf(t.Context(), &rbacv1.RoleBinding{}, client.InNamespace(name)), "is Banyan's")
	h.Refused(t, east.Create(t.Context(), &corev1.ConfigMap{
		Namespace: name, Name: "forged", Labels: map[string]string{v1alpha1.GeneratedLabel: "namespace"},
	}), "is Banyan's")

	own := &rbacv1.RoleBinding{
		Namespace: name, Name: "own",
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "default"}},
	}
	h.Create(t, east, own)
	h.Must(t, east.Delete(t.Context(), own))
}

func TestOwnerDeletesHerNamespaceAndNoOther(t *testing.T) {
	c := parallelCompany(t)
	namespace := h.Namespace(c.team, "app")
	h.Create(t, c.lead.In(c.East), namespace)
	h.Eventually(t, func() error { return c.lead.Can(c.East, deployIn(namespace.Name)) })

	h.Refused(t, c.rival.In(c.East).Delete(t.Context(), namespace))
	h.Refused(t, c.lead.In(c.Hub).Delete(t.Context(), namespaceNamed(v1alpha1.HomeOf(c.team.Name))))
	h.Must(t, c.lead.In(c.East).Delete(t.Context(), namespace))
	h.Gone(t, c.East.Client, namespace)
}

func TestAdminsDriftIsRepaired(t *testing.T) {
	c := parallelCompany(t)
	name, admin := c.space(t, "east").Name, c.East.Client
	binding, namespace := ownerBinding(name), namespaceNamed(name)
	intruder := rbacv1.Subject{Kind: "User", Name: c.rival.Name}
	repaired := func() error {
		if err := errors.Join(h.Read(t.Context(), admin, binding), h.Read(t.Context(), admin, namespace)); err != nil {
			return err
		}
		if len(binding.Subjects) != 2 || binding.RoleRef.Name != "banyan:owner" || binding.Labels[v1alpha1.GeneratedLabel] == "" ||
			namespace.Labels[v1alpha1.TenantLabel] != c.team.Name || namespace.Labels[v1alpha1.AncestorLabelPrefix+c.root.Name] != "true" {
			return fmt.Errorf("not repaired: %v with the labels %v", binding, namespace.Labels)
		}
		return nil
	}
	for _, drift := range []func() error{
		func() error { return admin.Delete(t.Context(), binding) },
		func() error {
			return h.Edit(t.Context(), admin, binding, func() { binding.Subjects = append(binding.Subjects, intruder) })
		},
		func() error {
			return h.Edit(t.Context(), admin, binding, func() { binding.Labels, binding.Subjects = nil, []rbacv1.Subject{intruder} })
		},
		func() error { return h.Edit(t.Context(), admin, namespace, func() { namespace.Labels = nil }) },
	} {
		h.Must(t, drift())
		h.Eventually(t, repaired)
	}
}

func TestSquatterOnABindingsNameIsRefusedOrReplaced(t *testing.T) {
	c := parallelCompany(t)
	name, viewer := c.space(t, "east").Name, h.NewUser(t, "viewer")
	squatter := &rbacv1.RoleBinding{
		Namespace: name, Name: "banyan:view", RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
	}
	h.Refused(t, c.lead.In(c.East).Create(t.Context(), squatter), "reserved")
	h.Create(t, c.East.Client, squatter)
	c.Setup(t, h.Grant(c.root, "view", viewer.Subject()))
	h.Must(t, errors.Join(viewer.Can(c.East, readIn(name)), viewer.Cannot(c.East, deployIn(name))))
}

func TestAdminAdoptsMovesAndReleasesANamespace(t *testing.T) {
	c := parallelCompany(t)
	namespace := h.Namespace(nil, "legacy")
	namespace.Finalizers = []string{"example.com/backup"}
	pod := h.Pod(namespace.Name)
	h.Create(t, c.East.Client, namespace)
	h.Eventually(t, func() error { return c.East.Client.Create(t.Context(), pod) })
	label := func(change func(map[string]string)) {
		h.Must(t, h.Edit(t.Context(), c.East.Client, namespace, func() { change(namespace.Labels) }))
	}
	right := deployIn(namespace.Name)

	label(func(labels map[string]string) { labels[v1alpha1.TenantLabel] = c.team.Name })
	h.Eventually(t, func() error { return c.lead.Can(c.East, right) })

	label(func(labels map[string]string) { labels[v1alpha1.TenantLabel] = c.other.Name })
	h.Eventually(t, func() error { return errors.Join(c.lead.Cannot(c.East, right), c.rival.Can(c.East, right)) })

	label(func(labels map[string]string) { delete(labels, v1alpha1.TenantLabel) })
	h.Eventually(t, func() error {
		if err := errors.Join(c.rival.Cannot(c.East, right), h.Read(t.Context(), c.East.Client, namespace)); err != nil || len(namespace.Labels) == 1 {
			return err
		}
		return fmt.Errorf("the labels are still %v", namespace.Labels)
	})
	h.Must(t, h.Read(t.Context(), c.East.Client, pod))
	if len(namespace.Finalizers) != 1 || len(namespace.Spec.Finalizers) != 1 {
		t.Errorf("the finalizers are now %v and %v", namespace.Finalizers, namespace.Spec.Finalizers)
	}
}

func TestNamespaceInAClusterThatItsTenantMayNotUseStaysClosed(t *testing.T) {
	c := parallelCompany(t)
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.team, func() { c.team.Spec.Clusters = h.Env("prod") }))
	c.Ready(t, c.team)
	namespace := h.Namespace(c.team, "misplaced")
	h.Create(t, c.West.Client, namespace)

	h.Eventually(t, func() error {
		return h.IsRefusal(c.West.Client.Create(t.Context(), h.Pod(namespace.Name)), "is closed", `may not use cluster "west"`)
	})
	h.Must(t, c.lead.Cannot(c.West, readIn(namespace.Name)))

	h.Must(t, h.Edit(t.Context(), c.West.Client, namespace, func() { namespace.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn }))
	h.Eventually(t, func() error { return c.West.Client.Create(t.Context(), h.Pod(namespace.Name)) })
}
