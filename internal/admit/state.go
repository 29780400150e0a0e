package admit

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/scheme"
)

// State is what a cluster holds, as far as that is known. Kubernetes' own kinds have their Go types.
type State interface {
	// Get returns nil if there is no such object. A cluster-scoped one has the namespace "".
	Get(kind schema.GroupKind, namespace, name string) client.Object
	List(kind schema.GroupKind, namespace string) []client.Object
}

// KindOf returns the kind of an object, which need not be written in it if it has a Go type.
func KindOf(object client.Object) schema.GroupVersionKind {
	if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
		return kinds[0]
	}
	return object.GetObjectKind().GroupVersionKind()
}

func kindFor[T client.Object]() schema.GroupKind {
	return KindOf(reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)).GroupKind()
}

// Get returns an object of one Go type, or nil.
func Get[T client.Object](state State, namespace, name string) T {
	object, _ := state.Get(kindFor[T](), namespace, name).(T)
	return object
}

// List returns the objects of one Go type in one namespace.
func List[T client.Object](state State, namespace string) (objects []T) {
	for _, object := range state.List(kindFor[T](), namespace) {
		objects = append(objects, object.(T))
	}
	return objects
}

// The types below show a State to Kubernetes' libraries, in the place of an API server's caches.

type rbacState struct {
	State
	wide func() []*rbacv1.ClusterRoleBinding
}

func (s rbacState) GetRole(_ context.Context, namespace, name string) (*rbacv1.Role, error) {
	if role := Get[*rbacv1.Role](s, namespace, name); role != nil {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("role"), name)
}

func (s rbacState) GetClusterRole(_ context.Context, name string) (*rbacv1.ClusterRole, error) {
	if role := Get[*rbacv1.ClusterRole](s, "", name); role != nil {
		return role, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource("clusterrole"), name)
}

func (s rbacState) ListRoleBindings(_ context.Context, namespace string) ([]*rbacv1.RoleBinding, error) {
	return List[*rbacv1.RoleBinding](s, namespace), nil
}

func (s rbacState) ListClusterRoleBindings(context.Context) ([]*rbacv1.ClusterRoleBinding, error) {
	return s.wide(), nil
}

// ownNamespace is the one namespace that matching a request reads.
type ownNamespace struct{ namespace *corev1.Namespace }

func (o ownNamespace) Get(string) (*corev1.Namespace, error) { return o.namespace, nil }

func (o ownNamespace) List(labels.Selector) ([]*corev1.Namespace, error) {
	return []*corev1.Namespace{o.namespace}, nil
}

// paramSource holds the objects of a policy's paramKind. Of an informer, only HasSynced is ever called.
type paramSource struct {
	cache.SharedIndexInformer
	state     State
	kind      *Kind
	namespace string
}

func (p paramSource) Informer() cache.SharedIndexInformer { return p }
func (p paramSource) HasSynced() bool                     { return true }
func (p paramSource) Lister() cache.GenericLister         { return p }

func (p paramSource) ByNamespace(namespace string) cache.GenericNamespaceLister {
	p.namespace = namespace
	return p
}

func (p paramSource) Get(name string) (runtime.Object, error) {
	if object := p.state.Get(p.kind.GroupKind(), p.namespace, name); object != nil {
		return p.kind.convert(object)
	}
	return nil, apierrors.NewNotFound(p.kind.Resource.GroupResource(), name)
}

func (p paramSource) List(selector labels.Selector) (params []runtime.Object, _ error) {
	for _, object := range p.state.List(p.kind.GroupKind(), p.namespace) {
		if selector.Matches(labels.Set(object.GetLabels())) {
			param, err := p.kind.convert(object)
			if err != nil {
				return nil, err
			}
			params = append(params, param)
		}
	}
	return params, nil
}
