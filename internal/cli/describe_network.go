package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
)

func init() {
	registerSection(section{key: "network", order: 40, describe: describeNetwork}, kindTenant, kindNamespace, kindSpace)
}

// networkSummary comes from the Tenant's status, which counts in the ancestors that the caller may not read.
type networkSummary struct {
	Isolation   v1alpha1.Isolation `json:"isolation"`
	AllowFrom   []v1alpha1.Peer    `json:"allowFrom,omitempty"`
	DefaultDeny bool               `json:"defaultDeny,omitempty"`
	// Domains is nil if there is no bound.
	Domains  *[]string `json:"domains,omitempty"`
	Problems []string  `json:"problems,omitempty"`
}

func describeNetwork(ctx context.Context, t *target) (printable, error) {
	status := t.tenant.Status
	summary := networkSummary{Isolation: cmp.Or(status.Network.Isolation, v1alpha1.IsolationTenant), AllowFrom: status.Network.AllowFrom, Domains: status.Domains}
	if isolated := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionIsolated); isolated != nil {
		summary.Problems = append(summary.Problems, isolated.Message)
	}
	if t.kind == kindTenant {
		return summary, nil
	}

	own, err := t.session.namespaceNetwork(ctx, t.tenant.Name, t.name)
	if err != nil {
		return nil, err
	}
	if own.Spec.Isolation == v1alpha1.IsolationNamespace {
		summary.AllowFrom = nil
	}
	summary.Isolation, summary.DefaultDeny = cmp.Or(own.Spec.Isolation, summary.Isolation), own.Spec.DefaultDeny
	summary.AllowFrom = slices.Compact(slices.Sorted(slices.Values(slices.Concat(summary.AllowFrom, own.Spec.AllowFrom))))
	if ready := readinessOf(own); own.UID != "" && !ready.Ready {
		summary.Problems = append(summary.Problems, "its NamespaceNetwork is not in force: "+ready.Message)
	}
	return summary, nil
}

func (s networkSummary) print(p *page) {
	p.heading("Network")
	p.field("Isolation", string(s.Isolation))
	p.field("Allow from", strings.Join(network.Names(s.AllowFrom), ", "))
	if s.DefaultDeny {
		p.field("Default deny", "only its own NetworkPolicies let anyone in")
	}
	if s.Domains == nil {
		p.field("Domains", "any that no other tenant holds")
	} else {
		p.field("Domains", cmp.Or(strings.Join(*s.Domains, ", "), "none"))
	}
	for _, problem := range s.Problems {
		p.field("Problem", problem)
	}
}
