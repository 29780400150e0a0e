// Package servers links etcd and the Kubernetes control plane into a program. It is slow to build, so only
// banyan-sandbox and the tests' server binary import it.
package servers

import (
	"fmt"
	"net/url"
	"os"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/server/v3/embed"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	controllermanager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"

	"banyan.dev/banyan/internal/sandbox/child"
)

// Serve runs a server and exits, if a sandbox started this process to be one. Otherwise it returns.
func Serve() {
	commands := map[string]func() *cobra.Command{
		child.Etcd:              etcdCommand,
		child.APIServer:         apiserver.NewAPIServerCommand,
		child.ControllerManager: controllermanager.NewControllerManagerCommand,
		child.Scheduler:         func() *cobra.Command { return scheduler.NewSchedulerCommand() },
	}
	for role, newCommand := range commands {
		if args, ok := child.Became(role); ok {
			if err := stampVersion(); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
			command := newCommand()
			command.SetArgs(args)
			os.Exit(cli.Run(command))
		}
	}
}

func etcdCommand() *cobra.Command {
	return &cobra.Command{
		Use:  "etcd DATA-DIR CLIENT-URL",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			address, err := url.Parse(args[1])
			if err != nil {
				return err
			}
			config := embed.NewConfig()
			config.Dir, config.LogLevel = args[0], "warn"
			config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{*address}, []url.URL{*address}
			config.ListenPeerUrls = nil
			// The only member votes for itself, so it need not wait long to do so.
			config.TickMs, config.ElectionMs = 50, 250
			etcd, err := embed.StartEtcd(config)
			if err != nil {
				return err
			}
			defer etcd.Close()
			select {
			case <-genericapiserver.SetupSignalHandler():
				return nil
			case err := <-etcd.Err():
				return err
			}
		},
	}
}
