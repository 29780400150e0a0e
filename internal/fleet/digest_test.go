package fleet

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

func TestADigestCoversWhatBanyanDecidesAndNoMore(t *testing.T) {
	for name, withContent := range map[string]func(string) client.Object{
		"a kind with protobuf": func(text string) client.Object { return &rbacv1.RoleBinding{Subjects: []rbacv1.Subject{{Name: text}}} },
		"one with maps": func(text string) client.Object {
			return &corev1.ConfigMap{Data: map[string]string{"a": "1", "b": "2", "c": text}}
		},
		"a custom kind": func(text string) client.Object {
			return &v1alpha1.NamespaceIndex{Namespaces: []v1alpha1.IndexedNamespace{{Name: text}}}
		},
		"an unknown kind": func(text string) client.Object {
			return &unstructured.Unstructured{Object: map[string]any{"spec": text}}
		},
	} {
		for _, test := range []struct {
			change, content string
			edit            func(client.Object)
			matters         bool
		}{
			{"the content", "other", func(client.Object) {}, true},
			{"a label", "same", func(o client.Object) { o.SetLabels(map[string]string{"app": "shop"}) }, true},
			{"an annotation of Banyan's", "same", func(o client.Object) { o.SetAnnotations(map[string]string{v1alpha1.SpaceAnnotation: "a"}) }, true},
			{"another's annotation", "same", func(o client.Object) { o.SetAnnotations(map[string]string{"example.com/seen": "yes"}) }, false},
			{"what a server adds", "same", func(o client.Object) { o.SetResourceVersion("7"); o.SetUID("uid") }, false},
		} {
			edited := withContent(test.content)
			test.edit(edited)
			if differs := digestOf(edited) != digestOf(withContent("same")); differs != test.matters {
				t.Errorf("%s, %s: the digest differs: %t", name, test.change, differs)
			}
		}
	}
}
