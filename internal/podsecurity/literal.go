package podsecurity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/internal/policy"
)

// volumeFields are the types of volume that a pod spells differently from an SCC.
var volumeFields = map[securityv1.FSType]string{"cephFS": "cephfs", "storageOS": "storageos", "vsphere": "vsphereVolume"}

// literal is an SCC as the constant CEL map that the rules know as s. The keys uids, fsGroups, groups and level
// are absent where the namespace's values hold.
func literal(s *SCC) string {
	var volumes, drivers, profiles []string
	for _, kind := range volumesOf(s) {
		volumes = append(volumes, cmp.Or(volumeFields[kind], string(kind)))
	}
	for _, flex := range s.AllowedFlexVolumes {
		drivers = append(drivers, flex.Driver)
	}
	for _, profile := range s.SeccompProfiles {
		if profile == corev1.DeprecatedSeccompProfileDockerDefault {
			profile = corev1.SeccompProfileRuntimeDefault
		}
		if profile != wildcard {
			profiles = append(profiles, profile)
		}
	}
	label := ptr.Deref(s.SELinuxContext.SELinuxOptions, corev1.SELinuxOptions{})
	fields := map[string]any{
		"name":         policy.Quote(s.Name),
		"privileged":   s.AllowPrivilegedContainer,
		"hostNetwork":  s.AllowHostNetwork,
		"hostPorts":    s.AllowHostPorts,
		"hostPID":      s.AllowHostPID,
		"hostIPC":      s.AllowHostIPC,
		"hostPaths":    s.AllowHostDirVolumePlugin,
		"hostUsers":    s.UserNamespaceLevel != securityv1.NamespaceLevelRequirePod,
		"escalation":   ptr.Deref(s.AllowPrivilegeEscalation, true),
		"readOnly":     s.ReadOnlyRootFilesystem,
		"nonRoot":      s.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAsNonRoot,
		"fixedUID":     s.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAs || s.RunAsUser.Type == securityv1.RunAsUserStrategyMustRunAsRange,
		"fixedFSGroup": s.FSGroup.Type == securityv1.FSGroupStrategyMustRunAs,
		"fixedGroups":  s.SupplementalGroups.Type == securityv1.SupplementalGroupsStrategyMustRunAs,
		"fixedLabel":   s.SELinuxContext.Type == securityv1.SELinuxStrategyMustRunAs,
		"label":        fmt.Sprintf(`{"user": %s, "role": %s, "type": %s}`, policy.Quote(label.User), policy.Quote(label.Role), policy.Quote(label.Type)),
		"capabilities": capabilityList(slices.Concat(s.AllowedCapabilities, s.DefaultAddCapabilities)),
		"add":          capabilityList(s.DefaultAddCapabilities),
		"drop":         capabilityList(s.RequiredDropCapabilities),
		"volumes":      policy.List(volumes),
		"drivers":      policy.List(drivers),
		"profiles":     policy.List(profiles),
		"anyProfile":   slices.Contains(s.SeccompProfiles, wildcard),
		"unsafe":       policy.List(s.AllowedUnsafeSysctls),
		"forbidden":    policy.List(s.ForbiddenSysctls),
	}
	for key, ranges := range map[string][]securityv1.IDRange{"uids": uidsOf(s.RunAsUser), "fsGroups": s.FSGroup.Ranges, "groups": s.SupplementalGroups.Ranges} {
		if len(ranges) > 0 {
			fields[key] = "[" + join(ranges, ", ", func(ids securityv1.IDRange) string { return fmt.Sprintf("[%d, %d]", ids.Min, ids.Max) }) + "]"
		}
	}
	if label.Level != "" {
		fields["level"] = policy.Quote(label.Level)
	}
	if s.DefaultAllowPrivilegeEscalation != nil {
		fields["defaultEscalation"] = *s.DefaultAllowPrivilegeEscalation
	}
	return "{" + join(slices.Sorted(maps.Keys(fields)), ", ", func(key string) string { return fmt.Sprintf("%q: dyn(%v)", key, fields[key]) }) + "}"
}

func uidsOf(user securityv1.RunAsUserStrategyOptions) []securityv1.IDRange {
	switch {
	case user.Type == securityv1.RunAsUserStrategyMustRunAs && user.UID != nil:
		return []securityv1.IDRange{{Min: *user.UID, Max: *user.UID}}
	case user.UIDRangeMin != nil && user.UIDRangeMax != nil:
		return []securityv1.IDRange{{Min: *user.UIDRangeMin, Max: *user.UIDRangeMax}}
	default:
		return nil
	}
}

func capabilityList(names []corev1.Capability) string {
	return "[" + join(names, ", ", func(name corev1.Capability) string { return policy.Quote(string(name)) }) + "]"
}

// tableVariables define sccs, the list of all literals, from parts that each fit in an expression.
func tableVariables(sccs []*SCC) []admissionv1.Variable {
	var parts []admissionv1.Variable
	for part := range slices.Chunk(sccs, policy.MaxExpression/(maxRulesBytes+len(",\n"))) {
		parts = append(parts, admissionv1.Variable{Name: fmt.Sprint("table", len(parts)), Expression: "[" + join(part, ",\n", literal) + "]"})
	}
	whole := join(parts, " + ", func(part admissionv1.Variable) string { return "variables." + part.Name })
	return append(parts, admissionv1.Variable{Name: "sccs", Expression: whole})
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
