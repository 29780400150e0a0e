package access

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

var (
	now    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	caller = Caller{Name: "caller", Groups: []string{"team"}}
)

func noLocalRoles(string) ([]rbacv1.PolicyRule, bool) { return nil, false }

// company is root/team, a cluster for each environment, and the hub's roles.
func company(grants ...*v1alpha1.Grant) *tree.Tree {
	pods, secrets, bindings := rule("", "pods", "get"), rule("", "secrets", "get"), rule(rbacv1.GroupName, "rolebindings", "create")
	t := tree.New(now,
		&v1alpha1.Tenant{Name: "root"},
		&v1alpha1.Tenant{Name: "team", Spec: v1alpha1.TenantSpec{Parent: "root"}},
		&v1alpha1.Cluster{Name: "east", Labels: map[string]string{"env": "prod"}},
		&v1alpha1.Cluster{Name: "west", Labels: map[string]string{"env": "dev"}},
		clusterRole("view", pods), clusterRole("edit", pods, secrets), clusterRole("admin", pods, secrets, bindings),
		clusterRole("secrets", secrets), clusterRole("both", pods, secrets), clusterRole("cluster-admin", rule("*", "*", "*")))
	for i, grant := range grants {
		grant.Name = fmt.Sprint("grant-", i)
		t.Put(grant)
	}
	return t
}

// grant reads a role followed by terms, such as "edit env=dev ns=a hours=2 scope=Fleet at=root to=someone".
func grant(text string) *v1alpha1.Grant {
	fields := strings.Fields(text)
	g := &v1alpha1.Grant{
		Namespace: v1alpha1.HomeOf("team"),
		Spec:      v1alpha1.GrantSpec{Role: fields[0], Scope: v1alpha1.ScopeNamespaces, Subjects: []v1alpha1.Subject{{Kind: v1alpha1.GroupKind, Name: "team"}}},
	}
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "env":
			g.Spec.Clusters = &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
		case "ns":
			g.Spec.Namespaces = strings.Split(value, ",")
		case "hours":
			lifetime, _ := time.ParseDuration(value + "h")
			g.Spec.ExpiresAt = &metav1.Time{Time: now.Add(lifetime)}
		case "scope":
			g.Spec.Scope = v1alpha1.GrantScope(value)
		case "at":
			g.Namespace = v1alpha1.HomeOf(value)
		case "to":
			g.Spec.Subjects = nil
			for name := range strings.SplitSeq(value, ",") {
				g.Spec.Subjects = append(g.Spec.Subjects, v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: name})
			}
		}
	}
	return g
}

func TestMayWriteGrant(t *testing.T) {
	tests := []struct{ held, before, after, refusal string }{
		{"owner", "", "owner", ""},
		{"owner at=root", "", "provisioner", ""},
		{"owner", "", "secrets", ""},
		{"view; secrets", "", "both", ""},
		{"cluster-admin", "", "admin", ""},
		{"owner to=other", "", "view", "hold no Grant"},
		{"owner hours=-1", "", "view", "hold no Grant"},
		{"owner", "", "view at=root", "hold no Grant"},
		{"view", "", "secrets", "lack get on secrets"},
		{"edit", "", "admin", "lack create on rolebindings.rbac.authorization.k8s.io"},
		{"both", "", "edit", "takes edit or a role above"},
		{"cluster-admin", "", "owner", "takes an owner"},
		{"provisioner", "", "view", "lack get on pods"},
		{"owner", "", "cluster-admin", "lack * on *.*"},
		{"owner", "", "absent", "no ClusterRole"},

		{"owner env=dev", "", "view env=dev", ""},
		{"owner env=dev", "", "view", "only in clusters with env=dev"},
		{"owner env=dev; view", "", "view", ""},
		{"owner ns=a,b", "", "view ns=a", ""},
		{"owner ns=a,b", "", "view ns=a,c", "only in namespaces a and b"},
		{"owner ns=a", "", "view", "only in namespace a"},
		{"owner hours=2", "", "view hours=2", ""},
		{"owner hours=2", "", "view hours=3", "only until 2030-01-01T02:00:00Z"},
		{"owner hours=2; view", "", "edit", "only until"},
		{"owner env=dev; owner hours=2", "", "view", "only until"},
		{"admin scope=Clusters", "", "view scope=Clusters", ""},
		{"admin scope=Clusters", "", "view", "only with scope Clusters"},
		{"owner", "", "view scope=Clusters", "only with scope Namespaces"},
		{"admin scope=Fleet", "", "view scope=Fleet", "only a platform admin"},

		{"owner", "cluster-admin scope=Fleet", "", ""},
		{"owner", "cluster-admin to=a,b", "cluster-admin to=a hours=1", ""},
		{"owner", "cluster-admin to=a", "cluster-admin to=a,b", "lack"},
		{"owner", "cluster-admin hours=1", "cluster-admin hours=2", "lack"},
		{"owner env=dev hours=1", "edit env=dev", "", ""},
		{"owner env=dev", "edit", "", "may not change"},
		{"view", "admin", "view", "may not change"},
	}
	optional := func(text string) *v1alpha1.Grant {
		if text == "" {
			return nil
		}
		return grant(text)
	}
	for _, test := range tests {
		t.Run(fmt.Sprintf("%s: %s to %s", test.held, test.before, test.after), func(t *testing.T) {
			var held []*v1alpha1.Grant
			for text := range strings.SplitSeq(test.held, ";") {
				held = append(held, grant(text))
			}
			tenant, _ := v1alpha1.TenantOfHome(grant(test.before + " " + test.after).Namespace)
			err := caller.MayWriteGrant(company(held...), tenant, optional(test.before), optional(test.after))
			if (err == nil) != (test.refusal == "") || (err != nil && !strings.Contains(err.Error(), test.refusal)) {
				t.Errorf("got %v, want %q", err, test.refusal)
			}
		})
	}
}

func TestNarrowedOwnerStaysNarrowedInANarrowTenant(t *testing.T) {
	held := grant("owner env=dev")
	tree := company(held)
	tree.Tenant("team").Spec.Clusters = held.Spec.Clusters
	if caller.MayWriteGrant(tree, "team", nil, grant("owner")) == nil {
		t.Error("an owner in some clusters may become an owner in all")
	}
}

func TestServiceAccountOfAMemberHoldsNothingOnTheHub(t *testing.T) {
	for cluster, want := range map[string]bool{"": true, "hub": true, "east": false} {
		owner := grant("owner")
		owner.Spec.Subjects = []v1alpha1.Subject{{Kind: v1alpha1.ServiceAccountKind, Namespace: "ci", Name: "deployer", Cluster: cluster}}
		if got := (Caller{Name: "system:serviceaccount:ci:deployer"}).Owns(company(owner), "team"); got != want {
			t.Errorf("the account of cluster %q owns: got %t", cluster, got)
		}
	}
}

// rightsOf lists the resources that the caller's bindings reach, in each cluster and namespace.
func rightsOf(t *tree.Tree) map[string]bool {
	rights := map[string]bool{}
	for _, cluster := range t.Clusters() {
		for _, name := range []string{"a", "b", "c"} {
			for _, object := range People(t, &desired.Namespace{Name: name, Cluster: cluster, Path: t.Path("team")}, noLocalRoles) {
				for _, rule := range hubRules(t, strings.TrimPrefix(object.(*rbacv1.RoleBinding).RoleRef.Name, prefix)) {
					rights[fmt.Sprint(cluster.Name, name, rule.Resources)] = true
				}
			}
		}
	}
	return rights
}

func TestNoGrantThatPassesGivesItsAuthorMore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func() *v1alpha1.Grant {
		var terms []string
		for _, choices := range []string{"owner|admin|edit|view|secrets|both|provisioner", "||env=dev|env=prod", "||ns=a|ns=a,b", "||hours=1|hours=3", "|at=root"} {
			options := strings.Split(choices, "|")
			terms = append(terms, options[random.IntN(len(options))])
		}
		return grant(strings.Join(terms, " "))
	}
	passed := 0
	for range 3000 {
		held, wanted := []*v1alpha1.Grant{draw(), draw()}, draw()
		tenant, _ := v1alpha1.TenantOfHome(wanted.Namespace)
		if caller.MayWriteGrant(company(held...), tenant, nil, wanted) != nil {
			continue
		}
		passed++
		for _, hours := range []int{0, 2, 4} {
			at := func(grants ...*v1alpha1.Grant) map[string]bool {
				return rightsOf(tree.New(now.Add(time.Duration(hours)*time.Hour), slices.Collect(company(grants...).All())...))
			}
			if before, after := at(held...), at(append(held, wanted)...); len(after) > len(before) {
				t.Fatalf("holding %v and %v, granting %v gives %v after %d hours, in place of %v", held[0].Spec, held[1].Spec, wanted.Spec, after, hours, before)
			}
		}
	}
	if passed < 100 {
		t.Errorf("only %d Grants passed", passed)
	}
}
