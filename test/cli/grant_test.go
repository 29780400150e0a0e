package cli

import (
	"testing"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestGrantIsInForceWhenItReturns(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout, ledger := c.namespace(t, c.payments), c.namespace(t, c.payments)
	lead, group := c.CLI(t, c.lead), h.Name("oncall")
	oncall := h.NewUser(t, "oncall", group)
	args := []string{"grant", "edit", "group:" + group, "--clusters", "env=prod", "--namespaces", checkout}

	var first, extended, lasting v1alpha1.Grant
	lead.JSON(&first, append(args, "--for", "1h")...)
	h.Must(t, oncall.Can(c.East, createPods(checkout)))
	h.Must(t, oncall.Cannot(c.West, createPods(checkout)))
	h.Must(t, oncall.Cannot(c.East, createPods(ledger)))

	lead.JSON(&extended, append(args, "--for", "8h")...)
	lead.JSON(&lasting, args...)
	h.Must(t, h.Read(t.Context(), c.Hub.Client, &first))
	if left := time.Until(first.Spec.ExpiresAt.Time); extended.Name != first.Name || left < 7*time.Hour || lasting.Name == first.Name {
		t.Errorf("Grant %s has %s left, beside %s and %s; want it extended, and the lasting one apart", first.Name, left, extended.Name, lasting.Name)
	}
	h.Says(t, lead.OK(args...), "unchanged")

	h.Says(t, lead.Exits(finding, "grant", "view", "other", "--name", first.Name).Stderr, "gives something else")
	h.Says(t, lead.Exits(finding, "grant", "view", "other", "--scope", "Fleet").Stderr, "only a platform admin")
	c.CLI(t, c.developer).Exits(finding, "grant", "edit", c.developer.Name, "--tenant", c.payments.Name)
}

func TestRevokeKeepsOthersAndTellsWhatRemains(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout := c.namespace(t, c.payments)
	lead, stays, goes := c.CLI(t, c.lead), h.NewUser(t, "stays"), h.NewUser(t, "goes")
	in := func(args ...string) []string { return append(args, "--tenant", c.payments.Name) }
	lead.OK(in("grant", "edit", stays.Name, goes.Name, "serviceaccount:ci/deployer@hub")...)
	lead.OK(in("grant", "view", goes.Name)...)
	lead.OK("grant", "view", goes.Name, "--name", "above")

	outcome := lead.Exits(0, in("revoke", goes.Name, "serviceaccount:ci/deployer", "--role", "edit")...)
	h.Says(t, outcome.Stdout, "which stays for "+stays.Name+"\n")
	h.Says(t, outcome.Stderr, goes.Name+" still has view", "may also be inherited from tenant "+c.root.Name)
	h.Must(t, goes.Cannot(c.East, createPods(checkout)))
	h.Must(t, stays.Can(c.East, createPods(checkout)))

	outcome = lead.Exits(finding, in("revoke", goes.Name)...)
	h.Says(t, outcome.Stdout, "which is deleted")
	h.Says(t, outcome.Stderr, goes.Name+` still inherits view from Grant "above" of tenant "`+c.retail.Name)

	lead.OK("revoke", goes.Name)
	h.Eventually(t, func() error { return goes.Cannot(c.West, h.Right{Verb: "list", Resource: "pods", Namespace: checkout}) })
	h.Says(t, lead.Exits(finding, "revoke", goes.Name).Stderr, "has no Grant for "+goes.Name)
	h.Says(t, lead.Exits(finding, "revoke", stays.Name).Stderr, stays.Name+" still has edit", c.payments.Name)
	h.Says(t, c.CLI(t, c.developer).Exits(finding, in("revoke", stays.Name)...).Stderr, "forbidden")
}
