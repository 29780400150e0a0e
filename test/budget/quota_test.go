package budget

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

// Each kind is given the whole budget in one namespace at the first try, which takes a loan, and is then refused in the other.
func TestEveryKindOfNameIsLentAndLimited(t *testing.T) {
	t.Parallel()
	meta := func(p place) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: p.name, Name: h.Name("object")} }
	claim := func(class string) func(place) client.Object {
		return func(p place) client.Object {
			return &corev1.PersistentVolumeClaim{ObjectMeta: meta(p), Spec: corev1.PersistentVolumeClaimSpec{
				StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{Requests: quantities("storage=100Gi")},
			}}
		}
	}
	limited := func(limits string) func(place) client.Object {
		return func(p place) client.Object {
			pod := p.pod("")
			pod.Spec.Containers[0].Resources.Limits = quantities(limits)
			return pod
		}
	}
	tests := []struct {
		budget string
		object func(place) client.Object
	}{
		{"requests.nvidia.com/gpu=8", limited("nvidia.com/gpu=8")},
		{"hugepages-2Mi=4Gi", limited("hugepages-2Mi=4Gi cpu=1")},
		{"limits.ephemeral-storage=10Gi", limited("ephemeral-storage=10Gi")},
		{"fast.storageclass.storage.k8s.io/requests.storage=100Gi", claim("fast")},
		{"requests.storage=200Gi", claim("slow")},
		{"count/deployments.apps=1", func(p place) client.Object { return p.deployment(0, "") }},
		{"services.nodeports=2", func(p place) client.Object {
			return &corev1.Service{ObjectMeta: meta(p), Spec: corev1.ServiceSpec{
				Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Name: "a", Port: 1}, {Name: "b", Port: 2}},
			}}
		}},
	}
	var all []string
	for _, test := range tests {
		all = append(all, test.budget)
	}
	c := newCompany(t, strings.Join(all, " "))
	places := c.places(c.root, c.Hub, c.East)
	for _, test := range tests {
		h.Must(t, places[1].Create(t.Context(), test.object(places[1]), client.DryRunAll))
		h.Create(t, places[1], test.object(places[1]))
		places[0].overBudget(t, test.object(places[0]), c.root.Name)
	}
}

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

func TestACustomResourceIsCountedWhenItsCRDComesAfterTheBudget(t *testing.T) {
	t.Parallel()
	group := h.Name("late") + ".example.com"
	c := newCompany(t, "count/widgets."+group+"=2")
	places := c.places(c.root, c.East, c.East)
	crd := &unstructured.Unstructured{}
	h.Must(t, yaml.Unmarshal(fmt.Appendf(nil, widgetCRD, group), crd))
	h.Create(t, c.East.Client, crd, &rbacv1.ClusterRole{
		Name: group, Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-admin": "true"},
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{"widgets"}, Verbs: []string{"*"}}},
	})
	widget := func(p place) client.Object {
		widget := &unstructured.Unstructured{}
		widget.SetAPIVersion(group + "/v1")
		widget.SetKind("Widget")
		widget.SetNamespace(p.name)
		widget.SetName(h.Name("widget"))
		return widget
	}
	h.Eventually(t, func() error {
		return c.owner.Can(c.East, h.Right{Verb: "create", Resource: "widgets." + group, Namespace: places[1].name})
	})
	h.Eventually(t, func() error { return places[1].Create(t.Context(), widget(places[1])) })
	h.Create(t, places[1], widget(places[1]))
	places[0].overBudget(t, widget(places[0]), "budget of 2, of which 2 is in use")
	c.reports(c.root, corev1.ResourceName("count/widgets."+group), "2/2 east=2 tightest="+c.root.Name)
}

func TestAChargeForNothingThatComesWithARaiseIsCountedAway(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=4")
	p := c.place(c.root, c.East)
	quota, err := p.quota()
	h.Must(t, err)
	// What an API server leaves behind when a raise comes between its tries at a batch.
	for _, status := range []string{`{"hard": {"pods": "3"}}`, `{"hard": {"pods": "4"}, "used": {"pods": "1"}}`} {
		h.Must(t, c.East.Client.Status().Patch(t.Context(), quota, client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))))
	}
	awaitUse(t, 0, p)
	atRest(t, corev1.ResourcePods, 4, p)
	p.fill(t, 4, "")
}

func TestOnlyTheManagerAndKubernetesWriteTheQuota(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=4")
	// The strongest role that a namespace can have.
	c.Setup(t, h.Grant(c.root, "cluster-admin", c.owner.Subject()))
	p := c.place(c.root, c.East)
	pod := p.pod("")
	h.Create(t, p, pod)
	awaitUse(t, 1, p)

	quota, err := p.quota()
	h.Must(t, err)
	raised := quota.DeepCopy()
	raised.Spec.Hard, raised.Status.Hard = quantities("pods=99"), quantities("pods=99")
	h.Refused(t, p.Patch(t.Context(), raised.DeepCopy(), client.MergeFrom(quota)), "is Banyan's")
	h.Refused(t, p.Status().Patch(t.Context(), raised.DeepCopy(), client.MergeFrom(quota)), "part of a budget")
	h.Refused(t, p.Delete(t.Context(), quota), "is Banyan's")
	h.Must(t, p.Delete(t.Context(), pod))
	awaitUse(t, 0, p)

	// What an admin does to it is undone.
	raised.Labels = nil
	h.Must(t, c.East.Client.Patch(t.Context(), raised, client.MergeFrom(quota)))
	atRest(t, corev1.ResourcePods, 4, p)
	h.Refused(t, p.Delete(t.Context(), quota), "is Banyan's")
	h.Must(t, c.East.Client.Delete(t.Context(), quota))
	atRest(t, corev1.ResourcePods, 4, p)
}

func TestANamespaceGoesOnWhileAPolicyRefusesChangesToItsQuota(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=4")
	p := c.place(c.root, c.East)
	atRest(t, corev1.ResourcePods, 4, p)
	h.Create(t, c.East.Client, policy.Validating{
		Name: h.Name("fixed-quotas"),
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"resourcequotas"}, policy.Update)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.Is(corev1.LabelMetadataName, p.name)},
		},
		Validations: []admissionv1.Validation{policy.Require("false", policy.Quote("quotas are fixed"))},
	}.Deny()...)
	quota, err := p.quota()
	h.Must(t, err)
	h.Eventually(t, func() error {
		return h.IsRefusal(c.East.Client.Patch(t.Context(), quota, client.RawPatch(types.MergePatchType, []byte(`{}`)), client.DryRunAll), "quotas are fixed")
	})

	changes, err := c.owner.In(c.East).Watch(t.Context(), &corev1.ResourceQuotaList{},
		&client.ListOptions{Namespace: p.name, Raw: &metav1.ListOptions{ResourceVersion: quota.ResourceVersion, TimeoutSeconds: new(int64(90))}})
	h.Must(t, err)
	defer changes.Stop()
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.root, func() { c.root.Spec.Budget = amounts("pods=8") }))
	// The manager stops the namespace before the write that is refused.
	for !quota.Status.Hard.Pods().IsZero() {
		var ok bool
		if quota, ok = (<-changes.ResultChan()).Object.(*corev1.ResourceQuota); !ok {
			t.Fatal("the quota was never frozen")
		}
	}
	for range 8 {
		h.Must(t, p.run(""))
	}
	p.overBudget(t, p.pod(""), "budget of 8")
}

func TestAScopedQuotaOfTheSameNameIsReplacedDespiteAFinalizer(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "")
	p := c.place(c.root, c.East)
	h.Create(t, c.East.Client, &corev1.ResourceQuota{
		Namespace: p.name, Name: budget.QuotaName, Finalizers: []string{"example.com/keep"},
		Spec: corev1.ResourceQuotaSpec{Hard: quantities("pods=99"), Scopes: []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeTerminating}},
	})

	c.setBudget(c.root, "pods=2")
	p.fill(t, 2, "")
	h.Refused(t, p.run(""), "exceeded quota")
}
