package webhook

import (
	"crypto/x509"
	"testing"
	"time"

	"banyan.dev/banyan/internal/pki"
)

func TestServingCertificateRotatesUnderOneAuthority(t *testing.T) {
	authority, err := pki.New("test")
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.Certificate)
	s, serials := &serving{authority: authority, hosts: []string{"127.0.0.1", "banyan.example.com"}}, map[string]bool{}

	for day := range 100 {
		now := time.Now().AddDate(0, 0, day)
		certificate, err := s.certificateAt(now)
		if err != nil {
			t.Fatal(err)
		}
		serials[certificate.Leaf.SerialNumber.String()] = true
		for _, host := range s.hosts {
			if _, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now.AddDate(0, 0, 14)}); err != nil {
				t.Fatalf("day %d: %v", day, err)
			}
		}
	}
	if len(serials) != 7 {
		t.Errorf("100 days took %d certificates, want 7", len(serials))
	}
}
