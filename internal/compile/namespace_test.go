package compile

import (
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

func TestFate(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	space := func(tenant string, change func(*v1alpha1.Space)) *v1alpha1.Space {
		s := &v1alpha1.Space{Namespace: v1alpha1.HomeOf(tenant), Name: "app", CreationTimestamp: metav1.NewTime(now.Add(-time.Hour))}
		change(s)
		return s
	}
	plain := func(*v1alpha1.Space) {}
	deleted := func(policy v1alpha1.DeletionPolicy, reason string) func(*v1alpha1.Space) {
		return func(s *v1alpha1.Space) {
			s.DeletionTimestamp, s.Spec.DeletionPolicy = &metav1.Time{Time: now}, policy
			s.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: reason}}
		}
	}
	existing := func(tenant, madeBy, state string) *tree.Namespace {
		return &tree.Namespace{
			Name: "app", Labels: map[string]string{v1alpha1.TenantLabel: tenant, v1alpha1.StateLabel: state},
			Annotations: map[string]string{v1alpha1.SpaceAnnotation: madeBy},
		}
	}
	tests := []struct {
		name     string
		spaces   []*v1alpha1.Space
		existing *tree.Namespace
		fate     desired.Fate
		tenant   string
		closed   bool
	}{
		{name: "nothing asks for it", fate: desired.Outside},
		{name: "a Space asks for it", spaces: []*v1alpha1.Space{space("a", plain)}, fate: desired.Governed, tenant: "a"},
		{name: "the older Space wins", fate: desired.Governed, tenant: "b", spaces: []*v1alpha1.Space{
			space("a", plain), space("b", func(s *v1alpha1.Space) { s.CreationTimestamp = metav1.NewTime(now.Add(-2 * time.Hour)) }),
		}},
		{name: "an expired Space makes none", fate: desired.Outside, spaces: []*v1alpha1.Space{
			space("a", func(s *v1alpha1.Space) { s.Spec.TTL = &metav1.Duration{Duration: time.Minute} }),
		}},
		{name: "a Space of a barred tenant makes none", spaces: []*v1alpha1.Space{space("barred", plain)}, fate: desired.Outside},
		{name: "a Space takes none over", spaces: []*v1alpha1.Space{space("a", plain)}, existing: existing("", "", ""), fate: desired.Outside},
		{name: "a Space's label is restored", spaces: []*v1alpha1.Space{space("a", plain)}, existing: existing("b", "a", ""), fate: desired.Governed, tenant: "a"},
		{
			name: "deleted with its Space", spaces: []*v1alpha1.Space{space("a", deleted(v1alpha1.DeletionDelete, v1alpha1.ReasonDeleting))},
			existing: existing("a", "a", "open"), fate: desired.Deleted, tenant: "a",
		},
		{
			name: "not before the deletion is found deliberate", spaces: []*v1alpha1.Space{space("a", deleted(v1alpha1.DeletionDelete, v1alpha1.ReasonInForce))},
			existing: existing("a", "a", "open"), fate: desired.Governed, tenant: "a",
		},
		{
			name: "not with a Space that retains", spaces: []*v1alpha1.Space{space("a", deleted(v1alpha1.DeletionRetain, v1alpha1.ReasonDeleting))},
			existing: existing("a", "a", "open"), fate: desired.Governed, tenant: "a",
		},
		{
			name: "not with another tenant's Space", spaces: []*v1alpha1.Space{space("b", deleted(v1alpha1.DeletionDelete, v1alpha1.ReasonDeleting))},
			existing: existing("a", "a", "open"), fate: desired.Governed, tenant: "a",
		},
		{name: "open when its tenant went", existing: existing("gone", "", "open"), fate: desired.Stranded, tenant: "gone"},
		{name: "never had a tenant", existing: existing("gone", "", ""), fate: desired.Stranded, tenant: "gone", closed: true},
		{name: "in a barred cluster", existing: existing("barred", "", "open"), fate: desired.Stranded, tenant: "barred", closed: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cluster := &v1alpha1.Cluster{Name: "east"}
			elsewhere := &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.ClusterLabel: "west"}}
			company := tree.New(now, cluster,
				&v1alpha1.Tenant{Name: "a"}, &v1alpha1.Tenant{Name: "b"},
				&v1alpha1.Tenant{Name: "barred", Spec: v1alpha1.TenantSpec{Clusters: elsewhere}})
			for _, space := range test.spaces {
				company.Put(space)
			}
			got := Namespace(company, cluster, "app", test.existing, func(string) ([]rbacv1.PolicyRule, bool) { return nil, false })
			if got.Fate != test.fate || got.Labels[v1alpha1.TenantLabel] != test.tenant || (got.Closed != "") != test.closed {
				t.Errorf("got fate %d for tenant %q, closed: %q", got.Fate, got.Labels[v1alpha1.TenantLabel], got.Closed)
			}
		})
	}
}
