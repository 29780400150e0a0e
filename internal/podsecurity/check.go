package podsecurity

import (
	"fmt"
	"regexp"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/internal/policy"
)

// These keep every expression, and every policy, within what an API server stores.
const (
	maxRulesBytes    = 4_000
	maxSubjectsBytes = 6_000
)

var (
	seccompProfile = regexp.MustCompile(`^(\*|runtime/default|docker/default|unconfined|localhost/.+)$`)
	sysctlPattern  = regexp.MustCompile(`^([-a-z0-9_./]+\*?|\*)$`)
)

// Check says what keeps an SCC from being put in force.
func Check(s *SCC) error {
	faults := slices.Concat(
		checkUser(s.RunAsUser),
		oneOf(field.NewPath("seLinuxContext", "type"), s.SELinuxContext.Type, "MustRunAs", "RunAsAny"),
		checkGroups(field.NewPath("fsGroup"), string(s.FSGroup.Type), s.FSGroup.Ranges),
		checkGroups(field.NewPath("supplementalGroups"), string(s.SupplementalGroups.Type), s.SupplementalGroups.Ranges),
		oneOf(field.NewPath("userNamespaceLevel"), s.UserNamespaceLevel, "", "AllowHostLevel", "RequirePodLevel"),
		allMatch("seccompProfiles", s.SeccompProfiles, seccompProfile, "must be runtime/default, unconfined, localhost/FILE or *"),
		allMatch("allowedUnsafeSysctls", s.AllowedUnsafeSysctls, sysctlPattern, "must be a sysctl's name, which may end in *"),
		allMatch("forbiddenSysctls", s.ForbiddenSysctls, sysctlPattern, "must be a sysctl's name, which may end in *"),
	)
	for _, name := range s.RequiredDropCapabilities {
		if slices.Contains(s.DefaultAddCapabilities, name) {
			faults = append(faults, field.Invalid(field.NewPath("defaultAddCapabilities"), name, "is also in requiredDropCapabilities"))
		}
	}
	if ptr.Deref(s.DefaultAllowPrivilegeEscalation, false) && !ptr.Deref(s.AllowPrivilegeEscalation, true) {
		faults = append(faults, field.Invalid(field.NewPath("defaultAllowPrivilegeEscalation"), true, "contradicts allowPrivilegeEscalation"))
	}
	if len(faults) > 0 {
		return faults.ToAggregate()
	}
	if size := len(policy.List(s.Users) + policy.List(s.Groups)); size > maxSubjectsBytes {
		return fmt.Errorf("its users and groups take %d bytes, and the limit is %d; give the role %s by a Grant instead", size, maxSubjectsBytes, RoleOf(s.Name))
	}
	if size := len(literal(s)); size > maxRulesBytes {
		return fmt.Errorf("its rules take %d bytes, and the limit is %d; shorten its lists", size, maxRulesBytes)
	}
	return nil
}

func checkUser(user securityv1.RunAsUserStrategyOptions) field.ErrorList {
	path := field.NewPath("runAsUser")
	switch ranged := user.Type == securityv1.RunAsUserStrategyMustRunAsRange; {
	case user.Type == securityv1.RunAsUserStrategyMustRunAs && user.UID == nil:
		return field.ErrorList{field.Required(path.Child("uid"), "MustRunAs needs it")}
	case ranged && (user.UIDRangeMin == nil) != (user.UIDRangeMax == nil):
		return field.ErrorList{field.Required(path, "set both uidRangeMin and uidRangeMax, or neither for each namespace's own range")}
	case ranged && ptr.Deref(user.UIDRangeMin, 0) > ptr.Deref(user.UIDRangeMax, 0):
		return field.ErrorList{field.Invalid(path.Child("uidRangeMin"), *user.UIDRangeMin, "is above uidRangeMax")}
	default:
		return oneOf(path.Child("type"), user.Type, "MustRunAs", "MustRunAsRange", "MustRunAsNonRoot", "RunAsAny")
	}
}

func checkGroups(path *field.Path, strategy string, ranges []securityv1.IDRange) field.ErrorList {
	faults := oneOf(path.Child("type"), strategy, "", "MustRunAs", "RunAsAny")
	for i, ids := range ranges {
		if ids.Min > ids.Max {
			faults = append(faults, field.Invalid(path.Child("ranges").Index(i).Child("min"), ids.Min, "is above max"))
		}
	}
	return faults
}

func oneOf[T ~string](path *field.Path, value T, valid ...T) field.ErrorList {
	if slices.Contains(valid, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, valid)}
}

func allMatch(name string, values []string, pattern *regexp.Regexp, detail string) (faults field.ErrorList) {
	for i, value := range values {
		if !pattern.MatchString(value) {
			faults = append(faults, field.Invalid(field.NewPath(name).Index(i), value, detail))
		}
	}
	return faults
}
