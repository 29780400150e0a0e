package routing

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
)

// inlineCertificate returns what a TLS Secret holds for a Route's own certificate, or nil if it has none.
func inlineCertificate(route *routev1.Route) map[string][]byte {
	given := route.Spec.TLS
	if given.Certificate == "" && given.Key == "" {
		return nil
	}
	return map[string][]byte{
		corev1.TLSCertKey:       []byte(strings.TrimSpace(strings.TrimSpace(given.Certificate)+"\n"+given.CACertificate) + "\n"),
		corev1.TLSPrivateKeyKey: []byte(given.Key),
	}
}

func leafOf(data map[string][]byte) (*x509.Certificate, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	return pair.Leaf, err
}

// leafOfSecret takes nil for a Secret that does not exist.
func leafOfSecret(name string, secret *corev1.Secret) (*x509.Certificate, error) {
	if secret == nil {
		return nil, fmt.Errorf("the Secret %s does not exist", name)
	}
	if secret.Type != corev1.SecretTypeTLS {
		return nil, fmt.Errorf("the Secret %s has type %s, and needs %s", name, secret.Type, corev1.SecretTypeTLS)
	}
	leaf, err := leafOf(secret.Data)
	if err != nil {
		return nil, fmt.Errorf("the Secret %s has no usable certificate and key: %w", name, err)
	}
	return leaf, nil
}

// namesOf returns the hosts for which a gateway would offer a certificate. Traefik splits names at commas,
// and ignores dots at their end.
func namesOf(leaf *x509.Certificate) []string {
	var names []string
	for name := range strings.SplitSeq(strings.ToLower(leaf.Subject.CommonName+","+strings.Join(leaf.DNSNames, ",")), ",") {
		if name = strings.TrimRight(name, "."); strings.Contains(name, ".") && !strings.Contains(name, " ") {
			names = append(names, name)
		}
	}
	return names
}

// checkNames keeps a tenant's certificate from being offered for other people's hosts:
// a gateway chooses among all certificates by the names in them, whichever Route brought them.
func (c *compiler) checkNames(leaf *x509.Certificate) error {
	for _, name := range namesOf(leaf) {
		if name == c.Claim.Host {
			continue
		}
		if c.Governed && covers("*."+c.Routing.Domain, name) && !strings.HasSuffix(name, "-"+c.route.Namespace+"."+c.Routing.Domain) {
			return fmt.Errorf("the certificate is also for %s, in the domain that all tenants share; leave it out to get the cluster's own", name)
		}
		if err := c.Allows(name); err != nil {
			return fmt.Errorf("the certificate is also for %s: %w", name, err)
		}
	}
	return nil
}
