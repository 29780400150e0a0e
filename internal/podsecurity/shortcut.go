package podsecurity

import (
	"fmt"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/internal/policy"
)

// Most pods ask for nothing, or only for a UID. The shortcuts here are what the rules come to for such a pod and
// the two default SCCs as they are shipped, at a fraction of the cost. They refuse nothing: any other pod, and
// any pod once an admin has edited those SCCs, goes through the rules. A test holds them to the rules' results.

// ordinary is true of a new pod that, outside its security contexts and ports, sets nothing that a default SCC limits.
var ordinary = fmt.Sprintf(`%s && !has(object.spec.hostNetwork) && !has(object.spec.hostPID) && !has(object.spec.hostIPC) && !has(object.spec.os) &&
(!has(object.metadata.annotations) || !(%q in object.metadata.annotations || %q in object.metadata.annotations)) &&
(!has(object.spec.volumes) || object.spec.volumes.all(v, has(v.projected) || has(v.configMap) || has(v.secret) || has(v.emptyDir) || has(v.persistentVolumeClaim)))`,
	creating, securityv1.RequiredSCCAnnotation, corev1.SeccompPodAnnotationKey)

// everyContainer is true if each container c of a new pod meets a condition, and has no host port.
func everyContainer(condition string) string {
	return fmt.Sprintf(`object.spec.containers.all(c, %[1]s) && (!has(object.spec.initContainers) || object.spec.initContainers.all(c, %[1]s))`,
		condition+" && (!has(c.ports) || c.ports.all(port, !has(port.hostPort)))")
}

// asShipped returns the position of a default SCC, or -1 if its rules were edited or not everyone may use it.
func asShipped(sccs []*SCC, name string) int {
	shipped := BuiltIn()
	if i := position(sccs, name); ForEveryone(sccs[i]) && literal(sccs[i]) == literal(shipped[position(shipped, name)]) {
		return i
	}
	return -1
}

// plainlyAccepted is true only of pods that nonroot-v2 accepts as they are. Those that got restricted-v2's defaults are among them.
func plainlyAccepted(sccs []*SCC) string {
	if asShipped(sccs, nonrootV2) < 0 {
		return "false"
	}
	return fmt.Sprintf(`%s && has(object.spec.securityContext) && [object.spec.securityContext].all(pod, pod.all(key, key in %s) &&
pod.?runAsUser.orValue(1) > 0 && has(pod.seccompProfile) && pod.seccompProfile.type == "RuntimeDefault" &&
has(pod.seLinuxOptions) && pod.seLinuxOptions == {"level": namespaceObject.metadata.?annotations[?%q].orValue("")}) && %s`,
		ordinary, policy.List([]string{"fsGroup", "runAsGroup", "runAsNonRoot", "runAsUser", "seLinuxOptions", "seccompProfile"}), securityv1.MCSAnnotation,
		everyContainer(fmt.Sprintf(`has(c.securityContext) && [c.securityContext].all(sc, sc.all(key, key in %s) &&
sc.?runAsUser.orValue(1) > 0 && sc.?runAsNonRoot.orValue(false) && !sc.?allowPrivilegeEscalation.orValue(true) &&
has(sc.capabilities) && sc.capabilities == {"drop": ["ALL"]})`,
			policy.List([]string{"allowPrivilegeEscalation", "capabilities", "readOnlyRootFilesystem", "runAsGroup", "runAsNonRoot", "runAsUser"}))))
}

// plainChoice is a patch that does what applyChoice would for a pod that asks for nothing, or for a UID below
// its namespace's. For any other pod it is the patch given.
func plainChoice(sccs []*SCC, otherwise string) string {
	// wins is true if none of the SCCs that come before a default one, and might fit, may be used.
	wins := func(name string, mightFit func(*SCC) bool) string {
		at := asShipped(sccs, name)
		if at < 0 || at > maxAsked {
			return "false"
		}
		conditions := []string{"true"}
		for i, s := range sccs[:at] {
			if mightFit(s) {
				conditions = append(conditions, subjectOf(sccs, i)+` == ""`)
			}
		}
		return strings.Join(conditions, " && ")
	}
	takesOtherUIDs := func(s *SCC) bool {
		return s.RunAsUser.Type != securityv1.RunAsUserStrategyMustRunAsRange || uidsOf(s.RunAsUser) != nil
	}
	const (
		pod      = "object.spec.securityContext"
		asksOnly = "variables.asks == %d && %s && %s ? %s\n: "
	)
	return fmt.Sprintf(asksOnly, 0, "variables.firstUID > 0", wins(restrictedV2, func(*SCC) bool { return true }),
		plainDefaults(restrictedV2, `"fsGroup": dyn(`+firstID(securityv1.SupplementalGroupsAnnotation)+`)`, `"runAsUser": dyn(variables.firstUID)`)) +
		fmt.Sprintf(asksOnly, 1, pod+".?runAsUser.orValue(0) > 0 && "+pod+".runAsUser < variables.firstUID", wins(nonrootV2, takesOtherUIDs),
			plainDefaults(nonrootV2, `"runAsUser": dyn(`+pod+`.runAsUser)`)) + otherwise
}

// plainVariables are what plainChoice reads. asks is how many fields the pod's security context has, or -1 if it asks elsewhere too.
var plainVariables = []admissionv1.Variable{
	{Name: "asks", Expression: fmt.Sprintf("%s && %s ? size(object.spec.?securityContext.orValue({})) : -1",
		ordinary, everyContainer("(!has(c.securityContext) || size(c.securityContext) == 0)"))},
	{Name: "firstUID", Expression: firstID(securityv1.UIDRangeAnnotation)},
}

func firstID(annotation string) string {
	return fmt.Sprintf(`int(namespaceObject.metadata.annotations[%q].split("/", 2)[0])`, annotation)
}

// plainDefaults is the patch for a default SCC, given the fields in which the two differ.
func plainDefaults(scc, ofPod string, ofContainer ...string) string {
	context := strings.Join(append(ofContainer, `"runAsNonRoot": dyn(true), "allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": ["ALL"]})`), ", ")
	each := func(list string) string {
		return fmt.Sprintf(`object.spec.%[1]s.transformList(i, c, JSONPatch{op: "add", path: "/spec/%[1]s/" + string(i) + "/securityContext", value: {%s}})`, list, context)
	}
	record := fmt.Sprintf(`{%q: %q, %q: "serviceaccount"}`, securityv1.ValidatedSCCAnnotation, scc, securityv1.ValidatedSCCSubjectTypeAnnotation)
	return fmt.Sprintf(`[JSONPatch{op: "add", path: "/status/reason", value: %s}, JSONPatch{op: "add", path: "/spec/securityContext", value: {%s,
  "seLinuxOptions": dyn({"level": namespaceObject.metadata.annotations[%q]}), "seccompProfile": dyn({"type": "RuntimeDefault"})}}] +
(has(object.metadata.annotations) ? %s : [JSONPatch{op: "add", path: "/metadata/annotations", value: %s}]) +
%s + (has(object.spec.initContainers) ? %s : [])`,
		stamp, ofPod, securityv1.MCSAnnotation, addFields(`"/metadata/annotations"`, "object.metadata.annotations", record), record, each("containers"), each("initContainers"))
}
