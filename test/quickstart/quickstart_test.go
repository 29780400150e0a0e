//go:build kubectl

// Package quickstart follows the README with the installed programs and the kubectl on the PATH, outside the checkout.
package quickstart

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "banyan.dev/banyan/test/harness"
)

// terminal runs commands in an empty folder, with the installed programs on the PATH.
type terminal struct {
	t        *testing.T
	bin, dir string
}

func (term terminal) command(line string) *exec.Cmd {
	command := exec.CommandContext(term.t.Context(), "sh", "-c", "exec "+line)
	command.Dir = term.dir
	command.Env = append(os.Environ(), "PATH="+term.bin+":"+os.Getenv("PATH"), "KUBECONFIG="+term.file("kubeconfig"), "KUBECACHEDIR="+term.dir)
	return command
}

func (term terminal) file(name string) string { return filepath.Join(term.dir, ".sandbox", name) }

// try is nil if a command ends with this status and prints all these parts.
func (term terminal) try(status int, line string, parts ...string) error {
	command := term.command(line)
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(string(output), part) }) {
		return fmt.Errorf("%s: want status %d and %q, got %s:\n%s", line, status, parts, command.ProcessState, output)
	}
	return nil
}

func (term terminal) run(status int, line string, parts ...string) {
	term.t.Helper()
	h.Must(term.t, term.try(status, line, parts...))
}

// start returns when a sandbox has said that it is ready.
func (term terminal) start(flags string) *exec.Cmd {
	term.t.Helper()
	sandbox := term.command("banyan-sandbox " + flags)
	sandbox.Stderr = os.Stderr
	output, err := sandbox.StdoutPipe()
	h.Must(term.t, err)
	h.Must(term.t, sandbox.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if term.t.Log(lines.Text()); strings.HasPrefix(lines.Text(), "ready") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return sandbox
		}
	}
	term.t.Fatalf("the sandbox ended before it was ready: %v", sandbox.Wait())
	return nil
}

// end signals a sandbox, and checks that its API servers end with it.
func (term terminal) end(sandbox *exec.Cmd, signal syscall.Signal) {
	term.t.Helper()
	files, err := filepath.Glob(term.file("*.pid"))
	h.Must(term.t, err)
	if len(files) < 3 {
		term.t.Fatalf("the pid files are %v", files)
	}
	var pids []int
	for _, file := range files {
		text, err := os.ReadFile(file)
		h.Must(term.t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		h.Must(term.t, err)
		pids = append(pids, pid)
	}
	h.Must(term.t, sandbox.Process.Signal(signal))
	h.Must(term.t, sandbox.Wait())
	for _, pid := range pids {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			term.t.Errorf("process %d outlives the sandbox", pid)
		}
	}
}

func TestQuickstart(t *testing.T) {
	term := terminal{t: t, bin: t.TempDir(), dir: t.TempDir()}
	install := exec.CommandContext(t.Context(), "go", "install", "../../cmd/...")
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+term.bin), os.Stderr
	h.Must(t, install.Run())

	sandbox := term.start("")
	term.run(0, "kubectl version", "Server Version: v1.")
	term.run(0, "kubectl get clusters,tenants", "east", "west", "PARENT", "payments")
	term.run(0, "kubectl explain grant.spec.role", "An owner is admin")
	term.run(2, "banyan-sandbox", "another sandbox is running")
	for namespace, claim := range map[string]string{"checkout": "api", "shop": "web"} {
		inEast := "kubectl --context retail-lead@east -n " + namespace
		term.run(0, inEast+" wait appclaim/"+claim+" --for=condition=Ready --timeout=90s")
		term.run(0, inEast+" get appclaim/"+claim+" -o jsonpath={.status.url}", "https://"+claim+"-"+namespace+".")
		term.run(0, inEast+" get pods", claim+"-", "Running")
	}

	term.run(0, "kubectl --context payments-lead@east create namespace refunds")
	h.Eventually(t, func() error {
		return term.try(0, "kubectl --context payments-dev@east -n refunds create deployment api --image=nginx")
	})
	term.run(0, "kubectl --context payments-dev@east -n refunds wait deployment/api --for=condition=Available --timeout=90s")
	term.run(1, "kubectl --context analyst@east -n refunds get pods", "Forbidden")
	h.Eventually(t, func() error { return term.try(0, "kubectl banyan --context payments-lead@hub namespaces", "refunds") })
	term.run(0, "banyan --context payments-lead@hub tree", "payments")
	example, err := filepath.Abs("../../examples/team.yaml")
	h.Must(t, err)
	term.run(0, "kubectl --context retail-lead@hub create -f '"+example+"'")
	term.run(0, "kubectl --context retail-lead@hub -n banyan-loyalty wait space/points --for=condition=Ready --timeout=90s")

	h.Must(t, filepath.WalkDir(term.file(""), func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := entry.Info(); err == nil && statErr == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
	term.end(sandbox, syscall.SIGINT)

	sandbox = term.start("--no-manager")
	term.run(0, "kubectl --context payments-dev@east -n refunds get deployment api")
	term.run(1, "kubectl --kubeconfig .sandbox/manager.kubeconfig auth can-i delete tenants", "no")
	manager := term.command("banyan manager --kubeconfig .sandbox/manager.kubeconfig")
	h.Must(t, manager.Start())
	h.Eventually(t, func() error { return term.try(0, "banyan --context payments-lead@hub create namespace ledger") })
	term.run(0, "kubectl --context payments-dev@west -n ledger get pods")
	h.Must(t, errors.Join(manager.Process.Signal(syscall.SIGTERM), manager.Wait()))
	term.end(sandbox, syscall.SIGTERM)
}
