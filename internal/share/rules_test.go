package share

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

var secrets, accounts, limitRanges = BuiltIn[0], BuiltIn[2], BuiltIn[3]

func company(extra ...metav1.Object) *tree.Tree {
	return tree.New(time.Now(), append(extra,
		&v1alpha1.Tenant{Name: "acme"},
		&v1alpha1.Tenant{Name: "shop", Spec: v1alpha1.TenantSpec{Parent: "acme"}})...)
}

// namespaceOf is a namespace of the tenant shop, as a concern gets it.
func namespaceOf(t *tree.Tree, labels, annotations map[string]string) *desired.Namespace {
	want := &desired.Namespace{
		Name: "web", Fate: desired.Governed, Path: t.Path("shop"),
		Cluster:  &v1alpha1.Cluster{Name: "east"},
		Existing: &tree.Namespace{Name: "web", Labels: labels, Annotations: annotations},
		Labels:   map[string]string{}, Annotations: map[string]string{},
	}
	maps.Copy(want.Labels, labels)
	delete(want.Labels, inheritedKey)
	return want
}

func original(kind Kind, tenant, name string, annotations map[string]string, change ...func(client.Object)) *Original {
	object := kind.Object.DeepCopyObject().(client.Object)
	object.SetNamespace(v1alpha1.HomeOf(tenant))
	object.SetName(name)
	object.SetLabels(map[string]string{v1alpha1.ShareLabel: "true"})
	object.SetAnnotations(annotations)
	for _, step := range change {
		step(object)
	}
	return OriginalOf(kind, object)
}

// written lists the copies that would be written, as tenant/name.
func written(t *tree.Tree, want *desired.Namespace, originals ...*Original) string {
	var names []string
	for _, next := range Copies(t, want, func(tenant string) []*Original {
		return slices.DeleteFunc(slices.Clone(originals), func(o *Original) bool { return o.Tenant != tenant })
	}) {
		if next.Invalid == nil && next.Withheld == nil {
			names = append(names, next.Tenant+"/"+next.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestCopies(t *testing.T) {
	only := func(annotation, selector string) map[string]string { return map[string]string{annotation: selector} }
	token := func(object client.Object) { object.(*corev1.Secret).Type = corev1.SecretTypeServiceAccountToken }
	warned := map[string]string{v1alpha1.EnforceLabel: v1alpha1.EnforceWarn}
	for name, test := range map[string]struct {
		labels    map[string]string
		originals []*Original
		want      string
	}{
		"from the whole path and no other": {nil, []*Original{original(secrets, "shop", "b", nil), original(secrets, "acme", "a", nil), original(secrets, "data", "c", nil)}, "acme/a shop/b"},
		"the ancestor holds a name":        {nil, []*Original{original(secrets, "shop", "a", nil), original(secrets, "acme", "a", nil)}, "acme/a"},
		"only where it selects":            {nil, []*Original{original(secrets, "shop", "a", nil), original(secrets, "acme", "a", only(v1alpha1.ShareNamespacesAnnotation, "live"))}, "shop/a"},
		"an ancestor's typo frees no name": {nil, []*Original{original(secrets, "shop", "a", nil), original(secrets, "acme", "a", only(v1alpha1.ShareNamespacesAnnotation, "("))}, ""},
		"a cluster by name":                {nil, []*Original{original(secrets, "acme", "a", only(v1alpha1.ShareClustersAnnotation, "banyan.dev/cluster=east"))}, "acme/a"},
		"no token":                         {nil, []*Original{original(secrets, "acme", "a", nil, token)}, ""},
		"no reserved name":                 {nil, []*Original{original(accounts, "acme", "default", nil), original(accounts, "acme", "banyan-x", nil)}, ""},
		"data where rules only warn":       {warned, []*Original{original(secrets, "acme", "a", nil)}, "acme/a"},
		"no limit where rules only warn":   {warned, []*Original{original(limitRanges, "acme", "a", nil)}, ""},
	} {
		if got := written(company(), namespaceOf(company(), test.labels, nil), test.originals...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPastTheLimitTheNewestIsNeitherWrittenNorRemoved(t *testing.T) {
	var originals []*Original
	for i := range MaxOriginals + 1 {
		originals = append(originals, original(secrets, "acme", fmt.Sprint("s", i), nil, func(object client.Object) {
			object.SetCreationTimestamp(metav1.Unix(int64(1000-i), 0))
		}))
	}
	got := strings.Fields(written(company(), namespaceOf(company(), nil, nil), originals...))
	if len(got) != MaxOriginals || slices.Contains(got, "acme/s0") {
		t.Errorf("got %v", got)
	}
	copies := Copies(company(), &desired.Namespace{Path: company().Path("acme"), Cluster: &v1alpha1.Cluster{}, Existing: &tree.Namespace{}},
		func(string) []*Original { return slices.Clone(originals) })
	if last := copies[len(copies)-1]; last.Name != "s0" || last.Invalid == nil || last.Withheld != nil {
		t.Errorf("the last is %s, invalid for %v and withheld for %v", last.Name, last.Invalid, last.Withheld)
	}
}

func TestOnlyWhatIsInAHomeIsAnOriginal(t *testing.T) {
	for _, namespace := range []string{"web", v1alpha1.SystemNamespace} {
		if got := original(secrets, "acme", "a", nil, func(object client.Object) { object.SetNamespace(namespace) }); got != nil {
			t.Errorf("in %s: got %v", namespace, got)
		}
	}
}

func TestCheckLabel(t *testing.T) {
	for key, allowed := range map[string]bool{
		"cost-centre": true, "example.com/team": true, "app.kubernetes.io/part-of": true, "notbanyan.dev/x": true,
		"banyan.dev/tenant": false, "tree.banyan.dev/acme": false, "pod-security.kubernetes.io/enforce": false,
		"kubernetes.io/metadata.name": false, "network.openshift.io/policy-group": false, "a,b": false, "": false,
	} {
		if err := checkLabel(key, "x"); (err == nil) != allowed {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

func TestNoChangeOfLabelsTakesANamespaceOutOfAGuardrail(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 2))
	keys, values := []string{"a", "b", "c"}, []string{"1", "2"}
	anyLabels := func() map[string]string {
		set := map[string]string{}
		for range random.IntN(3) {
			set[keys[random.IntN(3)]] = values[random.IntN(2)]
		}
		return set
	}
	for range 500 {
		text := fmt.Sprintf([]string{"%s=%s", "%s notin (%s)", "%[1]s", "!%[1]s"}[random.IntN(4)], keys[random.IntN(3)], values[random.IntN(2)])
		selector, err := metav1.ParseToLabelSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		bound, _ := labels.Parse(text)
		model := company(&v1alpha1.Guardrail{Namespace: "banyan-acme", Name: "g", Spec: v1alpha1.GuardrailSpec{NamespaceSelector: selector}})
		before := &desired.Namespace{Labels: anyLabels()}
		for range 4 {
			model.Tenant("acme").Spec.NamespaceLabels, model.Tenant("shop").Spec.NamespaceLabels = anyLabels(), anyLabels()
			after := namespaceOf(model, before.Labels, before.Annotations)
			Govern(model, after)
			again := namespaceOf(model, after.Labels, after.Annotations)
			Govern(model, again)

			if leaves(bound, before.Labels, after.Labels) || !maps.Equal(after.Labels, again.Labels) || !maps.Equal(after.Annotations, again.Annotations) {
				t.Fatalf("under %q, %v became %v and then %v", text, before.Labels, after.Labels, again.Labels)
			}
			for key, value := range model.Tenant("acme").Spec.NamespaceLabels {
				if after.Labels[key] != value && !strings.HasPrefix(strings.TrimPrefix(text, "!"), key) {
					t.Fatalf("under %q, %v lacks the root's %s=%s", text, after.Labels, key, value)
				}
			}
			before = after
		}
	}
}
