// Package pki is a certificate authority of one key, for the webhook and the sandbox. All that it gives and takes is PEM.
package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Authority signs servers and users.
type Authority struct {
	Certificate, Key []byte

	pair tls.Certificate
}

// New returns an authority that lasts ten years.
func New(name string) (*Authority, error) {
	signer, key, err := newKey()
	if err != nil {
		return nil, err
	}
	// Clocks differ.
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name, NotBefore: time.Now().Add(-time.Hour)}, signer)
	if err != nil {
		return nil, err
	}
	return Load(encode(certificate.Raw), key)
}

// Load returns a stored authority. One text that holds both parts may be given twice.
func Load(certificate, key []byte) (*Authority, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	return &Authority{Certificate: encode(pair.Leaf.Raw), Key: key, pair: pair}, nil
}

// NotAfter is when the authority ends.
func (a *Authority) NotAfter() time.Time { return a.pair.Leaf.NotAfter }

// User returns a client certificate that lasts as long as the authority, and its key.
func (a *Authority) User(name string, groups ...string) (certificate, key []byte, err error) {
	return a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: groups}, NotAfter: a.NotAfter(), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
}

// Server returns a serving certificate for these names and addresses, and its key.
func (a *Authority) Server(notAfter time.Time, hosts ...string) (certificate, key []byte, err error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}, NotAfter: notAfter, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return a.issue(template)
}

func (a *Authority) issue(template *x509.Certificate) (certificate, key []byte, err error) {
	signer, key, err := newKey()
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.KeyUsage = a.pair.Leaf.NotBefore, x509.KeyUsageDigitalSignature
	der, err := x509.CreateCertificate(rand.Reader, template, a.pair.Leaf, signer.Public(), a.pair.PrivateKey)
	return encode(der), key, err
}

func newKey() (crypto.Signer, []byte, error) {
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, nil, err
	}
	signer, err := keyutil.ParsePrivateKeyPEM(key)
	if err != nil {
		return nil, nil, err
	}
	return signer.(crypto.Signer), key, nil
}

func encode(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}
