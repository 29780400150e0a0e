package migrate

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/share"
)

// limit lowers the tenant's budget to a quota's. Where an ancestor has less, that is what held before too.
func (s source) limit(field string, hard corev1.ResourceList) {
	for _, written := range slices.Sorted(maps.Keys(hard)) {
		name, amount := budget.Canonical(written), v1alpha1.Amount{Quantity: hard[written]}
		for _, above := range s.tree.Path(s.tenant.Name) {
			if other, ok := above.Spec.Budget[name]; ok && other.Cmp(amount.Quantity) < 0 {
				amount = other
			}
		}
		trial := &v1alpha1.Tenant{ObjectMeta: s.tenant.ObjectMeta}
		trial.Spec.Budget = v1alpha1.Amounts{name: amount}
		if err := budget.CheckTenant(s.tree, nil, trial); err != nil {
			s.notef(Looser, field+"["+string(written)+"]", "%v", err)
			continue
		}
		put(&s.tenant.Spec.Budget, name, amount)
	}
}

// labelNamespaces has the subtree's namespaces inherit a label.
func (s source) labelNamespaces(field, key, value string) {
	trial := &v1alpha1.Tenant{ObjectMeta: s.tenant.ObjectMeta}
	trial.Spec.Parent, trial.Spec.NamespaceLabels = s.tenant.Spec.Parent, map[string]string{key: value}
	if err := share.CheckLabels(s.tree, nil, trial); err != nil {
		// Policies select namespaces by such labels.
		s.notef(Looser, field, "new namespaces do not get the label %s=%s: %v", key, value, err)
		return
	}
	put(&s.tenant.Spec.NamespaceLabels, key, value)
}

func (s source) annotateNamespaces(field, key string) {
	effect := Lost
	if strings.Contains(key, "kubernetes.io/") || strings.Contains(key, "openshift.io/") {
		effect = Looser
	}
	s.notef(effect, field, "new namespaces do not get the annotation %s, since tenants hand down only labels", key)
}

func put[M ~map[K]V, K comparable, V any](into *M, key K, value V) {
	if *into == nil {
		*into = M{}
	}
	(*into)[key] = value
}

//go:embed policies.yaml
var policies string

// guard binds one of the policies in policies.yaml to the tenant. Params may be nil.
func (s source) guard(policy string, params any) {
	guardrail := &v1alpha1.Guardrail{
		Namespace: v1alpha1.HomeOf(s.tenant.Name), Name: policy,
		Spec: v1alpha1.GuardrailSpec{Policy: policy},
	}
	if params != nil {
		raw, err := json.Marshal(params)
		utilruntime.Must(err)
		guardrail.Spec.Params = &runtime.RawExtension{Raw: raw}
	}
	s.inHomes = append(s.inHomes, guardrail)

	if key := "ValidatingAdmissionPolicy/" + policy; s.support[key] == nil {
		documents, err := manifest.Parse("policies.yaml", strings.NewReader(policies))
		utilruntime.Must(err)
		s.support[key] = documents[slices.IndexFunc(documents, func(d manifest.Document) bool { return d.Object.GetName() == policy })].Object
	}
}
