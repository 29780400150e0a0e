package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// EndpointOf reads a member's address and certificate authority from its Secret, and leaves the credentials there.
func EndpointOf(ctx context.Context, hub client.Reader, member *v1alpha1.Cluster) (*v1alpha1.Endpoint, error) {
	var secret corev1.Secret
	ref := member.Spec.KubeconfigSecretRef
	if err := hub.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret); err != nil {
		return nil, err
	}
	config, err := configFrom(member.Spec, &secret)
	if err != nil {
		return nil, err
	}
	return &v1alpha1.Endpoint{Server: config.Host, TLSServerName: config.ServerName, CertificateAuthority: config.CAData}, nil
}
