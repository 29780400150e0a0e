// Package guardrail binds stored admission policies to subtrees.
//
// Each Guardrail becomes a copy of its policy in every cluster, with the params written into the CEL:
// an API server then has no object to look up, which could be missing or stale.
package guardrail

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/tree"
)

const (
	// MaxPerTenant bounds what one tenant adds to every request's way through admission.
	MaxPerTenant = 64
	// maxShownParams keeps a Tenant's status short.
	maxShownParams = 200
)

// Stored is a policy as a platform admin stored it on the hub.
type Stored = admissionv1.ValidatingAdmissionPolicy

// Problem says why a Guardrail is not in force.
type Problem struct {
	// Reason suits a Ready condition.
	Reason  string
	Message string
}

func (p *Problem) Error() string { return p.Message }

// bindable is false for the policies that Banyan generates, which hold other tenants' settings.
func bindable(stored *Stored) bool {
	return stored != nil && stored.Labels[v1alpha1.GeneratedLabel] == ""
}

// PolicyOf returns the policy that a Guardrail names, or nil.
func PolicyOf(t *tree.Tree, guardrail *v1alpha1.Guardrail) *Stored {
	if stored := t.Get[*Stored]("", guardrail.Spec.Policy); bindable(stored) {
		return stored
	}
	return nil
}

// Policies returns the names of the policies that a Guardrail may name, sorted.
func Policies(t *tree.Tree) []string {
	var names []string
	for stored := range t.In[*Stored]("") {
		if bindable(stored) {
			names = append(names, stored.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Authorize refuses a caller who does not own all of the tenant.
func Authorize(t *tree.Tree, caller access.Caller, tenant string) error {
	if caller.Owns(t, tenant) {
		return nil
	}
	return fmt.Errorf("the Guardrails of tenant %q are written by its owners in all clusters and namespaces, and %s is not one; ask one of them", tenant, caller.Name)
}

// CheckRoom refuses a new Guardrail in a tenant that has as many as it may.
func CheckRoom(t *tree.Tree, tenant string) error {
	if count := len(of(t, tenant)); count >= MaxPerTenant {
		return fmt.Errorf("tenant %q has %d Guardrails, and the limit is %d; delete one, or put this one on a tenant further down", tenant, count, MaxPerTenant)
	}
	return nil
}

// Check says why a Guardrail cannot be put in force with a policy, which is nil if it is missing.
// The reason is Progressing while Kubernetes has yet to type-check a policy that is otherwise fit.
func Check(t *tree.Tree, guardrail *v1alpha1.Guardrail, stored *Stored) *Problem {
	for field, selector := range selectorsOf(guardrail) {
		if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
			return &Problem{v1alpha1.ReasonInvalid, fmt.Sprintf("spec.%s: %v", field, err)}
		}
	}
	if stored == nil {
		return &Problem{v1alpha1.ReasonPolicyMissing, fmt.Sprintf("the hub has no ValidatingAdmissionPolicy %q to bind; a platform admin stores one", guardrail.Spec.Policy)}
	}
	if len(namespacedRules(stored)) == 0 {
		return unbindable(stored, errClusterScoped)
	}
	schema, err := schemaOf(stored)
	if err != nil {
		return unbindable(stored, err)
	}
	if err := checkParams(guardrail, stored, schema); err != nil {
		return &Problem{v1alpha1.ReasonParamsInvalid, fmt.Sprintf("spec.params do not suit policy %q: %v", stored.Name, err)}
	}
	found, complete := typeErrors(t, stored)
	for _, err := range found {
		if err.certain {
			return unbindable(stored, fmt.Errorf("%w; a platform admin corrects the policy, or sets its annotation %s=false", err, v1alpha1.TypeCheckAnnotation))
		}
	}
	if !complete {
		return &Problem{v1alpha1.ReasonProgressing, fmt.Sprintf("waiting for the hub to type-check policy %q", stored.Name)}
	}
	return nil
}

func unbindable(stored *Stored, err error) *Problem {
	return &Problem{v1alpha1.ReasonPolicyInvalid, fmt.Sprintf("policy %q cannot be bound: %v", stored.Name, err)}
}

var errClusterScoped = errors.New("it matches only cluster-scoped objects, and a Guardrail holds only inside its subtree's namespaces")

// selectorsOf yields a Guardrail's selectors, each with the name of its field.
func selectorsOf(guardrail *v1alpha1.Guardrail) iter.Seq2[string, *metav1.LabelSelector] {
	return func(yield func(string, *metav1.LabelSelector) bool) {
		spec := guardrail.Spec
		_ = yield("clusters", spec.Clusters) && yield("namespaceSelector", spec.NamespaceSelector) && yield("objectSelector", spec.ObjectSelector)
	}
}

// of returns a tenant's own Guardrails, sorted by name.
func of(t *tree.Tree, tenant string) []*v1alpha1.Guardrail {
	return slices.SortedFunc(t.InHome[*v1alpha1.Guardrail](tenant), func(a, b *v1alpha1.Guardrail) int { return strings.Compare(a.Name, b.Name) })
}

// naming returns the Guardrails that name a policy, in no order.
func naming(t *tree.Tree, policy string) []*v1alpha1.Guardrail {
	var all []*v1alpha1.Guardrail
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		for guardrail := range t.InHome[*v1alpha1.Guardrail](tenant.Name) {
			if guardrail.Spec.Policy == policy {
				all = append(all, guardrail)
			}
		}
	}
	return all
}

// InForce returns the Guardrails on a path that report being in force, from the root down.
func InForce(t *tree.Tree, path tree.Path) []v1alpha1.GuardrailInForce {
	var all []v1alpha1.GuardrailInForce
	for _, tenant := range path {
		for _, guardrail := range of(t, tenant.Name) {
			if summary, ok := summarize(guardrail); ok {
				all = append(all, summary)
			}
		}
	}
	return all
}

// summarize goes by the last verdict, so that an edit or an unreachable cluster does not take a Guardrail off the list.
func summarize(guardrail *v1alpha1.Guardrail) (summary v1alpha1.GuardrailInForce, inForce bool) {
	if guardrail == nil {
		return summary, false
	}
	ready := meta.FindStatusCondition(guardrail.Status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || (ready.Reason != v1alpha1.ReasonInForce && ready.Reason != v1alpha1.ReasonClusterUnreachable) {
		return summary, false
	}
	summary = v1alpha1.GuardrailInForce{From: v1alpha1.TenantOf(guardrail), Name: guardrail.Name, Policy: guardrail.Spec.Policy, Action: guardrail.Spec.Action}
	if params := guardrail.Spec.Params; params != nil {
		summary.Params = fmt.Sprintf("%.*s", maxShownParams, params.Raw)
	}
	var only []string
	for field, selector := range selectorsOf(guardrail) {
		if len(requirements(selector)) > 0 {
			only = append(only, field+" "+metav1.FormatLabelSelector(selector))
		}
	}
	summary.Only = strings.Join(only, "; ")
	return summary, true
}
