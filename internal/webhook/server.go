// Package webhook is the manager's HTTPS endpoint on the hub, where Banyan's own kinds are refused at the door.
package webhook

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/pki"
	"banyan.dev/banyan/internal/scheme"
)

const validatePath = "validate"

// Server serves the webhook. Validators and handlers are added before it runs.
type Server struct {
	client     client.Client
	listener   net.Listener
	host       string
	service    string
	authority  *pki.Authority
	mux        *http.ServeMux
	validators map[resource]*validator
	decoder    admission.Decoder
}

// Options says where a Server listens, and how the hub's API server reaches it.
type Options struct {
	// Address is the host and port to listen on. With port 0, the one that the hub already calls is taken if it is free.
	Address string
	// Host is the name or IP by which the API server reaches the listener. It defaults to the host in Address.
	Host string
	// Service is the name of a Service in banyan-system whose port 443 leads here. With one, the hub calls that,
	// and Host is only for members.
	Service string
}

// Listen binds the server's address. Nothing is served before Run.
func Listen(ctx context.Context, hub client.Client, options Options) (*Server, error) {
	host, port, err := net.SplitHostPort(options.Address)
	if err != nil {
		return nil, fmt.Errorf("the webhook's address: %w", err)
	}
	s := &Server{
		client: hub, host: options.Host, service: options.Service, mux: http.NewServeMux(),
		validators: map[resource]*validator{}, decoder: admission.NewDecoder(scheme.Scheme),
	}
	if s.host == "" && s.service == "" {
		if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
			return nil, fmt.Errorf("the webhook listens on %s, so it needs the host by which the API server reaches it", options.Address)
		}
		s.host = host
	}

	var listen net.ListenConfig
	if port == "0" {
		registered, err := registeredPort(ctx, hub)
		if err != nil {
			return nil, err
		}
		s.listener, _ = listen.Listen(ctx, "tcp", net.JoinHostPort(host, registered))
	}
	if s.listener == nil {
		if s.listener, err = listen.Listen(ctx, "tcp", options.Address); err != nil {
			return nil, err
		}
	}
	if s.authority, err = loadAuthority(ctx, hub); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	s.Handle(validatePath, &admission.Webhook{Handler: admission.HandlerFunc(s.admit)})
	return s, nil
}

// Address is the host and port by which the API server reaches the server. No other process on this machine has it.
func (s *Server) Address() string {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	return net.JoinHostPort(s.host, port)
}

// Handle serves a handler at URL(name).
func (s *Server) Handle(name string, handler http.Handler) {
	s.mux.Handle("POST "+s.path(name), handler)
}

// IdlePath answers a GET with 200 while the manager has nothing to do, and otherwise with 503.
const IdlePath = "/idle"

// ReportIdle serves IdlePath.
func (s *Server) ReportIdle(idle func() bool) {
	s.mux.HandleFunc("GET "+IdlePath, func(w http.ResponseWriter, _ *http.Request) {
		if !idle() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
}

// URL is where an API server calls the named handler, given a Host.
func (s *Server) URL(name string) string { return "https://" + s.Address() + s.path(name) }

// CertificateAuthority signs the server's certificate, in PEM.
func (s *Server) CertificateAuthority() []byte { return slices.Clone(s.authority.Certificate) }

// path cannot be guessed. API servers show no client certificate by default, and a review names its own user:
// so only those who can read a webhook's configuration may call it.
func (s *Server) path(name string) string {
	secret := sha256.Sum256(append([]byte(name), s.authority.Key...))
	return "/" + name + "/" + hex.EncodeToString(secret[:16])
}

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) error {
	certificates := &serving{authority: s.authority}
	if s.host != "" {
		certificates.hosts = append(certificates.hosts, s.host)
	}
	if s.service != "" {
		certificates.hosts = append(certificates.hosts, s.service+"."+v1alpha1.SystemNamespace+".svc")
	}
	server := &http.Server{
		Handler: s.mux,
		TLSConfig: &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificates.certificateAt(time.Now()) },
		},
		ReadHeaderTimeout: 10 * time.Second,
		// An API server closes its idle connections after 90 seconds. This ends those whose other end is gone.
		IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.FromContext(ctx).Info("Serving the webhook", "address", s.Address())
	if err := server.ServeTLS(s.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
