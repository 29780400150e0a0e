package cli

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	h "banyan.dev/banyan/test/harness"
)

type node struct {
	Name       string
	Namespaces int
	Clusters   []string
	Children   []node
}

func TestEachSeesTheirOwnSubtree(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout, notebooks := c.namespace(t, c.payments), c.namespace(t, c.data, "--clusters", "env=dev")
	both := []string{"east", "west"}
	payments := node{c.payments.Name, 2, both, nil}
	retail := node{c.retail.Name, 0, both, []node{payments, {c.shop.Name, 0, both, nil}}}
	root := node{c.root.Name, 0, both, []node{{c.data.Name, 1, both, nil}, retail}}
	developer, lead, admin := c.CLI(t, c.developer), c.CLI(t, c.lead), c.CLI(t, nil)

	for name, test := range map[string]struct {
		as   h.CLI
		args []string
		want []node
	}{
		"a developer":               {developer, nil, []node{payments}},
		"a lead":                    {lead, nil, []node{retail}},
		"a stranger":                {c.CLI(t, h.NewUser(t, "stranger")), nil, []node{}},
		"an admin":                  {admin, []string{c.root.Name}, []node{root}},
		"an admin as the developer": {admin, []string{"--as", c.developer.Name}, []node{payments}},
		"one level":                 {lead, []string{"--depth", "1"}, []node{{c.retail.Name, 0, both, nil}}},
	} {
		var got struct{ Tenants []node }
		test.as.JSON(&got, append([]string{"tree"}, test.args...)...)
		if diff := cmp.Diff(test.want, got.Tenants); diff != "" {
			t.Errorf("the tree of %s (-want +got):\n%s", name, diff)
		}
	}
	h.Says(t, lead.OK("tree"), "├── "+c.payments.Name+" 2 east,west", "└── "+c.shop.Name+" 0")

	listed := developer.OK("namespaces")
	h.Says(t, listed, checkout+" east "+c.payments.Name+" open", checkout+" west")
	omits(t, listed, notebooks)
	omits(t, developer.OK("namespaces", "--cluster", "west"), "east")
	for _, hidden := range [][]string{{"tree", c.retail.Name}, {"namespaces", c.data.Name}, {"describe", c.shop.Name}, {"describe", "namespace", notebooks}} {
		h.Says(t, developer.Exits(finding, hidden...).Stderr, "that you may see")
	}

	completed := developer.OK("__complete", "describe", "namespace", "")
	h.Says(t, completed, checkout)
	omits(t, completed, notebooks)
	completed = lead.OK("__complete", "grant", "--tenant", "")
	h.Says(t, completed, c.payments.Name, c.shop.Name)
	omits(t, completed, c.root.Name, c.data.Name)
}

func TestDescribeShowsWhatHoldsAndFromWhere(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout := c.namespace(t, c.payments, "--ttl", "8h")
	chief, developer, admin := c.CLI(t, c.chief), c.CLI(t, c.developer), c.CLI(t, nil)
	path := c.root.Name + "/" + c.retail.Name + "/" + c.payments.Name
	elsewhere := h.Name("elsewhere")
	chief.OK("grant", "edit", elsewhere, "--tenant", c.retail.Name, "--namespaces", "other", "--name", "narrow")
	chief.OK("grant", "edit", elsewhere, "--tenant", c.data.Name, "--name", "narrow")

	h.Says(t, chief.OK("describe", "tenant", c.payments.Name), "Path: "+path, "Clusters: east, west", "set by "+c.root.Name,
		c.lead.Name+" owner "+c.retail.Name+" (inherited)", c.developer.Name+" view "+c.payments.Name+" grant-", elsewhere, checkout+" east")
	h.Says(t, chief.OK("describe", c.retail.Name), "Children:\n "+c.payments.Name+"\n "+c.shop.Name)

	own := developer.OK("describe", c.payments.Name)
	h.Says(t, own, "Path: "+path, "Clusters: east, west", "Grants of tenants "+c.root.Name+" and "+c.retail.Name+" hold here too")
	omits(t, own, c.lead.Name, c.chief.Name, c.shop.Name)

	namespace := chief.OK("describe", checkout)
	h.Says(t, namespace, "Namespace: "+checkout, "Expires:", c.lead.Name+" owner")
	omits(t, namespace, elsewhere)
	h.Says(t, developer.OK("describe", "space/"+checkout), "On delete: Retain", "usable in clusters east and west")
	h.Says(t, chief.Exits(failure, "describe", "grant", "narrow").Stderr, c.data.Name, c.retail.Name, "--tenant")
	h.Says(t, chief.OK("describe", "grant", "narrow", "--tenant", c.retail.Name), "Role: edit", "in namespace other")
	h.Says(t, admin.OK("describe", "cluster", "east"), "env=prod", "Version: v1.", checkout)
	h.Says(t, developer.OK("describe", "east"), "Cluster: east", checkout)

	var data struct {
		Summary struct{ Path string }
		Access  struct {
			Grants []struct{ Role, Tenant string }
			Hidden []string
		}
	}
	developer.JSON(&data, "describe", c.payments.Name)
	if data.Summary.Path != path || len(data.Access.Grants) != 1 || data.Access.Grants[0].Role != "view" || len(data.Access.Hidden) != 2 {
		t.Errorf("-o json gives %+v", data)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	f, name := h.Shared(t), h.Name("odd")
	admin := f.CLI(t, nil)
	admin.OK("create", "tenant", name, "--display-name", "Caf\u00e9 \u202eevil")
	for _, command := range []string{"tree", "describe"} {
		shown := admin.OK(command, name)
		h.Says(t, shown, "Caf\u00e9 "+`\u202eevil`)
		omits(t, shown, "\u202e")
	}
	omits(t, admin.Exits(finding, "grant", "view", "a\x1b[2Jb", "--tenant", name).Stderr, "\x1b")
}

func TestAMembersContextGetsAClearError(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	for _, user := range []*h.User{nil, h.NewUser(t, "user")} {
		h.Says(t, f.CLI(t, user).Exits(failure, "tree", "--context", "east").Stderr, "not a Banyan hub", "--context")
	}
}
