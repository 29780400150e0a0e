// Package apps tests AppClaims, shared objects and inherited labels on real API servers, as the users concerned.
package apps

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/appclaim"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

const image = "registry.example.com/shop:1"

// A team is a tenant below a company, with one namespace in east.
type team struct {
	*h.Fleet
	company, tenant *v1alpha1.Tenant
	namespace       string
	// boss owns the company and lead the team. The developer edits in it, and the author holds only appclaim-author.
	boss, lead, developer, author *h.User
}

func newTeam(t *testing.T, f *h.Fleet, shape ...func(*v1alpha1.TenantSpec)) *team {
	t.Helper()
	m := &team{
		Fleet: f, company: h.Tenant("company", nil),
		boss: h.NewUser(t, "boss"), lead: h.NewUser(t, "lead"), developer: h.NewUser(t, "developer"), author: h.NewUser(t, "author"),
	}
	m.tenant = h.Tenant("team", m.company)
	for _, change := range shape {
		change(&m.tenant.Spec)
	}
	space := h.Space(m.tenant, "shop", "east")
	m.namespace = space.Name
	f.Setup(t, m.company, m.tenant, h.Grant(m.company, "owner", m.boss.Subject()), h.Grant(m.tenant, "owner", m.lead.Subject()),
		h.Grant(m.tenant, "edit", m.developer.Subject()), h.Grant(m.tenant, appclaim.AuthorRole, m.author.Subject()), space)
	h.Eventually(t, func() error { return m.developer.Can(f.East, m.right("create", platformv1.AppClaims.String())) })
	return m
}

func (m *team) right(verb, resource string) h.Right {
	return h.Right{Verb: verb, Resource: resource, Namespace: m.namespace}
}

func (m *team) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.namespace, Name: name}
}

func newClaim(namespace string) *platformv1.AppClaim {
	return &platformv1.AppClaim{
		Namespace: namespace, Name: h.Name("web"),
		Spec: platformv1.AppClaimSpec{Tier: platformv1.Bronze, Replicas: 1, MaxReplicas: 5, Image: image},
	}
}

// ship has the author make a claim, and waits until it has this reason.
func (m *team) ship(t *testing.T, claim *platformv1.AppClaim, reason string, parts ...string) *platformv1.AppClaim {
	t.Helper()
	h.Create(t, m.author.In(m.East), claim)
	m.says(t, claim, reason, parts...)
	return claim
}

// says waits until the author reads this reason on a claim, and a message with all these parts.
func (m *team) says(t *testing.T, claim *platformv1.AppClaim, reason string, parts ...string) {
	t.Helper()
	says(t, m.author.In(m.East), claim, reason, parts...)
}

func says(t *testing.T, c client.Client, claim *platformv1.AppClaim, reason string, parts ...string) {
	t.Helper()
	until(t, c, claim, func() error { return hasVerdict(v1alpha1.Ready(claim), reason, parts...) })
}

func hasVerdict(condition *metav1.Condition, reason string, parts ...string) error {
	matches := condition != nil && condition.Reason == reason && (condition.Status == metav1.ConditionTrue) == (reason == v1alpha1.ReasonInForce)
	for _, part := range parts {
		matches = matches && strings.Contains(condition.Message, part)
	}
	if !matches {
		return fmt.Errorf("want %s %q, got %v", reason, parts, condition)
	}
	return nil
}

// until reads an object again and again, until a check of it passes.
func until(t *testing.T, c client.Client, object client.Object, check func() error) {
	t.Helper()
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), c, object); err != nil {
			return err
		}
		return check()
	})
}

func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %v, want %v", what, got, want)
	}
	return nil
}

func edit(t *testing.T, c client.Client, object client.Object, change func()) {
	t.Helper()
	h.Must(t, h.Edit(t.Context(), c, object, change))
}
