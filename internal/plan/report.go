package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
)

// Table is one part of a plan, worded for people. Its cells hold users' text, which a page must escape.
type Table struct {
	Title string
	// Header is empty for a list of sentences.
	Header []string
	Rows   [][]string
}

// Tables words a plan, with what can do harm first. It leaves out the parts that have no rows.
func (p *Plan) Tables() []Table {
	tables := []Table{
		table("Changes", []string{"Effect", "Object"}, p.Objects, func(o Object) []string { return []string{string(o.Effect), o.String()} }),
		p.namespaceTable(),
		table("Budgets that would be passed", []string{"Tenant", "Resource", "Budget", "Used", "Reserved"}, p.Budgets, func(b Budget) []string {
			return []string{b.Tenant, string(b.Resource), b.Limit.String(), b.Used.String(), b.Reserved.String()}
		}),
		table("Running pods that would be refused when next created", []string{"Where", "Workload", "Pods", "Why"}, p.Pods, func(r Refusal) []string {
			return []string{r.String(), r.Kind + " " + r.Name, fmt.Sprint(len(r.Pods)), strings.Join(r.Reasons, "; ")}
		}),
		table("Hosts that would be refused", []string{"Where", "Object", "Why"}, p.Hosts, func(r Refusal) []string {
			return []string{r.String(), r.Kind + " " + r.Name, strings.Join(r.Reasons, "; ")}
		}),
		table("Clusters", []string{"Tenants", "Effect", "Cluster"}, p.Clusters, Holding.row),
		table("Domains", []string{"Tenants", "Effect", "Domain"}, p.Domains, Holding.row),
		table("Pruned", []string{"Object", "Where"}, p.Pruned, func(o Pruned) []string { return []string{o.Kind + " " + o.Name, where(o.Places)} }),
		table("Access", []string{"Subject", "Effect", "Role", "Where"}, p.Access, func(a Access) []string {
			return []string{a.Subject.String(), string(a.Effect), a.role(), where(a.Places)}
		}),
	}
	tables = append(append(tables, p.roleTables()...),
		table("Inherited rules", []string{"Tenants", "Rule", "Before", "After"}, p.Settings, func(s Setting) []string {
			return []string{prose.List(s.Tenants), s.Field, s.Before, s.After}
		}),
		table("Not checked", nil, p.Unchecked, sentence),
		table("Notes", nil, p.Notes, sentence))
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

func table[T any](title string, header []string, findings []T, row func(T) []string) Table {
	t := Table{Title: title, Header: header}
	for _, finding := range findings {
		t.Rows = append(t.Rows, row(finding))
	}
	return t
}

func sentence(text string) []string { return []string{text} }

func (h Holding) row() []string {
	name := h.Name
	if name == "*" {
		name = "every other"
	}
	return []string{prose.List(h.Tenants), string(h.Effect), name}
}

func (h Holder) role() string {
	if h.Binding != "" {
		return fmt.Sprintf("%s, by the binding %s", h.Role, h.Binding)
	}
	return h.Role
}

// namespaceTable names each namespace that is deleted, and folds the others together.
func (p *Plan) namespaceTable() Table {
	t := Table{Title: "Namespaces", Header: []string{"Effect", "Where", "Why"}}
	folded := map[[2]string][]Place{}
	for _, n := range p.Namespaces {
		if key := [2]string{string(n.Effect), n.Reason}; n.Effect == Deleted {
			t.Rows = append(t.Rows, []string{string(n.Effect), n.String(), n.Reason})
		} else {
			folded[key] = append(folded[key], n.Place)
		}
	}
	for _, key := range sortedPairs(folded) {
		t.Rows = append(t.Rows, []string{key[0], where(folded[key]), cmp.Or(key[1], "-")})
	}
	return t
}

func (p *Plan) roleTables() []Table {
	rights := Table{Title: "Roles", Header: []string{"Role", "Clusters", "Effect", "Rights", "Through"}}
	holders := Table{Title: "Holders of those roles", Header: []string{"Subject", "Role", "Where"}}
	for _, role := range p.Roles {
		for i, rules := range [][]rbacv1.PolicyRule{role.Gains, role.Loses} {
			for _, rule := range rules {
				rights.Rows = append(rights.Rows, []string{
					role.Name, prose.List(role.Clusters), string([]Effect{Gains, Loses}[i]), ruleText(rule), cmp.Or(prose.List(role.Through), "-"),
				})
			}
		}
		for _, h := range role.Holders {
			holders.Rows = append(holders.Rows, []string{h.Subject.String(), h.role(), where(h.Places)})
		}
	}
	return []Table{rights, holders}
}

func ruleText(rule rbacv1.PolicyRule) string {
	targets := slices.Clone(rule.NonResourceURLs)
	for _, group := range rule.APIGroups {
		for _, name := range rule.Resources {
			resource, subresource, _ := strings.Cut(name, "/")
			targets = append(targets, strings.TrimSuffix(schema.GroupResource{Group: group, Resource: resource}.String()+"/"+subresource, "/"))
		}
	}
	text := strings.Join(rule.Verbs, ", ") + " on " + strings.Join(targets, ", ")
	if len(rule.ResourceNames) > 0 {
		text += " named " + strings.Join(rule.ResourceNames, ", ")
	}
	return text
}

// where names a few places, and counts more. They are sorted.
func where(places []Place) string {
	var whole, namespaces []string
	for _, place := range places {
		if place.Namespace == "" {
			whole = append(whole, place.String())
		} else {
			namespaces = append(namespaces, place.String())
		}
	}
	return strings.Join(append(prose.Namespaces(namespaces), whole...), ", ")
}

// Summary says in one sentence how much a plan holds.
func (p *Plan) Summary() string {
	deleted, pods, subjects := 0, 0, map[Effect]sets.Set[v1alpha1.Subject]{Gains: {}, Loses: {}}
	for _, namespace := range p.Namespaces {
		if namespace.Effect == Deleted {
			deleted++
		}
	}
	for _, refusal := range p.Pods {
		pods += len(refusal.Pods)
	}
	for _, access := range p.Access {
		subjects[access.Effect].Insert(access.Subject)
	}
	var parts []string
	for _, part := range []struct {
		count      int
		noun, verb string
	}{
		{len(p.Objects), "object", "change"}, {deleted, "namespace", "be deleted"}, {len(p.Budgets), "budget", "be passed"},
		{pods, "running pod", "be refused"}, {len(subjects[Gains]), "subject", "gain access"}, {len(subjects[Loses]), "subject", "lose access"},
	} {
		if part.count > 1 {
			part.noun += "s"
		}
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s would %s", part.count, part.noun, part.verb))
		}
	}
	switch {
	case len(parts) > 0:
		return prose.List(parts) + "."
	case len(p.Namespaces)+len(p.Roles)+len(p.Pruned)+len(p.Hosts) > 0:
		return "Nobody would gain or lose a role."
	case len(p.Unchecked) > 0:
		return "No change was found in what could be checked."
	default:
		return "Nothing would change."
	}
}
