package sandbox

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"banyan.dev/banyan/internal/console"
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
	if err := runManager(signals.SetupSignalHandler(), args[0], args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runManager(ctx context.Context, kubeconfig string, args []string) error {
	var pages console.Options
	options := manager.Options{Console: pages.Setup}
	flags := pflag.NewFlagSet(child.Manager, pflag.ContinueOnError)
	options.AddFlags(flags)
	pages.AddFlags(flags)
	dir := flags.String("sandbox-console", "", "The folder of the sandbox whose console to serve")
	demo := flags.Bool("sandbox-demo", false, "Offer the demo's people there")
	if err := flags.Parse(args); err != nil {
		return err
	}
	options.StartLog(os.Stderr)
	if *dir != "" {
		if err := addConsole(&pages, *dir, *demo); err != nil {
			return err
		}
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	return manager.Run(ctx, config, options)
}

// StartManager starts the manager as a process of its own, with only the rights that the manifests give it.
// The program must call ServeManager. The flags are those of `banyan manager`.
func (s *Sandbox) StartManager(flags ...string) error {
	var err error
	if s.Manager, err = s.startManager(flags); err != nil {
		return err
	}
	return writeFile(s.managerPIDFile(), fmt.Appendln(nil, s.Manager.PID()))
}

func (s *Sandbox) startManager(flags []string) (*child.Process, error) {
	if s.options.ManagerProgram != "" {
		return child.Exec(s.options.ManagerProgram, child.Manager, s.folder.path, append(flags, "--kubeconfig="+s.ManagerKubeconfig())...)
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append([]string{s.ManagerKubeconfig()}, flags...)
	if s.options.Console {
		args = append(args, "--sandbox-console="+s.folder.path, fmt.Sprint("--sandbox-demo=", s.options.Demo))
	}
	return child.Start(program, child.Manager, s.folder.path, args...)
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
