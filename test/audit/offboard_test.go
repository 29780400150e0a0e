package audit

import (
	"errors"
	"testing"

	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

func TestOffboardingEndsEveryAccessOfOnePersonAlone(t *testing.T) {
	t.Parallel()
	f, company := h.Shared(t), h.Tenant("company", nil)
	team, leaver, colleague := h.Tenant("team", company), h.NewUser(t, "leaver"), h.NewUser(t, "colleague")
	space, tools, alone := h.Space(team, "shop", "east"), h.Namespace(nil, "tools"), h.Grant(company, "view", leaver.Subject())
	f.Setup(t, company, team, space, alone, h.Grant(team, "edit", leaver.Subject(), colleague.Subject()))
	shared, wide := roleBinding(tools.Name, "edit", users(leaver, colleague)...), clusterRoleBinding("system:node", users(leaver)...)
	shared.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	h.Create(t, f.East.Client, tools, shared)
	h.Create(t, f.Hub.Client, wide)
	inSpace, inTools := h.Right{Verb: "get", Resource: "pods", Namespace: space.Name}, h.Right{Verb: "get", Resource: "pods", Namespace: tools.Name}
	nodes, banyan := h.Right{Verb: "get", Resource: "nodes"}, f.CLI(t, nil)

	for _, mode := range []string{"--dry-run=client", "--dry-run=server"} {
		h.Says(t, banyan.OK("revoke", leaver.Name, "--all", mode), alone.Name, shared.Name, wide.Name, "(dry run)")
		h.Must(t, errors.Join(leaver.Can(f.East, inSpace), leaver.Can(f.East, inTools), leaver.Can(f.Hub, nodes)))
	}

	h.Says(t, banyan.Exits(cli.ExitFine, "revoke", leaver.Name, "--all").Stderr, "managed by Helm")
	h.Eventually(t, func() error {
		return errors.Join(leaver.Cannot(f.East, inSpace), leaver.Cannot(f.East, inTools), leaver.Cannot(f.Hub, nodes))
	})
	h.Must(t, errors.Join(colleague.Can(f.East, inSpace), colleague.Can(f.East, inTools)))
	h.Gone(t, f.Hub.Client, wide)
	h.Gone(t, f.Hub.Client, alone)

	h.Says(t, banyan.Exits(cli.ExitFinding, "revoke", leaver.Name, "--all").Stderr, "no Grant or binding was found")
	h.Says(t, banyan.Exits(cli.ExitFinding, "revoke", "group:system:masters", "--all").Stderr, "lock yourself out")
}

func TestOffboardingFromASubtreeLeavesTheRestAndSaysSo(t *testing.T) {
	t.Parallel()
	f, company := h.Shared(t), h.Tenant("company", nil)
	team, lead, leaver := h.Tenant("team", company), h.NewUser(t, "lead"), h.NewUser(t, "leaver")
	space, inherited := h.Space(team, "shop", "east"), h.Grant(company, "view", leaver.Subject())
	f.Setup(t, company, team, space, inherited, h.Grant(team, "owner", lead.Subject()), h.Grant(team, "edit", leaver.Subject()))
	f.Listed(t, team, space.Name)
	own, strong := roleBinding(space.Name, "admin", users(leaver)...), roleBinding(space.Name, "system:persistent-volume-provisioner", users(leaver, h.NewUser(t, "other"))...)
	wide := clusterRoleBinding("view", users(leaver)...)
	h.Create(t, f.East.Client, own, strong, wide)

	got := f.CLI(t, lead).Exits(cli.ExitFinding, "revoke", leaver.Name, "--all")
	h.Says(t, got.Stdout, own.Name)
	h.Says(t, got.Stderr, `could not be taken out of RoleBinding "`+strong.Name, "still has banyan:view", "you may not list ClusterRoleBindings")
	h.Eventually(t, func() error {
		return leaver.Cannot(f.East, h.Right{Verb: "get", Resource: "secrets", Namespace: space.Name})
	})

	got = f.CLI(t, nil).Exits(cli.ExitFinding, "revoke", leaver.Name, "--all", "--tenant", team.Name)
	h.Says(t, got.Stdout, strong.Name)
	h.Says(t, got.Stderr, "through Grant "+inherited.Name, "through ClusterRoleBinding "+wide.Name)
	h.Must(t, h.Read(t.Context(), f.East.Client, wide))
}
