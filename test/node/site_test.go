//go:build node

package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// A site is a control plane with one real node.
type site struct {
	*h.Fleet
	// disk holds the node's images, state and logs.
	disk string
	init *exec.Cmd
}

func startSite(t *testing.T) *site {
	s := &site{disk: os.Getenv(dirVariable)}
	s.Fleet = h.Bare(t, filepath.Join(s.disk, "control-plane"), outsideAddress)
	for file, identity := range map[string][]string{"kubelet": {"system:node:node", "system:nodes"}, "network": {"network", "system:masters"}} {
		kubeconfig, err := s.Hub.KubeconfigFor(identity[0], identity[1])
		h.Must(t, err)
		h.Must(t, os.WriteFile(filepath.Join(s.disk, file+".kubeconfig"), kubeconfig, 0o600))
	}
	for _, folder := range []string{"lib", "log"} {
		h.Must(t, os.Mkdir(filepath.Join(s.disk, folder), 0o755))
	}
	t.Cleanup(func() {
		if t.Failed() {
			s.logWarnings(t)
		}
	})
	s.boot(t)
	h.Eventually(t, func() error {
		node := theNode()
		if err := h.Read(t.Context(), s.Hub.Client, node); err != nil || len(node.Spec.Taints) == 0 {
			return err
		}
		return fmt.Errorf("the node is not ready: %v", node.Status.Conditions)
	})
	return s
}

func theNode() *corev1.Node { return &corev1.Node{Name: "node"} }

// boot starts the node, which runs until cutPower or the end of the suite's PID namespace.
func (s *site) boot(t *testing.T) {
	s.init = exec.CommandContext(context.Background(), "sh", "boot.sh", s.disk)
	s.init.Dir, s.init.Stderr = "testdata", os.Stderr
	s.init.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"NODE_ADDRESS=" + nodeAddress, "OUTSIDE_ADDRESS=" + outsideAddress, "POD_RANGE=" + podRange, "SERVICE_RANGE=" + sandbox.ServiceRange,
	}
	s.init.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWCGROUP | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	plugged, err := s.init.StdinPipe()
	h.Must(t, err)
	h.Must(t, s.init.Start())
	h.Must(t, ip(fmt.Sprint("link add cable master lan up type veth peer name eth0 address 02:00:00:00:00:02 netns ", s.init.Process.Pid)))
	h.Must(t, plugged.Close())
}

// cutPower ends every process of the node at once, and with them its mounts, interfaces and packet filters.
func (s *site) cutPower(t *testing.T) {
	h.Must(t, ip("link delete cable"))
	h.Must(t, s.init.Process.Kill())
	_ = s.init.Wait()
	// These alone outlast the namespaces, and the next kubelet would wait on each.
	h.Must(t, removeCgroups("k8s.io"))
}

// pods leaves out those that are being deleted.
func (s *site) pods(t *testing.T, options ...client.ListOption) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	h.Must(t, s.Hub.Client.List(t.Context(), &pods, options...))
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func (s *site) logWarnings(t *testing.T) {
	var events corev1.EventList
	h.Must(t, s.Hub.Client.List(context.Background(), &events, client.MatchingFields{"type": corev1.EventTypeWarning}))
	for _, event := range events.Items {
		// The cluster has no DNS and no metrics server.
		if event.Reason != "MissingClusterDNS" && event.InvolvedObject.Kind != "HorizontalPodAutoscaler" {
			t.Logf("%s/%s: %s", event.Namespace, event.InvolvedObject.Name, event.Message)
		}
	}
}
