package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

// session is one run of the program: its streams, and what it has asked of the hub so far.
type session struct {
	genericiooptions.IOStreams

	flags          *genericclioptions.ConfigFlags
	requestTimeout time.Duration

	hubClient client.Client
	seen      *view.View
	warned    sync.Map
}

func newSession(streams genericiooptions.IOStreams) *session {
	return &session{IOStreams: streams, flags: &genericclioptions.ConfigFlags{
		KubeConfig: new(string), Context: new(string), Impersonate: new(string), ImpersonateGroup: new([]string),
	}}
}

func (s *session) addFlags(root *cobra.Command) {
	s.flags.AddFlags(root.PersistentFlags())
	root.PersistentFlags().DurationVar(&s.requestTimeout, "request-timeout", 30*time.Second, "How long one request may take; 0 for no limit")
	completeFlag(root, "context", s.completeContexts)
}

// config is the caller's way to the hub.
func (s *session) config() (*rest.Config, error) { return s.configFrom(s.flags) }

func (s *session) configFrom(flags *genericclioptions.ConfigFlags) (*rest.Config, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// Like kubectl, the library falls back on localhost:8080, where no hub is.
	if config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no cluster is configured; set KUBECONFIG, or pass --kubeconfig and --context")
	}
	// In a pod with no kubeconfig, the library drops --as and would act with all of the pod's rights.
	if config.Impersonate.UserName == "" && flags.Impersonate != nil {
		config.Impersonate.UserName, config.Impersonate.Groups = *flags.Impersonate, *flags.ImpersonateGroup
	}
	config.UserAgent, config.QPS, config.Timeout, config.WarningHandlerWithContext = "banyan", -1, s.requestTimeout, s
	return config, nil
}

// HandleWarningHeaderWithContext shows what an API server or Banyan's webhook warns of, once.
func (s *session) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if _, repeated := s.warned.LoadOrStore(text, true); !repeated {
		s.notef("Warning: %s", text)
	}
}

// hub returns the caller's client for the hub.
func (s *session) hub(ctx context.Context) (client.Client, error) {
	if s.hubClient != nil {
		return s.hubClient, nil
	}
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	if s.hubClient, err = view.ConnectHub(ctx, config); errors.Is(err, view.ErrNotHub) {
		return nil, fmt.Errorf("%w; if it is a member, pass the hub's context with --context", err)
	}
	return s.hubClient, err
}

// member returns the caller's client for the cluster that a namespace is in.
func (s *session) member(namespace view.Namespace) (client.Client, error) {
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	return view.Connect(view.MemberConfig(config, namespace))
}

// view returns the tenants that the caller sees.
func (s *session) view(ctx context.Context) (*view.View, error) {
	if s.seen != nil {
		return s.seen, nil
	}
	hub, err := s.hub(ctx)
	if err != nil {
		return nil, err
	}
	s.seen, err = view.Load(ctx, hub)
	return s.seen, err
}

// seesAll is the view's SeesAll, without the cost of loading it.
func (s *session) seesAll(ctx context.Context) (bool, error) {
	hub, err := s.hub(ctx)
	if err != nil {
		return false, err
	}
	return view.May(ctx, hub, "list", v1alpha1.Resource("tenants"), "")
}

// subtree returns the view, and the names in a tenant's subtree. For no tenant, they are all that the caller sees.
func (s *session) subtree(ctx context.Context, tenant string) (*view.View, []string, error) {
	v, err := s.view(ctx)
	switch {
	case err != nil:
		return nil, nil, err
	case tenant == "":
		return v, v.Tenants(), nil
	case !v.Sees(tenant):
		return nil, nil, notSeen("tenant", tenant)
	default:
		return v, v.Subtree(tenant), nil
	}
}

// notSeen does not tell what is missing from what is hidden, since the hub does not either.
func notSeen(kind, name string) error {
	return findingf("there is no %s %q that you may see", kind, name)
}

// tenantFor returns the tenant that a flag names or, if it is empty, the one sensible choice: the highest tenant
// in whose home the caller may create the resource.
func (s *session) tenantFor(ctx context.Context, resource, flag, value string) (string, error) {
	if value != "" {
		return value, nil
	}
	var choices []string
	all, err := s.seesAll(ctx)
	if all {
		_, choices, err = s.subtree(ctx, "")
	} else if err == nil {
		choices, err = view.Highest(ctx, s.hubClient, resource)
	}
	if err != nil {
		return "", err
	}
	switch len(choices) {
	case 0:
		return "", findingf("there is no tenant in which you may create %s; ask an owner for a Grant", resource)
	case 1:
		return choices[0], nil
	default:
		return "", fmt.Errorf("choose a tenant with %s; you have %s", flag, prose.List(choices))
	}
}

// firstOf returns an optional argument.
func firstOf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
