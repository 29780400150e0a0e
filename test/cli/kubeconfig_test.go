package cli

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	h "banyan.dev/banyan/test/harness"
)

func wantContexts(t *testing.T, kubeconfig string, want ...string) *clientcmdapi.Config {
	t.Helper()
	config, err := clientcmd.Load([]byte(kubeconfig))
	h.Must(t, err)
	if got := slices.Sorted(maps.Keys(config.Contexts)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("the contexts are %q, want %q", got, want)
	}
	return config
}

// listPods does so in a context's own namespace.
func listPods(t *testing.T, config *clientcmdapi.Config, context string) {
	t.Helper()
	rest, err := clientcmd.NewNonInteractiveClientConfig(*config, context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	h.Must(t, err)
	_, err = kubernetes.NewForConfigOrDie(rest).CoreV1().Pods(config.Contexts[context].Namespace).List(t.Context(), metav1.ListOptions{})
	h.Must(t, err)
}

func TestKubeconfigHasOnlyWhatTheCallerMayUse(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout, ledger, store := c.namespace(t, c.payments), c.namespace(t, c.payments), c.namespace(t, c.shop)
	user := h.NewUser(t, "narrow")
	role := &rbacv1.ClusterRole{
		Name:  h.Name("config-reader"),
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get"}}},
	}
	edit, custom := h.Grant(c.retail, "edit", user.Subject()), h.Grant(c.shop, role.Name, user.Subject())
	edit.Spec.Namespaces, edit.Spec.Clusters, custom.Spec.Clusters = []string{checkout}, h.Env("dev"), h.Env("prod")
	c.Setup(t, role, edit, custom)

	h.Says(t, c.CLI(t, user).OK("namespaces"), ledger)
	listPods(t, wantContexts(t, c.CLI(t, user).OK("kubeconfig"), "hub", "west/"+checkout, "east/"+store), "west/"+checkout)

	admin := c.CLI(t, nil)
	wantContexts(t, admin.OK("kubeconfig", c.shop.Name, "--cluster", "west", "-o", "json"), "hub", "west/"+store)
	as := wantContexts(t, admin.OK("kubeconfig", "--as", user.Name), "hub", "west/"+checkout, "east/"+store)
	if got := as.AuthInfos[as.Contexts["hub"].AuthInfo].Impersonate; got != user.Name {
		t.Errorf("with --as, the login acts as %q, want %q", got, user.Name)
	}

	// The hub's ServiceAccount has a namesake in east, who is somebody else.
	admin.OK("grant", "view", "serviceaccount:ci/robot", "serviceaccount:ci/robot@east", "--tenant", c.shop.Name)
	wantContexts(t, admin.OK("kubeconfig", "--as", "system:serviceaccount:ci:robot"), "hub")
}

func TestKubeconfigKeepsAPluginAndSparesFiles(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	checkout, dir := c.namespace(t, c.payments, "--clusters", "east"), t.TempDir()
	own := c.CLI(t, c.developer).Kubeconfig
	config, err := clientcmd.LoadFromFile(own)
	h.Must(t, err)
	login := config.AuthInfos[c.developer.Name]
	credential, err := json.Marshal(clientauthv1.ExecCredential{
		APIVersion: clientauthv1.SchemeGroupVersion.String(), Kind: "ExecCredential",
		Status: &clientauthv1.ExecCredentialStatus{ClientCertificateData: string(login.ClientCertificateData), ClientKeyData: string(login.ClientKeyData)},
	})
	h.Must(t, err)
	stored, file := filepath.Join(dir, "credential"), filepath.Join(dir, "fleet")
	*login = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: clientauthv1.SchemeGroupVersion.String(), Command: "cat", Args: []string{stored}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}
	h.Must(t, os.WriteFile(stored, credential, 0o600))
	h.Must(t, clientcmd.WriteToFile(*config, own))
	h.Must(t, os.WriteFile(file, []byte("precious"), 0o644))
	read := func() string {
		text, err := os.ReadFile(file)
		h.Must(t, err)
		return string(text)
	}

	developer := h.NewCLI(t, own)
	h.Says(t, developer.Exits(finding, "kubeconfig", "--file", file).Stderr, "--overwrite")
	h.Says(t, read(), "precious")

	developer.OK("kubeconfig", "--file", file, "--overwrite")
	h.Says(t, read(), "command: cat")
	omits(t, read(), "client-key")
	listPods(t, wantContexts(t, read(), "hub", "east/"+checkout), "east/"+checkout)
	h.Says(t, h.NewCLI(t, file).OK("tree"), c.payments.Name)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v (%v), want mode 0600", info, err)
	}
}
