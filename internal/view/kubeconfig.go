package view

import (
	"net/http"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"banyan.dev/banyan/api/v1alpha1"
)

// entryPrefix keeps the clusters and the user apart from the caller's own, when KUBECONFIG lists both files.
const entryPrefix = "banyan/"

// Kubeconfig has one person's contexts, all with one login.
type Kubeconfig struct {
	*clientcmdapi.Config

	user string
}

// NewKubeconfig begins with the context "hub", and takes the login from the way to that cluster.
func NewKubeconfig(person string, hub *rest.Config) Kubeconfig {
	k := Kubeconfig{clientcmdapi.NewConfig(), entryPrefix + person}
	k.AuthInfos[k.user], k.CurrentContext = loginOf(hub), v1alpha1.HubCluster
	k.Clusters[entryPrefix+v1alpha1.HubCluster] = clusterOf(hub)
	k.Contexts[v1alpha1.HubCluster] = &clientcmdapi.Context{Cluster: entryPrefix + v1alpha1.HubCluster, AuthInfo: k.user}
	return k
}

// Add adds the context CLUSTER/NAMESPACE, and returns that name.
func (k Kubeconfig) Add(hub *rest.Config, namespace Namespace) string {
	name, cluster := namespace.Cluster+"/"+namespace.Name, entryPrefix+namespace.Cluster
	if k.Clusters[cluster] == nil {
		k.Clusters[cluster] = clusterOf(MemberConfig(hub, namespace))
	}
	k.Contexts[name] = &clientcmdapi.Context{Cluster: cluster, AuthInfo: k.user, Namespace: namespace.Name}
	return name
}

// loginOf keeps a login as the caller has it: a plugin stays a plugin, and a file stays a file.
func loginOf(config *rest.Config) *clientcmdapi.AuthInfo {
	login := &clientcmdapi.AuthInfo{
		ClientCertificate: config.CertFile, ClientCertificateData: config.CertData, ClientKey: config.KeyFile, ClientKeyData: config.KeyData,
		TokenFile: config.BearerTokenFile, Username: config.Username, Password: config.Password,
		AuthProvider: config.AuthProvider, Exec: config.ExecProvider,
		Impersonate: config.Impersonate.UserName, ImpersonateUID: config.Impersonate.UID,
		ImpersonateGroups: config.Impersonate.Groups, ImpersonateUserExtra: config.Impersonate.Extra,
	}
	if login.TokenFile == "" {
		login.Token = config.BearerToken
	}
	return login
}

func clusterOf(config *rest.Config) *clientcmdapi.Cluster {
	cluster := clientcmdapi.NewCluster()
	cluster.Server, cluster.TLSServerName, cluster.InsecureSkipTLSVerify = config.Host, config.ServerName, config.Insecure
	cluster.CertificateAuthority, cluster.CertificateAuthorityData = config.CAFile, config.CAData
	if config.Proxy != nil {
		// A kubeconfig's proxy is the same for every request.
		if proxy, err := config.Proxy(&http.Request{}); err == nil {
			cluster.ProxyURL = proxy.String()
		}
	}
	if plugin := config.ExecProvider; plugin != nil && plugin.Config != nil {
		cluster.Extensions["client.authentication.k8s.io/exec"] = plugin.Config
	}
	return cluster
}
