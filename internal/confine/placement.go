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

	isPlaced = `"` + placedLabel + `" in namespaceObject.metadata.labels`
	// isNode is true when a kubelet mirrors a static pod.
	isNode          = `"system:nodes" in request.userInfo.groups`
	nodeNameRefusal = `"nodeName is not allowed in tenant " + ` + tenantOf + ` + ", because it skips the taints that keep node pools apart; use a nodeSelector on kubernetes.io/hostname"`
)

// ownTolerations is CEL for the tolerations that a request adds to a pod's spec, but for those of conditionTaints.
func ownTolerations(spec, before string) string {
	return fmt.Sprintf(`%s.?tolerations.orValue([]).filter(t, !t.?key.orValue("").startsWith(%q) && !(t in %s.?tolerations.orValue([])))`, spec, conditionTaints, before)
}

// Placement returns the patch that places a new pod, if its namespace has a pool.
// It has no policy of its own: the one that gives a pod its SCC applies it.
func Placement() string {
	return fmt.Sprintf(`(%s && %s ? %s : [])`, isPlaced, isNew, place("object.spec", "/spec"))
}

// placeDaemonSets keeps a DaemonSet from making a pod for each node outside the pool, where it would never start,
// and has it make one for each tainted node inside. An update that leaves the template alone restarts nothing.
func placeDaemonSets() []client.Object {
	match := in(labelled(placedLabel, policy.Enforced), policy.Namespaced("apps", []string{"daemonsets"}, policy.Create, policy.Update))
	match.Conditions = []admissionv1.MatchCondition{{Name: "new-template", Expression: isNew + ` || object.spec.template != oldObject.spec.template`}}
	patch := place("object.spec.template.spec", "/spec/template/spec")
	return policy.Mutating{Name: "banyan-place-daemonsets", Match: match, Patches: []string{patch}}.Bound()
}

// place adds the tenant's selector and tolerations to a pod's spec, given CEL and a JSON pointer for that.
// A label that the spec gives another value is left for podPolicy to refuse.
func place(spec, pointer string) string {
	return fmt.Sprintf(`%[3]s.map(pair, pair.split("=")).transformList(i, p, size(p) == 2 && !(has(%[1]s.nodeSelector) && p[0] in %[1]s.nodeSelector),
  i == 0 && !has(%[1]s.nodeSelector) ? JSONPatch{op: "add", path: "%[2]s/nodeSelector", value: {p[0]: p[1]}}
  : JSONPatch{op: "add", path: "%[2]s/nodeSelector/" + jsonpatch.escapeKey(p[0]), value: p[1]})
+ (has(%[1]s.tolerations) ? [] : [JSONPatch{op: "add", path: "%[2]s/tolerations", value: []}])
+ %[4]s.map(given, given != "" && !(has(%[1]s.tolerations) && %[1]s.tolerations.exists(t, has(t.key) && given.startsWith(t.key) && given == %[5]s)), given.split(":"))
.map(parts, JSONPatch{op: "add", path: "%[2]s/tolerations/-", value: parts[0].contains("=")
  ? {"key": parts[0].split("=")[0], "operator": "Equal", "value": parts[0].split("=")[1], "effect": parts[1]} : {"key": parts[0], "operator": "Exists", "effect": parts[1]}})`,
		spec, pointer, nodeSelector.split(), tolerations.split(), tolerationText)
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
