package sandbox

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority signs the servers and users of one folder. All its clusters trust it, so that a user or
// a group means the same in each.
type authority struct {
	pem  []byte
	pair tls.Certificate
}

// loadAuthority makes the authority on first use. The file holds its certificate and its key.
func loadAuthority(path string) (*authority, error) {
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if stored, err = newAuthority(); err == nil {
			err = writeFile(path, stored)
		}
	}
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(stored, stored)
	if err != nil {
		return nil, err
	}
	return &authority{pem: encodeCertificate(pair.Leaf.Raw), pair: pair}, nil
}

func newAuthority() ([]byte, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return nil, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "banyan-sandbox", NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return nil, err
	}
	return append(encodeCertificate(certificate.Raw), keyPEM...), nil
}

// user returns a client certificate and its key, in PEM.
func (a *authority) user(name string, groups ...string) (certificate, key []byte, err error) {
	return a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// server returns a serving certificate for loopback and its key, in PEM.
func (a *authority) server(name string) (certificate, key []byte, err error) {
	return a.issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

func (a *authority) issue(template *x509.Certificate) (certificate, key []byte, err error) {
	signer, key, err := newKey()
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter, template.KeyUsage = a.pair.Leaf.NotBefore, a.pair.Leaf.NotAfter, x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.pair.Leaf, signer.Public(), a.pair.PrivateKey)
	return encodeCertificate(der), key, err
}

func newKey() (crypto.Signer, []byte, error) {
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, nil, err
	}
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return nil, nil, err
	}
	return key.(crypto.Signer), keyPEM, nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}
