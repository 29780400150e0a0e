package podsecurity

import (
	"fmt"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
)

// Most pods ask for nothing, or only for a UID and for what hardens them. The shortcuts here are what the rules come
// to for such a pod and the two default SCCs as they are shipped, at a fraction of the cost. They refuse nothing: any other
// pod, and any pod once an admin has edited those SCCs, goes through the rules. Tests hold them to the rules' results.

const (
	podContext       = "object.spec.securityContext"
	containerContext = "c.securityContext"
	allContainers    = "(has(object.spec.initContainers) ? object.spec.initContainers + object.spec.containers : object.spec.containers)"
	noHostPort       = "(!has(c.ports) || c.ports.all(port, !has(port.hostPort)))"
	runtimeDefault   = `{"type": "RuntimeDefault"}`
	dropAll          = `{"drop": ["ALL"]}`
)

// ordinary is true of a new pod that, outside its security contexts and ports, sets nothing that a default SCC limits.
var ordinary = fmt.Sprintf(`!has(object.spec.hostNetwork) && !has(object.spec.hostPID) && !has(object.spec.hostIPC) && !has(object.spec.os) &&
(!has(object.metadata.annotations) || !(%q in object.metadata.annotations || %q in object.metadata.annotations)) &&
(!has(object.spec.volumes) || object.spec.volumes.all(v, has(v.projected) || has(v.configMap) || has(v.secret) || has(v.emptyDir) || has(v.persistentVolumeClaim)))`,
	securityv1.RequiredSCCAnnotation, corev1.SeccompPodAnnotationKey)

// modest is true if nonroot-v2 allows each field that a security context has. Another condition judges the fields in judged.
func modest(context string, judged ...string) string {
	free := append([]string{"fsGroup", "fsGroupChangePolicy", "readOnlyRootFilesystem", "runAsGroup"}, judged...)
	return fmt.Sprintf(`%s.all(key, value, key in ["%s"] || (key == "runAsUser" ? value > 0 : value == {"runAsNonRoot": dyn(true), "privileged": dyn(false),
  "allowPrivilegeEscalation": dyn(false), "capabilities": dyn(%s), "seccompProfile": dyn(%s)}[?key].orValue(null)))`,
		context, strings.Join(free, `", "`), dropAll, runtimeDefault)
}

// asShipped returns the position of a default SCC, or -1 if its rules were edited or not everyone may use it.
func asShipped(sccs []*SCC, name string) int {
	shipped := BuiltIn()
	if i := position(sccs, name); ForEveryone(sccs[i]) && literal(sccs[i]) == literal(shipped[position(shipped, name)]) {
		return i
	}
	return -1
}

// plainlyAccepted is true only of new pods that nonroot-v2 accepts as they are. Those that got restricted-v2's defaults are among them.
func plainlyAccepted(sccs []*SCC) string {
	if asShipped(sccs, nonrootV2) < 0 {
		return "false"
	}
	return fmt.Sprintf(`%s && has(%[2]s) && has(%[2]s.seccompProfile) && %s && has(%[2]s.seLinuxOptions) && size(%[2]s.seLinuxOptions) == 1 &&
has(%[2]s.seLinuxOptions.level) && %[2]s.seLinuxOptions.level == namespaceObject.metadata.?annotations[?%[4]q].orValue("") &&
%s.all(c, has(%[6]s) && has(%[6]s.capabilities) && has(%[6]s.allowPrivilegeEscalation) && (has(%[6]s.runAsNonRoot) || has(%[2]s.runAsNonRoot)) && %[7]s && %s)`,
		ordinary, podContext, modest(podContext, "seLinuxOptions"), securityv1.MCSAnnotation, allContainers, containerContext, modest(containerContext), noHostPort)
}

// plainVariables are what plainChoice reads.
var plainVariables = []admissionv1.Variable{
	{Name: "ordinary", Expression: fmt.Sprintf("%s && %s && %s.all(c, %s)", creating, ordinary, allContainers, noHostPort)},
	{Name: "modest", Expression: fmt.Sprintf("variables.ordinary && has(%s) && %s && %s.all(c, !has(%s) || %s)",
		podContext, modest(podContext), allContainers, containerContext, modest(containerContext))},
	{Name: "firstUID", Expression: firstID(securityv1.UIDRangeAnnotation)},
}

func firstID(annotation string) string {
	return fmt.Sprintf(`int(namespaceObject.metadata.annotations[%q].split("/", 2)[0])`, annotation)
}

// plainChoice is a patch that does what applyChoice would for a modest pod that names no UID or group, or a UID below
// its namespace's. For any other pod it is the patch given.
func plainChoice(sccs []*SCC, otherwise string) string {
	// wins is true if none of the SCCs that come before a default one, and might fit, may be used.
	wins := func(name string, mightFit func(*SCC) bool) string {
		at := asShipped(sccs, name)
		if at < 0 || at > maxAsked {
			return "false"
		}
		conditions := []string{"variables.firstUID > 0"}
		for i, s := range sccs[:at] {
			if mightFit(s) {
				conditions = append(conditions, subjectOf(sccs, i)+` == ""`)
			}
		}
		return strings.Join(conditions, " && ")
	}
	restrictedWins := wins(restrictedV2, func(*SCC) bool { return true })
	nonrootWins := wins(nonrootV2, func(s *SCC) bool {
		return s.RunAsUser.Type != securityv1.RunAsUserStrategyMustRunAsRange || uidsOf(s.RunAsUser) != nil
	})

	asksNothing := fmt.Sprintf("has(%[1]s) && size(%[1]s) == 0 && %s.all(c, !has(%[3]s)) && variables.ordinary", podContext, allContainers, containerContext)
	asksNoID := fmt.Sprintf("variables.modest && !has(%[1]s.runAsUser) && !has(%[1]s.fsGroup) && %s.all(c, !has(%[3]s) || !has(%[3]s.runAsUser))",
		podContext, allContainers, containerContext)
	asksLowUID := fmt.Sprintf("variables.modest && %s.exists(c, c.?securityContext.runAsUser.orValue(%s.?runAsUser.orValue(variables.firstUID)) < variables.firstUID)",
		allContainers, podContext)

	group, user := `"fsGroup": dyn(`+firstID(securityv1.SupplementalGroupsAnnotation)+`), `, `"runAsUser": dyn(variables.firstUID), `
	return fmt.Sprintf("%s && %s ? %s\n: %s && %[2]s ? %[5]s\n: %s && %s ? %s\n: %s",
		asksNothing, restrictedWins, plainDefaults(restrictedV2, setContext, group, user),
		asksNoID, plainDefaults(restrictedV2, completeContext, group, user),
		asksLowUID, nonrootWins, plainDefaults(nonrootV2, completeContext, "", ""), otherwise)
}

// setContext is the patch that gives fields to an empty security context.
func setContext(path, _, fields string) string {
	return fmt.Sprintf(`[JSONPatch{op: "add", path: %s, value: {%s}}]`, path, fields)
}

// completeContext is the patch that gives a security context those fields that it lacks, and does not get from the pod.
func completeContext(path, holder, fields string) string {
	return fmt.Sprintf(`(has(%[2]s.securityContext) ? [] : [JSONPatch{op: "add", path: %[1]s, value: {}}]) +
{%[3]s}.transformList(key, value, !(has(%[2]s.securityContext) && key in %[2]s.securityContext || key in %[4]s), JSONPatch{op: "add", path: %[1]s + "/" + key, value: value})`,
		path, holder, fields, podContext)
}

// plainDefaults is the patch for a default SCC, given the fields in which the two differ.
func plainDefaults(scc string, give func(path, holder, fields string) string, ofPod, ofContainer string) string {
	ofPod += fmt.Sprintf(`"seLinuxOptions": dyn({"level": namespaceObject.metadata.annotations[%q]}), "seccompProfile": dyn(%s)`, securityv1.MCSAnnotation, runtimeDefault)
	ofContainer += `"runAsNonRoot": dyn(true), "allowPrivilegeEscalation": dyn(false), "capabilities": dyn(` + dropAll + `)`
	each := func(list string) string {
		return fmt.Sprintf(`object.spec.%s.transformList(i, c, %s).flatten()`, list, give(`"/spec/`+list+`/" + string(i) + "/securityContext"`, "c", ofContainer))
	}
	record := fmt.Sprintf(`{%q: %q, %q: "serviceaccount"}`, securityv1.ValidatedSCCAnnotation, scc, securityv1.ValidatedSCCSubjectTypeAnnotation)
	return fmt.Sprintf(`[JSONPatch{op: "add", path: "/status/reason", value: %s}] + %s +
(has(object.metadata.annotations) ? %s : [JSONPatch{op: "add", path: "/metadata/annotations", value: %s}]) +
%s + (has(object.spec.initContainers) ? %s : [])`,
		stamp, give(`"/spec/securityContext"`, "object.spec", ofPod),
		addFields(`"/metadata/annotations"`, "object.metadata.annotations", record), record, each("containers"), each("initContainers"))
}
