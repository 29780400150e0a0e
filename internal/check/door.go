package check

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tenant"
	"banyan.dev/banyan/internal/tree"
)

// ruleDoor names the hub's webhook.
const ruleDoor = "tenancy.banyan.dev"

// A door puts one request to the rules that the manager's webhooks hold it to. Unlike them, it asks every rule.
type door struct {
	*Model
	// caller is nil for a platform admin, and where it cannot be known what the user holds.
	caller   *access.Caller
	findings admit.Findings
}

// review returns what the hub's webhooks would say of an object. Before is nil for a new one.
func (m *Model) review(caller *access.Caller, before, after client.Object) admit.Findings {
	d := &door{Model: m, caller: caller}
	if namespace, isNamespace := after.(*corev1.Namespace); isNamespace && before == nil {
		d.findings.Refuse("namespaces.budget.banyan.dev", budget.CheckNamespace(m.Tree, namespace.Labels[v1alpha1.TenantLabel], m))
	}
	if !ofHub(shelfOf(after).kind) || (caller == nil && after.GetAnnotations()[v1alpha1.ForceAnnotation] == "true") {
		return d.findings
	}
	switch after := after.(type) {
	case *v1alpha1.Tenant:
		d.tenant(as(after, before), after)
	case *v1alpha1.Grant:
		d.grant(as(after, before), after)
	case *v1alpha1.Space:
		d.space(as(after, before), after)
	case *v1alpha1.Guardrail:
		d.guardrail(as(after, before), after)
	case *v1alpha1.NamespaceNetwork:
		d.network(as(after, before), after)
	case *v1alpha1.Cluster:
		d.cluster(as(after, before), after)
	case *v1alpha1.SharedKind:
		d.sharedKind(as(after, before), after)
	case *podsecurity.SCC:
		d.scc(as(after, before), after)
	}
	return d.findings
}

// as gives an object, which may be nil, the type of another.
func as[T client.Object](_ T, object client.Object) T {
	same, _ := object.(T)
	return same
}

// refuse takes the field that a refusal is about, unless it names one itself.
func (d *door) refuse(field string, err error) {
	if err != nil {
		d.findings.Addf(admit.Refusal, ruleDoor, field, "%v", err)
	}
}

func (d *door) authorize(field string, rule func(access.Caller) error) {
	if d.caller != nil {
		d.refuse(field, rule(*d.caller))
	}
}

// home returns the tenant whose home an object is in, and refuses any other namespace.
func (d *door) home(object client.Object) (name string, ok bool) {
	if name, ok = v1alpha1.TenantOfHome(object.GetNamespace()); !ok {
		d.findings.Addf(admit.Refusal, ruleDoor, "metadata.namespace", "namespace %q is no tenant's home; use the namespace %s", object.GetNamespace(), v1alpha1.HomeOf("<tenant>"))
	}
	return name, ok
}

func (d *door) tenant(before, after *v1alpha1.Tenant) {
	t := d.Tree
	d.authorize("spec.parent", func(caller access.Caller) error { return tenant.Authorize(t, caller, before, after) })
	if before == nil {
		d.authorize("metadata.name", func(access.Caller) error {
			hasNamespaces := slices.ContainsFunc(t.Clusters(), func(c *v1alpha1.Cluster) bool { return len(d.Of(c.Name, after.Name)) > 0 })
			return tenant.CheckNameIsFree(t, after, d.Named(v1alpha1.HubCluster, v1alpha1.HomeOf(after.Name)), hasNamespaces)
		})
	}
	// The other rules count on there being no cycle.
	if d.refuse("spec.parent", tenant.Check(t, before, after)); slices.Contains(t.Lineage(after.Spec.Parent), after.Name) {
		return
	}
	for _, rule := range tenant.Rules {
		if rule.Check != nil {
			d.refuse(rule.Field, rule.Check(t, before, after))
		} else {
			d.authorize(rule.Field, func(caller access.Caller) error { return rule.Authorize(t, caller, before, after) })
		}
	}
	for _, warning := range confine.Warnings(t, before, after) {
		d.findings.Addf(admit.Warning, ruleDoor, "spec", "%s", warning)
	}
}

func (d *door) grant(before, after *v1alpha1.Grant) {
	if access.Unchanged(before, after) {
		return
	}
	name, ok := d.home(after)
	if !ok {
		return
	}
	if access.RoleExists(d.Tree, after.Spec.Role) {
		d.authorize("spec.role", func(caller access.Caller) error { return caller.MayWriteGrant(d.Tree, name, before, after) })
	} else {
		d.findings.Addf(admit.Unchecked, ruleDoor, "spec.role", "ClusterRole %s is not known, and the Grant gives nothing unless the hub has it", after.Spec.Role)
	}
	if access.Expired(d.Tree, after) {
		d.findings.Addf(admit.Warning, ruleDoor, "spec.expiresAt", "this Grant has expired, and gives nothing")
	}
	d.refuse("spec.clusters", access.CheckClusters(d.Tree, name, before, after))
}

func (d *door) space(before, after *v1alpha1.Space) {
	name, ok := d.home(after)
	if !ok {
		return
	}
	d.authorize("", func(caller access.Caller) error { return space.Authorize(d.Tree, caller, name, before, after) })
	d.refuse("metadata.name", space.Check(d.Tree, before, after, func(cluster string) *tree.Namespace { return d.Named(cluster, after.Name) }))
	d.refuse("spec", budget.CheckSpace(d.Tree, before, after, d.Model))
}

func (d *door) guardrail(before, after *v1alpha1.Guardrail) {
	name, ok := d.home(after)
	if !ok {
		return
	}
	t := d.Tree
	d.authorize("", func(caller access.Caller) error { return guardrail.Authorize(t, caller, name) })
	if before != nil && same(before.Spec, after.Spec) {
		return
	}
	d.refuse("spec.clusters", guardrail.CheckPlace(t, name, before, after))
	d.providePolicy(after.Spec.Policy)
	stored := guardrail.PolicyOf(t, after)
	switch problem := guardrail.Check(t, after, stored); {
	case problem != nil && problem.Reason == v1alpha1.ReasonPolicyMissing:
		d.findings.Addf(admit.Unchecked, ruleDoor, "spec.policy", "policy %s is not known, and the Guardrail does nothing unless the hub has it", after.Spec.Policy)
	case problem != nil && problem.Reason != v1alpha1.ReasonProgressing:
		d.refuse("spec.policy", problem)
	default:
		d.refuse("spec.policy", guardrail.CheckScope(d.catalog.Mapper(), stored))
		if checkedHere := stored.UID != "" && stored.Generation == 0; checkedHere && !admit.TypeChecks(stored) {
			d.findings.Addf(admit.Unchecked, ruleDoor, "spec.policy", "policy %s was not type-checked against custom kinds; the hub binds none that reads a field that they lack", stored.Name)
		}
	}
}

func (d *door) network(before, after *v1alpha1.NamespaceNetwork) {
	if name, ok := d.home(after); ok {
		d.authorize("spec", func(caller access.Caller) error {
			return network.AuthorizeNamespace(d.Tree, caller, name, before, after)
		})
		d.refuse("spec", network.CheckNamespace(d.Tree, d.Tree.Path(name), before, after))
	}
}

func (d *door) cluster(before, after *v1alpha1.Cluster) {
	const field = "spec.kubeconfigSecretRef"
	d.refuse("metadata.labels", cluster.CheckLabel(after))
	if ref := after.Spec.KubeconfigSecretRef; ref != nil && (before == nil || !same(before.Spec.KubeconfigSecretRef, ref)) {
		d.authorize(field, func(access.Caller) error { return errors.New("only a platform admin sets " + field) })
		d.findings.Addf(admit.Unchecked, ruleDoor, field, "the kubeconfig in Secret %s/%s was not read", ref.Namespace, ref.Name)
	}
}

func (d *door) sharedKind(before, after *v1alpha1.SharedKind) {
	if before != nil {
		return
	}
	if _, err := share.Resolve(d.catalog.Mapper(), after.Name); meta.IsNoMatchError(err) {
		d.findings.Addf(admit.Unchecked, ruleDoor, "metadata.name", "the CRD of %s is not known, and only a namespaced kind can be shared", after.Name)
	} else {
		d.refuse("metadata.name", err)
	}
}

func (d *door) scc(before, after *podsecurity.SCC) {
	d.refuse("", podsecurity.Check(after))
	if before == nil {
		var stored []podsecurity.SCC
		for scc := range d.Tree.In[*podsecurity.SCC]("") {
			stored = append(stored, *scc)
		}
		d.refuse("", podsecurity.CheckRoom(after.Name, stored))
	}
}

func same[T any](a, b T) bool { return apiequality.Semantic.DeepEqual(a, b) }
