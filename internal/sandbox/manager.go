package sandbox

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"banyan.dev/banyan/internal/manager"
	"banyan.dev/banyan/internal/sandbox/child"
)

const restartDelay = 2 * time.Second

// ServeManager runs the manager and exits, if a sandbox started this process to be one. Otherwise it returns.
func ServeManager() {
	args, ok := child.Became(child.Manager)
	if !ok {
		return
	}
	manager.LogTo(os.Stderr, 0)
	if err := runManager(signals.SetupSignalHandler(), args[0]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runManager(ctx context.Context, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	return manager.Run(ctx, config, manager.Options{})
}

// StartManager starts the manager as a process of its own, with only the rights that the manifests give it.
// The program must call ServeManager.
func (s *Sandbox) StartManager() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if s.Manager, err = child.Start(program, child.Manager, s.folder.path, s.ManagerKubeconfig()); err != nil {
		return err
	}
	return writeFile(s.managerPIDFile(), fmt.Appendln(nil, s.Manager.PID()))
}

// Supervise returns when ctx ends. Until then it starts the manager again whenever that gives up, as it does
// when the hub is away for long. One that somebody killed stays dead, so that an outage can be tried.
func (s *Sandbox) Supervise(ctx context.Context) error {
	for s.Manager != nil && s.Manager.Failed(ctx) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartDelay):
		}
		if err := s.StartManager(); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

func (s *Sandbox) managerPIDFile() string { return s.folder.file("manager.pid") }
