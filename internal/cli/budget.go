package cli

import (
	"context"
	"fmt"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerColumn(column{key: "budget", header: "BUDGET", order: 40, value: fullestBudget})
	registerSection(section{key: "budget", order: 20, describe: describeBudget}, kindTenant, kindNamespace, kindSpace)
}

// budgetUse is a subtree's use of the budgets that bind it.
type budgetUse struct {
	Tenant    string               `json:"tenant"`
	Resources []v1alpha1.BudgetUse `json:"resources"`
	// OverBudget says which budget is passed, if one is.
	OverBudget string `json:"overBudget,omitempty"`
}

func budgetUseOf(tenant *v1alpha1.Tenant) budgetUse {
	return budgetUse{tenant.Name, tenant.Status.Budget, view.OverBudget(tenant)}
}

// fullestBudget picks the resource of which the subtree uses the largest part, so that a cell stays short.
func fullestBudget(_ *view.View, tenant *v1alpha1.Tenant) (string, any) {
	use := budgetUseOf(tenant)
	if len(use.Resources) == 0 {
		return "", nil
	}
	fullest := view.Fullest(use.Resources)
	text := fullest.Used.String()
	if fullest.Limit != nil {
		text += "/" + fullest.Limit.String()
	}
	if text += " " + string(fullest.Resource); fullest.Tightest.Tenant != tenant.Name {
		text += fmt.Sprintf(", within %s's %s", fullest.Tightest.Tenant, &fullest.Tightest.Limit)
	}
	if use.OverBudget != "" {
		text += " (over budget)"
	}
	return text, use
}

func describeBudget(_ context.Context, t *target) (printable, error) {
	if use := budgetUseOf(t.tenant); len(use.Resources) > 0 {
		return use, nil
	}
	return nil, nil
}

func (u budgetUse) print(p *page) {
	p.heading("Budget of " + u.Tenant)
	p.row("RESOURCE", "USED", "LIMIT", "TIGHTEST", "CLUSTERS")
	for _, r := range u.Resources {
		limit := "-"
		if r.Limit != nil {
			limit = r.Limit.String()
		}
		clusters := make([]string, len(r.Clusters))
		for i, cluster := range r.Clusters {
			if clusters[i] = cluster.Name + " " + cluster.Used.String(); cluster.Unreachable {
				clusters[i] += " (held, out of reach)"
			}
		}
		p.row(string(r.Resource), r.Used.String(), limit, fmt.Sprintf("%s (%s)", r.Tightest.Tenant, &r.Tightest.Limit), strings.Join(clusters, ", "))
	}
	if u.OverBudget != "" {
		p.row("Over budget: " + u.OverBudget)
	}
}
