package plan

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/plan"
	h "banyan.dev/banyan/test/harness"
)

func bind(role string, user *h.User) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		Name:    h.Name("by-hand"),
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}},
	}
}

func TestAnEditToAnAggregatedRoleReachesThoseWhomThePlanNames(t *testing.T) {
	t.Parallel()
	f, team := h.Shared(t), h.Tenant("team", nil)
	editor, viewer, oncall, space := h.NewUser(t, "editor"), h.NewUser(t, "viewer"), h.NewUser(t, "oncall"), h.Space(team, "shop", "east")
	part := &rbacv1.ClusterRole{
		Name: h.Name("gadgets"), Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-edit": "true"},
		Rules: []rbacv1.PolicyRule{{Verbs: []string{"get", "delete"}, APIGroups: []string{"example.com"}, Resources: []string{"gadgets"}}},
	}
	byHand := bind("admin", oncall)
	applyAll(t, f, part, byHand, team, space, h.Grant(team, "edit", editor.Subject()), h.Grant(team, "view", viewer.Subject()))
	holds := func(verb, lacked string) error {
		right := func(verb string) h.Right {
			return h.Right{Verb: verb, Resource: "gadgets.example.com", Namespace: space.Name}
		}
		return errors.Join(editor.Can(f.East, right(verb)), editor.Cannot(f.East, right(lacked)), oncall.Can(f.Hub, right(verb)), oncall.Cannot(f.Hub, right(lacked)),
			viewer.Cannot(f.East, right(verb)), oncall.Cannot(f.East, right(verb)))
	}
	h.Eventually(t, func() error { return holds("delete", "list") })

	part.Rules[0].Verbs = []string{"get", "list"}
	var felt []string
	for _, role := range planOf(t, f.CLI(t, nil), "-f", file(t, part)).Roles {
		for _, holder := range role.Holders {
			if slices.Contains([]string{editor.Name, viewer.Name, oncall.Name}, holder.Subject.Name) {
				felt = append(felt, fmt.Sprint(holder.Subject, " ", role.Name, role.Through, role.Gains[0].Verbs, role.Loses[0].Verbs, holder.Places))
			}
		}
	}
	equal(t, "holders", felt, []string{
		fmt.Sprintf("%s edit[%s] [list] [delete] [east/%s]", editor.Name, part.Name, space.Name),
		fmt.Sprintf("%s admin[%s] [list] [delete] [all of hub]", oncall.Name, part.Name),
	})
	applyAll(t, f, part)
	h.Eventually(t, func() error { return holds("list", "delete") })
}

func TestAPlanNeedsNoRightToWriteAndShowsNothingBeyondTheCallersView(t *testing.T) {
	t.Parallel()
	f, root := h.Shared(t), h.Tenant("company", nil)
	team, other := h.Tenant("team", root), h.Tenant("other", root)
	lead, reader, space, far := h.NewUser(t, "lead"), h.NewUser(t, "reader"), h.Space(team, "shop", "east"), h.Space(other, "far", "east")
	theirs := h.Grant(other, "edit", h.Group("rivals"))
	applyAll(t, f, root, team, other, space, far, theirs, h.Grant(root, "admin", h.Group("chiefs")), h.Grant(team, "owner", lead.Subject()))
	for _, cluster := range f.Clusters {
		role := &rbacv1.ClusterRole{Name: h.Name("read-all"), Rules: []rbacv1.PolicyRule{
			{Verbs: []string{"get", "list"}, APIGroups: []string{"*"}, Resources: []string{"*"}},
		}}
		h.Create(t, cluster.Client, role, bind(role.Name, reader))
		h.Eventually(t, func() error { return reader.Can(cluster, h.Right{Verb: "list", Resource: "pods"}) })
	}

	moved, child, edited := team.DeepCopy(), h.Tenant("child", team), theirs.DeepCopy()
	moved.Spec.Parent, edited.Spec.Subjects = other.Name, []v1alpha1.Subject{h.Group("friends")}
	change := file(t, moved, root, edited, child, h.Space(child, "new", "east"), h.Grant(team, "view", h.Group("guests")))
	admins := planOf(t, f.CLI(t, nil), "-f", change)
	if readers := planOf(t, f.CLI(t, reader), "-f", change); !reflect.DeepEqual(readers, admins) {
		t.Errorf("with the right to read alone: got %+v, want %+v", readers, admins)
	}
	h.Says(t, fmt.Sprint(admins.Access), "rivals", "chiefs", far.Name)

	h.Eventually(t, func() error {
		if got := f.CLI(t, lead).Exits(cli.ExitFinding, "plan", "-f", change); !strings.Contains(got.Stdout, "east/"+space.Name) {
			return errors.New(got.Stdout)
		}
		return nil
	})
	got := f.CLI(t, lead).Exits(cli.ExitFinding, "plan", "-f", change).Stdout
	h.Says(t, got, "group:guests gains view", "created Tenant "+child.Name, "Tenant "+root.Name+" and Tenant "+team.Name+", which you may not see")
	lacks(t, got, "rivals", "chiefs", far.Name, "stranded")
}

func TestMoveShowsItsPlanAndPrintsWhatItAlwaysDid(t *testing.T) {
	t.Parallel()
	f, root, boss := h.Shared(t), h.Tenant("company", nil), h.NewUser(t, "boss")
	left, right, ann := h.Tenant("left", root), h.Tenant("right", root), h.NewUser(t, "ann")
	team := h.Tenant("team", left)
	right.Spec.Clusters = h.Env("prod")
	space := h.Space(team, "shop")
	applyAll(t, f, root, left, right, team, space, h.Grant(root, "owner", boss.Subject()), h.Grant(left, "view", ann.Subject()))
	banyan, reads := f.CLI(t, boss), h.Right{Verb: "list", Resource: "pods", Namespace: space.Name}
	rows := []string{ann.Name + " loses view east/" + space.Name + ", hub/" + space.Name, "closed hub/" + space.Name, team.Name + " loses hub"}
	f.Listed(t, team, space.Name)

	h.Says(t, banyan.Exits(cli.ExitFine, "move", team.Name, "--to", right.Name, "--dry-run").Stderr, rows...)
	h.Says(t, banyan.Exits(cli.ExitFinding, "move", team.Name, "--to", right.Name, "--confirm").Stderr, "Go on?", "nothing was changed")
	lacks(t, banyan.Exits(cli.ExitFine, "move", team.Name, "--to", right.Name, "--dry-run", "--plan=false").Stderr, ann.Name)
	h.Must(t, ann.Can(f.East, reads))

	got := banyan.Exits(cli.ExitFine, "move", team.Name, "--to", right.Name)
	if h.Says(t, got.Stderr, rows...); got.Stdout != fmt.Sprintf("tenant %q is now under %q\n", team.Name, right.Name) {
		t.Errorf("the output is %q", got.Stdout)
	}
	h.Eventually(t, func() error { return ann.Cannot(f.East, reads) })
}

func TestAMemberThatDoesNotAnswerIsNamedAndHidesNoLossOfAccess(t *testing.T) {
	f, team := h.Shared(t), h.Tenant("team", nil)
	space, grant := h.Space(team, "shop", "east"), h.Grant(team, "view", h.Group("readers"))
	applyAll(t, f, team, space, grant)
	f.Settle(t)
	defer h.Freeze(t, f.East)()

	team.Spec.Allow.Registries = []string{}
	made := planOf(t, f.CLI(t, nil), "-f", file(t, team), "--delete", file(t, grant))
	h.Says(t, fmt.Sprint(made.Unchecked), "running pods in cluster east")
	if !slices.ContainsFunc(made.Access, func(a plan.Access) bool { return a.Effect == plan.Loses && a.Places[0].Namespace == space.Name }) {
		t.Errorf("got %v", made.Access)
	}
}

func TestMistakesInFilesEndWithTheirLineAndStatusTwo(t *testing.T) {
	t.Parallel()
	banyan, good, path := h.NewCLI(t, os.DevNull), file(t, h.Tenant("team", nil)), file(t)
	const head = "apiVersion: banyan.dev/v1alpha1\nkind: "
	for text, want := range map[string]string{
		head + "Tenant\nspec:\n\t- a\n":                                                         ":4: invalid YAML",
		head + "Tenant\nmetadata: {name: a}\nspec:\n  parnet: b\n":                              ":5: Tenant a",
		head + "Space\nmetadata:\n  name: a\n  namespace: a\n":                                  ":5: Space a: it must be in a tenant's home",
		head + "Space\nmetadata: {name: a, namespace: banyan-a}\nspec:\n  deletionPolicy: no\n": ":5: Space a",
		head + "Tenent\nmetadata: {name: a}\n":                                                  ":2: Tenent a",
	} {
		h.Must(t, os.WriteFile(path, []byte(text), 0o600))
		h.Says(t, banyan.Exits(cli.ExitFailure, "plan", "-f", good, "--against", path).Stderr, path+want)
	}
	h.Says(t, banyan.Exits(cli.ExitFailure, "plan", "-f", "-", "--against", good).Stderr, "no object")
	team := h.Tenant("team", nil)
	h.Says(t, banyan.Exits(cli.ExitFine, "plan", "-f", file(t, team, h.Grant(team, "view", h.Group("zoe\u0308"))), "--against", "-").Stderr, "all is new", "look the same")
	h.Says(t, banyan.Exits(cli.ExitFailure, "plan", "-f", "-", "--against", "-").Stderr, "only once")
	h.Says(t, banyan.Exits(cli.ExitFinding, "plan", "-f", file(t, h.Grant(h.Tenant("absent", nil), "view", h.Group("a"))), "--against", good).Stdout, "which the files lack")
}
