package harness

import (
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

var names atomic.Int64

// Name returns a name that no other test has.
func Name(prefix string) string { return fmt.Sprint(prefix, "-", names.Add(1)) }

// Tenant returns a tenant with a name that no other test has. Its parent is nil for a root.
func Tenant(name string, parent *v1alpha1.Tenant) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{Name: Name(name)}
	if parent != nil {
		tenant.Spec.Parent = parent.Name
	}
	return tenant
}

// InHome is the metadata of an object in a tenant's home, with a name that no other test has.
func InHome(tenant *v1alpha1.Tenant, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: v1alpha1.HomeOf(tenant.Name), Name: Name(name)}
}

// Grant returns a Grant of a role in a tenant.
func Grant(tenant *v1alpha1.Tenant, role string, subjects ...v1alpha1.Subject) *v1alpha1.Grant {
	return &v1alpha1.Grant{ObjectMeta: InHome(tenant, "grant"), Spec: v1alpha1.GrantSpec{Role: role, Subjects: subjects}}
}

// Space returns a Space in the named clusters, or in all if none is named.
func Space(tenant *v1alpha1.Tenant, name string, clusters ...string) *v1alpha1.Space {
	space := &v1alpha1.Space{ObjectMeta: InHome(tenant, name)}
	if len(clusters) > 0 {
		space.Spec.Clusters = Only(clusters...)
	}
	return space
}

// Namespace returns a namespace that is labelled for a tenant, or for none if that is nil.
func Namespace(tenant *v1alpha1.Tenant, name string) *corev1.Namespace {
	namespace := &corev1.Namespace{Name: Name(name)}
	if tenant != nil {
		namespace.Labels = map[string]string{v1alpha1.TenantLabel: tenant.Name}
	}
	return namespace
}

// Pod returns a pod that asks for nothing.
func Pod(namespace string) *corev1.Pod {
	return &corev1.Pod{
		Namespace: namespace, Name: Name("pod"),
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "registry.example.com/app:1"}}},
	}
}

// Group names a group in a Grant.
func Group(name string) v1alpha1.Subject {
	return v1alpha1.Subject{Kind: v1alpha1.GroupKind, Name: name}
}

// Env selects the clusters of one environment.
func Env(env string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"env": env}}
}

// Only selects clusters by name.
func Only(clusters ...string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: v1alpha1.ClusterLabel, Operator: metav1.LabelSelectorOpIn, Values: clusters},
	}}
}
