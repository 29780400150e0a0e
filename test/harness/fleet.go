// Package harness starts real clusters for tests, with the sandbox's own code, and words what tests expect of them.
package harness

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"banyan.dev/banyan/internal/manager"
	"banyan.dev/banyan/internal/sandbox"
)

// Fleet is a running sandbox. East is labelled env=prod and West env=dev; a fleet with fewer members lacks them.
type Fleet struct {
	*sandbox.Sandbox
	Hub, East, West *sandbox.Cluster
}

var shared struct {
	members int
	once    sync.Once
	fleet   *Fleet
	err     error
}

// Main is a test package's TestMain. The fleet that Shared gives has this many members.
func Main(m *testing.M, members int) {
	sandbox.ServeManager()
	manager.LogTo(io.Discard, 0)
	shared.members = members
	// These tests mostly wait, so more of them can run at once than there are cores. A -parallel flag still wins.
	_ = flag.Set("test.parallel", "6")
	code := m.Run()
	if shared.fleet != nil {
		shared.fleet.Stop()
		if code == 0 {
			_ = os.RemoveAll(shared.fleet.Dir())
		} else {
			fmt.Println("The fleet's logs are in", shared.fleet.Dir())
		}
	}
	os.Exit(code)
}

// Shared returns the package's one fleet, and starts it on first use. Tests keep apart by using names from Name.
// One that stops the manager or changes a cluster must not be parallel, and must put things back.
func Shared(tb testing.TB) *Fleet {
	tb.Helper()
	shared.once.Do(func() {
		var dir string
		if dir, shared.err = os.MkdirTemp("", "banyan-test-"); shared.err == nil { //nolint:usetesting // It outlives the test.
			shared.fleet, shared.err = start(sandbox.Options{Dir: dir, Members: shared.members, Manager: true, Audit: isTest(tb)})
		}
	})
	Must(tb, shared.err)
	return shared.fleet
}

// New starts a fleet for one test. A benchmark's runs banyan-manager, built as for the image, so that its memory is what users get.
func New(tb testing.TB, members int) *Fleet {
	tb.Helper()
	options := sandbox.Options{Dir: tb.TempDir(), Members: members, Manager: true, Audit: isTest(tb)}
	if !isTest(tb) {
		options.ManagerProgram = build(tb, "banyan-manager", []string{"CGO_ENABLED=0"}, "-trimpath", "-ldflags=-s -w")
	}
	fleet, err := start(options)
	Must(tb, err)
	tb.Cleanup(func() {
		fleet.Stop()
		if log, err := os.ReadFile(fleet.Manager.Log); tb.Failed() && err == nil {
			tb.Logf("the end of the manager's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return fleet
}

// Build compiles one of Banyan's programs for one test, and returns its path.
func Build(tb testing.TB, name string) string {
	tb.Helper()
	return build(tb, name, nil)
}

func build(tb testing.TB, name string, environment []string, flags ...string) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), name)
	command := exec.CommandContext(tb.Context(), "go", slices.Concat([]string{"build", "-o", program}, flags, []string{"banyan.dev/banyan/cmd/" + name})...)
	command.Env = append(os.Environ(), environment...)
	if out, err := command.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", name, err, out)
	}
	return program
}

// isTest is false for a benchmark, in which an audit log would slow the manager's writes alone.
func isTest(tb testing.TB) bool {
	_, ok := tb.(*testing.T)
	return ok
}

// Servers returns the program that serves etcd and Kubernetes, out of the go command's cache.
var Servers = sync.OnceValues(func() (string, error) {
	// The test packages take turns, by a lock on the folder that holds them all. Otherwise one would start
	// the program while another is still writing it.
	lock, err := os.Open("..")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	command := exec.CommandContext(context.Background(), "go", "tool", "-n", "servers")
	command.Stderr = os.Stderr
	path, err := command.Output()
	return strings.TrimSpace(string(path)), err
})

func start(options sandbox.Options) (_ *Fleet, err error) {
	if options.Servers, err = Servers(); err != nil {
		return nil, fmt.Errorf("building the servers: %w", err)
	}
	options.Progress = func(string) {}
	running, err := sandbox.Start(context.Background(), options)
	if err != nil {
		return nil, err
	}
	clusters := append(append([]*sandbox.Cluster{}, running.Clusters...), nil, nil)
	return &Fleet{Sandbox: running, Hub: clusters[0], East: clusters[1], West: clusters[2]}, nil
}
