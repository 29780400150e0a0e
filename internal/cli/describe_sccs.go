package cli

import (
	"context"

	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerSection(section{key: "securityContextConstraints", order: 60, describe: describeSCCs}, kindNamespace)
}

// sccList is in the order in which pods try them, as far as the caller may know it.
type sccList struct {
	Uses []view.SCCUse `json:"uses"`
	// AsShipped is true if the caller may not read the hub's SCCs, so that the built-in ones are taken to be unedited.
	AsShipped bool `json:"asShipped,omitempty"`
}

func describeSCCs(ctx context.Context, t *target) (printable, error) {
	listed, err := t.view.ReadSCCs(ctx)
	if err != nil {
		return nil, err
	}
	grants, err := t.view.Grants(ctx, t.path()...)
	sccs, _ := podsecurity.InForce(t.view.Tree)
	return sccList{view.SCCUses(t.view.Tree, sccs, grants, t.namespaces), !listed}, err
}

func (l sccList) print(p *page) {
	p.heading("SecurityContextConstraints")
	p.row("NAME", "FOR", "FROM")
	for _, use := range l.Uses {
		p.row(use.Name, prose.List(use.Subjects), use.From)
	}
	if l.AsShipped {
		p.row("You may not read the hub's SCCs, so the built-in ones are shown as shipped.")
	}
}
