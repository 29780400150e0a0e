package view

import (
	"cmp"
	"context"
	"slices"

	"banyan.dev/banyan/api/v1alpha1"
)

// Namespace is one namespace in one cluster.
type Namespace struct {
	v1alpha1.IndexedNamespace `json:",inline"`

	Cluster  string             `json:"cluster"`
	Tenant   string             `json:"tenant"`
	Endpoint *v1alpha1.Endpoint `json:"-"`
}

// State says in a few words whether the namespace takes pods.
func (n Namespace) State() string {
	switch {
	case n.Terminating:
		return "terminating"
	case n.Closed != "":
		return "closed: " + n.Closed
	case n.Warn:
		return "open, rules only warn"
	default:
		return "open"
	}
}

// Namespaces returns these tenants' own namespaces, sorted by name and cluster.
func (v *View) Namespaces(ctx context.Context, tenants ...string) ([]Namespace, error) {
	if err := v.Read(ctx, &v1alpha1.NamespaceIndexList{}, tenants...); err != nil {
		return nil, err
	}
	namespaces := []Namespace{}
	for _, tenant := range tenants {
		for index := range v.InHome[*v1alpha1.NamespaceIndex](tenant) {
			for _, namespace := range index.Namespaces {
				namespaces = append(namespaces, Namespace{namespace, index.Name, tenant, &index.Endpoint})
			}
		}
	}
	slices.SortFunc(namespaces, func(a, b Namespace) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cluster, b.Cluster))
	})
	return namespaces, nil
}

// Grants returns the Grants in these tenants' homes, in the tenants' order and then by name.
func (v *View) Grants(ctx context.Context, tenants ...string) ([]*v1alpha1.Grant, error) {
	if err := v.Read(ctx, &v1alpha1.GrantList{}, tenants...); err != nil {
		return nil, err
	}
	var grants []*v1alpha1.Grant
	for _, tenant := range tenants {
		grants = append(grants, slices.SortedFunc(v.InHome[*v1alpha1.Grant](tenant), func(a, b *v1alpha1.Grant) int {
			return cmp.Compare(a.Name, b.Name)
		})...)
	}
	return grants, nil
}
