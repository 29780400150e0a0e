package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("want no %q in:\n%s", part, text)
	}
}

func TestARoleBindingToAClusterRoleGivesOnlyWhatIsInItsNamespace(t *testing.T) {
	t.Parallel()
	f, user, namespace := h.Shared(t), h.NewUser(t, "root"), h.Namespace(nil, "tools")
	binding := roleBinding(namespace.Name, "cluster-admin", users(user)...)
	h.Create(t, f.East.Client, namespace, binding)
	banyan, east, row := f.CLI(t, nil), user.In(f.East), user.Name+" east/"+namespace.Name+" RoleBinding "+binding.Name+", by hand cluster-admin"

	h.Eventually(t, func() error { return east.List(t.Context(), &corev1.SecretList{}, client.InNamespace(namespace.Name)) })
	h.Says(t, banyan.OK("who-can", "list", "secrets"), row, "Kubernetes' own components")
	h.Must(t, h.Read(t.Context(), east, namespace))
	h.Says(t, banyan.OK("who-can", "get", "namespaces"), row)

	h.Refused(t, east.List(t.Context(), &corev1.NodeList{}))
	lacks(t, banyan.OK("who-can", "list", "nodes", "-n", namespace.Name), user.Name+" ")
	h.Refused(t, east.List(t.Context(), &corev1.NamespaceList{}))
	lacks(t, banyan.OK("who-can", "list", "namespaces"), user.Name+" ")

	h.Says(t, banyan.Exits(cli.ExitFailure, "who-can", "get", "secretz").Stderr, `no resource "secretz"`)
	h.Says(t, banyan.Exits(cli.ExitFailure, "who-can", "get", "secrets", "--cluster", "eats").Stderr, "no cluster eats", "east and hub")
}

func TestEachAnswerHasItsPath(t *testing.T) {
	t.Parallel()
	f, company, group := h.Shared(t), h.Tenant("company", nil), h.Name("ops")
	team, member := h.Tenant("team", company), h.NewUser(t, "member")
	grant, space := h.Grant(company, "edit", h.Group(group)), h.Space(team, "shop", "east")
	part := clusterRole("gadgets", rule("get", "example.com", "gadgets"))
	part.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-edit": "true"}
	f.Setup(t, part, company, team, grant, space)
	f.Listed(t, team, space.Name)
	h.Eventually(t, func() error {
		return h.NewUser(t, "probe", group).Can(f.East, h.Right{Verb: "get", Resource: "gadgets.example.com", Namespace: space.Name})
	})
	banyan := f.CLI(t, nil)

	h.Says(t, banyan.OK("who-can", "get", "gadgets.example.com", "-t", team.Name, "-o", "csv"), strings.Join([]string{
		"Group", "group:" + group, "east", space.Name, team.Name, "Grant", company.Name, grant.Name, "edit", company.Name + "/" + team.Name, "",
		"RoleBinding", "banyan:edit", "ClusterRole", "banyan:edit", part.Name + "@hub"}, ","))
	h.Says(t, banyan.OK("access", member.Name, "--group", group),
		"group:"+group+" east/"+space.Name+" Grant "+grant.Name+" of "+company.Name+" (edit) banyan:edit", "system:aggregate-to-view", "group:system:authenticated")
	lacks(t, banyan.OK("access", member.Name), space.Name)

	// An owner's role takes one more round of aggregation than edit.
	owner := h.NewUser(t, "owner")
	h.Create(t, f.Hub.Client, roleBinding(space.Namespace, "banyan:owner", users(owner)...))
	h.Eventually(t, func() error {
		return owner.Can(f.Hub, h.Right{Verb: "get", Resource: "gadgets.example.com", Namespace: space.Namespace})
	})
	h.Says(t, banyan.OK("roles", "show", "banyan:owner"), "gadgets.example.com yes - - - - - - - - "+part.Name)
}

func TestAnOwnerGetsAnswersForHerSubtreeAndIsToldWhatSheCannotRead(t *testing.T) {
	t.Parallel()
	f, company := h.Shared(t), h.Tenant("company", nil)
	team, other := h.Tenant("team", company), h.Tenant("other", company)
	lead, editor, viewer, boss, stranger := h.NewUser(t, "lead"), h.NewUser(t, "editor"), h.NewUser(t, "viewer"), h.NewUser(t, "boss"), h.NewUser(t, "stranger")
	editors, space := h.Grant(team, "edit", editor.Subject()), h.Space(team, "shop", "east")
	editors.Spec.Clusters = h.Env("prod")
	f.Setup(t, company, team, other, space, h.Space(other, "far", "east"), editors, h.Grant(company, "admin", boss.Subject()),
		h.Grant(team, "owner", lead.Subject()), h.Grant(team, "view", viewer.Subject()), h.Grant(other, "owner", stranger.Subject()))
	f.Listed(t, team, space.Name)

	got := f.CLI(t, lead).Exits(cli.ExitFinding, "who-can", "get", "secrets")
	h.Says(t, got.Stdout, editor.Name+" east/"+space.Name+" Grant "+editors.Name, boss.Name+" east/"+space.Name+" RoleBinding banyan:admin, by Banyan")
	h.Says(t, got.Stderr, "subtree of tenant "+team.Name, "cluster east: you may not list ClusterRoleBindings")
	lacks(t, got.Stdout, viewer.Name)
	lacks(t, got.Stdout, stranger.Name)

	h.Says(t, f.CLI(t, viewer).Exits(cli.ExitFinding, "who-can", "get", "secrets").Stderr, "cluster east, namespace "+space.Name+": you may not list RoleBindings")
	h.Says(t, f.CLI(t, stranger).Exits(cli.ExitFinding, "access", lead.Name, "-t", team.Name).Stderr, "no tenant")

	lister, role := h.NewUser(t, "lister"), clusterRole("tenant-lister", rule("list", "banyan.dev", "tenants"))
	h.Create(t, f.Hub.Client, role, clusterRoleBinding(role.Name, users(lister)...))
	h.Eventually(t, func() error { return lister.Can(f.Hub, h.Right{Verb: "list", Resource: "tenants.banyan.dev"}) })
	h.Says(t, f.CLI(t, lister).Exits(cli.ExitFinding, "access", lead.Name).Stderr, "you may not list Clusters", "the list of namespaces of tenants")
}

// The API server is asked about one of the namespaces in which someone has the same roles.
func TestAnOwnersAnswersAreRightInEachOfManyLikeNamespaces(t *testing.T) {
	t.Parallel()
	f, team := h.Shared(t), h.Tenant("team", nil)
	lead, editor, viewer := h.NewUser(t, "lead"), h.NewUser(t, "editor"), h.NewUser(t, "viewer")
	editors, spaces := h.Grant(team, "edit", editor.Subject()), []*v1alpha1.Space{h.Space(team, "a", "east"), h.Space(team, "b", "east"), h.Space(team, "c", "east")}
	f.Setup(t, team, spaces[0], spaces[1], spaces[2], editors, h.Grant(team, "owner", lead.Subject()), h.Grant(team, "view", viewer.Subject()))
	a, b, c := spaces[0].Name, spaces[1].Name, spaces[2].Name

	byRole, byClusterRole := roleBinding(a, "reader", users(viewer)...), roleBinding(c, "edit", users(viewer)...)
	byRole.RoleRef.Kind = "Role"
	h.Create(t, f.East.Client, byRole, byClusterRole,
		&rbacv1.Role{Namespace: a, Name: "reader", Rules: []rbacv1.PolicyRule{rule("get", "", "secrets")}})
	h.Eventually(t, func() error {
		return errors.Join(viewer.Can(f.East, h.Right{Verb: "get", Resource: "secrets", Namespace: a}), viewer.Can(f.East, h.Right{Verb: "get", Resource: "secrets", Namespace: c}))
	})
	f.Listed(t, team, a, b, c)

	got := f.CLI(t, lead).Exits(cli.ExitFinding, "who-can", "get", "secrets", "--cluster", "east").Stdout
	h.Says(t, got, fmt.Sprintf("%s east/%s, east/%s, east/%s Grant %s", editor.Name, a, b, c, editors.Name),
		viewer.Name+" east/"+a+" RoleBinding "+byRole.Name+", by hand", viewer.Name+" east/"+c+" RoleBinding "+byClusterRole.Name+", by hand")
	if rows := strings.Count(got, "\n"+viewer.Name+" "); rows != 2 {
		t.Errorf("want 2 rows for %s, got %d:\n%s", viewer.Name, rows, got)
	}
}

func TestAClusterThatDoesNotAnswerIsNamed(t *testing.T) {
	f := h.Shared(t)
	defer h.Freeze(t, f.East)()
	got := f.CLI(t, nil).Exits(cli.ExitFinding, "who-can", "get", "secrets", "--request-timeout", "3s")
	h.Says(t, got.Stdout, "group:system:masters all of hub")
	h.Says(t, got.Stderr, "cluster east: not read")
}

func TestRolesInAMemberAreLintedAndCompactedRulesAreAdmitted(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	role := clusterRole("old", rule("get", "batch", "scheduledjobs"), rule("list", "batch", "scheduledjobs"), rule("impersonate", "", "users"),
		rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: []string{"/metrics"}})
	h.Create(t, f.East.Client, role)
	banyan := f.CLI(t, nil)
	got := banyan.Exits(cli.ExitFinding, "roles", "lint", "--context", "east").Stdout
	h.Says(t, got, role.Name+" rules[0]: Kubernetes no longer serves scheduledjobs.batch")
	lacks(t, got, role.Name+" rules[2]")
	lacks(t, got, " system:")

	file := filepath.Join(t.TempDir(), "role.yaml")
	role.APIVersion, role.Kind = rbacv1.SchemeGroupVersion.String(), "ClusterRole"
	text, err := yaml.Marshal(role)
	h.Must(t, errors.Join(err, os.WriteFile(file, text, 0o600)))
	var compacted rbacv1.ClusterRole
	h.Must(t, yaml.UnmarshalStrict([]byte(banyan.OK("roles", "compact", "-f", file)), &compacted))
	if h.Must(t, f.East.Client.Update(t.Context(), &compacted)); len(compacted.Rules) != 3 || len(compacted.Rules[2].NonResourceURLs) != 1 {
		t.Errorf("got %v, want three rules, the last for the URL", compacted.Rules)
	}

	h.Must(t, os.WriteFile(file, []byte("kind: Role\nrules:\n\t- a\n"), 0o600))
	h.Says(t, banyan.Exits(cli.ExitFailure, "roles", "lint", "-f", file).Stderr, file+":3: invalid YAML")
}
