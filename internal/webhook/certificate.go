package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/pki"
)

const (
	authoritySecret = "banyan-webhook-ca"
	// A manager that starts replaces an authority with less than this left, of the ten years that one has.
	authorityMargin = 5 * 365 * 24 * time.Hour
	servingLifetime = 30 * 24 * time.Hour
)

// loadAuthority keeps the authority on the hub, so that neither a restart nor a new leader changes anything there.
func loadAuthority(ctx context.Context, hub client.Client) (authority *pki.Authority, err error) {
	lostRace := func(err error) bool { return apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) }
	err = retry.OnError(retry.DefaultRetry, lostRace, func() error {
		secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: authoritySecret}
		_, err := controllerutil.CreateOrUpdate(ctx, hub, secret, func() (err error) {
			authority, err = pki.Load(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
			if err == nil && time.Until(authority.NotAfter()) > authorityMargin {
				return nil
			}
			if authority, err = pki.New("banyan-webhook"); err == nil {
				secret.Type = corev1.SecretTypeTLS
				secret.Data = map[string][]byte{corev1.TLSCertKey: authority.Certificate, corev1.TLSPrivateKeyKey: authority.Key}
			}
			return err
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("keeping the webhook's authority in Secret %s/%s: %w", v1alpha1.SystemNamespace, authoritySecret, err)
	}
	return authority, nil
}

// serving is a certificate that lives only in memory, and is replaced halfway through its life.
type serving struct {
	authority *pki.Authority
	hosts     []string

	mu      sync.Mutex
	current tls.Certificate
}

func (s *serving) certificateAt(now time.Time) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.Leaf == nil || s.current.Leaf.NotAfter.Sub(now) < servingLifetime/2 {
		certificate, key, err := s.authority.Server(now.Add(servingLifetime), s.hosts...)
		if err != nil {
			return nil, err
		}
		if s.current, err = tls.X509KeyPair(certificate, key); err != nil {
			return nil, err
		}
	}
	current := s.current
	return &current, nil
}
