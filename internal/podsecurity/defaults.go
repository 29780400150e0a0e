package podsecurity

import (
	"cmp"
	"fmt"
)

// A fallback is the value that an SCC gives to one field of a security context. Its parts are CEL, as in a rule.
type fallback struct {
	field string
	// missing is true if the field is to get the value.
	missing string
	// needed is true if the SCC refuses the pod as it is. It defaults to missing.
	needed string
	value  string
}

var seLinuxLabel = fmt.Sprintf(`{"level": dyn(%s), "user": s.label.user, "role": s.label.role, "type": s.label.type}`, own("level"))

var podFallbacks = []fallback{
	{field: "fsGroup", missing: "!has(variables.pod.fsGroup) && s.fixedFSGroup", value: own("fsGroups") + "[0][0]"},
	{field: "supplementalGroups", missing: "s.fixedGroups && !has(variables.pod.supplementalGroups)", value: "[" + own("groups") + "[0][0]]"},
	{field: "seLinuxOptions", missing: "(!has(variables.pod.seLinuxOptions) || size(variables.pod.seLinuxOptions) == 0) && s.fixedLabel", value: seLinuxLabel},
	{
		field: "seccompProfile", missing: `!has(variables.pod.seccompProfile) && (size(s.profiles) > 0 || variables.profile != "")`,
		needed: "!has(variables.pod.seccompProfile) && size(s.profiles) > 0 && !s.anyProfile",
		value: `[variables.profile != "" ? variables.profile : s.profiles[0]].map(name, name.startsWith("localhost/")
  ? {"type": "Localhost", "localhostProfile": name.split("/", 2)[1]} : name == "unconfined" ? {"type": "Unconfined"} : {"type": "RuntimeDefault"})[0]`,
	},
}

const (
	added   = "sc.?capabilities.add.orValue([])"
	dropped = "sc.?capabilities.drop.orValue([])"
	// undropped is true if a container keeps a capability that the SCC takes away.
	undropped = "!sets.contains(" + dropped + ", s.drop)"
)

var containerFallbacks = []fallback{
	{field: "runAsUser", missing: "s.fixedUID && !" + isSet("runAsUser"), value: own("uids") + "[0][0]"},
	{
		field: "runAsNonRoot", value: "true",
		missing: fmt.Sprintf("!%s && (%s ? %s > 0 : s.fixedUID ? %s[0][0] > 0 : s.nonRoot)", isSet("runAsNonRoot"), isSet("runAsUser"), effective("runAsUser"), own("uids")),
		needed:  fmt.Sprintf("s.nonRoot && !%s && !%s", isSet("runAsNonRoot"), isSet("runAsUser")),
	}, {
		field: "capabilities", needed: undropped,
		missing: fmt.Sprintf("%s || !sets.contains(%s + %s, s.add)", undropped, added, dropped),
		value: fmt.Sprintf(`has(sc.capabilities) ? {"add": (%[1]s + s.add.filter(name, !(name in %[2]s))).distinct(), "drop": (%[2]s + s.drop).distinct()}
  : {"add": s.add, "drop": s.drop}`, added, dropped),
	},
	// Many charts write empty options, which would take the pod's label away.
	{field: "seLinuxOptions", missing: "has(sc.seLinuxOptions) && size(sc.seLinuxOptions) == 0 && s.fixedLabel", value: seLinuxLabel},
	{field: "readOnlyRootFilesystem", missing: "s.readOnly && !has(sc.readOnlyRootFilesystem)", value: "true"},
	{
		field: "allowPrivilegeEscalation", value: "s.escalation && s.defaultEscalation",
		// An API server refuses false for a container that has all privileges anyway.
		missing: fmt.Sprintf(`!has(sc.allowPrivilegeEscalation) && (!s.escalation ||
  has(s.defaultEscalation) && !sc.?privileged.orValue(false) && !("CAP_SYS_ADMIN" in %s))`, added),
		needed: "!has(sc.allowPrivilegeEscalation) && !s.escalation",
	},
}

// complete is true if a pod has every field that s needs. An API server refuses those fields in a Windows pod.
var complete = fmt.Sprintf("(%s && variables.contexts.all(i, sc, %s) || variables.windows)", noneNeeded(podFallbacks), noneNeeded(containerFallbacks))

// gaps is the list of reasons why a pod is not complete.
var gaps = fmt.Sprintf("(variables.windows ? [] : %s + variables.contexts.transformList(i, sc, %s).flatten())",
	allGaps(`".spec.securityContext"`, podFallbacks), allGaps("variables.paths[i]", containerFallbacks))

func noneNeeded(fallbacks []fallback) string {
	return join(fallbacks, " &&\n", func(f fallback) string { return "!(" + cmp.Or(f.needed, f.missing) + ")" })
}

func allGaps(path string, fallbacks []fallback) string {
	return join(fallbacks, " +\n", func(f fallback) string {
		return fmt.Sprintf(`(%s ? [%s + ".%s: Required value: only a new pod gets the default"] : [])`, cmp.Or(f.needed, f.missing), path, f.field)
	})
}

// missingFields is a map of the fields that s gives to one security context.
func missingFields(fallbacks []fallback) string {
	return "{" + join(fallbacks, ",\n", func(f fallback) string {
		return fmt.Sprintf("?%q: %s ? optional.of(dyn(%s)) : optional.none()", f.field, f.missing, f.value)
	}) + "}"
}
