package podsecurity

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/prose"
)

// sockets are the host paths that are there only on nodes with one of some container runtimes.
var sockets = []struct {
	pattern  string
	runtimes []string
}{
	{`/(docker|dockershim|cri-dockerd)\.sock$`, []string{"docker"}},
	// Docker runs on containerd.
	{`/containerd\.sock$|^(/var)?/run/containerd/?$`, []string{"containerd", "docker"}},
	{`/crio\.sock$|^(/var)?/run/crio/?$`, []string{"cri-o"}},
}

// SocketWarning returns the policy that warns of mounting the socket of a runtime that is not among a cluster's.
func SocketWarning(cluster string, runtimes []string) []client.Object {
	var absent []string
	for _, socket := range sockets {
		if !slices.ContainsFunc(socket.runtimes, func(runtime string) bool { return slices.Contains(runtimes, runtime) }) {
			absent = append(absent, socket.pattern)
		}
	}
	if len(runtimes) == 0 || len(absent) == 0 {
		return nil
	}
	mounted := fmt.Sprintf("%s.spec.?volumes.orValue([]).map(v, has(v.hostPath) && v.hostPath.path.matches(%s), v.hostPath.path)",
		podOf, policy.Quote(join(absent, "|", func(pattern string) string { return "(" + pattern + ")" })))
	return policy.Validating{
		Name: "banyan-runtime-sockets",
		Match: policy.Match{
			Rules:      append(workloadRules(), policy.Namespaced("", []string{"pods"}, policy.Create)),
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree},
			Conditions: []admissionv1.MatchCondition{{Name: "mounts-a-socket", Expression: "size(" + mounted + ") > 0"}},
		},
		Validations: []admissionv1.Validation{policy.Require("false", fmt.Sprintf(`"hostPath " + %s.join(", ") + %s`, mounted, policy.Quote(fmt.Sprintf(
			" belongs to a container runtime that is not there: the nodes of cluster %s run %s. Mount that runtime's socket, or do without one",
			cluster, prose.List(runtimes)))))},
	}.Warn()
}
