package bench

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// A plannedChange is some objects to apply, and a row of their plan.
type plannedChange struct {
	name    string
	objects []client.Object
	says    string
}

// changes go from one that reaches five namespaces to some that reach all.
func (c audited) changes() []plannedChange {
	leaf := c.tenants[len(c.tenants)-1]
	department := c.tenants[11].DeepCopy()
	department.Spec.Parent = c.tenants[2].Name
	folded := &rbacv1.ClusterRole{
		Name: "widgets", Labels: map[string]string{"rbac.authorization.k8s.io/aggregate-to-edit": "true"},
		Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, APIGroups: []string{"example.com"}, Resources: []string{"widgets"}}},
	}
	everywhere, atLeaf := fmt.Sprintf("%d namespaces in hub", auditedNamespaces), h.Grant(leaf, "view", h.Group("guests"))
	return []plannedChange{
		{"grant-at-a-leaf", []client.Object{atLeaf}, "group:guests gains view 5 namespaces in hub"},
		{"move-of-111-tenants", []client.Object{department}, "group:team-1 loses edit 555 namespaces in hub"},
		{"grant-at-the-root", []client.Object{h.Grant(c.tenants[0], "view", h.Group("guests"))}, "group:guests gains view " + everywhere},
		{"aggregated-role", []client.Object{folded}, "group:team-0 edit " + everywhere},
		{"whole-repository", append(c.objects(), atLeaf), "group:guests gains view 5 namespaces in hub"},
	}
}

// BenchmarkPlanLive compares the plans of changes of growing reach with only listing the tree and its namespaces.
func BenchmarkPlanLive(b *testing.B) {
	company := auditedCompany()
	running := company.store(b)
	for _, change := range company.changes() {
		b.Run(change.name, func(b *testing.B) {
			h.Compare(b,
				timeListing(b, running.Hub().Client, &v1alpha1.TenantList{}, &v1alpha1.GrantList{}, &v1alpha1.SpaceList{}, &corev1.NamespaceList{}),
				timeCommand(b, h.NewCLI(b, running.Kubeconfig()), cli.ExitFine, change.says, "plan", "-f", writeFile(b, change.objects...)))
		})
	}
}

// BenchmarkPlanOnFiles compares the plan between two folders, for a Grant at the root, with only reading them.
func BenchmarkPlanOnFiles(b *testing.B) {
	company := auditedCompany()
	change := company.changes()[2]
	before, after := writeFile(b, company.objects()...), writeFile(b, append(company.objects(), change.objects...)...)
	h.Compare(b, timeReading(b, before, after), timeCommand(b, h.NewCLI(b, os.DevNull), cli.ExitFine, change.says, "plan", "-f", after, "--against", before))
}
