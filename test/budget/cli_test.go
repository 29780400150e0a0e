package budget

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestOneCommandTellsADeveloperWhoseBudgetStoppedThem(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=4 requests.cpu=10")
	team, developer := c.child(c.root, "pods=3"), h.NewUser(t, "developer")
	c.Setup(t, h.Grant(team, "edit", developer.Subject()))
	own := c.place(team, c.East)
	own.Client = developer.In(c.East)
	c.place(c.root, c.Hub).fill(t, 3, "")
	own.fill(t, 1, "")
	own.overBudget(t, own.pod(""), c.root.Name)
	c.reports(team, corev1.ResourcePods, "1/3 east=1 tightest="+c.root.Name)
	c.reports(c.root, corev1.ResourcePods, "4/4 east=1 hub=3 tightest="+c.root.Name)

	// The developer may not read the tenant whose budget it is.
	h.Says(t, c.CLI(t, developer).OK("describe", own.name),
		fmt.Sprintf("pods 1 3 %s (4) east 1", c.root.Name), fmt.Sprintf("requests.cpu 100m - %s (10) east 100m", c.root.Name))
	h.Says(t, c.CLI(t, c.owner).OK("tree"), "4/4 pods", fmt.Sprintf("1/3 pods, within %s's 4", c.root.Name))

	c.setBudget(c.root, "pods=3")
	c.says(c.root, v1alpha1.ReasonOverBudget, "")
	h.Says(t, c.CLI(t, c.owner).OK("tree"), "4/3 pods (over budget)")
	h.Says(t, c.CLI(t, c.owner).OK("describe", c.root.Name), "east 1, hub 3", "Over budget: the subtree uses 4 pods of a budget of 3")
}
