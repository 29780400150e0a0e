package tree

import (
	"math/rand/v2"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

func selector(t *testing.T, text string) *metav1.LabelSelector {
	t.Helper()
	parsed, err := metav1.ParseToLabelSelector(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func cluster(name, env, dedicatedTo string) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{
		Name: name, Labels: map[string]string{"env": env},
		Spec: v1alpha1.ClusterSpec{Tenant: dedicatedTo},
	}
}

func TestEntry(t *testing.T) {
	tree := draw("root team<root child<team other<root orphan<absent")
	tree.Tenant("team").Spec.Clusters = selector(t, "env=prod")
	tests := []struct {
		top     string
		cluster *v1alpha1.Cluster
		want    string
	}{
		{"root", cluster("shared", "dev", ""), "root"},
		{"child", cluster("shared", "prod", ""), "child"},
		{"child", cluster("shared", "dev", ""), ""},
		{"orphan", cluster("shared", "dev", ""), ""},
		{"root", cluster("dedicated", "prod", "team"), "team"},
		{"child", cluster("dedicated", "prod", "team"), "child"},
		{"other", cluster("dedicated", "prod", "team"), ""},
		{"root", cluster("dedicated", "dev", "team"), ""},
		{"root", cluster("dedicated", "prod", "absent"), ""},
	}
	for _, test := range tests {
		if got, _ := tree.Entry(test.top, test.cluster); got != test.want {
			t.Errorf("%s enters %v at %q, want %q", test.top, test.cluster, got, test.want)
		}
	}
}

func TestCheckClusters(t *testing.T) {
	tests := []struct{ parent, child, refusal string }{
		{"env=prod", "", ""},
		{"env=prod", "env=prod", ""},
		{"env=prod", "region=eu", ""},
		{"env in (prod,dev)", "env=dev", ""},
		{"env in (prod,dev)", "env notin (dev)", ""},
		{"env=prod", "env=dev", "allows only"},
		{"env=prod", "env in (prod,dev)", "allows only"},
		{"env notin (prod)", "env=prod", "allows only"},
		{"env", "!env", "allows only"},
		{"env=prod", "banyan.dev/cluster=west", "may not use"},
		{"env=prod", "banyan.dev/cluster=future", ""},
	}
	for _, test := range tests {
		tree := draw("parent")
		tree.Put(cluster("west", "dev", ""))
		tree.Tenant("parent").Spec.Clusters = selector(t, test.parent)
		err := tree.CheckClusters(tree.Path("parent"), selector(t, test.child))
		if (err == nil) != (test.refusal == "") || (err != nil && !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%q under %q: got %v, want %q", test.child, test.parent, err, test.refusal)
		}
	}
	malformed := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "env", Operator: "Is"}}}
	if draw("").CheckClusters(nil, malformed) == nil || Selects(malformed, cluster("east", "prod", "")) {
		t.Error("a malformed selector is accepted, or selects a cluster")
	}
}

func TestImpliesAgreesWithTryingEveryCluster(t *testing.T) {
	// No selector names "other", which so stands for every other value. "" stands for no label.
	values := []string{"a", "b", "other", ""}
	terms := strings.Split("K=a|K=b|K in (a,b)|K notin (a)|K notin (a,b)|K|!K", "|")
	random := rand.New(rand.NewPCG(1, 0))
	draw := func() *metav1.LabelSelector {
		var parts []string
		for range random.IntN(3) {
			parts = append(parts, strings.Replace(terms[random.IntN(len(terms))], "K", []string{"x", "y"}[random.IntN(2)], 1))
		}
		drawn := &metav1.LabelSelector{}
		for _, part := range parts {
			one := selector(t, part)
			drawn.MatchExpressions = append(drawn.MatchExpressions, one.MatchExpressions...)
			if drawn.MatchLabels == nil {
				drawn.MatchLabels = one.MatchLabels
			}
		}
		return drawn
	}
	for range 3000 {
		first, second, bound := draw(), draw(), draw()
		picksAny, staysWithin := false, true
		for i := range len(values) * len(values) {
			candidate := &v1alpha1.Cluster{}
			for key, value := range map[string]string{"x": values[i%len(values)], "y": values[i/len(values)]} {
				if value != "" {
					metav1.SetMetaDataLabel(&candidate.ObjectMeta, key, value)
				}
			}
			if Selects(first, candidate) && Selects(second, candidate) {
				picksAny, staysWithin = true, staysWithin && Selects(bound, candidate)
			}
		}
		if got := Implies([]*metav1.LabelSelector{first, second}, bound); picksAny && got != staysWithin {
			t.Fatalf("%v and %v imply %v: got %t", first, second, bound, got)
		}
	}
}
