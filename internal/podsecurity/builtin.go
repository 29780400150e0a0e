package podsecurity

import (
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"
)

// The SCCs that everyone may use, unless an admin edits them.
const (
	restrictedV2 = "restricted-v2"
	nonrootV2    = "nonroot-v2"
)

// A trait is one way in which a built-in SCC differs from "restricted".
type trait func(*SCC)

// BuiltIn returns the SCCs that every hub has.
func BuiltIn() []*SCC {
	const clusterAdmins = "system:cluster-admins"
	everyone := usableBy(user.AllAuthenticated)
	return []*SCC{
		builtIn("restricted", "Runs pods as a UID of their namespace, with nothing of the host."),
		builtIn(restrictedV2, "Is restricted, with no capabilities, no privilege escalation and the runtime's seccomp profile.", hardened, everyone),
		builtIn("nonroot", "Is restricted, with any UID but root.", nonRoot),
		builtIn(nonrootV2, "Is restricted-v2, with any UID but root.", nonRoot, hardened, everyone),
		builtIn("anyuid", "Is restricted, with any UID.", anyUID, usableBy(clusterAdmins), func(s *SCC) { s.Priority = ptr.To[int32](10) }),
		builtIn("hostnetwork", "Is restricted, with the host's network and ports.", hostNetwork, ownGroups),
		builtIn("hostnetwork-v2", "Is restricted-v2, with the host's network and ports.", hostNetwork, ownGroups, hardened),
		builtIn("hostmount-anyuid", "Is anyuid, with host paths and NFS. It gives root on the node.", anyUID, hostPaths, nfs),
		builtIn("hostmount-anyuid-v2", "Is hostmount-anyuid, with any SELinux label.", anyUID, hostPaths, nfs, anyLabel),
		builtIn("hostaccess", "Is restricted, with the host's paths and namespaces.", hostNetwork, hostPaths, func(s *SCC) {
			s.AllowHostPID, s.AllowHostIPC = true, true
		}),
		builtIn("node-exporter", "Is for the Prometheus node exporter. It gives root on the node.", privileged, func(s *SCC) {
			s.SeccompProfiles = []string{corev1.SeccompProfileRuntimeDefault}
		}),
		builtIn("privileged", "Allows everything. It gives root on the node.", privileged,
			usableBy(clusterAdmins, user.NodesGroup, user.SystemPrivilegedGroup), func(s *SCC) {
				s.AllowHostIPC, s.AllowedCapabilities = true, []corev1.Capability{wildcard}
				s.SeccompProfiles, s.AllowedUnsafeSysctls = []string{wildcard}, []string{wildcard}
			}),
	}
}

// IsBuiltIn reports whether an SCC of this name does not count towards MaxCustom.
func IsBuiltIn(name string) bool {
	return slices.ContainsFunc(BuiltIn(), func(s *SCC) bool { return s.Name == name })
}

func builtIn(name, description string, traits ...trait) *SCC {
	s := &SCC{
		Name: name, Annotations: map[string]string{"kubernetes.io/description": description},
		RunAsUser:                securityv1.RunAsUserStrategyOptions{Type: securityv1.RunAsUserStrategyMustRunAsRange},
		SELinuxContext:           securityv1.SELinuxContextStrategyOptions{Type: securityv1.SELinuxStrategyMustRunAs},
		FSGroup:                  securityv1.FSGroupStrategyOptions{Type: securityv1.FSGroupStrategyMustRunAs},
		SupplementalGroups:       securityv1.SupplementalGroupsStrategyOptions{Type: securityv1.SupplementalGroupsStrategyRunAsAny},
		RequiredDropCapabilities: []corev1.Capability{"KILL", "MKNOD", "SETUID", "SETGID"},
		Volumes: []securityv1.FSType{
			"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
		},
		// kubectl prints a null in a column as "<no value>".
		AllowedCapabilities: []corev1.Capability{}, Groups: []string{},
	}
	for _, apply := range traits {
		apply(s)
	}
	return s
}

func usableBy(groups ...string) trait { return func(s *SCC) { s.Groups = groups } }

func hardened(s *SCC) {
	s.AllowPrivilegeEscalation, s.SeccompProfiles = new(false), []string{corev1.SeccompProfileRuntimeDefault}
	s.RequiredDropCapabilities, s.AllowedCapabilities = []corev1.Capability{allCapabilities}, []corev1.Capability{"NET_BIND_SERVICE"}
}

func nonRoot(s *SCC) {
	s.RunAsUser.Type, s.FSGroup.Type = securityv1.RunAsUserStrategyMustRunAsNonRoot, securityv1.FSGroupStrategyRunAsAny
}

func anyUID(s *SCC) {
	s.RunAsUser.Type, s.FSGroup.Type = securityv1.RunAsUserStrategyRunAsAny, securityv1.FSGroupStrategyRunAsAny
	s.RequiredDropCapabilities = []corev1.Capability{"MKNOD"}
}

func anyLabel(s *SCC) { s.SELinuxContext.Type = securityv1.SELinuxStrategyRunAsAny }

func ownGroups(s *SCC) { s.SupplementalGroups.Type = securityv1.SupplementalGroupsStrategyMustRunAs }

func hostNetwork(s *SCC) { s.AllowHostNetwork, s.AllowHostPorts = true, true }

func hostPaths(s *SCC) {
	s.AllowHostDirVolumePlugin, s.Volumes = true, append(s.Volumes, securityv1.FSTypeHostPath)
}

func nfs(s *SCC) { s.Volumes = append(s.Volumes, securityv1.FSTypeNFS) }

func privileged(s *SCC) {
	for _, apply := range []trait{anyUID, anyLabel, hostNetwork, hostPaths} {
		apply(s)
	}
	s.AllowPrivilegedContainer, s.AllowHostPID = true, true
	s.RequiredDropCapabilities, s.Volumes = nil, []securityv1.FSType{wildcard}
}
