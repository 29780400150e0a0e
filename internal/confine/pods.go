package confine

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/policy"
)

// fullImageName is CEL that reads an image's name as a runtime does.
const fullImageName = `!image.contains("/") ? "docker.io/library/" + image
: !image.matches("^(localhost|[^/]*[.:A-Z][^/]*)/") ? "docker.io/" + image
: !image.matches("^(index[.])?docker[.]io/") ? image
: (image.matches("^[^/]+/[^/]+$") ? "docker.io/library" : "docker.io") + image.substring(image.indexOf("/"))`

// inRegistry is CEL for "the image is the entry, or below it". After a bare host, a colon begins a port and not a tag.
const inRegistry = `image.startsWith(entry) && (image.startsWith(entry + "/")
|| (entry.contains("/") && image.substring(size(entry)).matches("^([:@][^/]*)?$")))`

// inPool is CEL for "the pod has every label of its tenant's selector".
var inPool = nodeSelector.split() + `.all(pair, pair == "" || has(object.spec.nodeSelector) && object.spec.nodeSelector.exists(key, value, key + "=" + value == pair))`

// plainPod is a shortcut: true of most new pods that keep to the rules, and of none that breaks one.
var plainPod = fmt.Sprintf(`%s && !has(object.spec.priorityClassName) && !has(object.spec.runtimeClassName) && !has(object.spec.nodeName) &&
(%s && (!has(object.spec.volumes) || object.spec.volumes.all(v, !has(v.image))) || %s) && (%s && %s || !(%s))`,
	isNew, plainImages, registries.unset(), inPool, plainTolerations, isPlaced)

var plainImages = fmt.Sprintf(`(has(object.spec.initContainers) ? object.spec.initContainers + object.spec.containers : object.spec.containers).all(c,
  !c.image.contains("/../") && %s.exists(entry, c.image.startsWith(entry + "/") && entry != ""))`, registries.split())

var plainTolerations = fmt.Sprintf(`(!has(object.spec.tolerations) || object.spec.tolerations.all(t, has(t.key) && (t.key.startsWith(%q) || %s in %s)))`,
	conditionTaints, tolerationText, tolerations.split())

// podPolicy is one policy with one validation for placement and allow-lists, because an API server works out every
// validation and every message for each pod.
func podPolicy() []client.Object {
	validations := append(podValidations(), policy.Require(`!(`+isNew+`) || `+inPool,
		`"pods of tenant " + `+tenantOf+` + " run only on nodes with " + `+nodeSelector.text()+` + ", by its spec.nodes.selector; leave those labels out of the nodeSelector"`))
	var conditions, messages []string
	for _, validation := range validations {
		conditions = append(conditions, "("+validation.Expression+")")
		messages = append(messages, fmt.Sprintf("((%s) ? [] : [%s])", validation.Expression, validation.MessageExpression))
	}
	return policy.Validating{
		Name:      "banyan-pods",
		Match:     in(labelled(podsLabel), policy.Namespaced("", []string{"pods", "pods/ephemeralcontainers"}, policy.Create, policy.Update)),
		Variables: append(podVariables(`object.spec`, isNew+` ? dyn({}) : oldObject.spec`), admissionv1.Variable{Name: "plain", Expression: plainPod}),
		Validations: []admissionv1.Validation{policy.Require(
			"variables.plain ||\n"+strings.Join(conditions, " &&\n"),
			fmt.Sprintf(`variables.plain ? "" : (%s).transformList(i, message, i < %d, message).join(". Also, ")`, strings.Join(messages, " +\n"), maxMessages))},
	}.Enforce()
}

// workloadPolicy tells the author of a workload that its pods will be refused. It only warns, because a webhook
// may yet change the pods, for example to pull from a mirror.
func workloadPolicy() []client.Object {
	return policy.Validating{
		Name: "banyan-workloads",
		Match: in(labelled(podsLabel),
			policy.Namespaced("apps", []string{"deployments", "statefulsets", "daemonsets"}, policy.Create, policy.Update),
			policy.Namespaced("batch", []string{"jobs", "cronjobs"}, policy.Create, policy.Update)),
		Variables: podVariables(`object.spec.?jobTemplate.spec.orValue(object.spec).template.spec`, `dyn({})`),
		Validations: append(podValidations(), policy.Require(
			nodeSelector.values()+`.all(pair, [pair.split("=")].all(p, variables.spec.?nodeSelector[?p[0]].orValue(p[1]) == p[1]))`,
			nodeSelector.refusal(`"this nodeSelector"`))),
	}.Warn()
}

// podVariables takes CEL for a pod's spec, and for the spec that it had before.
func podVariables(spec, before string) []admissionv1.Variable {
	containersOf := func(spec string) string {
		return fmt.Sprintf(`%[1]s.?containers.orValue([]) + %[1]s.?initContainers.orValue([]) + %[1]s.?ephemeralContainers.orValue([])`, spec)
	}
	return []admissionv1.Variable{
		{Name: "spec", Expression: spec},
		{Name: "before", Expression: before},
		{Name: "isNew", Expression: `!has(variables.before.containers)`},
		{Name: "oldContainers", Expression: containersOf("variables.before")},
		{Name: "newImages", Expression: `(` + containersOf("variables.spec") + `).map(c,
  variables.isNew || !variables.oldContainers.exists(old, old.name == c.name && old.image == c.image), c.?image.orValue(""))
+ (variables.isNew ? variables.spec.?volumes.orValue([]).map(v, has(v.image), v.image.?reference.orValue("")) : [])`},
		{Name: "registries", Expression: registries.values()},
		{Name: "images", Expression: registries.unset() + ` ? [] : variables.newImages.map(image, ` + fullImageName + `)
.filter(image, image.contains("/../") || !variables.registries.exists(entry, ` + inRegistry + `))`},
		{Name: "given", Expression: tolerations.values()},
		{Name: "tolerations", Expression: `!(` + isPlaced + `) ? [] : ` + ownTolerations("variables.spec", "variables.before") + `.map(t, !(` + tolerationText + ` in variables.given)
  && ![` + taintOf + `, string(t.?key.orValue(""))].exists(taint, [taint + ":", taint + ":" + t.?effect.orValue("")].exists(given, given in variables.given)),
  ` + tolerationText + `)`},
	}
}

func podValidations() []admissionv1.Validation {
	class := func(r rule, field string) admissionv1.Validation {
		return policy.Require(
			fmt.Sprintf(`!has(variables.spec.%s) || %s || !variables.isNew || variables.spec.%[1]s in %[3]s`, field, r.unset(), r.values()),
			// An API server works out every message, also for a pod that passes.
			fmt.Sprintf(`!has(variables.spec.%s) ? "" : %s`, field, r.refusal(fmt.Sprintf(`"%s " + variables.spec.%[1]s`, field))))
	}
	each := func(r rule, noun, variable string) admissionv1.Validation {
		return policy.Require(
			fmt.Sprintf(`size(%s) == 0`, variable),
			fmt.Sprintf(`size(%s) == 0 ? "" : %s`, variable, r.refusal(fmt.Sprintf(`"the %s " + %s[0]`, noun, variable))))
	}
	return []admissionv1.Validation{
		each(registries, "image", "variables.images"),
		class(priorityClasses, "priorityClassName"),
		class(runtimeClasses, "runtimeClassName"),
		each(tolerations, "toleration", "variables.tolerations"),
		policy.Require(`!has(variables.spec.nodeName) || !variables.isNew || !(`+isPlaced+`) || `+isNode, nodeNameRefusal),
	}
}
