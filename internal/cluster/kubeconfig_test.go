package cluster

import (
	"cmp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: c, cluster: {server: "https://east.example.com"}}]
users: [{name: u, user: {token: secret}}]
contexts: [{name: x, context: {cluster: c, user: u}}]
current-context: x
`

func TestConfigFrom(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(kubeconfig, old, replacement, 1) }
	tests := []struct{ name, storedKey, key, data, server, refusal string }{
		{name: "Cluster API", storedKey: "value", data: kubeconfig},
		{name: "vCluster", storedKey: "config", data: kubeconfig, server: "https://vcluster.team.svc"},
		{name: "own key", storedKey: "east", key: "east", data: kubeconfig},
		{name: "BOM and CRLF", data: "\ufeff" + strings.ReplaceAll(kubeconfig, "\n", "\r\n")},
		{name: "one context, none current", data: with("current-context: x", "")},
		{name: "other key", storedKey: "east", data: kubeconfig, refusal: "name one of [east]"},
		{name: "broken", data: "clusters: {", refusal: "Secret ns/east"},
		{name: "wrong context", data: with("current-context: x", "current-context: z"), refusal: "names none"},
		{name: "exec", data: with("token: secret", "exec: {command: login}"), refusal: "run a program"},
		{name: "auth provider", data: with("token: secret", "auth-provider: {name: oidc}"), refusal: "run a plugin"},
		{name: "token file", data: with("token: secret", "tokenFile: token"), refusal: "local file"},
		{name: "certificate file", data: with("token: secret", "client-certificate: tls.crt"), refusal: "local file"},
		{name: "key file", data: with("token: secret", "client-key: tls.key"), refusal: "local file"},
		{name: "authority file", data: with("server:", "certificate-authority: ca.crt, server:"), refusal: "local file"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			spec := v1alpha1.ClusterSpec{Server: test.server, KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Namespace: "ns", Name: "east", Key: test.key}}
			config, err := configFrom(spec, &corev1.Secret{Data: map[string][]byte{cmp.Or(test.storedKey, "value"): []byte(test.data)}})
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Errorf("got %v, want a refusal that says %q", err, test.refusal)
				}
			} else if err != nil || config.Host != cmp.Or(test.server, "https://east.example.com") || config.BearerToken != "secret" {
				t.Errorf("got %v, %v", config, err)
			}
		})
	}
}
