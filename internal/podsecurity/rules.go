package podsecurity

import (
	"fmt"
	"slices"
	"strings"

	"banyan.dev/banyan/internal/policy"
)

// A rule limits one field that a pod has set. Its parts are CEL, in which s is an SCC's literal and $ the value.
// In a container's rule, i is the container's index and sc its security context.
type rule struct {
	// field ends the path by which a refusal names it. In a list, %d stands for the index.
	field string
	// applies is true if the pod sets the field and the SCC limits it.
	applies string
	// Either value or values is set.
	value, values string
	allowed       string
	reason        string
}

// never is a rule that allows no value where it applies.
func never(field, applies, value, reason string) rule {
	return rule{field: field, applies: applies, value: value, allowed: "false", reason: policy.Quote(reason)}
}

// flag is a rule for a boolean field that only some SCCs allow to be true.
func flag(holder, field, permission, reason string) rule {
	return never(field, fmt.Sprintf("has(%[1]s.%[2]s) && %[1]s.%[2]s && !s.%[3]s", holder, field, permission), "true", reason)
}

// safeSysctls are those that OpenShift allows without being told to.
var safeSysctls = []string{
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports", "net.ipv4.ip_unprivileged_port_start",
	"net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes",
	"net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_rmem", "net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
}

// onlyToken is true if volume j is the projection that Kubernetes gives every pod for its ServiceAccount.
const onlyToken = `variables.spec.volumes[j].projected.?sources.orValue([]).all(source, size(source) == 1 && (
  has(source.serviceAccountToken) ? source.serviceAccountToken.path == "token" && !has(source.serviceAccountToken.audience)
  : has(source.configMap) ? source.configMap.?name.orValue("") in ["kube-root-ca.crt", "openshift-service-ca.crt"]
  : has(source.downwardAPI) && source.downwardAPI.?items.orValue([]).all(item, item.?fieldRef.fieldPath.orValue("") == "metadata.namespace")))`

var specRules = []rule{
	flag("variables.spec", "hostNetwork", "hostNetwork", "Host network is not allowed to be used"),
	flag("variables.spec", "hostPID", "hostPID", "Host PID is not allowed to be used"),
	flag("variables.spec", "hostIPC", "hostIPC", "Host IPC is not allowed to be used"),
	never("hostUsers", "!s.hostUsers && variables.spec.?hostUsers.orValue(true)", "true", "Host Users must be set to false"),
	{
		field: "volumes[%d]", applies: "has(variables.spec.volumes)", values: "variables.volumeTypes",
		allowed: `$ == "hostPath" ? s.hostPaths : $ in s.volumes || "*" in s.volumes ||
  $ == "projected" && ("secret" in s.volumes || "serviceAccountToken" in s.volumes) && ` + onlyToken,
		reason: `$ + " volumes are not allowed to be used"`,
	}, {
		field: "volumes[%d].driver", applies: "size(s.drivers) > 0 && has(variables.spec.volumes)",
		values:  `variables.spec.volumes.map(volume, volume.?flexVolume.driver.orValue(""))`,
		allowed: `$ == "" || $ in s.drivers`, reason: `"Flexvolume driver is not allowed to be used"`,
	}, {
		field: "securityContext.seccompProfile", applies: `variables.profile != ""`, value: "variables.profile",
		allowed: profileAllowed, reason: profileReason,
	},
}

// podRules and contextRules are for security contexts, and are skipped for one that is empty.
var podRules = slices.Concat([]rule{
	{
		field: "fsGroup", applies: "has(variables.pod.fsGroup) && s.fixedFSGroup", value: "variables.pod.fsGroup",
		allowed: within("fsGroups"), reason: groupReason("fsGroups"),
	}, {
		field: "supplementalGroups", applies: "has(variables.pod.supplementalGroups) && s.fixedGroups", values: "variables.pod.supplementalGroups",
		allowed: within("groups"), reason: groupReason("groups"),
	}, {
		field: "sysctls[%d]", applies: "has(variables.pod.sysctls)", values: `variables.pod.sysctls.map(sysctl, sysctl.name.replace("/", "."))`,
		allowed: fmt.Sprintf("!%s && ($ in %s || %s)", matchesSysctl("forbidden"), policy.List(safeSysctls), matchesSysctl("unsafe")),
		reason:  fmt.Sprintf(`(%s ? "" : "unsafe ") + 'sysctl "' + $ + '" is not allowed'`, matchesSysctl("forbidden")),
	},
}, sharedRules("variables.pod"))

var contextRules = slices.Concat([]rule{
	flag("sc", "privileged", "privileged", "Privileged containers are not allowed"),
	flag("sc", "allowPrivilegeEscalation", "escalation", "Allowing privilege escalation for containers is not allowed"),
	never("readOnlyRootFilesystem", "s.readOnly && !sc.?readOnlyRootFilesystem.orValue(true)", "false", "ReadOnlyRootFilesystem must be set to true"),
	{
		field: "capabilities.add", applies: "has(sc.capabilities) && has(sc.capabilities.add)", values: "sc.capabilities.add",
		allowed: `$ in s.capabilities || "*" in s.capabilities`, reason: `"capability may not be added"`,
	}, {
		field: "seccompProfile", applies: "has(sc.seccompProfile)", value: profileName("sc.seccompProfile"),
		allowed: profileAllowed, reason: profileReason,
	},
}, sharedRules("sc"))

// containerRules are for what a container may also get from the pod.
var containerRules = []rule{
	{
		field: "runAsUser", applies: "s.fixedUID && " + isSet("runAsUser"), value: effective("runAsUser"), allowed: within("uids"),
		reason: fmt.Sprintf(`%[1]s[0][0] == %[1]s[0][1] ? "must be: " + string(%[1]s[0][0]) : "must be in the ranges: " + %[2]s`, own("uids"), describeRanges("uids")),
	},
	never("runAsUser", fmt.Sprintf("s.nonRoot && %s && %s == 0", isSet("runAsUser"), effective("runAsUser")), "0", "running with the root UID is forbidden"),
	never("runAsNonRoot", fmt.Sprintf("s.nonRoot && %s && !%s", isSet("runAsNonRoot"), effective("runAsNonRoot")), "false", "must be true"),
	{
		field: "ports[%d].hostPort", applies: "has(variables.containers[i].ports) && !s.hostPorts",
		// A template has yet to get the host ports that hostNetwork implies.
		values:  "variables.containers[i].ports.map(port, variables.spec.?hostNetwork.orValue(false) ? port.containerPort : port.?hostPort.orValue(0))",
		allowed: "$ == 0", reason: `"Host ports are not allowed to be used"`,
	},
}

// sharedRules hold for a pod's security context and a container's alike.
func sharedRules(context string) []rule {
	label := context + ".seLinuxOptions"
	labelled := fmt.Sprintf("has(%[1]s) && s.fixedLabel && size(%[1]s) > 0", label)
	rules := []rule{
		never("windowsOptions.hostProcess", fmt.Sprintf("has(%[1]s.windowsOptions) && %[1]s.windowsOptions.?hostProcess.orValue(false) && !s.privileged", context),
			"true", "Privileged containers are not allowed"),
		{
			field: "seLinuxOptions.level", applies: labelled, value: label + `.?level.orValue("")`,
			// The order of categories means nothing.
			allowed: fmt.Sprintf(`$ == %[1]s || $.split(":", 2).map(part, part.split(",").sort()) == %[1]s.split(":", 2).map(part, part.split(",").sort())`, own("level")),
			reason:  `"must be " + ` + own("level"),
		},
	}
	for _, part := range []string{"user", "role", "type"} {
		rules = append(rules, rule{
			field: "seLinuxOptions." + part, applies: labelled, value: label + ".?" + part + `.orValue("")`,
			allowed: "$ == s.label." + part, reason: `'must be "' + s.label.` + part + ` + '"'`,
		})
	}
	return rules
}

const (
	profileAllowed = `$ in s.profiles || s.anyProfile`
	profileReason  = `size(s.profiles) == 0 ? "seccomp may not be set" : $ + " is not an allowed seccomp profile. Valid values are [" + s.profiles.join(" ") + "]"`
)

// own is the SCC's value for a key, or else the namespace's.
func own(key string) string { return fmt.Sprintf("s.?%[1]s.orValue(variables.%[1]s)", key) }

func within(key string) string { return own(key) + ".exists(ids, $ >= ids[0] && $ <= ids[1])" }

func describeRanges(key string) string {
	return own(key) + `.map(ids, "[" + string(ids[0]) + ", " + string(ids[1]) + "]").join(" ")`
}

func groupReason(key string) string {
	return `string($) + " is not an allowed group, which must be in " + ` + describeRanges(key)
}

func matchesSysctl(key string) string {
	return fmt.Sprintf(`s.%s.map(p, p.replace("/", ".")).exists(p, p.endsWith("*") ? $.startsWith(p.replace("*", "")) : $ == p)`, key)
}

// isSet is true if a container has a field, of its own or from the pod.
func isSet(field string) string {
	return fmt.Sprintf("(has(sc.%[1]s) || has(variables.pod.%[1]s))", field)
}

func effective(field string) string {
	return fmt.Sprintf("sc.?%[1]s.orValue(variables.pod.%[1]s)", field)
}

// fits is true if s allows all that a pod has set. What it leaves unset can be given a default.
var fits = fmt.Sprintf(`(variables.required == "" || variables.required == s.name) &&
%s &&
(variables.pod == {} || %s) &&
variables.contexts.all(i, sc, %s &&
(sc == {} || %s))`, allHold(specRules), allHold(podRules), allHold(containerRules), allHold(contextRules))

// faults is the list of reasons why a pod does not fit s.
var faults = fmt.Sprintf(`%s + %s + variables.contexts.transformList(i, sc, %s + %s).flatten()`,
	allFaults(`".spec"`, specRules), allFaults(`".spec.securityContext"`, podRules),
	allFaults("variables.paths[i]", containerRules), allFaults("variables.paths[i]", contextRules))

// allHold asks only once whether neighbouring rules apply.
func allHold(rules []rule) string {
	var terms, allowed []string
	for i, r := range rules {
		allowed = append(allowed, r.allows())
		if i+1 == len(rules) || rules[i+1].applies != r.applies {
			terms, allowed = append(terms, fmt.Sprintf("(%s ? %s : true)", r.applies, strings.Join(allowed, " && "))), nil
		}
	}
	return strings.Join(terms, " &&\n")
}

func allFaults(path string, rules []rule) string {
	return join(rules, " +\n", func(r rule) string { return r.faults(path) })
}

func (r rule) allows() string {
	if r.values != "" {
		return fmt.Sprintf("%s.all(j, v, %s)", r.values, strings.ReplaceAll(r.allowed, "$", "v"))
	}
	return "(" + strings.ReplaceAll(r.allowed, "$", r.value) + ")"
}

func (r rule) faults(path string) string {
	values := r.values
	if values == "" {
		values = "[" + r.value + "]"
	}
	field := strings.ReplaceAll(r.field, "%d", `" + string(j) + "`)
	return strings.ReplaceAll(fmt.Sprintf(`(%s ? %s.transformList(j, v, !(%s), %s + ".%s: Invalid value: " + string(v) + ": " + (%s)) : [])`,
		r.applies, values, r.allowed, path, field, r.reason), "$", "v")
}
