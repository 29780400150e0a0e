//go:build gateway

package gateway

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

// A site is a hub whose Routes Traefik serves on ports 80 and 443 of loopback.
type site struct {
	*h.Fleet
	// defaultCertificate is for *.default.example.com.
	defaultCertificate *corev1.Secret
}

func startSite(t *testing.T) site {
	t.Helper()
	s := site{h.Shared(t), h.TLSSecret(t, v1alpha1.SystemNamespace, "*.default.example.com")}
	s.Routing(t, s.Hub)
	h.Create(t, s.Hub.Client, s.defaultCertificate, &gatewayv1.GatewayClass{
		Name: "traefik",
		Spec: gatewayv1.GatewayClassSpec{ControllerName: "traefik.io/gateway-controller"},
	})
	s.ChangeRouting(t, s.Hub, func(r *v1alpha1.Routing) {
		r.NamespaceOwnership, r.Wildcards, r.DefaultCertificate = v1alpha1.OwnershipInterNamespaceAllowed, true, s.defaultCertificate.Name
	})

	logged, err := os.Create(filepath.Join(s.Dir(), "traefik.log"))
	h.Must(t, err)
	traefik := exec.CommandContext(t.Context(), "traefik",
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
		"--entryPoints.web.address=127.0.0.1:80", "--entryPoints.websecure.address=127.0.0.1:443",
		"--providers.kubernetesGateway", "--providers.providersThrottleDuration=100ms")
	traefik.Env = []string{"KUBECONFIG=" + filepath.Join(s.Dir(), "kubeconfig")}
	traefik.Stdout, traefik.Stderr, traefik.SysProcAttr = logged, logged, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	h.Must(t, traefik.Start())
	t.Cleanup(func() { _, _ = traefik.Wait(), logged.Close() })
	return s
}

// A team is a tenant's namespace, and the client of one of its developers.
type team struct {
	client.Client
	admin     client.Client
	namespace string
}

func (s site) newTeam(t *testing.T) team {
	t.Helper()
	return s.teamIn(t, h.Name("shop"))
}

func (s site) teamIn(t *testing.T, namespace string) team {
	t.Helper()
	tenant, developer := h.Tenant("team", nil), h.NewUser(t, "developer")
	space := h.Space(tenant, "shop")
	space.Name = namespace
	s.Setup(t, tenant, h.Grant(tenant, "edit", developer.Subject()), space)
	return team{developer.In(s.Hub), s.Hub.Client, space.Name}
}

// deploy puts a server behind a Service, with TLS if there is a certificate. It answers with its name and the path,
// and sends each header of the request back under the prefix Got-.
func (m team) deploy(t *testing.T, name string, certificate *corev1.Secret) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", podAddress+":0")
	h.Must(t, err)
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for header, values := range r.Header {
			w.Header()["Got-"+header] = values
		}
		w.Header().Set("Got-Host", r.Host)
		w.Header().Set("X-Powered-By", "test")
		fmt.Fprint(w, name, " ", r.URL.Path)
	})
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: echo, ErrorLog: log.New(io.Discard, "", 0)}}
	if certificate == nil {
		server.Start()
	} else {
		pair, err := tls.X509KeyPair(certificate.Data["tls.crt"], certificate.Data["tls.key"])
		h.Must(t, err)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
		server.StartTLS()
	}
	t.Cleanup(server.Close)

	h.Eventually(t, func() error { return m.Create(t.Context(), h.Service(m.namespace, name)) })
	h.Create(t, m.admin, &discoveryv1.EndpointSlice{
		Namespace: m.namespace, Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: name},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: new("web"), Port: new(int32(listener.Addr().(*net.TCPAddr).Port))}},
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{podAddress}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
	})
}

// A visitor reaches every host at Traefik, follows no redirect, and trusts only the authorities it is given.
type visitor struct{ client *http.Client }

func newVisitor(trusted ...*corev1.Secret) visitor {
	roots := x509.NewCertPool()
	for _, secret := range trusted {
		roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	}
	return visitor{&http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives: true, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots},
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, "127.0.0.1"+address[strings.LastIndex(address, ":"):])
			},
		},
	}}
}

// get gives a backend's answer, or else the status code and any redirect.
func (v visitor) get(ctx context.Context, url string) (string, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", nil, err
	}
	request.Header.Set("X-Client-Cert", "the client's own word")
	response, err := v.client.Do(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))), response.Header, nil
	}
	body, err := io.ReadAll(response.Body)
	return string(body), response.Header, err
}

// gets waits until a URL gives this answer, and returns its headers.
func (v visitor) gets(t *testing.T, url, want string) (header http.Header) {
	t.Helper()
	h.Eventually(t, func() (err error) {
		var got string
		if got, header, err = v.get(t.Context(), url); err == nil && got != want {
			return fmt.Errorf("%s gives %q, want %q", url, got, want)
		}
		return err
	})
	return header
}
