package cli

import (
	"testing"

	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestANewTenantAndNamespaceWorkFirstTime(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	lead, tenant, namespace, inferred := c.CLI(t, c.lead), h.Name("refunds"), h.Name("api"), h.Name("api")

	h.Says(t, lead.OK("create", "tenant", tenant), `under "`+c.retail.Name+`" created`)
	h.Says(t, lead.OK("create", "namespace", namespace, "--tenant", tenant), "usable in clusters east and west")
	h.Create(t, c.lead.In(c.East), h.Pod(namespace))
	h.Create(t, c.lead.In(c.West), h.Pod(namespace))
	h.Says(t, lead.OK("namespaces", tenant), namespace+" east", namespace+" west")

	lead.OK("create", "namespace", inferred, "--clusters", "west", "--ttl", "8h", "--deletion-policy", "Delete")
	h.Says(t, lead.OK("describe", "space", inferred), c.retail.Name, "On delete: Delete", "Expires:", "usable in cluster west")
}

func TestTheTenantIsInferredFromWhereOneMayWriteAndNotFromWhatOneSees(t *testing.T) {
	t.Parallel()
	c, user := newCompany(t), h.NewUser(t, "user")
	c.Setup(t, h.Grant(c.root, "view", user.Subject()))
	banyan, create := c.CLI(t, user), []string{"create", "namespace", h.Name("app"), "--dry-run"}
	h.Says(t, banyan.Exits(finding, create...).Stderr, "no tenant in which you may create spaces")

	c.Setup(t, h.Grant(c.payments, "owner", user.Subject()))
	h.Says(t, banyan.OK(create...), `of tenant "`+c.payments.Name+`"`)
	c.Setup(t, h.Grant(c.data, "provisioner", user.Subject()))
	h.Says(t, banyan.Exits(failure, create...).Stderr, "you have "+c.data.Name+" and "+c.payments.Name)
	// Between this Grant and the one on payments lies a tenant with none.
	c.Setup(t, h.Grant(c.root, "owner", user.Subject()))
	h.Says(t, banyan.OK(create...), `of tenant "`+c.root.Name+`"`)
}

func TestCreateSaysWhyNot(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	twice := h.NewUser(t, "twice")
	c.Setup(t, h.Grant(c.shop, "owner", twice.Subject()), h.Grant(c.data, "provisioner", twice.Subject()), h.Grant(c.root, "view", twice.Subject()))
	lead, developer, name := c.CLI(t, c.lead), c.CLI(t, c.developer), h.Name("app")

	choices := c.CLI(t, twice).Exits(failure, "create", "namespace", name).Stderr
	h.Says(t, choices, "--tenant", c.data.Name+" and "+c.shop.Name)
	omits(t, choices, c.root.Name)
	h.Says(t, developer.Exits(finding, "create", "namespace", name).Stderr, "ask an owner")
	h.Says(t, developer.Exits(finding, "create", "namespace", name, "--tenant", c.payments.Name).Stderr, "forbidden")
	h.Says(t, lead.Exits(finding, "create", "tenant", name, "--parent", c.data.Name).Stderr, "owners of its parent")
	h.Says(t, lead.Exits(finding, "create", "namespace", "kube-mine").Stderr, "reserved")
	h.Says(t, c.CLI(t, nil).Exits(finding, "create", "namespace", name, "--tenant", "misspelt").Stderr, `no tenant "misspelt"`)
	h.Says(t, lead.Exits(finding, "create", "namespace", name, "--clusters", "env=none").Stderr, "Warning:", "is not Ready", "selects no cluster")
}

func TestADryRunChangesNothingAndItsManifestApplies(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	lead, name := c.CLI(t, c.lead), h.Name("app")
	space := &v1alpha1.Space{Namespace: v1alpha1.HomeOf(c.retail.Name), Name: name}

	var manifest string
	for _, mode := range []string{"--dry-run=server", "--dry-run"} {
		manifest = lead.OK("create", "namespace", name, mode, "-o", "yaml")
		omits(t, manifest, "creationTimestamp", "uid", "managedFields", "status", "generation")
		lead.OK("create", "tenant", name, mode)
		lead.OK("grant", "view", name, mode)
		h.Says(t, lead.OK("move", c.shop.Name, "--to", c.payments.Name, mode, "-o", "yaml"), "parent: "+c.payments.Name)
		h.Says(t, lead.OK("revoke", c.developer.Name, "--tenant", c.payments.Name, mode), "(dry run)")
	}
	h.Gone(t, c.Hub.Client, space)
	described := lead.OK("describe", c.retail.Name)
	h.Says(t, described, c.shop.Name)
	omits(t, described, name)
	h.Says(t, lead.OK("describe", c.payments.Name), c.developer.Name)
	lead.Exits(finding, "create", "namespace", "kube-mine", "--dry-run=server")

	h.Must(t, yaml.UnmarshalStrict([]byte(manifest), space))
	h.Create(t, c.lead.In(c.Hub), space)
	c.Ready(t, space)
}

func TestMove(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	namespace := c.namespace(t, c.shop)
	lead, chief := c.CLI(t, c.lead), c.CLI(t, c.chief)

	lead.Exits(finding, "move", c.shop.Name, "--to", c.data.Name)
	h.Says(t, chief.Exits(finding, "move", c.retail.Name, "--to", c.shop.Name).Stderr, "cycle")
	h.Says(t, c.CLI(t, nil).Exits(finding, "move", c.shop.Name, "--to", "misspelt").Stderr, `no tenant "misspelt"`)
	h.Must(t, c.lead.Can(c.East, createPods(namespace)))

	chief.OK("move", c.shop.Name, "--to", c.data.Name)
	h.Must(t, c.lead.Cannot(c.East, createPods(namespace)))
	h.Says(t, chief.OK("describe", c.shop.Name), c.data.Name+"/"+c.shop.Name)
}
