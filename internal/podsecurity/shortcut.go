package podsecurity

import (
	"fmt"
	"maps"
	"slices"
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
var ordinary = fmt.Sprintf(creating+` && !(has(object.spec.hostNetwork) || has(object.spec.hostPID) || has(object.spec.hostIPC) || has(object.spec.os) ||
has(object.metadata.annotations) && (%q in object.metadata.annotations || %q in object.metadata.annotations) ||
has(object.spec.volumes) && !object.spec.volumes.all(v,
  has(v.projected) || has(v.configMap) || has(v.secret) || has(v.emptyDir) || has(v.persistentVolumeClaim) || has(v.downwardAPI) || has(v.csi)))`,
	securityv1.RequiredSCCAnnotation, corev1.SeccompPodAnnotationKey)

// An excess holds, for each field of a security context that has a rule, CEL that is true if the value $ is more than
// a shortcut takes. It is empty where any value is. A test keeps these fields in step with the rules.
type excess map[string]string

const notRuntimeDefault = `$.type != "RuntimeDefault"`

var (
	podExcess = excess{
		"runAsNonRoot": "!$", "runAsUser": "$ == 0", "seccompProfile": notRuntimeDefault, "seLinuxOptions": "", "sysctls": "", "windowsOptions": "",
	}
	containerExcess = excess{
		"runAsNonRoot": "!$", "runAsUser": "$ == 0", "seccompProfile": notRuntimeDefault, "seLinuxOptions": "", "windowsOptions": "",
		"privileged": "$", "allowPrivilegeEscalation": "$",
		"capabilities": `(!has($.drop) || $.drop != ["ALL"] || has($.add) && $.add != ["NET_BIND_SERVICE"])`,
	}
)

// modest is true if a security context has the needed fields, and none in excess.
func modest(context string, limits excess, needed ...string) string {
	return "!(" + join(slices.Sorted(maps.Keys(limits)), " || ", func(field string) string {
		value := context + "." + field
		switch exceeds := strings.ReplaceAll(limits[field], "$", value); {
		case slices.Contains(needed, field):
			return fmt.Sprintf("(has(%s) ? %s : true)", value, exceeds)
		case exceeds != "":
			return fmt.Sprintf("has(%s) && %s", value, exceeds)
		default:
			return "has(" + value + ")"
		}
	}) + ")"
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
	labelled := maps.Clone(podExcess)
	labelled["seLinuxOptions"] = fmt.Sprintf(`$ != {"level": namespaceObject.metadata.?annotations[?%q].orValue("")}`, securityv1.MCSAnnotation)
	return fmt.Sprintf(`%s && has(%s) && %s &&
%s.all(c, has(%s) && %s && (has(%[5]s.runAsNonRoot) || has(%[2]s.runAsNonRoot)) && %[7]s)`,
		ordinary, podContext, modest(podContext, labelled, "seLinuxOptions", "seccompProfile"),
		allContainers, containerContext, modest(containerContext, containerExcess, "allowPrivilegeEscalation", "capabilities"), noHostPort)
}

// plainVariables are what plainChoice reads.
var plainVariables = []admissionv1.Variable{
	{Name: "modest", Expression: fmt.Sprintf("%s && has(%s) && %s && %s.all(c, %s && (!has(%s) || %s))",
		ordinary, podContext, modest(podContext, podExcess), allContainers, noHostPort, containerContext, modest(containerContext, containerExcess))},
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

	asksNothing := fmt.Sprintf("has(%[1]s) && size(%[1]s) == 0 && %s.all(c, !has(%[3]s) && %s) && %s", podContext, allContainers, containerContext, noHostPort, ordinary)
	asksNoID := fmt.Sprintf("variables.modest && !has(%[1]s.runAsUser) && !has(%[1]s.fsGroup) && %s.all(c, !has(%[3]s) || !has(%[3]s.runAsUser))",
		podContext, allContainers, containerContext)
	asksLowUID := fmt.Sprintf("variables.modest && %s.exists(c, c.?securityContext.runAsUser.orValue(%s.?runAsUser.orValue(variables.firstUID)) < variables.firstUID)",
		allContainers, podContext)

	group, user := []given{{"fsGroup", firstID(securityv1.SupplementalGroupsAnnotation)}}, []given{{"runAsUser", "variables.firstUID"}}
	return fmt.Sprintf("%s && %s ? %s\n: %s && %[2]s ? %[5]s\n: %s && %s ? %s\n: %s",
		asksNothing, restrictedWins, plainDefaults(restrictedV2, setContext, group, user),
		asksNoID, plainDefaults(restrictedV2, completeContext, group, user),
		asksLowUID, nonrootWins, plainDefaults(nonrootV2, completeContext, nil, nil), otherwise)
}

// given is a field of a security context, and CEL for the value that a default SCC gives it.
type given struct{ field, value string }

// setContext is the patch that gives fields to an empty security context.
func setContext(path, _ string, fields []given) string {
	return fmt.Sprintf(`JSONPatch{op: "add", path: %s, value: {%s}}`, path, join(fields, ", ", func(g given) string { return fmt.Sprintf("%q: dyn(%s)", g.field, g.value) }))
}

// completeContext is the patches that give a security context those fields that it lacks, and does not get from the pod.
func completeContext(path, holder string, fields []given) string {
	const unless = `?(%s ? optional.none() : optional.of(JSONPatch{op: "add", path: %s, value: %s}))`
	context := holder + ".securityContext"
	return fmt.Sprintf(unless, "has("+context+")", path, "{}") + ",\n" + join(fields, ",\n", func(g given) string {
		has := fmt.Sprintf("has(%[1]s) && has(%[1]s.%[2]s) || %[2]q in %[3]s", context, g.field, podContext)
		return fmt.Sprintf(unless, has, path+` + "/`+g.field+`"`, g.value)
	})
}

// plainDefaults is the patch for a default SCC, given the fields in which the two differ.
func plainDefaults(scc string, give func(path, holder string, fields []given) string, ofPod, ofContainer []given) string {
	ofPod = append(ofPod, given{"seLinuxOptions", fmt.Sprintf(`{"level": namespaceObject.metadata.annotations[%q]}`, securityv1.MCSAnnotation)}, given{"seccompProfile", runtimeDefault})
	ofContainer = append(ofContainer, given{"runAsNonRoot", "true"}, given{"allowPrivilegeEscalation", "false"}, given{"capabilities", dropAll})
	each := func(list string) string {
		return fmt.Sprintf(`object.spec.%s.transformList(i, c, [%s]).flatten()`, list, give(`"/spec/`+list+`/" + string(i) + "/securityContext"`, "c", ofContainer))
	}
	record := fmt.Sprintf(`{%q: %q, %q: "serviceaccount"}`, securityv1.ValidatedSCCAnnotation, scc, securityv1.ValidatedSCCSubjectTypeAnnotation)
	return fmt.Sprintf(`[JSONPatch{op: "add", path: "/status/reason", value: %s}, %s] +
(has(object.metadata.annotations) ? %s : [JSONPatch{op: "add", path: "/metadata/annotations", value: %s}]) +
(has(object.spec.initContainers) ? %[6]s + %[5]s : %[5]s)`,
		stamp, give(`"/spec/securityContext"`, "object.spec", ofPod),
		addFields(`"/metadata/annotations"`, "object.metadata.annotations", record), record, each("containers"), each("initContainers"))
}
