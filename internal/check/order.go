package check

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
)

// order lists the kinds that others depend on, each group after those that it needs. Every other kind comes last.
var order = [][]string{
	{"CustomResourceDefinition.apiextensions.k8s.io"},
	{
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
		"MutatingAdmissionPolicy.admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
	},
	{
		"ClusterRole.rbac.authorization.k8s.io", "SecurityContextConstraints.security.openshift.io",
		"Cluster.banyan.dev", "AppTier.banyan.dev", "SharedKind.banyan.dev",
		"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io", "IngressClass.networking.k8s.io",
	},
	{"ClusterRoleBinding.rbac.authorization.k8s.io"},
	{"Tenant.banyan.dev"},
	{"Grant.banyan.dev"},
	{"Guardrail.banyan.dev", "Space.banyan.dev", "NamespaceNetwork.banyan.dev"},
	{"Namespace"},
	{"Role.rbac.authorization.k8s.io", "ServiceAccount", "LimitRange", "ResourceQuota"},
	{"RoleBinding.rbac.authorization.k8s.io"},
}

// stages returns the positions of documents by the groups of order, and one more stage for the rest.
// So the verdicts are those of a tool that applies the files until nothing changes, whatever they are named.
func stages(documents []manifest.Document) [][]int {
	all := make([][]int, len(order)+1)
	parents := map[string]string{}
	for i, document := range documents {
		kind := document.Object.GroupVersionKind().GroupKind().String()
		stage := slices.IndexFunc(order, func(kinds []string) bool { return slices.Contains(kinds, kind) })
		if stage < 0 {
			stage = len(order)
		}
		if all[stage] = append(all[stage], i); kind == "Tenant.banyan.dev" {
			parents[document.Object.GetName()] = parentOf(document.Object)
		}
	}

	depth := func(i int) (depth int) {
		for name := documents[i].Object.GetName(); name != "" && depth <= tree.MaxDepth; name = parents[name] {
			depth++
		}
		return depth
	}
	tenants := slices.IndexFunc(order, func(kinds []string) bool { return kinds[0] == "Tenant.banyan.dev" })
	slices.SortStableFunc(all[tenants], func(a, b int) int { return cmp.Compare(depth(a), depth(b)) })
	return all
}

func parentOf(tenant *unstructured.Unstructured) string {
	parent, _, _ := unstructured.NestedString(tenant.Object, "spec", "parent")
	return parent
}
