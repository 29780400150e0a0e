// Package cluster brings clusters into the fleet, keeps them connected, and lets them leave.
package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"banyan.dev/banyan/api/v1alpha1"
)

// The keys under which Cluster API and vCluster store a kubeconfig.
const (
	clusterAPIKey = "value"
	vClusterKey   = "config"
)

// configFrom reads a Cluster's kubeconfig out of its Secret.
func configFrom(spec v1alpha1.ClusterSpec, secret *corev1.Secret) (*rest.Config, error) {
	ref := spec.KubeconfigSecretRef
	keys := []string{clusterAPIKey, vClusterKey}
	if ref.Key != "" {
		keys = []string{ref.Key}
	}
	found := slices.IndexFunc(keys, func(key string) bool { return len(secret.Data[key]) > 0 })
	if found < 0 {
		return nil, fmt.Errorf("there is no key %s in Secret %s/%s; name one of %v in spec.kubeconfigSecretRef.key",
			strings.Join(keys, " or "), ref.Namespace, ref.Name, slices.Sorted(maps.Keys(secret.Data)))
	}
	config, err := parseKubeconfig(secret.Data[keys[found]], spec.Server)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig in Secret %s/%s: %w", ref.Namespace, ref.Name, err)
	}
	return config, nil
}

// parseKubeconfig refuses one that would run a program or read a file, which it would do as the manager.
func parseKubeconfig(data []byte, server string) (*rest.Config, error) {
	kubeconfig, err := clientcmd.Load(data)
	if err != nil {
		return nil, err
	}
	if err := checkSelfContained(kubeconfig); err != nil {
		return nil, fmt.Errorf("%w; store one with its credentials inline, as `banyan join` does", err)
	}
	if kubeconfig.CurrentContext == "" && len(kubeconfig.Contexts) == 1 {
		kubeconfig.CurrentContext = slices.Collect(maps.Keys(kubeconfig.Contexts))[0]
	}
	if kubeconfig.Contexts[kubeconfig.CurrentContext] == nil {
		return nil, errors.New("its current-context names none of its contexts")
	}
	overrides := &clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: server}}
	return clientcmd.NewNonInteractiveClientConfig(*kubeconfig, "", overrides, nil).ClientConfig()
}

func checkSelfContained(kubeconfig *clientcmdapi.Config) error {
	for _, name := range slices.Sorted(maps.Keys(kubeconfig.AuthInfos)) {
		switch user := kubeconfig.AuthInfos[name]; {
		case user.Exec != nil:
			return fmt.Errorf("user %q would run a program (exec)", name)
		case user.AuthProvider != nil:
			return fmt.Errorf("user %q would run a plugin (auth-provider)", name)
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return fmt.Errorf("user %q would read a local file (tokenFile, client-certificate or client-key)", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kubeconfig.Clusters)) {
		if kubeconfig.Clusters[name].CertificateAuthority != "" {
			return fmt.Errorf("cluster %q would read a local file (certificate-authority)", name)
		}
	}
	return nil
}
