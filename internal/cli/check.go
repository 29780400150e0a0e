package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(checkCommand) }

// checker holds the flags of check.
type checker struct {
	*session

	files, existing files
	fromHub, strict bool
	contexts        memberContexts
	user            string
	groups          []string
	options         check.Options
	output          format
}

func checkCommand(s *session) *cobra.Command {
	c := &checker{session: s}
	command := &cobra.Command{
		Use:   "check -f PATH",
		Short: "Say whether manifests would be admitted, with no cluster",
		Long: `Say whether manifests would be admitted, and if not, where and why.

It runs the policies that the manager would install through Kubernetes' own admission code, follows each
workload to its pods, and names the SCC that they would get. The tree, SCCs and policies come from the
same files, from --existing or from --hub. What cannot be judged is unchecked, and never admitted.
It writes nothing, and exits with 1 if anything would be refused.`,
		GroupID: groupSee,
		Example: `  banyan check -f tenants/ -f apps/
  helm template shop ./chart | banyan check -f - -n checkout --hub
  banyan check -f apps/ --existing tenants/ --user dev@example.com --group payments-team -o sarif`,
		Args: takes(0, 0),
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	c.files.addFlag(command, "The manifests to check")
	flags.StringArrayVar((*[]string)(&c.existing), "existing", nil, "Manifests of what is there already; an object in both is an update; may be repeated")
	flags.BoolVar(&c.fromHub, "hub", false, "Read the tree from the hub, and the manifests' namespaces from their clusters")
	c.contexts.addFlag(command)
	flags.StringVar(&c.options.Cluster, "cluster", "", "The cluster that they go to (default: each that has the namespace)")
	completeFlag(command, "cluster", s.clusterNames)
	flags.StringVarP(&c.options.Namespace, "namespace", "n", "", "The namespace of those that name none")
	s.addTenantFlag(command, &c.options.Tenant, "The tenant of the namespaces that are not known")
	flags.StringVar(&c.user, "user", "", "Who applies them (default: an admin of each namespace)")
	flags.StringArrayVar(&c.groups, "group", nil, "A group that the user is in; may be repeated")
	flags.BoolVar(&c.options.Explain, "explain", false, "Also say what keeps a pod from each SCC that it may use and does not get")
	flags.BoolVar(&c.strict, "strict", false, "Also exit with 1 if anything is unchecked")
	c.output.addFlag(command, "junit", "sarif")
	return command
}

func (c *checker) run(ctx context.Context) (err error) {
	if len(c.files) == 0 {
		return errors.New("name the manifests with -f")
	}
	if err := readsStdinOnce(c.files, c.existing); err != nil {
		return err
	}
	if c.options.User, err = c.applier(); err != nil {
		return err
	}
	// Compiling CEL makes much garbage on a small heap. Memory that is never touched has it collected less often.
	defer runtime.KeepAlive(make([]byte, 128<<20))
	documents, err := c.files.read(c.session)
	if err != nil {
		return err
	} else if len(documents) == 0 {
		// A pipe from a command that failed must not pass.
		return errors.New("the files hold no object")
	}
	model, err := c.model(ctx, documents)
	if err != nil {
		return failure{err}
	}
	report, err := model.Check(ctx, documents, c.options)
	if err != nil {
		return err
	}

	switch c.output {
	case "junit":
		err = report.WriteJUnit(c.Out)
	case "sarif":
		err = report.WriteSARIF(c.Out)
	default:
		err = c.output.print(c.Out, checkReport{report})
	}
	switch summary := report.Summary; {
	case err != nil:
		return err
	case summary.Refused > 0:
		return findingf("%d of %d would be refused", summary.Refused, len(documents))
	case summary.Unchecked > 0 && c.strict:
		return findingf("%d of %d could not be checked", summary.Unchecked, len(documents))
	default:
		return nil
	}
}

// applier returns the user as an API server would know them, or nil. Without --user, --as names them too.
func (c *checker) applier() (user.Info, error) {
	name, groups := c.user, c.groups
	if name == "" {
		name, groups = *c.flags.Impersonate, slices.Concat(groups, *c.flags.ImpersonateGroup)
	}
	if name == "" && len(groups) == 0 {
		return nil, nil
	}
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	if name == "" {
		return nil, errors.New("a group needs a user; add --user")
	}
	return &user.DefaultInfo{Name: name, Groups: append(groups, user.AllAuthenticated)}, nil
}

func (c *checker) model(ctx context.Context, documents []manifest.Document) (model *check.Model, err error) {
	existing, err := c.existing.read(c.session)
	if err != nil {
		return nil, err
	}
	if !c.fromHub {
		model = check.NewModel(tree.New(time.Now()))
	} else if model, err = c.readHub(ctx, documents); err != nil {
		return nil, err
	}
	return model, model.Load(existing, c.options)
}

func (c *checker) readHub(ctx context.Context, documents []manifest.Document) (*check.Model, error) {
	login, err := c.login(ctx, c.contexts)
	if err != nil {
		return nil, err
	}
	self, err := login.Self(ctx)
	if err != nil {
		return nil, err
	}
	v, err := c.view(ctx)
	if err != nil {
		return nil, err
	}
	return check.FromHub(ctx, check.Hub{View: v, Client: login.Hub, Member: func(namespace view.Namespace) (client.Reader, error) {
		config, err := login.ConfigFor(ctx, self, namespace.Cluster, namespace.Endpoint)
		if err != nil {
			return nil, err
		}
		return view.Connect(config)
	}}, documents, c.options)
}

type checkReport struct{ *check.Report }

func (r checkReport) print(p *page) {
	for _, result := range r.Results {
		details := result.Details()
		if len(details) == 0 {
			continue
		}
		title := fmt.Sprintf("%s: %s: %s", result.Position, result.Object(), result.Verdict)
		if result.Update {
			title += ", as an update"
		}
		if result.Template != "" {
			title += " (" + result.Template + ")"
		}
		p.row(title)
		for _, detail := range details {
			p.row("  " + strings.Join(strings.Split(detail, "\n"), " "))
		}
		p.row()
	}
	p.row(fmt.Sprintf("%d admitted, %d refused, %d unchecked", r.Summary.Admitted, r.Summary.Refused, r.Summary.Unchecked))
	p.heading("Not checked for any")
	for _, line := range r.Unchecked {
		p.row(line)
	}
}
