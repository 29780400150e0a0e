package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/uninstall"
)

// uninstallPlan is what `uninstall` shows beforehand.
type uninstallPlan struct {
	// Clusters has the hub first.
	Clusters []*site `json:"clusters"`

	options uninstall.Options
	// held are the Tenants and Spaces whose deletion would wait for a manager.
	held []client.Object
}

func (p *uninstallPlan) load(ctx context.Context, hub client.Client) error {
	var clusters v1alpha1.ClusterList
	var tenants v1alpha1.TenantList
	var spaces v1alpha1.SpaceList
	if err := cmp.Or(hub.List(ctx, &clusters), hub.List(ctx, &tenants), hub.List(ctx, &spaces)); err != nil {
		return err
	}
	for _, member := range clusters.Items {
		if member.Spec.KubeconfigSecretRef != nil {
			p.Clusters = append(p.Clusters, &site{Name: member.Name, member: &member})
		}
	}
	for _, tenant := range tenants.Items {
		p.held = append(p.held, &tenant)
	}
	for _, space := range spaces.Items {
		p.held = append(p.held, &space)
	}
	p.held = slices.DeleteFunc(p.held, func(object client.Object) bool { return !controllerutil.ContainsFinalizer(object, v1alpha1.Finalizer) })
	return nil
}

func (p *uninstallPlan) print(out *page) {
	out.row("Uninstalling deletes no workload, namespace or CRD.")
	for _, cluster := range p.Clusters {
		out.heading("Cluster " + cluster.Name)
		cluster.print(out)
	}

	out.heading("What else stays")
	out.row("Namespaces with their labels, AppClaims and Routes, and RoleBindings that people made themselves.")
	out.row("On the hub: Tenants, Grants and the rest of the tree, without finalizers, and the unbound policy library.")
	out.row("The namespace banyan-system, which holds the Routes' Gateway, and the manager's roles, with no token from `banyan join`.")
	out.row("Among those roles, where you applied it for the console, banyan:console-impersonator, which may act as anyone.")

	out.heading("Afterwards")
	out.row("No SCC, allow-list, domain or Guardrail holds: whoever may create a pod may create a privileged one.")
	out.row("New pods no longer get their namespace's UID and groups, or their tenant's node selector and tolerations.")
	out.row("AppClaims, Routes, shared objects and NetworkPolicies are no longer followed. What they have made goes on as it is.")
	if p.options.KeepAccess {
		out.row("People keep their roles in tenants' namespaces, and those no longer expire.")
	} else {
		out.row("People lose what Grants gave them. --keep-access keeps their roles in tenants' namespaces.")
	}
	if p.options.KeepQuotas {
		out.row("Each namespace keeps its present share of its budgets, which may have no room for a rollout.")
	} else {
		out.row("No budget holds. --keep-quotas keeps each namespace's present share, which may have no room for a rollout.")
	}
}

func (s *site) print(out *page) {
	switch {
	case s.Problem != "":
		out.row("It cannot be cleaned: " + s.Problem)
		return
	case s.Survey == nil || len(s.Goes)+len(s.Released) == 0:
		out.row("Nothing is left to remove.")
		return
	}
	count := func(n int) string {
		if n == 0 {
			return "-"
		}
		return strconv.Itoa(n)
	}
	out.row("KIND", "GOES", "STAYS", "STAYS WITHOUT ITS OWNER")
	for _, kind := range sets.List(sets.KeySet(s.Goes).Union(sets.KeySet(s.Stays)).Union(sets.KeySet(s.Released))) {
		out.row(kind, count(s.Goes[kind]), count(s.Stays[kind]), count(s.Released[kind]))
	}
	if len(s.Accounts) > 0 {
		out.row("Pods that run as " + prose.Named("ServiceAccount", s.Accounts) + " lose what Grants gave them.")
	}
}
