package cli

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/tree"
)

// offline runs a command line whose kubeconfig does not exist, so that it fails if it needs a cluster.
func offline(t *testing.T, line string) (status int, output string) {
	t.Helper()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	argv := slices.Insert(strings.Fields(line), 1, "--kubeconfig="+filepath.Join(t.TempDir(), "none"))
	return Run(t.Context(), argv, streams), stdout.String() + stderr.String()
}

func TestWithoutACluster(t *testing.T) {
	for _, test := range []struct {
		line   string
		status int
		says   string
	}{
		{"banyan version -o json", ExitFine, `"api": "banyan.dev/v1alpha1"`},
		{"banyan completion bash", ExitFine, "__start_banyan"},
		{"/bin/kubectl-banyan create tenant --help", ExitFine, "Usage:\n  kubectl banyan create tenant NAME"},
		{"kubectl-banyan tree --help", ExitFine, "\n  kubectl banyan tree retail"},
		{"kubectl_complete-banyan grant ow", ExitFine, "owner\n"},
		{"banyan create tenant acme --parent= --dry-run", ExitFine, `tenant "acme" at the root created (dry run)`},
		{"banyan trees", ExitFailure, "unknown command"},
		{"banyan create pod x", ExitFailure, "unknown command"},
		{"banyan grant view", ExitFailure, "usage: banyan grant ROLE SUBJECT..."},
		{"banyan tree -o wide", ExitFailure, "json or yaml"},
		{"banyan describe pod x", ExitFailure, "the kinds are"},
		{"banyan move payments", ExitFailure, "--to"},
		{"banyan grant view group: -t a --dry-run", ExitFailure, "is no subject"},
		{"banyan grant view serviceaccount:deployer -t a --dry-run", ExitFailure, "is no subject"},
		{"banyan grant view ann -t a --dry-run --for 0s", ExitFailure, "into the future"},
		{"banyan grant view ann -t a --dry-run --until 0001-01-01T00:00:00Z", ExitFailure, "into the future"},
		{"banyan grant view ann -t a --dry-run --clusters=", ExitFailure, "it is empty"},
		{"banyan grant view ann -t a --dry-run --namespaces=", ExitFailure, "is empty"},
		{"banyan grant view ann --tenant= --dry-run", ExitFailure, "--tenant is empty"},
		{"banyan create namespace a -t a --dry-run --deletion-policy Keep", ExitFailure, "Retain or Delete"},
	} {
		if status, output := offline(t, test.line); status != test.status || !strings.Contains(output, test.says) {
			t.Errorf("%s: got %d, want %d and %q in:\n%s", test.line, status, test.status, test.says, output)
		}
	}
}

func TestAManifestHasOnlyWhatWasAskedFor(t *testing.T) {
	_, got := offline(t, "banyan grant edit group:ops serviceaccount:ci/deployer@east -t retail --name ops "+
		"--clusters env=prod --namespaces checkout --until 2999-01-01T00:00:00Z --dry-run -o yaml")
	const want = `apiVersion: banyan.dev/v1alpha1
kind: Grant
metadata:
  name: ops
  namespace: banyan-retail
spec:
  clusters:
    matchLabels:
      env: prod
  expiresAt: "2999-01-01T00:00:00Z"
  namespaces:
  - checkout
  role: edit
  scope: Namespaces
  subjects:
  - kind: Group
    name: ops
  - cluster: east
    kind: ServiceAccount
    name: deployer
    namespace: ci
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAnEmptyKubeconfigNamesNoServer(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	s := newSession(genericiooptions.NewTestIOStreamsDiscard())
	*s.flags.KubeConfig = filepath.Join(t.TempDir(), "empty")
	if err := os.WriteFile(*s.flags.KubeConfig, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if config, err := s.config(); err == nil || !strings.Contains(err.Error(), "no cluster is configured") {
		t.Errorf("got %v, %v; want to be told that no cluster is configured", config, err)
	}
}

func TestClustersSelectWhatKubectlWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	terms := []string{"env=prod", "env==dev", "env!=dev", "env in (prod,dev)", "env notin (prod)", "!gpu", "zone=a", "zone in (b)"}
	for range 500 {
		text := terms[random.IntN(len(terms))] + "," + terms[random.IntN(len(terms))]
		cluster := labels.Set{"env": []string{"prod", "dev"}[random.IntN(2)], []string{"zone", "gpu"}[random.IntN(2)]: []string{"a", "b"}[random.IntN(2)]}
		want, _ := labels.Parse(text)
		parsed, err := tree.ParseClusters(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got, err := metav1.LabelSelectorAsSelector(parsed); err != nil || got.Matches(cluster) != want.Matches(cluster) {
			t.Fatalf("%s became %v (%v), which differs on %v", text, got, err, cluster)
		}
	}
	if names, _ := tree.ParseClusters("east,west"); tree.SelectorText(names) != "banyan.dev/cluster in (east,west)" {
		t.Errorf("names became %v", names)
	}
}

func TestAnyTextMakesASubjectAGrantNameAndOneLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("aZ9-.:@/ é\t\n\x1b\u009b\u202e")
	for range 500 {
		name := make([]rune, 1+random.IntN(80))
		for i := range name {
			name[i] = alphabet[random.IntN(len(alphabet))]
		}
		subject := v1alpha1.Subject{Kind: []v1alpha1.SubjectKind{v1alpha1.UserKind, v1alpha1.GroupKind}[random.IntN(2)], Name: string(name)}
		if got, err := access.ParseSubjects([]string{subject.String(), subject.String()}); err != nil || !slices.Equal(got, []v1alpha1.Subject{subject}) {
			t.Fatalf("%q was read back as %q (%v)", subject, got, err)
		}
		grant := access.GrantName(v1alpha1.GrantSpec{Role: "system:Basic_user", Subjects: []v1alpha1.Subject{subject}})
		if faults := validation.IsDNS1123Label(grant); len(faults) > 0 {
			t.Fatalf("the Grant's name %q: %s", grant, faults)
		}
		if shown := plain(subject.Name); strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsGraphic(r) }) {
			t.Fatalf("%q is not safe for a terminal", shown)
		}
	}
}
