package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// EndpointOf reads a member's address and certificate authority from its Secret, and leaves the credentials there.
func EndpointOf(ctx context.Context, hub client.Reader, member *v1alpha1.Cluster) (*v1alpha1.Endpoint, error) {
	config, _, err := CredentialOf(ctx, hub, member)
	if err != nil {
		return nil, err
	}
	return &v1alpha1.Endpoint{Server: config.Host, TLSServerName: config.ServerName, CertificateAuthority: config.CAData}, nil
}

// CredentialOf returns the manager's way to a member, and the Secret that holds it.
func CredentialOf(ctx context.Context, hub client.Reader, member *v1alpha1.Cluster) (*rest.Config, *corev1.Secret, error) {
	secret, ref := &corev1.Secret{}, member.Spec.KubeconfigSecretRef
	if err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret); err != nil {
		return nil, nil, err
	}
	config, err := configFrom(member.Spec, secret)
	return config, secret, err
}

// Revoke ends the token in a member's Secret, if joining made it. The Secret may be nil.
func Revoke(ctx context.Context, member client.Client, secret *corev1.Secret) error {
	if secret == nil || secret.Labels[v1alpha1.JoinedLabel] == "" {
		return nil
	}
	return client.IgnoreNotFound(member.Delete(ctx, tokenSecret()))
}
