package share

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// inheritedKey, as a namespace's annotation, lists the labels that it has from its tenants. As a label, it says that there are some.
const inheritedKey = "share.banyan.dev/labels"

// ruleKeys matches the labels from which Banyan, Kubernetes or OpenShift take rights or exemptions.
var ruleKeys = regexp.MustCompile(`^([^/]+\.)?(banyan\.dev|kubernetes\.io|k8s\.io|openshift\.io)/`)

func checkLabel(key, value string) error {
	if ruleKeys.MatchString(key) && !strings.HasPrefix(key, "app.kubernetes.io/") {
		return fmt.Errorf("spec.namespaceLabels: rules depend on keys such as %s; use one of your own domain, or none", key)
	}
	return metavalidation.ValidateLabels(map[string]string{key: value}, field.NewPath("spec", "namespaceLabels")).ToAggregate()
}

// Labels returns what the tenants on a path set for their namespaces. The highest to set a key decides its value.
func Labels(path tree.Path) map[string]string {
	inherited := map[string]string{}
	for _, tenant := range slices.Backward(path) {
		for key, value := range tenant.Spec.NamespaceLabels {
			// A Tenant may have been stored without passing the webhook.
			if checkLabel(key, value) == nil {
				inherited[key] = value
			}
		}
	}
	return inherited
}

// CheckLabels refuses a new label that could lift a rule, or that an ancestor sets otherwise. Before may be nil.
func CheckLabels(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	var had map[string]string
	if before != nil {
		had = before.Spec.NamespaceLabels
	}
	for _, key := range slices.Sorted(maps.Keys(after.Spec.NamespaceLabels)) {
		value := after.Spec.NamespaceLabels[key]
		if old, ok := had[key]; ok && old == value {
			continue
		}
		if err := checkLabel(key, value); err != nil {
			return err
		}
		ancestors := t.Path(after.Spec.Parent)
		for guardrail, selector := range guardrailSelectors(t, ancestors) {
			if leaves(selector, nil, labels.Set{key: value}) {
				return fmt.Errorf("spec.namespaceLabels: %s=%s would lift Guardrail %s/%s; a platform admin sets it on single namespaces", key, value, guardrail.Namespace, guardrail.Name)
			}
		}
		for _, ancestor := range ancestors {
			if theirs, set := ancestor.Spec.NamespaceLabels[key]; set && theirs != value {
				return fmt.Errorf("spec.namespaceLabels: tenant %q sets %s=%s for its whole subtree; use another key, or have it set lower in the tree", ancestor.Name, key, theirs)
			}
		}
	}
	return nil
}

// Govern gives a namespace the labels of its tenants, and takes away those that they no longer set.
// It leaves out any change that would take the namespace out of a Guardrail.
func Govern(t *tree.Tree, want *desired.Namespace) {
	inherited, had := Labels(want.Path), inheritedBy(want.Existing)
	if len(inherited)+len(had) == 0 {
		return
	}
	bounds := slices.Collect(maps.Values(guardrailSelectors(t, want.Path)))
	relabel := func(change func(labels.Set)) bool {
		next := maps.Clone(want.Labels)
		change(next)
		if slices.ContainsFunc(bounds, func(bound labels.Selector) bool { return leaves(bound, want.Labels, next) }) {
			return false
		}
		want.Labels = next
		return true
	}

	var keys []string
	for _, key := range slices.Sorted(maps.Keys(inherited)) {
		// While its rules only warn, nothing of a namespace's own is changed.
		if _, own := want.Labels[key]; own && want.Existing.Warn() && !slices.Contains(had, key) {
			continue
		}
		if relabel(func(set labels.Set) { set[key] = inherited[key] }) {
			keys = append(keys, key)
		}
	}
	for _, key := range had {
		if !slices.Contains(keys, key) {
			relabel(func(set labels.Set) { delete(set, key) })
		}
	}
	if len(keys) > 0 {
		want.Labels[inheritedKey], want.Annotations[inheritedKey] = "true", strings.Join(keys, ",")
	}
}

func inheritedBy(namespace *tree.Namespace) []string {
	if namespace == nil || namespace.Annotations[inheritedKey] == "" {
		return nil
	}
	return strings.Split(namespace.Annotations[inheritedKey], ",")
}

// guardrailSelectors returns what the Guardrails on a path select namespaces by.
func guardrailSelectors(t *tree.Tree, path tree.Path) map[*v1alpha1.Guardrail]labels.Selector {
	selectors := map[*v1alpha1.Guardrail]labels.Selector{}
	for _, tenant := range path {
		for guardrail := range t.InHome[*v1alpha1.Guardrail](tenant.Name) {
			if selector, err := metav1.LabelSelectorAsSelector(guardrail.Spec.NamespaceSelector); err == nil {
				selectors[guardrail] = selector
			}
		}
	}
	return selectors
}

func leaves(selector labels.Selector, before, after labels.Set) bool {
	return selector.Matches(before) && !selector.Matches(after)
}

// labelGuard covers the subresources too, since labels can be changed through them.
func labelGuard() []client.Object {
	return policy.Validating{
		Name: "banyan-inherited-labels",
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{
				policy.ClusterScoped("", []string{"namespaces", "namespaces/status", "namespaces/finalize"}, policy.Update),
			},
			Objects:    []metav1.LabelSelectorRequirement{policy.Has(inheritedKey)},
			Conditions: []admissionv1.MatchCondition{policy.NotAdmin},
		},
		Variables: []admissionv1.Variable{{Name: "changed", Expression: fmt.Sprintf(
			`oldObject.metadata.?annotations[?%q].orValue("").split(",").filter(key, object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])`, inheritedKey)}},
		Validations: []admissionv1.Validation{policy.Require(`size(variables.changed) == 0`, fmt.Sprintf(
			`"namespace " + object.metadata.name + " has the label " + variables.changed.join(", ") + " from tenant " + oldObject.metadata.labels[?%q].orValue("")
+ " or one above it; change that Tenant's spec.namespaceLabels"`, v1alpha1.TenantLabel))},
	}.Enforce()
}
