package uninstall

import (
	"context"
	"errors"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

type identity struct{ kind, namespace, name string }

func identityOf(object client.Object) identity {
	return identity{kindOf(object), object.GetNamespace(), object.GetName()}
}

// bindingOf also takes a ClusterRoleBinding, which has the same fields.
func bindingOf(object client.Object) (binding rbacv1.RoleBinding) {
	// An API server has stored it.
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &binding))
	return binding
}

// keptAccess leaves out homes and banyan-system, whose bindings are for using Banyan.
func keptAccess(roleBindings []client.Object, options Options) map[identity]bool {
	kept := map[identity]bool{}
	for _, object := range roleBindings {
		if options.KeepAccess && !strings.HasPrefix(object.GetNamespace(), v1alpha1.HomePrefix) {
			kept[identityOf(object)] = true
			kept[identity{kind: "ClusterRole", name: bindingOf(object).RoleRef.Name}] = true
		}
	}
	return kept
}

// ErrOwnAccess is a caller who would lose their own rights halfway.
var ErrOwnAccess = errors.New("you are cluster-admin only through a Grant, whose binding goes first; use a login that is one without Banyan")

// CheckCaller returns ErrOwnAccess, or nil for anyone else.
func (s *Survey) CheckCaller(ctx context.Context) error {
	var review authenticationv1.SelfSubjectReview
	var bindings rbacv1.ClusterRoleBindingList
	if err := errors.Join(s.client.Create(ctx, &review), s.client.List(ctx, &bindings)); err != nil {
		return err
	}
	caller := review.Status.UserInfo
	isCaller := func(subject rbacv1.Subject) bool {
		switch subject.Kind {
		case rbacv1.GroupKind:
			return slices.Contains(caller.Groups, subject.Name)
		case rbacv1.ServiceAccountKind:
			return serviceaccount.MatchesUsername(subject.Namespace, subject.Name, caller.Username)
		default:
			return subject.Name == caller.Username
		}
	}
	granted, own := false, slices.Contains(caller.Groups, user.SystemPrivilegedGroup)
	for _, binding := range bindings.Items {
		if strings.TrimPrefix(binding.RoleRef.Name, "banyan:hub:") == "cluster-admin" && slices.ContainsFunc(binding.Subjects, isCaller) {
			_, ours := binding.Labels[v1alpha1.GeneratedLabel]
			granted, own = granted || ours, own || !ours
		}
	}
	if granted && !own {
		return ErrOwnAccess
	}
	return nil
}
