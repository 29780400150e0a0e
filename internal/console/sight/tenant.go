package sight

import (
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/view"
)

// Tenant is all that holds for one tenant.
type Tenant struct {
	*Node

	Path []Crumb
	Can  Can
	// Clusters are those that it may use.
	Clusters []string

	Budgets  []Budget
	Children Some[*Node]
	Own      Some[Namespace]
	Grants   Some[Grant]
	// Hidden are the ancestors whose Grants hold too, but that the person may not read.
	Hidden     []string
	Guardrails Some[Guardrail]
	Rules      []v1alpha1.RuleInForce
	SCCs       []view.SCCUse
	// Domains is nil if there is no bound.
	Domains *[]string
	Network Network
}

// Guardrail is one that holds for a tenant, or one of its own that does not.
type Guardrail struct {
	v1alpha1.GuardrailInForce

	Inherited bool
	Health    Health
}

// Tenant returns a tenant with no list longer than most, or nil if the person does not see it.
func (s Sight) Tenant(name string, most int) *Tenant {
	if !s.Sees(name) {
		return nil
	}
	stored, children, namespaces := s.stored(name), s.tree.Children(name), s.namespaces(name)
	tenant := &Tenant{
		Node: s.node(name), Path: s.Path(name), Can: s.Can(name), Clusters: stored.Status.Clusters,
		Budgets: s.budgets(stored, children), Children: firstAs(children, most, s.node), Own: First(namespaces, most),
		Guardrails: First(s.guardrails(stored), most), Rules: stored.Status.Rules, Domains: stored.Status.Domains, Network: s.network(name, most),
	}
	var grants []*v1alpha1.Grant
	for _, step := range slices.Backward(tenant.Path) {
		if step.Seen {
			grants = append(grants, byName(s.tree.InHome[*v1alpha1.Grant](step.Name))...)
		} else if s.stored(step.Name) != nil {
			tenant.Hidden = slices.Insert(tenant.Hidden, 0, step.Name)
		}
	}
	tenant.Grants = firstAs(grants, most, func(grant *v1alpha1.Grant) Grant { return s.grant(grant, name, most) })
	tenant.SCCs = s.sccs(stored, grants, namespaces)
	return tenant
}

// guardrails takes the ancestors' from the status, which is all that the tenant's people may read of them.
func (s Sight) guardrails(tenant *v1alpha1.Tenant) (guardrails []Guardrail) {
	for _, inForce := range tenant.Status.Guardrails {
		if inForce.From != tenant.Name {
			guardrails = append(guardrails, Guardrail{inForce, true, Health{Tone: Good}})
		}
	}
	for _, own := range byName(s.tree.InHome[*v1alpha1.Guardrail](tenant.Name)) {
		summary := v1alpha1.GuardrailInForce{From: tenant.Name, Name: own.Name, Policy: own.Spec.Policy, Action: own.Spec.Action}
		if i := slices.IndexFunc(tenant.Status.Guardrails, func(g v1alpha1.GuardrailInForce) bool { return g.From == tenant.Name && g.Name == own.Name }); i >= 0 {
			summary = tenant.Status.Guardrails[i]
		}
		guardrails = append(guardrails, Guardrail{summary, false, HealthOf(own)})
	}
	return guardrails
}

// sccs names the people in an SCC's own lists only to someone who may read it.
func (s Sight) sccs(tenant *v1alpha1.Tenant, grants []*v1alpha1.Grant, namespaces []Namespace) []view.SCCUse {
	var places []view.Namespace
	for _, cluster := range tenant.Status.Clusters {
		// This one stands for the namespaces that are yet to come.
		places = append(places, view.Namespace{Cluster: cluster})
	}
	for _, namespace := range First(namespaces, MaxRows).Items {
		for _, place := range namespace.Places {
			places = append(places, view.Namespace{Name: namespace.Name, Cluster: place.Cluster})
		}
	}
	sccs, _ := podsecurity.InForce(s.tree)
	if !s.person.SeesSCCs {
		sccs = slices.DeleteFunc(sccs, func(scc *podsecurity.SCC) bool { return !podsecurity.ForEveryone(scc) })
	}
	return view.SCCUses(s.tree, sccs, grants, places)
}
