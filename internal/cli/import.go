package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/migrate"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

func init() { registerCommand(importCommand) }

func importCommand(s *session) *cobra.Command {
	return parentOf(&cobra.Command{Use: "import", Short: "Print the equivalent of what Capsule or HNC has been told", GroupID: groupFleet},
		importFrom(s, migrate.Capsule), importFrom(s, migrate.HNC))
}

type importer struct {
	*session

	peer    migrate.Peer
	options migrate.Options
	files   files
	output  format
}

func importFrom(s *session, peer migrate.Peer) *cobra.Command {
	i, name := &importer{session: s, peer: peer}, strings.ToLower(peer.Name)
	command := &cobra.Command{
		Use:   name,
		Short: "Print the equivalent of what " + peer.Name + " has been told",
		Long: "Read " + peer.Name + `'s objects from the current context or from files, and print Banyan's. It changes nothing.

Each setting that has no equivalent is listed on standard error. Where one was a restriction, the
Grants that it bound are left out and the exit status is 1, until you pass --allow-looser.`,
		Example: fmt.Sprintf("  banyan import %s > tenants.yaml\n  banyan import %[1]s -f exported/ --cluster east --parent acme", name),
		Args:    takes(0, 0),
		RunE:    func(command *cobra.Command, _ []string) error { return i.run(command.Context()) },
	}
	i.files.addFlag(command, "Read this in place of a cluster")
	flags := command.Flags()
	flags.StringVar(&i.options.Cluster, "cluster", "", "The fleet's name for the cluster that the objects are from (default hub)")
	flags.StringVar(&i.options.Parent, "parent", "", "The tenant to put the result under, whose people then reach it too (default: none)")
	flags.StringVar(&i.options.Prefix, "prefix", "", "Begin every tenant's name with this, such as east-")
	flags.BoolVar(&i.options.AllowLooser, "allow-looser", false, "Print Grants although a restriction that bound them has no equivalent")
	i.output.addFlag(command)
	return command
}

func (i *importer) run(ctx context.Context) error {
	for flag, value := range map[string]string{"cluster": i.options.Cluster, "parent": i.options.Parent, "prefix": strings.TrimSuffix(i.options.Prefix, "-")} {
		if value != "" && len(validation.IsDNS1123Label(value)) > 0 {
			return fmt.Errorf("--%s takes lower-case letters, digits and dashes", flag)
		}
	}
	documents, err := i.read(ctx)
	if err != nil {
		return failure{err}
	}
	i.options.Cluster = cmp.Or(i.options.Cluster, v1alpha1.HubCluster)
	result, err := i.peer.Convert(documents, i.options)
	if err != nil {
		return err
	}
	if err := i.printObjects(result.Objects); err != nil {
		return err
	}
	p := newPage(i.ErrOut)
	i.printNotes(p, result)
	if err := p.columns.Flush(); err != nil || len(result.Withheld) == 0 {
		return err
	}
	return findingf("the Grants of %s are left out, since their people could do more than before; see to each looser setting, then pass --allow-looser",
		prose.Named("tenant", result.Withheld))
}

func (i *importer) read(ctx context.Context) ([]manifest.Document, error) {
	if len(i.files) > 0 {
		return i.files.read(i.session)
	}
	config, err := i.config()
	if err != nil {
		return nil, err
	}
	documents, err := i.peer.Read(ctx, config)
	inFleet := slices.ContainsFunc(documents, func(d manifest.Document) bool {
		return d.Object.GetKind() == "Namespace" && d.Object.GetName() == v1alpha1.SystemNamespace
	})
	if inFleet && i.options.Cluster == "" {
		if _, err = i.hub(ctx); errors.Is(err, view.ErrNotHub) {
			return nil, errors.New("this cluster is a member; give its name in the fleet with --cluster")
		}
	}
	return documents, err
}

// printObjects writes a stream of YAML, or a List in JSON.
func (i *importer) printObjects(objects []client.Object) (err error) {
	list := newList()
	for _, object := range objects {
		item, bare := object.(*unstructured.Unstructured)
		if !bare {
			if item, err = manifest.Of(object); err != nil {
				return err
			}
		}
		list.Items = append(list.Items, *item)
	}
	if i.output == "json" {
		return i.output.encode(i.Out, list)
	}
	for _, item := range list.Items {
		fmt.Fprintln(i.Out, "---")
		if err := i.output.encode(i.Out, item.Object); err != nil {
			return err
		}
	}
	return nil
}

func (i *importer) printNotes(p *page, result *migrate.Result) {
	for _, group := range []struct {
		effect migrate.Effect
		title  string
	}{
		{migrate.Looser, "Looser: restrictions that have no equivalent"},
		{migrate.Stricter, "Stricter: what people can no longer do"},
		{migrate.Lost, "Lost: other settings that have no equivalent"},
	} {
		for n, note := range slices.DeleteFunc(slices.Clone(result.Notes), func(note migrate.Note) bool { return note.Effect != group.effect }) {
			if n == 0 {
				p.heading(group.title)
			}
			p.row(note.String())
		}
	}
	p.heading("Next")
	if slices.ContainsFunc(result.Objects, func(object client.Object) bool { _, added := object.(*v1alpha1.SharedKind); return added }) {
		p.row("Apply the output to the hub, and again once its SharedKinds are Ready.")
	} else {
		p.row("Apply the output to the hub.")
	}
	for _, tenant := range slices.Sorted(maps.Keys(result.Namespaces)) {
		p.row(fmt.Sprintf("banyan adopt %s --tenant %s --cluster %s", strings.Join(result.Namespaces[tenant], " "), tenant, i.options.Cluster))
	}
	p.row(fmt.Sprintf("Stop %s before you delete any of its objects: it deletes namespaces with them. docs/migrating.md has the steps.", i.peer.Name))
}
