// Command banyan-sandbox runs a hub and its members on this machine, with the manager and a demo company.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/internal/manager"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/sandbox/servers"
)

func main() {
	servers.Serve()
	sandbox.ServeManager()

	// The clients' own retries are of no interest here; each server has its log in the folder.
	manager.LogTo(io.Discard, 0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := command().ExecuteContext(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if err != nil && !interrupted {
		fmt.Fprintln(os.Stderr, "banyan-sandbox:", err)
		os.Exit(2)
	}
}

func command() *cobra.Command {
	var options sandbox.Options
	var noDemo, noManager bool
	command := &cobra.Command{
		Use:   "banyan-sandbox",
		Short: "Run a hub and its members on this machine",
		Long: `Run a hub and its members on this machine, on loopback, until Ctrl-C.

Each cluster is a real etcd, API server, controller manager and scheduler. Its nodes are
simulated: pods are reported as running, but no container runs.`,
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Demo, options.Manager, options.Routes, options.Console = !noDemo, !noManager, true, true
			return run(command.Context(), options, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Dir, "dir", ".sandbox", "the folder for kubeconfigs, logs and state, which survives a restart")
	flags.IntVar(&options.Members, "members", 2, "how many clusters join the hub")
	flags.BoolVar(&noDemo, "no-demo", false, "load no demo company")
	flags.BoolVar(&noManager, "no-manager", false, "leave it to you to run 'banyan manager --kubeconfig DIR/manager.kubeconfig'")
	return command
}

func run(ctx context.Context, options sandbox.Options, out io.Writer) (err error) {
	if options.Servers, err = os.Executable(); err != nil {
		return err
	}
	began := time.Now()
	options.Progress = func(step string) { fmt.Fprintf(out, "%5.1fs  %s\n", time.Since(began).Seconds(), step) }
	running, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	defer running.Stop()

	fmt.Fprintf(out, "ready in %.1fs. The control planes are real; the nodes are simulated, so no container runs.\n\n", time.Since(began).Seconds())
	if options.Manager {
		fmt.Fprintf(out, "In a browser, this link signs you in to the console:\n\n  %s\n\n", running.ConsoleLink())
	}
	fmt.Fprintf(out, "In another terminal:\n\n  export KUBECONFIG=%s\n", shellQuote(running.Kubeconfig()))
	if !options.Manager {
		fmt.Fprintf(out, "  banyan manager --kubeconfig %s &\n", shellQuote(running.ManagerKubeconfig()))
	}
	fmt.Fprint(out, "  kubectl get clusters,tenants\n")
	if options.Demo && options.Members > 0 {
		printTour(out)
	}
	fmt.Fprintf(out, "\nCtrl-C stops everything. State and logs stay in %s.\n", running.Dir())
	return running.Supervise(ctx)
}

func printTour(out io.Writer) {
	fmt.Fprint(out, `  kubectl --context payments-lead@east create namespace refunds
  kubectl --context payments-dev@east -n refunds create deployment api --image=nginx
  kubectl --context analyst@east -n refunds get pods    # refused: another team
  banyan --context payments-lead@hub tree

Each cluster's name is an admin's context. The demo's people have a context NAME@CLUSTER:

`)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, persona := range sandbox.Personas {
		fmt.Fprintf(table, "  %s\t%s\n", persona.User, persona.About)
	}
	_ = table.Flush()
}

func shellQuote(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }
