package tenancy

import (
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestLeadMakesANamespaceThatOnlyHerTeamCanUse(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	company := h.Tenant("company", nil)
	team, other := h.Tenant("team", company), h.Tenant("other", company)
	developers := h.Name("developers")
	lead, developer, stranger := h.NewUser(t, "lead"), h.NewUser(t, "developer", developers), h.NewUser(t, "stranger")
	f.Setup(t, company, team, other,
		h.Grant(team, "owner", lead.Subject()), h.Grant(team, "edit", h.Group(developers)), h.Grant(other, "owner", stranger.Subject()))

	namespace := h.Namespace(nil, "refunds")
	h.Create(t, lead.In(f.East), namespace)

	if got := namespace.Labels[v1alpha1.TenantLabel]; got != team.Name {
		t.Errorf("the inferred tenant is %q, want %q", got, team.Name)
	}
	h.Eventually(t, func() error { return developer.In(f.East).Create(t.Context(), h.Pod(namespace.Name)) })
	h.Refused(t, stranger.In(f.East).Create(t.Context(), h.Pod(namespace.Name)), "cannot create resource")
	h.Refused(t, developer.In(f.East).Create(t.Context(), h.Namespace(team, "mine")), "cannot create resource")
}
