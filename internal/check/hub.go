package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/view"
)

// parallelism bounds the requests in flight.
const parallelism = 16

// Hub is how a caller reads a fleet, with their own rights.
type Hub struct {
	View   *view.View
	Client client.Reader
	// Member returns a client for the cluster that a namespace is in.
	Member func(view.Namespace) (client.Reader, error)
}

// FromHub returns a model of the hub's tree, and of the namespaces that some documents name. What the caller may not
// read makes the results that depend on it unchecked.
func FromHub(ctx context.Context, hub Hub, documents []manifest.Document, options Options) (*Model, error) {
	v := hub.View
	tenants := v.Tenants()
	for _, kind := range []client.ObjectList{&v1alpha1.GrantList{}, &v1alpha1.SpaceList{}, &v1alpha1.GuardrailList{}, &v1alpha1.NamespaceNetworkList{}} {
		if err := v.Read(ctx, kind, tenants...); err != nil {
			return nil, err
		}
	}
	namespaces, err := v.Namespaces(ctx, tenants...)
	if err != nil {
		return nil, err
	}
	var refused []string
	for _, kind := range []struct {
		name string
		list client.ObjectList
	}{
		{"Clusters", &v1alpha1.ClusterList{}}, {"SecurityContextConstraints", &securityv1.SecurityContextConstraintsList{}},
		{"ValidatingAdmissionPolicies", &admissionv1.ValidatingAdmissionPolicyList{}}, {"ClusterRoles", &rbacv1.ClusterRoleList{}},
		{"AppTiers", &v1alpha1.AppTierList{}}, {"SharedKinds", &v1alpha1.SharedKindList{}},
	} {
		objects, err := list(ctx, hub.Client, "", kind.list)
		if apierrors.IsForbidden(err) {
			refused = append(refused, kind.name)
		} else if err != nil {
			return nil, err
		}
		for _, object := range objects {
			v.Put(object)
		}
	}

	m := NewModel(v.Tree)
	for _, tenant := range tenants {
		for _, hidden := range v.Hidden(tenant) {
			m.doubts[hidden] = fmt.Sprintf("you may not read tenant %s, so its Guardrails and Grants were not applied", hidden)
		}
	}
	for _, top := range v.Tops() {
		if _, hidden := m.doubts[top]; len(refused) > 0 && !hidden {
			m.doubts[top] = fmt.Sprintf("you may not list the hub's %s, so those of a new hub stood in", prose.List(refused))
		}
	}
	for _, namespace := range namespaces {
		m.putIndexed(namespace)
	}
	m.readNamespaces(ctx, hub, namespaces, documents, options)
	return m, ctx.Err()
}

// putIndexed stores what an index tells of a namespace.
func (m *Model) putIndexed(indexed view.Namespace) {
	if m.Tree.Cluster(indexed.Cluster) == nil {
		m.Tree.Put(standIn(indexed.Cluster, nil))
	}
	namespace := &corev1.Namespace{Name: indexed.Name, Labels: map[string]string{v1alpha1.TenantLabel: indexed.Tenant}}
	if indexed.Warn {
		namespace.Labels[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn
	}
	if m.Tree.Get[*v1alpha1.Space](v1alpha1.HomeOf(indexed.Tenant), indexed.Name) != nil {
		namespace.Annotations = map[string]string{v1alpha1.SpaceAnnotation: indexed.Tenant}
	}
	m.Put(indexed.Cluster, namespace)
}

// readNamespaces reads those that the documents name from their clusters, and the classes and bindings of those clusters.
func (m *Model) readNamespaces(ctx context.Context, hub Hub, indexed []view.Namespace, documents []manifest.Document, options Options) {
	named := sets.New[string]()
	for _, document := range documents {
		if named.Insert(cmp.Or(document.Object.GetNamespace(), options.Namespace)); document.Object.GroupVersionKind().GroupKind() == namespaceKind {
			named.Insert(document.Object.GetName())
		}
	}
	var wanted []view.Namespace
	outside := named.Clone().Delete("")
	for _, namespace := range indexed {
		if outside.Delete(namespace.Name); named.Has(namespace.Name) && cmp.Or(options.Cluster, namespace.Cluster) == namespace.Cluster {
			wanted = append(wanted, namespace)
		}
	}
	for name := range outside {
		wanted = append(wanted, view.Namespace{Cluster: v1alpha1.HubCluster, Name: name})
	}

	clients, failures := map[string]client.Reader{v1alpha1.HubCluster: hub.Client}, map[string]error{}
	for _, namespace := range wanted {
		if _, asked := failures[namespace.Cluster]; !asked && clients[namespace.Cluster] == nil {
			if member, err := hub.Member(namespace); err != nil {
				failures[namespace.Cluster] = err
			} else {
				clients[namespace.Cluster] = member
			}
		}
	}
	found, errs := make([][]client.Object, len(wanted)), make([]error, len(wanted))
	workqueue.ParallelizeUntil(ctx, parallelism, len(wanted), func(i int) {
		if errs[i] = failures[wanted[i].Cluster]; errs[i] == nil {
			found[i], errs[i] = readNamespace(ctx, clients[wanted[i].Cluster], wanted[i].Name)
		}
	})
	for i, namespace := range wanted {
		if m.Put(namespace.Cluster, found[i]...); errs[i] != nil && namespace.Tenant != "" {
			m.unread[namespace.Cluster+"/"+namespace.Name] = fmt.Sprintf("namespace %s was not read, so its own labels, LimitRanges and bindings were not applied: %v", namespace.Name, errs[i])
			if !apierrors.IsForbidden(errs[i]) {
				delete(clients, namespace.Cluster)
			}
		}
	}
	for cluster, reader := range clients {
		m.Put(cluster, slices.DeleteFunc(readable(ctx, reader, "",
			&rbacv1.ClusterRoleBindingList{}, &schedulingv1.PriorityClassList{}, &nodev1.RuntimeClassList{}, &storagev1.StorageClassList{}, &networkingv1.IngressClassList{},
		), isGenerated)...)
	}
}

func isGenerated(object client.Object) bool {
	_, generated := object.GetLabels()[v1alpha1.GeneratedLabel]
	return generated
}

// readNamespace leaves out what the manager wrote there, since the model compiles that from the tree as the files leave it.
func readNamespace(ctx context.Context, reader client.Reader, name string) ([]client.Object, error) {
	namespace := &corev1.Namespace{}
	if err := reader.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, err
	}
	// Nothing names a LimitRange, so one that was not read would go unnoticed.
	objects, err := list(ctx, reader, name, &corev1.LimitRangeList{})
	if err != nil {
		return nil, err
	}
	objects = append(objects, readable(ctx, reader, name, &corev1.ServiceAccountList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{})...)
	return append(slices.DeleteFunc(objects, func(object client.Object) bool {
		return isGenerated(object) && object.GetLabels()[v1alpha1.SharedByLabel] == ""
	}), namespace), nil
}

// readable passes over the kinds that cannot be listed. What needs one of their objects says that it is not known.
func readable(ctx context.Context, reader client.Reader, namespace string, kinds ...client.ObjectList) (objects []client.Object) {
	for _, kind := range kinds {
		listed, _ := list(ctx, reader, namespace, kind)
		objects = append(objects, listed...)
	}
	return objects
}

func list(ctx context.Context, reader client.Reader, namespace string, kind client.ObjectList) (objects []client.Object, _ error) {
	if err := reader.List(ctx, kind, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	err := meta.EachListItem(kind, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))
		return nil
	})
	return objects, err
}
