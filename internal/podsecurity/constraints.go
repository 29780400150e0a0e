// Package podsecurity compiles SecurityContextConstraints to admission policies.
//
// Each SCC becomes a CEL literal (literal.go) that one table of rules reads (rules.go). A mutating policy chooses
// an SCC for a pod and gives the pod its defaults (choice.go); a validating one trusts none of that, and has the
// last word (verdict.go). What differs between namespaces is in their annotations (ranges.go).
// The commonest pods skip the table (shortcut.go).
package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/internal/tree"
)

// SCC is a SecurityContextConstraints.
type SCC = securityv1.SecurityContextConstraints

// MaxCustom is how many SCCs a hub may have besides the built-in ones.
const MaxCustom = 64

const (
	wildcard        = "*"
	allCapabilities = "ALL"
)

// ErrTooMany marks an SCC past MaxCustom.
var ErrTooMany = fmt.Errorf("a hub takes at most %d SecurityContextConstraints besides the built-in ones; delete one, or share one by a Grant", MaxCustom)

// CheckRoom refuses a new SCC for which the stored ones leave no room.
func CheckRoom(name string, stored []SCC) error {
	others := slices.DeleteFunc(slices.Clone(stored), func(s SCC) bool { return IsBuiltIn(s.Name) || s.Name == name })
	if !IsBuiltIn(name) && len(others) >= MaxCustom {
		return ErrTooMany
	}
	return nil
}

// InForce returns a tree's SCCs in the order in which pods try them, and by name why any stored one is left out.
// A built-in SCC that is missing or invalid holds as it was shipped. Past the limit, the oldest hold.
func InForce(t *tree.Tree) (sccs []*SCC, leftOut map[string]error) {
	sccs, leftOut = BuiltIn(), map[string]error{}
	builtIn := len(sccs)
	for _, stored := range slices.SortedFunc(t.In[*SCC](""), func(a, b *SCC) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}) {
		switch shipped, err := position(sccs[:builtIn], stored.Name), Check(stored); {
		case err != nil:
			leftOut[stored.Name] = err
		case shipped >= 0:
			sccs[shipped] = stored
		case len(sccs) == builtIn+MaxCustom:
			leftOut[stored.Name] = ErrTooMany
		default:
			sccs = append(sccs, stored)
		}
	}
	slices.SortFunc(sccs, func(a, b *SCC) int {
		return cmp.Or(cmp.Compare(ptr.Deref(b.Priority, 0), ptr.Deref(a.Priority, 0)), cmp.Compare(score(a), score(b)), cmp.Compare(a.Name, b.Name))
	})
	return sccs, leftOut
}

func position(sccs []*SCC, name string) int {
	return slices.IndexFunc(sccs, func(s *SCC) bool { return s.Name == name })
}

var strategyScores = map[string]int{"MustRunAs": 10_000, "MustRunAsRange": 20_000, "MustRunAsNonRoot": 30_000, "RunAsAny": 40_000}

// score is higher the more an SCC allows. The weights are OpenShift's, so that a pod gets the same SCC as there.
func score(s *SCC) int {
	total := strategyScores[string(s.RunAsUser.Type)] + strategyScores[string(s.SELinuxContext.Type)] + capabilityScore(s)
	plainVolumes := []securityv1.FSType{"configMap", "downwardAPI", "emptyDir", "hostPath", "none", "projected", "secret"}
	otherVolumes := slices.ContainsFunc(volumesOf(s), func(kind securityv1.FSType) bool { return !slices.Contains(plainVolumes, kind) })
	for points, allowed := range map[int]bool{
		1_600_000: s.AllowPrivilegedContainer,
		800_000:   s.AllowHostPorts,
		400_000:   s.AllowHostNetwork,
		200_000:   s.AllowHostDirVolumePlugin,
		100_000:   otherVolumes && !s.AllowHostDirVolumePlugin,
	} {
		if allowed {
			total += points
		}
	}
	return total
}

func capabilityScore(s *SCC) int {
	isAll := func(name corev1.Capability) bool { return strings.EqualFold(string(name), allCapabilities) }
	allowed, dropped := 10*len(s.AllowedCapabilities), 50*len(s.RequiredDropCapabilities)
	if slices.Contains(s.AllowedCapabilities, wildcard) || slices.ContainsFunc(s.AllowedCapabilities, isAll) {
		allowed = 4000
	}
	if slices.ContainsFunc(s.RequiredDropCapabilities, isAll) {
		dropped = 3000
	}
	return min(max(5000+300*len(s.DefaultAddCapabilities)+allowed-dropped, 0), 9999)
}

// volumesOf tells an omitted list, which allows every type, from an empty one.
func volumesOf(s *SCC) []securityv1.FSType {
	if s.Volumes == nil {
		return []securityv1.FSType{wildcard}
	}
	return s.Volumes
}
