// Package cli is the banyan command. It acts with the caller's own rights.
//
// Each file adds its part from an init function: a command with registerCommand, a section of `describe` with
// registerSection, or a column of `tree` with registerColumn.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
)

// The exit statuses.
const (
	ExitFine    = 0
	ExitFinding = 1
	ExitFailure = 2
)

// The headings of the help's list of commands.
const (
	groupSee    = "see"
	groupChange = "change"
	groupFleet  = "fleet"
)

var commands []func(*session) *cobra.Command

// registerCommand adds a command below the root. Its GroupID is one of the groups above.
func registerCommand(command func(*session) *cobra.Command) { commands = append(commands, command) }

// Main runs the program and exits.
func Main() {
	// The clients log the errors that they also return.
	klog.LogToStderr(false)
	klog.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the program at once.
	os.Exit(Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}

// Run runs a command line, which begins with the program's name, and returns the exit status.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	root, args := newRoot(newSession(streams)), argv[1:]
	switch strings.TrimSuffix(filepath.Base(argv[0]), ".exe") {
	case "kubectl-banyan":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl banyan"}
		showAsPlugin(root)
	case "kubectl_complete-banyan":
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return ExitFine
	}
	if errors.As(err, &logged{}) {
		return exitStatus(err)
	}
	for line := range strings.Lines("banyan: " + err.Error()) {
		fmt.Fprintln(streams.ErrOut, plain(strings.TrimSpace(line)))
	}
	return exitStatus(err)
}

func newRoot(s *session) *cobra.Command {
	root := &cobra.Command{
		Use:   "banyan",
		Short: "Share a fleet of Kubernetes clusters among a tree of tenants",
		Long: `Share a fleet of Kubernetes clusters among a tree of tenants.

Commands talk to the hub, with your own rights.
Exit status: 0 fine, 1 a finding or a refusal, 2 the job could not be done.`,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Left out, these flags widen a change or have it inferred. An unset shell variable must do neither.
			for _, name := range []string{"tenant", "role"} {
				if flag := command.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
					return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
				}
			}
			return nil
		},
	}
	root.SetIn(s.In)
	root.SetOut(s.Out)
	root.SetErr(s.ErrOut)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupSee, Title: "See the tree:"},
		&cobra.Group{ID: groupChange, Title: "Change it:"},
		&cobra.Group{ID: groupFleet, Title: "Run the fleet:"})
	s.addFlags(root)
	for _, command := range commands {
		root.AddCommand(command(s))
	}
	return root
}

func showAsPlugin(command *cobra.Command) {
	command.Example = strings.ReplaceAll(command.Example, " banyan ", " kubectl banyan ")
	for _, below := range command.Commands() {
		showAsPlugin(below)
	}
}

// parentOf returns a command that only holds others. Unlike cobra's own, it fails on a name that is none of them.
func parentOf(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	command.AddCommand(children...)
	return command
}

// takes checks the number of arguments, and shows the usage if it is wrong. A negative most is no limit.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || (most >= 0 && len(args) > most) {
			return fmt.Errorf("usage: %s", command.UseLine())
		}
		return nil
	}
}

// finding is an answer of "no", as opposed to a failure to get an answer.
type finding struct{ error }

// findingf returns an error that ends the program with ExitFinding.
func findingf(format string, args ...any) error { return finding{fmt.Errorf(format, args...)} }

// failure ends the program with ExitFailure, even if its cause is an API server's refusal.
type failure struct{ error }

func exitStatus(err error) int {
	if errors.As(err, &finding{}) || apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return ExitFinding
	}
	return ExitFailure
}
