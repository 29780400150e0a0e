//go:build node

// Package node installs the chart and the image on a real kubelet, and sends real packets. It needs root, on x86-64 Linux
// with cgroup v1, and the programs that .ci/run installs.
//
// The suite and its control plane run in network, mount and PID namespaces that have no way out. The node is a second
// machine inside those, with namespaces of its own, a cable to the first, and one folder that it can write to.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"banyan.dev/banyan/internal/manager"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

const (
	// dirVariable names the suite's folder, and is set only inside its namespaces.
	dirVariable = "BANYAN_TEST_NODE_DIR"

	// The two machines' addresses are set aside for documentation.
	outsideAddress = "198.51.100.1"
	nodeAddress    = "198.51.100.2"
	podRange       = "10.244.0.0/24"
)

var programs = []string{"containerd", "ctr", "runc", "kubelet", "kube-proxy", "kube-router", "ip", "iptables", "ipset", "busybox", "helm", "traefik"}

func TestMain(m *testing.M) {
	var err error
	if dir := os.Getenv(dirVariable); dir == "" {
		err = runApart()
	} else if err = enter(dir); err == nil {
		manager.LogTo(io.Discard, 0)
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runApart runs the suite again in its own namespaces, and fails if the machine is then not as it was.
func runApart() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return err
		}
	}
	before, err := describeHost()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "banyan-node-")
	if err != nil {
		return err
	}
	// Building may need modules, which cannot be fetched from inside.
	if _, err := h.Servers(); err != nil {
		return err
	}
	if err := buildImages(ctx, dir); err != nil {
		return err
	}

	suite := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	suite.Stdout, suite.Stderr, suite.Env = os.Stdout, os.Stderr, append(os.Environ(), dirVariable+"="+dir)
	suite.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
	err = errors.Join(suite.Run(), removeCgroups(filepath.Base(dir)))

	after, describing := describeHost()
	if change := gocmp.Diff(before, after); describing != nil || change != "" {
		err = errors.Join(err, describing, fmt.Errorf("the suite has changed this machine:\n%s", change))
	}
	if err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

// enter sets up the suite's side: a switch for the node's cable, with routes to its pods and Services.
func enter(dir string) error {
	if os.Getpid() != 1 {
		return errors.New("these are no new namespaces; unset " + dirVariable)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return err
	}
	return cmp.Or(syscall.Mount("proc", "/proc", "proc", 0, ""), joinCgroups(filepath.Base(dir)), ip(
		"link set lo up",
		"link add lan address 02:00:00:00:00:01 up type bridge",
		"address add "+outsideAddress+"/24 dev lan",
		"route add "+podRange+" via "+nodeAddress,
		"route add "+sandbox.ServiceRange+" via "+nodeAddress))
}

func ip(commands ...string) error {
	for _, command := range commands {
		if _, err := run(context.Background(), "ip", strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output), nil
}
