package tenancy

import (
	"bytes"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestTheWebhooksAuthorityIsReplacedBeforeItEnds(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: "banyan-webhook-ca"}
	stored := func() []byte {
		h.Must(t, h.Read(t.Context(), c.Hub.Client, secret))
		return bytes.Clone(secret.Data[corev1.TLSCertKey])
	}
	first := stored()
	c.KillManager(t)()
	if !bytes.Equal(stored(), first) {
		t.Error("a restart replaced an authority with years to go")
	}

	restart := c.KillManager(t)
	lastYear, key, err := cert.GenerateSelfSignedCertKey("banyan-webhook", nil, nil)
	h.Must(t, err)
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, secret, func() {
		secret.Data = map[string][]byte{corev1.TLSCertKey: lastYear, corev1.TLSPrivateKeyKey: key}
	}))
	restart()
	if now := stored(); bytes.Equal(now, lastYear) || bytes.Equal(now, first) {
		t.Error("an authority in its last year was not replaced by a new one")
	}

	// The API server trusts the new one: the door both admits and refuses.
	h.Create(t, c.lead.In(c.Hub), h.Grant(c.team, "view", c.rival.Subject()))
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), h.Grant(c.team, "cluster-admin", c.rival.Subject())), "and lack")
}
