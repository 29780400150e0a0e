package podsecurity

import (
	"fmt"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/internal/policy"
)

const (
	creating = policy.IsNew
	// podOf is the pod, or the template of one, in any object that workloadRules or a rule for pods matches.
	podOf = `(has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template : object.spec.?template.orValue(object))`
)

// containerLists are in the order of variables.containers.
var containerLists = []string{"containers", "initContainers", "ephemeralContainers"}

// workloadRules match the kinds from which Kubernetes' own controllers make pods.
func workloadRules() []admissionv1.NamedRuleWithOperations {
	return []admissionv1.NamedRuleWithOperations{
		policy.Namespaced("", []string{"replicationcontrollers"}, policy.Create, policy.Update),
		policy.Namespaced("apps", []string{"daemonsets", "deployments", "replicasets", "statefulsets"}, policy.Create, policy.Update),
		policy.Namespaced("batch", []string{"cronjobs", "jobs"}, policy.Create, policy.Update),
	}
}

// podVariables are what the rules read of a pod and of its namespace. Each is worked out only if it is used.
func podVariables(pod string) []admissionv1.Variable {
	const inNamespace = "namespaceObject.metadata.annotations"
	return []admissionv1.Variable{
		{Name: "spec", Expression: pod + ".spec"},
		{Name: "annotations", Expression: pod + ".?metadata.?annotations.orValue({})"},
		{Name: "required", Expression: annotation(securityv1.RequiredSCCAnnotation)},
		{Name: "windows", Expression: `has(variables.spec.os) && variables.spec.os.name == "windows"`},
		{Name: "pod", Expression: `variables.spec.?securityContext.orValue({})`},
		{Name: "containers", Expression: containersOf("variables.spec")},
		{Name: "contexts", Expression: `variables.containers.map(c, c.?securityContext.orValue({}))`},
		{Name: "volumeTypes", Expression: `variables.spec.volumes.map(v, v.filter(key, key != "name")[0])`},
		// Kubelets ignore the old annotation, but an API server refuses a field that contradicts it.
		{Name: "profile", Expression: fmt.Sprintf(`has(variables.pod.seccompProfile) ? %s : %s.replace("docker/default", "runtime/default")`,
			profileName("variables.pod.seccompProfile"), annotation(corev1.SeccompPodAnnotationKey))},
		{Name: "uids", Expression: parseBlocks(fmt.Sprintf("%s[%q]", inNamespace, securityv1.UIDRangeAnnotation))},
		{Name: "groups", Expression: fmt.Sprintf("%[1]s[%[2]q] == %[1]s[%[3]q] ? variables.uids : ", inNamespace, securityv1.SupplementalGroupsAnnotation, securityv1.UIDRangeAnnotation) +
			parseBlocks(fmt.Sprintf("%s[%q]", inNamespace, securityv1.SupplementalGroupsAnnotation))},
		{Name: "fsGroups", Expression: `[[variables.groups[0][0], variables.groups[0][0]]]`},
		{Name: "level", Expression: fmt.Sprintf("%s[%q]", inNamespace, securityv1.MCSAnnotation)},
	}
}

func annotation(key string) string { return fmt.Sprintf(`variables.annotations[?%q].orValue("")`, key) }

func containersOf(spec string) string {
	return join(containerLists, " + ", func(list string) string { return fmt.Sprintf("%s.?%s.orValue([])", spec, list) })
}

// containerPaths is where each of variables.containers is. The format gets the name of its list; i is its index there.
func containerPaths(format string) admissionv1.Variable {
	return admissionv1.Variable{Name: "paths", Expression: join(containerLists, " + ", func(list string) string {
		return fmt.Sprintf("(has(variables.spec.%[1]s) ? variables.spec.%[1]s.transformList(i, c, "+format+") : [])", list)
	})}
}

// parseBlocks turns blocks as Ranges writes them into a list of [first, last].
func parseBlocks(text string) string {
	return text + `.split(",").map(block, block.split("/")).map(block, [int(block[0]), int(block[0]) + int(block[1]) - 1])`
}

// profileName spells a seccompProfile as an SCC does.
func profileName(profile string) string {
	return fmt.Sprintf(`(%[1]s.type == "RuntimeDefault" ? "runtime/default" : %[1]s.type == "Localhost" ? "localhost/" + %[1]s.?localhostProfile.orValue("") : "unconfined")`, profile)
}
