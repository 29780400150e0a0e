package cli

import (
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/manager"
)

func init() { registerCommand(managerCommand) }

// logged is an error that is in a log already, where a line of plain text does not belong.
type logged struct{ error }

func (l logged) Unwrap() error { return l.error }

func managerCommand(s *session) *cobra.Command {
	var options manager.Options
	var verbosity int
	var logJSON bool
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
			// A timeout would cut every watch short, and warnings belong in the log.
			config.Timeout, config.WarningHandlerWithContext = 0, nil
			if logJSON {
				manager.LogJSONTo(s.ErrOut, verbosity)
			} else {
				manager.LogTo(s.ErrOut, verbosity)
			}
			if err := manager.Run(command.Context(), config, options); err != nil {
				if logJSON {
					log.Log.Error(err, "The manager has stopped")
					return logged{failure{err}}
				}
				return failure{err}
			}
			return nil
		},
	}
	flags := command.Flags()
	options.AddFlags(flags)
	flags.IntVarP(&verbosity, "verbosity", "v", 0, "How much to log; from 1, every write")
	flags.BoolVar(&logJSON, "log-json", false, "Log one JSON object on each line, in place of key=value pairs")
	return command
}
