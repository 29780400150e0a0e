// Command banyan-manager is `banyan manager` without the console, in a program a third of the size.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"banyan.dev/banyan/internal/manager"
)

func main() {
	if err := run(signals.SetupSignalHandler(), os.Args[1:], os.Stderr); err != nil && !errors.Is(err, pflag.ErrHelp) {
		log.Log.Error(err, "The manager has stopped")
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	var options manager.Options
	var overrides clientcmd.ConfigOverrides
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	flags := pflag.NewFlagSet("banyan-manager", pflag.ContinueOnError)
	flags.SetOutput(out)
	flags.StringVar(&files.ExplicitPath, "kubeconfig", "", "The hub's kubeconfig (default: $KUBECONFIG, or in a pod its ServiceAccount)")
	flags.StringVar(&overrides.CurrentContext, "context", "", "The hub's context in that file")
	options.AddFlags(flags)
	err := flags.Parse(args)
	options.StartLog(out)
	switch {
	case slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--console-") }):
		return errors.New("banyan-manager has no console; run `banyan manager`, or pack the image from ./cmd/banyan")
	case err != nil:
		return err
	// The chart names the command, so that it runs an image of either program.
	case flags.NArg() > 0 && !slices.Equal(flags.Args(), []string{"manager"}):
		return fmt.Errorf("banyan-manager has no command %q; that takes the program banyan", strings.Join(flags.Args(), " "))
	}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &overrides).ClientConfig()
	if err != nil {
		return err
	}
	return manager.Run(ctx, config, options)
}
