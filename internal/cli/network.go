package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
)

func init() { registerCommand(networkCommand) }

func networkCommand(s *session) *cobra.Command {
	return parentOf(&cobra.Command{
		Use:   "network",
		Short: "Say who reaches a tenant or a namespace, and find out why a call hangs",
		Long: `Say who reaches a tenant or a namespace, and find out why a call hangs.

A NAME is a tenant or, failing that, a namespace; TENANT/NAMESPACE is always a namespace.
A tenant is changed by the owners of its parent, and a namespace by those of its tenant.`,
		GroupID: groupChange,
	}, isolateCommand(s), networkJoinCommand(s), globalCommand(s), allowCommand(s), defaultDenyCommand(s), networkCheckCommand(s))
}

// editing makes a command of a change to the parties that its arguments name.
func (s *session) editing(command *cobra.Command, change func(ctx context.Context, edit *networkEdit, named []*network.Party) error) *cobra.Command {
	edit := &networkEdit{writer: &writer{session: s}}
	command.Args = takes(1, -1)
	command.ValidArgsFunction = candidates(s.completeTenants).complete
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		named, err := edit.find(ctx, args...)
		if err != nil {
			return err
		}
		if err := change(ctx, edit, named); err != nil {
			return err
		}
		return edit.commit(ctx)
	}
	edit.addFlags(command)
	return command
}

func isolateCommand(s *session) *cobra.Command {
	var eachNamespace bool
	command := s.editing(&cobra.Command{
		Use:   "isolate NAME...",
		Short: "Undo joins, allowFrom and Global; set a namespace apart from its tenant",
		Example: `  banyan network isolate payments
  banyan network isolate payments/vault`,
	}, func(ctx context.Context, edit *networkEdit, named []*network.Party) error {
		for _, party := range named {
			edit.parties(ctx).Isolate(party)
			if eachNamespace {
				*party.Isolation = v1alpha1.IsolationNamespace
			}
			edit.noteInherited(party)
		}
		return nil
	})
	command.Flags().BoolVar(&eachNamespace, "each-namespace", false, "Also separate a tenant's namespaces from each other")
	return command
}

func networkJoinCommand(s *session) *cobra.Command {
	var to string
	command := s.editing(&cobra.Command{
		Use:   "join --to TARGET NAME...",
		Short: "Have tenants or namespaces reach each other, the target and all that it is joined to",
		Long: `Have tenants or namespaces reach each other, the target and all that it is joined to.

They leave those that they were joined to before. To join a Global target is to become Global.
It takes the right to change every side; 'allow' opens one side alone.`,
		Example: `  banyan network join --to payments billing`,
	}, func(ctx context.Context, edit *networkEdit, named []*network.Party) error {
		if to == "" {
			return errors.New("name what to join with --to")
		}
		target, err := edit.find(ctx, to)
		if err == nil {
			edit.parties(ctx).Join(target[0], named...)
		}
		return err
	})
	command.Flags().StringVar(&to, "to", "", "The tenant or namespace to join")
	completeFlag(command, "to", s.completeTenants)
	return command
}

func globalCommand(s *session) *cobra.Command {
	return s.editing(&cobra.Command{
		Use:     "global NAME...",
		Short:   "Have tenants or namespaces reach and be reached by all, as only a platform admin may",
		Example: `  banyan network global observability`,
	}, func(_ context.Context, _ *networkEdit, named []*network.Party) error {
		for _, party := range named {
			*party.Isolation = v1alpha1.IsolationGlobal
		}
		return nil
	})
}

func allowCommand(s *session) *cobra.Command {
	var from []string
	var remove bool
	command := s.editing(&cobra.Command{
		Use:   "allow NAME... --from CALLER",
		Short: "Let another subtree or namespace in, one way",
		Example: `  banyan network allow checkout --from storefront
  banyan network allow checkout --from storefront/shop --remove`,
	}, func(ctx context.Context, edit *networkEdit, named []*network.Party) error {
		if len(from) == 0 {
			return errors.New("name the caller with --from, as TENANT or TENANT/NAMESPACE")
		}
		for _, name := range from {
			// The receiver need not see the caller.
			caller, err := edit.peer(ctx, name)
			if errors.As(err, &finding{}) {
				caller = v1alpha1.Peer(name)
			} else if err != nil {
				return err
			}
			for _, party := range named {
				if remove {
					party.Disallow(caller)
				} else {
					party.Allow(caller)
				}
			}
		}
		return nil
	})
	command.Flags().StringSliceVar(&from, "from", nil, "The callers, each as TENANT or TENANT/NAMESPACE")
	command.Flags().BoolVar(&remove, "remove", false, "Stop letting them in")
	return command
}

func defaultDenyCommand(s *session) *cobra.Command {
	var off bool
	command := s.editing(&cobra.Command{
		Use:   "default-deny NAMESPACE...",
		Short: "Let into a namespace only what its own NetworkPolicies let in",
		Long: `Let into a namespace only what its own NetworkPolicies let in.

Gateways, load balancers and monitoring still reach the pods that are labelled ` + v1alpha1.ExposedLabel + `=true.`,
		Example: `  banyan network default-deny payments/checkout`,
	}, func(_ context.Context, edit *networkEdit, named []*network.Party) error {
		for _, party := range named {
			own, ok := edit.drafts[party.Name].after.(*v1alpha1.NamespaceNetwork)
			if !ok {
				return fmt.Errorf("%s is a tenant; name a namespace, as %[1]s/NAMESPACE", party.Name)
			}
			own.Spec.DefaultDeny = !off
		}
		return nil
	})
	command.Flags().BoolVar(&off, "off", false, "Let in again all that the namespace's isolation allows")
	return command
}
