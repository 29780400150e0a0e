// Package compile puts the concerns' rules together, to say what a namespace should be. It does no I/O.
package compile

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// Namespace returns what the namespace of this name should be in a cluster. Existing is nil if there is none.
func Namespace(t *tree.Tree, cluster *v1alpha1.Cluster, name string, existing *tree.Namespace, roles access.LocalRoles) *desired.Namespace {
	want := &desired.Namespace{
		Name: name, Cluster: cluster, Existing: existing,
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
	if existing != nil {
		maps.Copy(want.Labels, existing.Labels)
		maps.Copy(want.Annotations, existing.Annotations)
	}
	if tenant, ok := v1alpha1.TenantOfHome(name); ok && cluster.Name == v1alpha1.HubCluster {
		home(t, want, tenant)
		return want
	}

	tenant := existing.Tenant()
	if want.Space = space.Of(t, cluster, name, existing); want.Space != nil {
		tenant = v1alpha1.TenantOf(want.Space)
		want.Labels[v1alpha1.TenantLabel] = tenant
		want.Annotations[v1alpha1.SpaceAnnotation] = tenant
		setOrDelete(want.Annotations, v1alpha1.CreatorAnnotation, access.CreatorOf(want.Space).Name)
	} else if want.Annotations[v1alpha1.SpaceAnnotation] != tenant {
		// An admin has moved the namespace on, so no later Space of its first tenant gets it back.
		delete(want.Annotations, v1alpha1.SpaceAnnotation)
		delete(want.Annotations, v1alpha1.CreatorAnnotation)
	}

	switch path, detached := t.Trace(tenant); {
	case tenant == "":
		dropDerived(want)
	case want.Space != nil && space.Deletes(t, want.Space, cluster):
		want.Fate = desired.Deleted
	case detached != nil:
		// Workloads outlive their tenant, so a namespace that is open stays so.
		if want.Fate = desired.Stranded; !existing.Open() {
			want.Closed = detached.Message
		}
	case !path.MayUse(cluster):
		want.Fate, want.Closed = desired.Stranded, fmt.Sprintf("tenant %q may not use cluster %q", tenant, cluster.Name)
	default:
		want.Fate, want.Path = desired.Governed, path
		govern(t, want, roles)
	}
	return want
}

func govern(t *tree.Tree, want *desired.Namespace, roles access.LocalRoles) {
	dropDerived(want)
	for _, ancestor := range want.Path {
		want.Labels[v1alpha1.AncestorLabelPrefix+ancestor.Name] = "true"
	}
	share.Govern(t, want)
	budget.Govern(t, want)
	confine.Govern(t, want)
	network.Govern(t, want)
	domain.Govern(t, want)
	want.People = access.People(t, want, roles)
}

// HomeGrace is how long a home has people while its Tenant is not stored. No change to the tree reaches such a home.
const HomeGrace = 30 * time.Second

// home gives a home that has no Tenant yet to the owners of the parent that it is set aside for,
// so that they can fill it from the moment that the Tenant is stored.
func home(t *tree.Tree, want *desired.Namespace, name string) {
	tenant := t.Tenant(name)
	switch {
	case tenant != nil:
		want.Path = t.Path(name)
		setOrDelete(want.Annotations, v1alpha1.ParentAnnotation, tenant.Spec.Parent)
	case want.Labels[v1alpha1.HomeLabel] == name:
		if t.Now().Sub(want.Existing.Created) < HomeGrace {
			want.Path = t.Path(want.Annotations[v1alpha1.ParentAnnotation])
		}
	default:
		return
	}
	want.Fate = desired.Home
	want.Labels[v1alpha1.HomeLabel] = name
	want.People = access.HomePeople(t, want)
}

func dropDerived(want *desired.Namespace) {
	derived := func(key, _ string) bool {
		return strings.Contains(key, "."+v1alpha1.Group+"/") || key == v1alpha1.StateLabel || key == v1alpha1.ClosedReasonAnnotation
	}
	maps.DeleteFunc(want.Labels, derived)
	maps.DeleteFunc(want.Annotations, derived)
}

func setOrDelete(metadata map[string]string, key, value string) {
	if value == "" {
		delete(metadata, key)
	} else {
		metadata[key] = value
	}
}
