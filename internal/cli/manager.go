package cli

import (
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/console"
	"banyan.dev/banyan/internal/manager"
)

func init() { registerCommand(managerCommand) }

// logged is an error that is in a log already, where a line of plain text does not belong.
type logged struct{ error }

func (l logged) Unwrap() error { return l.error }

func managerCommand(s *session) *cobra.Command {
	var pages console.Options
	options := manager.Options{Console: pages.Setup}
	command := &cobra.Command{
		Use:     "manager",
		Short:   "Run the controllers and the webhook",
		Long:    "Run the controllers and the webhook against the hub, until a signal ends them. In a pod it needs no kubeconfig.",
		GroupID: groupFleet,
		Args:    takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := s.config()
			if err != nil {
				return err
			}
			options.StartLog(s.ErrOut)
			if err := manager.Run(command.Context(), config, options); err != nil {
				if options.LogJSON {
					log.Log.Error(err, "The manager has stopped")
					return logged{failure{err}}
				}
				return failure{err}
			}
			return nil
		},
	}
	options.AddFlags(command.Flags())
	pages.AddFlags(command.Flags())
	return command
}
