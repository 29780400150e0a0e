package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/internal/audit"
)

// answerTable folds the answers that differ only in their place into one row.
type answerTable struct {
	audit.Report `json:",inline"`

	title          string
	withSources    bool
	withComponents bool
}

type answerRow struct{ subject, through, role, sources string }

func (t answerTable) print(p *page) {
	places, sources, components := map[answerRow][]audit.Answer{}, map[string]sets.Set[string]{}, sets.New[string]()
	for _, answer := range t.Answers {
		if answer.IsComponent() && !t.withComponents {
			components.Insert(answer.Subject.Name)
			continue
		}
		row := answerRow{subject: answer.Subject.String(), through: answer.Through(), role: answer.RoleText()}
		if t.withSources {
			row.sources = strings.Join(answer.Sources, ", ")
		} else if len(answer.Sources) > 0 {
			sources[answer.Role.Name] = sets.New(answer.Sources...).Union(sources[answer.Role.Name])
		}
		places[row] = append(places[row], answer)
	}

	p.row(t.title + ":")
	header := []string{"SUBJECT", "WHERE", "THROUGH", "ROLE", "RULE FROM"}
	if !t.withSources {
		header = header[:len(header)-1]
	}
	if len(places) > 0 {
		p.row(header...)
	} else {
		p.row("nothing was found")
	}
	for _, row := range slices.SortedFunc(maps.Keys(places), func(a, b answerRow) int {
		return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(a.through, b.through), cmp.Compare(a.role, b.role), cmp.Compare(a.sources, b.sources))
	}) {
		p.row([]string{row.subject, audit.Where(places[row]), row.through, row.role, cmp.Or(row.sources, "-")}[:len(header)]...)
	}
	if len(components) > 0 {
		p.row(fmt.Sprintf("So may %d of Kubernetes' own components; --system lists them.", len(components)))
	}
	if len(sources) > 0 {
		p.heading("Aggregated from")
		for _, role := range slices.Sorted(maps.Keys(sources)) {
			p.row(role, strings.Join(sets.List(sources[role]), ", "))
		}
	}
}
