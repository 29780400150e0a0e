package confine

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

// conditionTaints begins the keys of the taints that follow a node's health. Kubernetes has pods tolerate them.
const conditionTaints = "node.kubernetes.io/"

const (
	// taintOf and tolerationText are CEL that writes a toleration t as tolerationsOf does.
	taintOf        = `t.?key.orValue("*") + (t.?operator.orValue("Equal") == "Equal" ? "=" + t.?value.orValue("") : "")`
	tolerationText = taintOf + ` + ":" + t.?effect.orValue("")`

	// isNode is true when a kubelet mirrors a static pod.
	isNode          = `"system:nodes" in request.userInfo.groups`
	nodeNameRefusal = `"nodeName is not allowed in tenant " + ` + tenantOf + ` + ", because it skips the taints that keep node pools apart; use a nodeSelector on kubernetes.io/hostname"`
)

// ownTolerations is CEL for the tolerations that a request adds to a pod's spec, but for those of conditionTaints.
func ownTolerations(spec, before string) string {
	return fmt.Sprintf(`%s.?tolerations.orValue([]).filter(t, !t.?key.orValue("").startsWith(%q) && !(t in %s.?tolerations.orValue([])))`, spec, conditionTaints, before)
}

func placePods() []client.Object {
	return place("banyan-place-pods", "object.spec", "/spec",
		in(labelled(placedLabel, policy.Enforced), policy.Namespaced("", []string{"pods"}, policy.Create)))
}

// placeDaemonSets keeps a DaemonSet from making a pod for each node outside the pool, where it would never start,
// and has it make one for each tainted node inside. An update that leaves the template alone restarts nothing.
func placeDaemonSets() []client.Object {
	match := in(labelled(placedLabel, policy.Enforced), policy.Namespaced("apps", []string{"daemonsets"}, policy.Create, policy.Update))
	match.Conditions = []admissionv1.MatchCondition{{Name: "new-template", Expression: isNew + ` || object.spec.template != oldObject.spec.template`}}
	return place("banyan-place-daemonsets", "object.spec.template.spec", "/spec/template/spec", match)
}

// place adds the tenant's selector and tolerations to a pod's spec, given CEL and a JSON pointer for that.
// A label that the spec gives another value is left for podPolicy to refuse.
func place(name, spec, pointer string, match policy.Match) []client.Object {
	return policy.Mutating{
		Name:  name,
		Match: match,
		Variables: []admissionv1.Variable{
			written,
			{Name: "spec", Expression: spec},
			{Name: "labels", Expression: nodeSelector.values() + `.map(pair, pair.split("=")).filter(p, !variables.spec.?nodeSelector[?p[0]].hasValue())`},
			{Name: "tolerations", Expression: tolerations.values() + `.filter(given, !variables.spec.?tolerations.orValue([]).exists(t, given.startsWith(t.?key.orValue("")) && given == ` + tolerationText + `))`},
		},
		Patches: []string{fmt.Sprintf(`(has(variables.spec.nodeSelector) ? [] : [JSONPatch{op: "add", path: "%[1]s/nodeSelector", value: {}}])
+ variables.labels.map(p, JSONPatch{op: "add", path: "%[1]s/nodeSelector/" + jsonpatch.escapeKey(p[0]), value: p[1]})
+ (has(variables.spec.tolerations) ? [] : [JSONPatch{op: "add", path: "%[1]s/tolerations", value: []}])
+ variables.tolerations.map(given, given.split(":")).map(parts, [parts[0].split("=")].map(taint, JSONPatch{op: "add", path: "%[1]s/tolerations/-", value: {
  "key": taint[0], "operator": size(taint) == 1 ? "Exists" : "Equal", "value": taint[?1].orValue(""), "effect": parts[1]}})[0])`, pointer)},
	}.Bound()
}

// reservedPolicy keeps tenants that have no spec.nodes off the pools of those that have. A cluster with no pool lacks it.
func reservedPolicy(reserved []string) []client.Object {
	if len(reserved) == 0 {
		return nil
	}
	return policy.Validating{
		Name:  "banyan-reserved-nodes",
		Match: in(labelled(v1alpha1.TenantLabel, policy.Lacks(placedLabel)), policy.Namespaced("", []string{"pods"}, policy.Create, policy.Update)),
		Variables: []admissionv1.Variable{
			{Name: "before", Expression: isNew + ` ? dyn({}) : oldObject.spec`},
			{Name: "refused", Expression: ownTolerations("object.spec", "variables.before") +
				`.map(t, !has(t.key) || t.key in ` + policy.List(reserved) + `, t.?key.orValue("every taint"))`},
		},
		Validations: []admissionv1.Validation{
			policy.Require(`size(variables.refused) == 0`, `size(variables.refused) == 0 ? "" : "tenant " + `+tenantOf+` + " may not tolerate " + variables.refused[0]
+ ", which opens nodes that are reserved for other tenants; a platform admin gives tolerations, in the Tenant's spec.nodes.tolerations"`),
			policy.Require(`!has(object.spec.nodeName) || !(`+isNew+`) || `+isNode, nodeNameRefusal),
		},
	}.Enforce()
}

// bindingPolicy leaves the choice of a node to the cluster's schedulers, which may bind pods in any namespace.
func bindingPolicy(reserved []string) []client.Object {
	label := placedLabel
	if len(reserved) > 0 {
		label = v1alpha1.TenantLabel
	}
	match := in(labelled(label), policy.Namespaced("", []string{"pods/binding", "bindings"}, policy.Create))
	match.Conditions = []admissionv1.MatchCondition{{Name: "not-a-scheduler", Expression: `request.userInfo.username != "system:kube-scheduler"
&& !authorizer.group("").resource(request.resource.resource).subresource(request.?subResource.orValue("")).check("create").allowed()`}}
	return policy.Validating{
		Name:  "banyan-bindings",
		Match: match,
		Validations: []admissionv1.Validation{policy.Require("false",
			`"only the cluster's schedulers bind pods of tenant " + `+tenantOf+` + " to nodes; use a nodeSelector on kubernetes.io/hostname"`)},
	}.Enforce()
}
