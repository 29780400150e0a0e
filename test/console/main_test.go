// Package console tests the console over HTTP, on real API servers that trust a provider on loopback.
package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// person is one of the provider's users, who is signed in.
type person struct {
	*h.Visitor

	// Name is the one that API servers know them by.
	Name string
}

func signIn(t *testing.T, c *h.Console, user string, groups ...string) person {
	t.Helper()
	user = h.Name(user)
	var v *h.Visitor
	// An API server takes a moment to fetch the provider's keys.
	h.Eventually(t, func() error {
		var home h.Reply
		v, home = c.SignIn(t, "user", user, "groups", strings.Join(groups, " "))
		return home.Is(http.StatusOK, h.OIDCPrefix+user)
	})
	return person{v, h.OIDCPrefix + user}
}

func (p person) subject() v1alpha1.Subject {
	return v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: p.Name}
}

// company is acme, with retail and data below it and payments below retail, which has the namespace checkout in east.
type company struct {
	*h.Console

	acme, retail, payments, data *v1alpha1.Tenant
	checkout                     *v1alpha1.Space
	// lead owns retail through a group, and dev edits in payments.
	lead, dev person
	team      *v1alpha1.Grant
}

func newCompany(t *testing.T) company {
	t.Helper()
	c, leads := company{Console: h.SharedConsole(t), acme: h.Tenant("acme", nil)}, h.Name("leads")
	c.retail, c.data = h.Tenant("retail", c.acme), h.Tenant("data", c.acme)
	c.retail.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{"requests.cpu": resource.MustParse("10"), "namespaces": resource.MustParse("4")})
	c.payments = h.Tenant("payments", c.retail)
	c.checkout = h.Space(c.payments, "checkout", "east")
	c.lead, c.dev = signIn(t, c.Console, "lead", leads), signIn(t, c.Console, "dev")
	c.team = h.Grant(c.payments, "edit", c.dev.subject())
	c.Setup(t, c.acme, c.retail, c.data, c.payments, h.Grant(c.retail, "owner", h.Group(h.OIDCPrefix+leads)), c.team, c.checkout)
	c.lead.Await("/", c.checkout.Name)
	c.dev.Await("/", c.checkout.Name)
	return c
}

func at(tenant *v1alpha1.Tenant) string { return "/tenants/" + tenant.Name }

func (c company) inCheckout() string { return "/clusters/east/namespaces/" + c.checkout.Name }

// refusedAt ends the test unless a form came back with these words beside a field.
func refusedAt(t *testing.T, reply h.Reply, field string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got := reply.Refusal(field); reply.Status != http.StatusUnprocessableEntity || !strings.Contains(got, part) {
			t.Fatalf("want %q beside %s, got %q on the page %d: %s", part, field, got, reply.Status, reply.Text())
		}
	}
}

func writtenBy(t *testing.T, cluster *sandbox.Cluster, resource, name string, writers ...string) {
	t.Helper()
	h.Eventually(t, func() error {
		if got := h.Writers(t, cluster, resource, name); !slices.Equal(got, writers) {
			return fmt.Errorf("the audit log has %s %s written by %q, want %q", resource, name, got, writers)
		}
		return nil
	})
}

func deployment(namespace, name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{Namespace: namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: h.Pod(namespace).Spec},
	}}
}
