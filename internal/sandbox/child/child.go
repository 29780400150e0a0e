// Package child starts a program again in one role, as a process that cannot outlive its parent.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// The roles that a sandbox starts.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Manager           = "banyan-manager"
)

const (
	marker    = "serve"
	stopGrace = 3 * time.Second
)

// Became reports whether Start made this process for a role, and returns its arguments.
// The process then exits when its parent does, however that ends.
func Became(role string) (args []string, ok bool) {
	if len(os.Args) < 3 || os.Args[1] != marker || os.Args[2] != role {
		return nil, false
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	return os.Args[3:], true
}

// Process is a running child.
type Process struct {
	Role string
	// Log is the file that takes its output.
	Log string

	command *exec.Cmd
	exited  chan struct{}
}

// Start runs a program in a role, in a folder that also takes its log.
func Start(program, role, dir string, args ...string) (*Process, error) {
	return Exec(program, role, dir, append([]string{marker, role}, args...)...)
}

// Exec is Start for a program that does not call Became, and so has to end by itself if its parent is killed.
func Exec(program, role, dir string, args ...string) (*Process, error) {
	p := &Process{Role: role, Log: filepath.Join(dir, role+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p.command = exec.Command(program, args...) //nolint:noctx // Stop ends it, in order.
	p.command.Dir, p.command.Stdout, p.command.Stderr = dir, log, log
	// Its own group keeps a terminal's Ctrl-C from it, so that the parent can stop its children in order.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The pipe is never written to. It closes when this process ends.
	if _, err := p.command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", role, err)
	}
	go func() {
		_ = p.command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Err is nil while the process runs.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s has exited (%s); see %s", p.Role, p.command.ProcessState, p.Log)
	default:
		return nil
	}
}

// Failed waits until the process has ended or ctx has, and reports whether it gave up by itself.
func (p *Process) Failed(ctx context.Context) bool {
	select {
	case <-p.exited:
		return p.command.ProcessState.ExitCode() > 0
	case <-ctx.Done():
		return false
	}
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal syscall.Signal) error {
	if err := p.command.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// Kill ends the process at once, and returns when it has.
func (p *Process) Kill() {
	_ = p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Stop gives the process a moment to end by itself, and returns when it has ended.
func (p *Process) Stop() {
	_ = p.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
		p.Kill()
	}
}
