package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/prose"
)

// Guards returns the admission policies that keep isolation whole. They do not grow with the tree.
func Guards(cluster *v1alpha1.Cluster, addresses Addresses) []client.Object {
	return slices.Concat(ceilingGuard(cluster, addresses), tighteningHint(), trustedNamesGuard(cluster))
}

// Role folds the writing of NamespaceNetworks into admin, on the hub.
func Role() client.Object {
	return access.FoldInto(v1alpha1.RoleAdmin, "network", rbacv1.PolicyRule{
		APIGroups: []string{v1alpha1.Group}, Resources: []string{"namespacenetworks"},
		Verbs: []string{"create", "update", "patch", "delete", "deletecollection"},
	})
}

func ownIngressPolicies(namespaces ...metav1.LabelSelectorRequirement) policy.Match {
	return policy.Match{
		Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced(networkingv1.GroupName, []string{"networkpolicies"}, policy.Create, policy.Update)},
		Namespaces: append(namespaces, policy.InTree, policy.Lacks(v1alpha1.GlobalLabel)),
		Objects:    []metav1.LabelSelectorRequirement{policy.Lacks(v1alpha1.GeneratedLabel)},
		Conditions: []admissionv1.MatchCondition{policy.NotManager, policy.SpecChanged, {Name: "bounds-ingress", Expression: `"Ingress" in object.spec.policyTypes`}},
	}
}

// ceilingGuard is Ceiling.Check. It binds admins too, since operators and GitOps tools write for tenants as admins.
func ceilingGuard(cluster *v1alpha1.Cluster, addresses Addresses) []client.Object {
	var blocks, ranges []string
	for _, b := range addresses.blocks {
		blocks = append(blocks, fmt.Sprintf("%q: %s", b.cidr, policy.List(texts(b.except))))
		ranges = append(ranges, strings.TrimSuffix(b.cidr.String()+" except "+prose.List(texts(b.except)), " except "))
	}
	refusal := func(why string) string {
		return `"NetworkPolicy " + object.metadata.name + " lets in more than the isolation of tenant " + variables.tenant + " allows: " + ` + why
	}
	return policy.Validating{
		Name:  "banyan-network-policies",
		Match: ownIngressPolicies(),
		Variables: []admissionv1.Variable{
			{Name: "tenant", Expression: fmt.Sprintf(`namespaceObject.metadata.labels[%q]`, v1alpha1.TenantLabel)},
			{Name: "rules", Expression: `object.spec.?ingress.orValue([])`},
			{Name: "peers", Expression: `variables.rules.map(rule, rule.?from.orValue([])).flatten()`},
			{Name: "ownTerms", Expression: fmt.Sprintf(`namespaceObject.metadata.?annotations[?%q].orValue("").split(" ").filter(term, term != "")`, termsAnnotation)},
			{Name: "terms", Expression: fmt.Sprintf(`(variables.ownTerms + %s + [%q + request.namespace]).map(term, term.split(","))`,
				policy.List(clusterTerms(cluster)), corev1.LabelMetadataName+"=")},
			{Name: "sources", Expression: `variables.peers.filter(peer, has(peer.namespaceSelector)).map(peer, dyn(peer.namespaceSelector))`},
			{Name: "parts", Expression: `variables.sources.map(s,
  s.?matchLabels.orValue({}).map(key, key + "=" + s.matchLabels[key]) + s.?matchExpressions.orValue([]).map(e,
    e.operator == "In" && size(e.values) == 1 ? [e.key + "=" + e.values[0]] :
    e.operator == "DoesNotExist" ? ["!" + e.key] :
    e.operator == "NotIn" ? e.values.map(value, e.key + "!=" + value) : []).flatten())`},
			{Name: "choices", Expression: `variables.sources.map(s,
  [[""]] + s.?matchExpressions.orValue([]).filter(e, e.operator == "In").map(e, e.values.map(value, e.key + "=" + value)))`},
			{Name: "wideSources", Expression: `lists.range(size(variables.sources)).filter(i, !variables.choices[i].exists(choice, choice.all(extra,
  variables.terms.exists(term, term.all(part, part == extra || part in variables.parts[i])))))`},
			{Name: "trusted", Expression: "{" + strings.Join(blocks, ", ") + "}"},
			{Name: "wideBlocks", Expression: `variables.peers.filter(peer, has(peer.ipBlock)).map(peer, peer.ipBlock).filter(b,
  !isCIDR(b.cidr) || !variables.trusted.exists(range, cidr(range).containsCIDR(b.cidr) && variables.trusted[range].all(hole,
    !(cidr(hole).containsCIDR(b.cidr) || cidr(b.cidr).containsCIDR(hole)) ||
    b.?except.orValue([]).exists(except, isCIDR(except) && cidr(except).containsCIDR(hole)))))`},
		},
		Validations: []admissionv1.Validation{
			policy.Require(`variables.rules.all(rule, size(rule.?from.orValue([])) > 0)`, refusal(
				`"a rule without 'from' lets in everyone. Give it one, such as 'from: [{podSelector: {}}]' for this namespace `+
					`(in many charts, networkPolicy.allowExternal=false). Gateways and monitoring need no rule; 'banyan network join' lets in another tenant"`)),
			policy.Require(`size(variables.wideSources) == 0`, refusal(fmt.Sprintf(
				`"the namespaceSelector {" + variables.parts[variables.wideSources[0]].join(",") + "} may pick namespaces that are not let in. Add to it "
+ (variables.ownTerms.slice(0, size(variables.ownTerms) > 8 ? 8 : size(variables.ownTerms)) + [%q]).join(" or ")
+ "; or have the caller let in first, with 'banyan network join' or allowFrom"`, trustedHint(cluster)))),
			policy.Require(`size(variables.wideBlocks) == 0`, refusal(fmt.Sprintf(
				`"ipBlock " + variables.wideBlocks[0].cidr + %s`, policy.Quote(fmt.Sprintf(
					" may hold other tenants' pods. Keep within what cluster %s trusts (%.2000s), or ask a platform admin to change its spec.network",
					cluster.Name, cmp.Or(strings.Join(ranges, "; "), "no range")))))),
		},
	}.Enforce()
}

func trustedHint(cluster *v1alpha1.Cluster) string {
	if cluster.Spec.Network.TrustedNamespaces == nil {
		return "the expression {key: " + v1alpha1.TenantLabel + ", operator: DoesNotExist} for the platform's namespaces"
	}
	return corev1.LabelMetadataName + " with one of " + prose.List(trustedSources(cluster)[0][0].Values)
}

// tighteningHint keeps anyone from believing that a policy shuts out what Banyan's lets in.
func tighteningHint() []client.Object {
	return policy.Validating{
		Name:  "banyan-network-policies-add",
		Match: ownIngressPolicies(policy.Enforced, policy.Lacks(defaultDenyLabel)),
		Validations: []admissionv1.Validation{policy.Require("false", fmt.Sprintf(
			`"NetworkPolicies add up, so " + object.metadata.name + " shuts out nobody whom %s lets in. `+
				`For your own policies to decide, an owner runs 'banyan network default-deny " + request.namespace + "'"`, PolicyName))},
	}.Warn()
}

// trustedNamesGuard binds the manager too, or a Space would take a name that reaches every tenant.
func trustedNamesGuard(cluster *v1alpha1.Cluster) []client.Object {
	names := cluster.Spec.Network.TrustedNamespaces
	if len(names) == 0 {
		return nil
	}
	return policy.Validating{
		Name: "banyan-trusted-namespaces",
		Match: policy.Match{
			Rules:   []admissionv1.NamedRuleWithOperations{policy.ClusterScoped("", []string{"namespaces"}, policy.Create)},
			Objects: []metav1.LabelSelectorRequirement{policy.InTree},
		},
		Validations: []admissionv1.Validation{policy.Require(`!(object.metadata.name in `+policy.List(names)+`)`,
			fmt.Sprintf(`"cluster %s trusts the namespace " + object.metadata.name + " to reach every tenant, so no tenant may take that name; choose another"`, cluster.Name))},
	}.Deny()
}
