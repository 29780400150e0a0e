package network

import (
	"fmt"
	"strings"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// indexed waits until the command can find the company's namespaces.
func (c *company) indexed(t *testing.T) {
	t.Helper()
	c.Listed(t, c.shop, c.web, c.db)
	c.Listed(t, c.bank, c.ledger)
}

func TestJoinIsolateAndGlobal(t *testing.T) {
	t.Parallel()
	c := newCompany(t, withDomains)
	c.indexed(t)
	boss := c.CLI(t, c.boss)
	h.Says(t, boss.OK("network", "check", c.web, c.db), "east: allowed", "isolation is Tenant")
	h.Says(t, boss.Exits(cli.ExitFinding, "network", "check", c.ledger, c.db).Stdout, "east: blocked", "banyan network allow")

	boss.OK("network", "join", "--to", c.shop.Name, c.bank.Name)
	h.Says(t, boss.OK("network", "check", c.ledger, c.db), "allowFrom "+c.bank.Name)
	c.expect(t, c.db, c.ledger, true)
	h.Says(t, c.CLI(t, c.lead).OK("describe", c.shop.Name), "Isolation: Tenant", "Allow from: "+c.bank.Name, "Domains: "+c.domain())

	boss.OK("network", "isolate", c.bank.Name)
	c.expect(t, c.db, c.ledger, false)
	c.expect(t, c.ledger, c.db, false)

	h.Says(t, boss.Exits(cli.ExitFinding, "network", "global", c.bank.Name).Stderr, "only a platform admin")
	c.CLI(t, nil).OK("network", "global", c.bank.Name)
	h.Says(t, boss.OK("network", "check", c.ledger, c.db), "Global")
	boss.OK("network", "isolate", c.bank.Name)
	c.expect(t, c.ledger, c.db, false)
}

func TestAnOwnerChangesHerOwnNamespaces(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	c.indexed(t)
	lead := c.CLI(t, c.lead)
	lead.OK("network", "isolate", c.db)
	c.expect(t, c.web, c.db, false)
	lead.OK("network", "allow", c.db, "--from", c.web+","+c.bank.Name)
	c.expect(t, c.ledger, c.db, true)
	h.Says(t, lead.OK("network", "check", c.web, c.db), "allowFrom "+c.shop.Name+"/"+c.web)
	h.Says(t, lead.Exits(cli.ExitFailure, "network", "check", c.db, c.ledger).Stderr, "you may not read both ends")

	lead.OK("network", "default-deny", c.db)
	h.Says(t, lead.Exits(cli.ExitFinding, "network", "check", c.web, c.db).Stdout, "to open it: add an ingress rule")
	h.Says(t, lead.Exits(cli.ExitFinding, "network", "check", "203.0.113.9", c.db).Stdout, v1alpha1.ExposedLabel)
	h.Says(t, lead.OK("describe", "namespace", c.db), "Isolation: Namespace", "Default deny:")

	// She may change the namespace but not her own Tenant, so neither is changed.
	h.Says(t, lead.Exits(cli.ExitFinding, "network", "join", "--to", c.shop.Name, c.web).Stderr, "nothing was changed")
	h.Gone(t, c.Hub.Client, c.namespaceNetwork(c.web, v1alpha1.NamespaceNetworkSpec{}))
}

func TestWhoeverNarrowsIsToldOfThePoliciesThatUndoIt(t *testing.T) {
	t.Parallel()
	c := newCompany(t, func(c *company) { c.root.Spec.Network.AllowFrom = peers(c.bank.Name) })
	c.indexed(t)
	fromBank, fromShop := ownPolicy(c.web, fromLabels(v1alpha1.TenantLabel, c.bank.Name)), ownPolicy(c.db, fromLabels(v1alpha1.TenantLabel, c.shop.Name))
	h.Create(t, c.lead.In(c.East), fromBank, fromShop)
	for isolated, policy := range map[string]string{c.root.Name: c.web + "/" + fromBank.Name, c.db: c.db + "/" + fromShop.Name} {
		h.Eventually(t, func() error {
			if said := c.CLI(t, nil).Run("network", "isolate", isolated, "--dry-run=server").Stderr; strings.Count(said, "narrow or delete east/"+policy+"\n") != 1 {
				return fmt.Errorf("isolating %s says: %s", isolated, said)
			}
			return nil
		})
	}
}
