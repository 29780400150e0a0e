package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/prose"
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
		row := answerRow{subject: answer.Subject.String(), through: through(answer), role: roleOf(answer)}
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
		p.row([]string{row.subject, where(places[row]), row.through, row.role, cmp.Or(row.sources, "-")}[:len(header)]...)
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

// through words how a subject came by a role.
func through(answer audit.Answer) string {
	switch grant := answer.Grant; answer.Origin {
	case audit.ByGrant:
		text := fmt.Sprintf("Grant %s of %s (%s)", grant.Name, grant.Tenant, grant.Role)
		if grant.ExpiresAt != nil {
			text += " until " + timestamp(grant.ExpiresAt.Time)
		}
		return text
	case audit.ByHand:
		return answer.Binding.String() + ", by hand"
	case audit.ByUnknown:
		return cmp.Or(answer.Note, "a binding that you may not read")
	default:
		return answer.Binding.String() + ", by " + string(answer.Origin)
	}
}

func roleOf(answer audit.Answer) string {
	role := answer.Role.Name
	if answer.Role.Kind == "Role" {
		role = answer.Role.String()
	}
	switch {
	case role == "":
		return "-"
	case len(answer.Names) > 0:
		return role + ", only for " + prose.List(answer.Names)
	case answer.Note != "":
		return role + " (" + answer.Note + ")"
	default:
		return role
	}
}

// where names a few places, and counts more.
func where(answers []audit.Answer) string {
	const few = 3
	var whole, clusters, namespaces []string
	for _, answer := range answers {
		if answer.Namespace == "" {
			whole = append(whole, answer.Cluster)
		} else {
			clusters, namespaces = append(clusters, answer.Cluster), append(namespaces, answer.Cluster+"/"+answer.Namespace)
		}
	}
	parts := slices.Compact(namespaces)
	if len(parts) > few {
		parts = []string{fmt.Sprintf("%d namespaces in %s", len(parts), prose.List(slices.Compact(clusters)))}
	}
	if len(whole) > 0 {
		parts = append(parts, "all of "+prose.List(slices.Compact(whole)))
	}
	return strings.Join(parts, ", ")
}
