// Package cli tests the banyan command on real API servers, as the users concerned.
package cli

import (
	"strings"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

const (
	finding = cli.ExitFinding
	failure = cli.ExitFailure
)

func TestMain(m *testing.M) { h.Main(m, 2) }

// company is root/{retail/{payments, shop}, data} in east and west, with people at three levels.
type company struct {
	*h.Fleet

	root, retail, payments, shop, data *v1alpha1.Tenant
	// The chief owns root and the lead retail; the developer views payments.
	chief, lead, developer *h.User
}

func newCompany(t *testing.T) company {
	t.Helper()
	c := company{Fleet: h.Shared(t), root: h.Tenant("root", nil)}
	c.root.Spec.Clusters = h.Only("east", "west")
	c.retail, c.data = h.Tenant("retail", c.root), h.Tenant("data", c.root)
	c.payments, c.shop = h.Tenant("payments", c.retail), h.Tenant("shop", c.retail)
	c.chief, c.lead, c.developer = h.NewUser(t, "chief"), h.NewUser(t, "lead"), h.NewUser(t, "developer")
	c.Setup(t, c.root, c.retail, c.data, c.payments, c.shop,
		h.Grant(c.root, "owner", c.chief.Subject()), h.Grant(c.retail, "owner", c.lead.Subject()), h.Grant(c.payments, "view", c.developer.Subject()))
	return c
}

// namespace makes one as the platform admin, and returns its name.
func (c company) namespace(t *testing.T, tenant *v1alpha1.Tenant, flags ...string) string {
	t.Helper()
	name := h.Name("app")
	c.CLI(t, nil).OK(append([]string{"create", "namespace", name, "--tenant", tenant.Name}, flags...)...)
	return name
}

func omits(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func createPods(namespace string) h.Right {
	return h.Right{Verb: "create", Resource: "pods", Namespace: namespace}
}
