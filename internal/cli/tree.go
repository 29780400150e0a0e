package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/view"
)

// column is one more thing that `tree` says of each tenant. One with no text for any tenant is left out.
type column struct {
	// key names the data in JSON, and header the text in the table.
	key, header string
	// order places the column: the namespaces are 20, the clusters 30 and the status 90.
	order int
	// read, if set, adds to the view what value needs of these tenants.
	read func(ctx context.Context, v *view.View, tenants []string) error
	// value gives the cell's text, and its data or nil.
	value func(v *view.View, tenant *v1alpha1.Tenant) (text string, data any)
}

var columns []column

// registerColumn adds a column to `tree`.
func registerColumn(added column) {
	columns = append(columns, added)
	slices.SortStableFunc(columns, func(a, b column) int { return a.order - b.order })
}

func init() {
	registerCommand(treeCommand)
	registerColumn(column{key: "displayName", header: "DISPLAY NAME", order: 10, value: func(_ *view.View, tenant *v1alpha1.Tenant) (string, any) {
		return tenant.Spec.DisplayName, tenant.Spec.DisplayName
	}})
	registerColumn(column{key: "namespaces", header: "NAMESPACES", order: 20, value: countNamespaces,
		read: func(ctx context.Context, v *view.View, tenants []string) error {
			return v.Read(ctx, &v1alpha1.NamespaceIndexList{}, tenants...)
		}})
	registerColumn(column{key: "clusters", header: "CLUSTERS", order: 30, value: func(_ *view.View, tenant *v1alpha1.Tenant) (string, any) {
		return brief(tenant.Status.Clusters), append([]string{}, tenant.Status.Clusters...)
	}})
	registerColumn(column{key: "status", header: "STATUS", order: 90, value: func(_ *view.View, tenant *v1alpha1.Tenant) (string, any) {
		status := readinessOf(tenant)
		return status.word(), status
	}})
}

func countNamespaces(v *view.View, tenant *v1alpha1.Tenant) (string, any) {
	count := 0
	for index := range v.InHome[*v1alpha1.NamespaceIndex](tenant.Name) {
		count += index.Count
	}
	return strconv.Itoa(count), count
}

// brief keeps a cell from growing with the fleet.
func brief(names []string) string {
	const shown = 3
	if len(names) > shown+1 {
		names = append(slices.Clone(names[:shown]), "+"+strconv.Itoa(len(names)-shown))
	}
	return strings.Join(names, ",")
}

func treeCommand(s *session) *cobra.Command {
	var output format
	var depth uint
	command := &cobra.Command{
		Use:     "tree [TENANT]",
		Short:   "Draw the tenants that you may see",
		GroupID: groupSee,
		Example: `  banyan tree
  banyan tree retail --depth 2`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeFirst(s.completeTenants),
		RunE: func(command *cobra.Command, args []string) error {
			v, _, err := s.subtree(command.Context(), firstOf(args))
			if err != nil {
				return err
			}
			tops := args
			if len(tops) == 0 {
				tops = v.Tops()
			}
			if len(tops) == 0 {
				s.notef("There is no tenant that you may see.")
			}
			drawn, err := drawForest(command.Context(), v, tops, depth)
			if err != nil {
				return err
			}
			return output.print(s.Out, drawn)
		},
	}
	command.Flags().UintVar(&depth, "depth", 0, "How many levels to show; 0 for all")
	output.addFlag(command)
	return command
}

// forest is the output of `tree`.
type forest struct {
	Tenants []node `json:"tenants"`
	rows    [][]string
}

// node holds a tenant's name, path and children, and the data of each column.
type node map[string]any

// branch is a tenant's place in the drawing.
type branch struct {
	tenant, lines string
	// parent is nil for a top.
	parent, node node
}

func drawForest(ctx context.Context, v *view.View, tops []string, depth uint) (*forest, error) {
	var branches []branch
	var tenants []string
	var walk func(top string, at branch, below string, level uint)
	walk = func(top string, at branch, below string, level uint) {
		at.node = node{"name": at.tenant, "path": v.Get(at.tenant).Status.Path}
		branches, tenants = append(branches, at), append(tenants, at.tenant)
		if level == depth {
			return
		}
		children := slices.DeleteFunc(v.Children(at.tenant), func(child string) bool { return child == top || !v.Sees(child) })
		for i, child := range children {
			fork, trunk := "├── ", "│   "
			if i == len(children)-1 {
				fork, trunk = "└── ", "    "
			}
			walk(top, branch{tenant: child, lines: below + fork, parent: at.node}, below+trunk, level+1)
		}
	}
	for _, top := range tops {
		walk(top, branch{tenant: top}, "", 1)
	}

	drawn := &forest{Tenants: []node{}, rows: [][]string{{"TENANT"}}}
	for _, at := range branches {
		drawn.rows = append(drawn.rows, []string{at.lines + at.tenant})
		if at.parent == nil {
			drawn.Tenants = append(drawn.Tenants, at.node)
		} else {
			siblings, _ := at.parent["children"].([]node)
			at.parent["children"] = append(siblings, at.node)
		}
	}
	for _, column := range columns {
		if column.read != nil {
			if err := column.read(ctx, v, tenants); err != nil {
				return nil, err
			}
		}
		drawn.addColumn(v, column, branches)
	}
	return drawn, nil
}

func (f *forest) addColumn(v *view.View, added column, branches []branch) {
	cells, filled := []string{added.header}, false
	for _, at := range branches {
		text, data := added.value(v, v.Get(at.tenant))
		cells, filled = append(cells, text), filled || text != ""
		if data != nil {
			at.node[added.key] = data
		}
	}
	if filled {
		for i, cell := range cells {
			f.rows[i] = append(f.rows[i], cell)
		}
	}
}

func (f *forest) print(p *page) {
	if len(f.Tenants) > 0 {
		for _, row := range f.rows {
			p.row(row...)
		}
	}
}
