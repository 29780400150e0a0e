package tenancy

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

// company is a root with two teams. The boss owns the root, the lead owns team, and the rival owns other.
type company struct {
	*h.Fleet
	root, team, other *v1alpha1.Tenant
	boss, lead, rival *h.User
}

func newCompany(t *testing.T, f *h.Fleet) company {
	t.Helper()
	c := company{Fleet: f, root: h.Tenant("company", nil), boss: h.NewUser(t, "boss"), lead: h.NewUser(t, "lead"), rival: h.NewUser(t, "rival")}
	c.team, c.other = h.Tenant("team", c.root), h.Tenant("other", c.root)
	f.Setup(t, c.root, c.team, c.other,
		h.Grant(c.root, "owner", c.boss.Subject()), h.Grant(c.team, "owner", c.lead.Subject()), h.Grant(c.other, "owner", c.rival.Subject()))
	return c
}

// parallelCompany is for tests that change nothing outside their own company.
func parallelCompany(t *testing.T) company {
	t.Helper()
	t.Parallel()
	return newCompany(t, h.Shared(t))
}

// space returns a ready Space of the team's, in the named clusters or in all.
func (c company) space(t *testing.T, clusters ...string) *v1alpha1.Space {
	t.Helper()
	space := h.Space(c.team, "app", clusters...)
	h.Create(t, c.lead.In(c.Hub), space)
	c.Ready(t, space)
	return space
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{Name: name}
}

func deployIn(namespace string) h.Right {
	return h.Right{Verb: "create", Resource: "deployments.apps", Namespace: namespace}
}

func readIn(namespace string) h.Right {
	return h.Right{Verb: "list", Resource: "pods", Namespace: namespace}
}
