package webhook

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	certificateSecret   = "banyan-webhook-tls"
	certificateLifetime = 10 * 365 * 24 * time.Hour
)

// identity is a serving certificate followed by its authority, and its key, in PEM.
type identity struct{ certificate, key []byte }

// loadIdentity keeps the certificate on the hub, so that a restart changes nothing there.
func loadIdentity(ctx context.Context, hub client.Client, host string) (identity, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: certificateSecret}}
	_, err := controllerutil.CreateOrUpdate(ctx, hub, secret, func() error {
		if stillServes(secret.Data[corev1.TLSCertKey], host) {
			return nil
		}
		certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: host, MaxAge: certificateLifetime})
		secret.Type = corev1.SecretTypeTLS
		secret.Data = map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key}
		return err
	})
	if err != nil {
		return identity{}, fmt.Errorf("keeping the webhook's certificate in Secret %s: %w", client.ObjectKeyFromObject(secret), err)
	}
	return identity{secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]}, nil
}

func stillServes(certificate []byte, host string) bool {
	chain, err := cert.ParseCertsPEM(certificate)
	return err == nil && chain[0].VerifyHostname(host) == nil && time.Until(chain[0].NotAfter) > certificateLifetime/2
}
