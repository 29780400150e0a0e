package routing

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/pki"
)

const selfSignedSecret = SharedGateway + "-tls"

// syncGateway writes what all Routes and Ingresses of a cluster share.
func (r *router) syncGateway(ctx context.Context, task fleet.Task) error {
	if r.readers.forget(task); r.routing == nil {
		return nil
	}
	objects := []client.Object{&networkingv1.IngressClass{
		Name: IngressClass,
		Spec: networkingv1.IngressClassSpec{Controller: v1alpha1.Group + "/ingress-to-route"},
	}}
	if r.kinds.Has(gatewayKind) {
		secret, _, err := r.defaultCertificate(ctx, task)
		if err != nil {
			return err
		}
		if secret == selfSignedSecret {
			selfSigned, err := r.selfSigned(ctx, task)
			if err != nil {
				return err
			}
			objects = append(objects, selfSigned)
		}
		objects = append(objects, sharedGateway(r.routing, secret))
	}
	return r.generated.Sync(ctx, task, nil, objects)
}

// defaultCertificate stands a self-signed one in for a Secret that would take the shared listener down, and says why.
func (r *router) defaultCertificate(ctx context.Context, task fleet.Task) (name string, problem, err error) {
	if name = r.routing.DefaultCertificate; name == "" {
		return selfSignedSecret, nil, nil
	}
	secret, err := r.readSecret(ctx, task, client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: name})
	if _, problem = leafOfSecret(name, secret); problem != nil {
		name = selfSignedSecret
	}
	return name, problem, err
}

// selfSigned keeps the stored certificate for as long as it is for the domain.
func (r *router) selfSigned(ctx context.Context, task fleet.Task) (*corev1.Secret, error) {
	host := "*." + r.routing.Domain
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: selfSignedSecret, Type: corev1.SecretTypeTLS}
	stored, err := r.readSecret(ctx, task, client.ObjectKeyFromObject(secret))
	if err != nil {
		return nil, err
	}
	if leaf, err := leafOfSecret(secret.Name, stored); err == nil && slices.Contains(leaf.DNSNames, host) && time.Now().Before(leaf.NotAfter) {
		secret.Data = stored.Data
		return secret, nil
	}
	authority, err := pki.New(SharedGateway)
	if err != nil {
		return nil, err
	}
	certificate, key, err := authority.Server(authority.NotAfter(), host)
	secret.Data = map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key}
	return secret, err
}
