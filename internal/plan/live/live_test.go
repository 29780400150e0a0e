package live

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/plan"
)

func TestAFileMeansWhatItDoesToApply(t *testing.T) {
	const stored = `{parent: acme, domains: [a.example.com], clusters: {matchLabels: {env: prod}}, budget: {pods: "1", cpu: "2"}}`
	for name, test := range map[string]struct{ lastApplied, owned, file, want string }{
		"what no apply set stays": {
			file: `{budget: {pods: "3"}}`,
			want: `{parent: acme, domains: [a.example.com], clusters: {matchLabels: {env: prod}}, budget: {pods: "3", cpu: "2"}}`,
		},
		"what kubectl applied goes": {
			lastApplied: `{"domains": ["a.example.com"], "clusters": {"matchLabels": {"env": "prod"}}, "budget": {"cpu": "2"}}`, file: `{budget: {pods: "1"}}`,
			want: `{parent: acme, budget: {pods: "1"}}`,
		},
		"what a server applied goes, and a selector is one field": {
			owned: `{"f:parent": {}, "f:clusters": {}, "f:budget": {"f:pods": {}}}`, file: `{clusters: {matchLabels: {region: eu}}}`,
			want: `{domains: [a.example.com], clusters: {matchLabels: {region: eu}}, budget: {cpu: "2"}}`,
		},
		"an empty list is kept, and null removes": {
			file: `{domains: [], clusters: null}`, want: `{parent: acme, domains: [], budget: {pods: "1", cpu: "2"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(spec string) plan.File {
				documents, err := manifest.Parse("f", strings.NewReader("apiVersion: banyan.dev/v1alpha1\nkind: Tenant\nmetadata: {name: pay}\nspec: "+spec))
				if err != nil {
					t.Fatal(err)
				}
				files, err := plan.ReadFiles(documents)
				if err != nil {
					t.Fatal(err)
				}
				return files.Items[0]
			}
			before := read(stored).Object
			if test.lastApplied != "" {
				before.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": ` + test.lastApplied + `}`})
			}
			if test.owned != "" {
				entry := metav1.ManagedFieldsEntry{Operation: metav1.ManagedFieldsOperationApply}
				if err := json.Unmarshal([]byte(`{"f:spec": `+test.owned+`}`), &entry.FieldsV1); err != nil {
					t.Fatal(err)
				}
				before.SetManagedFields([]metav1.ManagedFieldsEntry{entry})
			}
			if got, err := applied(before, read(test.file)); err != nil || !plan.Same(got, read(test.want).Object) {
				text, _ := yaml.Marshal(got)
				t.Errorf("got %s, %v", text, err)
			}
		})
	}
}

func TestASelectorIsDecidedOnlyByWhatAStatusShows(t *testing.T) {
	selecting := func(set labels.Set) *v1alpha1.Space {
		return &v1alpha1.Space{Spec: v1alpha1.SpaceSpec{Clusters: &metav1.LabelSelector{MatchLabels: set}}}
	}
	prod, dev, devInEU := selecting(labels.Set{"env": "prod"}), selecting(labels.Set{"env": "dev"}), selecting(labels.Set{"env": "dev", "region": "eu"})
	all := []metav1.Object{prod, dev, devInEU}
	in := inference{possible: map[string]map[string][]labels.Set{"east": candidates(all), "west": candidates(all), "north": candidates(all)}}
	in.learn(selectorOf(prod), []string{"east"}, &v1alpha1.Tenant{Status: v1alpha1.TenantStatus{Clusters: []string{"east", "west"}}})
	for cluster, want := range map[string][3]bool{"east": {true, true, true}, "west": {true, false, false}, "north": {}} {
		if got := [3]bool{in.decides(prod, cluster), in.decides(dev, cluster), in.decides(devInEU, cluster)}; got != want {
			t.Errorf("%s: decided are %v, want %v", cluster, got, want)
		}
	}
}
