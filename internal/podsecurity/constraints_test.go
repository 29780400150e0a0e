package podsecurity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/internal/tree"
)

func inForce(stored ...*SCC) ([]*SCC, map[string]error) {
	t := tree.New(time.Time{})
	for _, s := range stored {
		t.Put(s)
	}
	return InForce(t)
}

func TestOrderIsByPriorityScoreAndName(t *testing.T) {
	sccs, _ := inForce(builtIn("a-twin", "", hardened), builtIn("vendor", "", privileged, func(s *SCC) { s.Priority = ptr.To[int32](10) }))
	want := "anyuid vendor a-twin restricted-v2 restricted nonroot-v2 nonroot hostmount-anyuid hostmount-anyuid-v2 " +
		"hostnetwork-v2 hostnetwork hostaccess node-exporter privileged"
	if got := join(sccs, " ", (*SCC).GetName); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestScore(t *testing.T) {
	for name, c := range map[string]struct {
		change trait
		want   int
	}{
		"restricted-v2":          {hardened, 132_010},
		"plain volumes":          {func(s *SCC) { s.Volumes = []securityv1.FSType{"secret", "hostPath"} }, 34_800},
		"no volumes":             {func(s *SCC) { s.Volumes = []securityv1.FSType{} }, 34_800},
		"omitted volumes":        {func(s *SCC) { s.Volumes = nil }, 134_800},
		"host paths":             {hostPaths, 234_800},
		"drops All":              {func(s *SCC) { s.RequiredDropCapabilities = []corev1.Capability{"All"} }, 132_000},
		"capabilities are bound": {func(s *SCC) { s.DefaultAddCapabilities = make([]corev1.Capability, 30) }, 139_999},
		"node-exporter":          {privileged, 3_085_000},
	} {
		if got := score(builtIn(name, "", c.change)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestInvalidAndSurplusSCCsAreLeftOut(t *testing.T) {
	stored := []*SCC{{Name: restrictedV2}, {Name: "empty"}, builtIn("anyuid", "edited")}
	for i := range MaxCustom + 1 {
		stored = append(stored, builtIn(fmt.Sprint("custom-", i), "", func(s *SCC) { s.CreationTimestamp = metav1.Unix(int64(1000-i), 0) }))
	}
	sccs, leftOut := inForce(stored...)
	if len(leftOut) != 3 || !errors.Is(leftOut["custom-0"], ErrTooMany) || leftOut["empty"] == nil || leftOut[restrictedV2] == nil {
		t.Errorf("want the youngest and the two invalid ones left out, got %v", leftOut)
	}
	if len(sccs) != len(BuiltIn())+MaxCustom || !slices.Contains(sccs, stored[2]) || !ForEveryone(sccs[position(sccs, restrictedV2)]) {
		t.Errorf("want the edited anyuid and the shipped restricted-v2 among %s", join(sccs, " ", (*SCC).GetName))
	}
}

func TestCheck(t *testing.T) {
	for _, s := range BuiltIn() {
		if err := Check(s); err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
	}
	for want, change := range map[string]trait{
		"runAsUser.type":          func(s *SCC) { s.RunAsUser.Type = "" },
		"runAsUser.uid: Required": func(s *SCC) { s.RunAsUser.Type = "MustRunAs" },
		"set both":                func(s *SCC) { s.RunAsUser.UIDRangeMin = ptr.To[int64](1) },
		"is above uidRangeMax":    func(s *SCC) { s.RunAsUser.UIDRangeMin, s.RunAsUser.UIDRangeMax = ptr.To[int64](2), ptr.To[int64](1) },
		"seLinuxContext.type":     func(s *SCC) { s.SELinuxContext.Type = "mustRunAs" },
		"fsGroup.type":            func(s *SCC) { s.FSGroup.Type = "MayRunAs" },
		"ranges[0].min":           func(s *SCC) { s.SupplementalGroups.Ranges = []securityv1.IDRange{{Min: 1}} },
		"userNamespaceLevel":      func(s *SCC) { s.UserNamespaceLevel = "Pod" },
		"seccompProfiles[0]":      func(s *SCC) { s.SeccompProfiles = []string{"RuntimeDefault"} },
		"forbiddenSysctls[0]":     func(s *SCC) { s.ForbiddenSysctls = []string{"net.*.forwarding"} },
		"is also in":              func(s *SCC) { s.DefaultAddCapabilities = []corev1.Capability{"KILL"} },
		"contradicts":             func(s *SCC) { hardened(s); s.DefaultAllowPrivilegeEscalation = new(true) },
		"by a Grant instead":      func(s *SCC) { s.Users = slices.Repeat([]string{"system:serviceaccount:apps:default"}, 300) },
		"shorten its lists":       func(s *SCC) { s.AllowedUnsafeSysctls = slices.Repeat([]string{"kernel.msgmax"}, 500) },
	} {
		if err := Check(builtIn("custom", "", change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestServiceAccountsCountOnlyInTheirClusters(t *testing.T) {
	s := &SCC{Users: []string{"ada", "system:serviceaccount:a:b"}, Groups: []string{"system:serviceaccounts:a", "system:serviceaccounts"}}
	for _, c := range []struct {
		annotation, cluster string
		counts              bool
	}{{"", "hub", true}, {"", "east", false}, {"east, west", "west", true}, {"east,west", "hub", false}, {"east", "eas", false}, {"*", "east", true}} {
		s.Annotations = map[string]string{ClustersAnnotation: c.annotation}
		want := []string{"ada", "system:serviceaccounts"}
		if c.counts {
			want = slices.Concat(s.Users, s.Groups)
		}
		if got := slices.Concat(Subjects(s, c.cluster)); !slices.Equal(got, want) {
			t.Errorf("%q in %s: got %v, want %v", c.annotation, c.cluster, got, want)
		}
	}
}
