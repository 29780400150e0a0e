// Package console serves the tree to browsers.
//
// What the hub stores is read from the manager's memory, through package sight. What is inside a namespace, and every
// write, goes to an API server as the person who is signed in, through package signin.
package console

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/hub"
)

const (
	// requestTimeout outlasts the webhook's own time for a write.
	requestTimeout = 45 * time.Second
	// readTimeout keeps a cluster that does not answer from holding up a page.
	readTimeout = 8 * time.Second
	maxFormSize = 64 << 10
)

// Options are the console's settings. With no Address it is off, and costs nothing.
type Options struct {
	Address, URL            string
	TLSCertFile, TLSKeyFile string
	SignIn                  signin.Options
}

// AddFlags binds the options to the flags of `banyan manager`.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Address, "console-address", "", "Where to serve the console (default: nowhere)")
	flags.StringVar(&o.URL, "console-url", "", "The console's address in people's browsers (default: it answers only on loopback)")
	flags.StringVar(&o.TLSCertFile, "console-tls-cert-file", "", "Serve the console over HTTPS with this certificate")
	flags.StringVar(&o.TLSKeyFile, "console-tls-key-file", "", "That certificate's key")
	o.SignIn.AddFlags(flags)
}

// address is nil if none is set.
func (o *Options) address() (*url.URL, error) {
	if o.URL == "" {
		return nil, nil
	}
	address, err := url.Parse(strings.TrimSuffix(o.URL, "/"))
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Host == "" || address.String() != address.Scheme+"://"+address.Host {
		return nil, fmt.Errorf("--console-url is a scheme and a host with no path, such as https://banyan.example.com, not %q", o.URL)
	}
	return address, nil
}

type console struct {
	hub     *hub.Hub
	gate    *signin.Gate
	address *url.URL

	// census is nil until this replica leads and holds the tree.
	census   atomic.Pointer[sight.Census]
	refusals refusalLog
	runtimes *utilcache.Expiring
	turns    *turns
}

// Setup serves the console, if the options ask for it.
func (o *Options) Setup(ctx context.Context, h *hub.Hub) (err error) {
	if o.Address == "" {
		return nil
	}
	c := &console{hub: h, runtimes: utilcache.NewExpiring(), turns: newTurns()}
	if c.address, err = o.address(); err != nil {
		return err
	}
	secure := strings.HasPrefix(o.URL, "https:") || o.TLSCertFile != ""
	if c.gate, err = signin.New(ctx, o.SignIn, c.address, secure, c.hubCluster(), h.Client); err != nil {
		return err
	}
	listener, err := listen(ctx, *o)
	if err != nil {
		return fmt.Errorf("the console: %w", err)
	}
	c.keepCensus()
	return h.Manager.Add(&ctrlmanager.Server{
		Name: "console", Listener: listener, ShutdownTimeout: new(time.Second),
		Server: &http.Server{Handler: c.guard(c.routes()), ReadTimeout: readTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10},
	})
}

func listen(ctx context.Context, options Options) (net.Listener, error) {
	var config net.ListenConfig
	if options.TLSCertFile == "" && options.TLSKeyFile == "" {
		return config.Listen(ctx, "tcp", options.Address)
	}
	certificate, err := certwatcher.New(options.TLSCertFile, options.TLSKeyFile)
	if err != nil {
		return nil, fmt.Errorf("reading --console-tls-cert-file and --console-tls-key-file: %w", err)
	}
	listener, err := config.Listen(ctx, "tcp", options.Address)
	if err != nil {
		return nil, err
	}
	go func() {
		if err := certificate.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "A new certificate for the console will take a restart")
		}
	}()
	return tls.NewListener(listener, &tls.Config{GetCertificate: certificate.GetCertificate, MinVersion: tls.VersionTLS12}), nil
}

func (c *console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET "+web.AssetsPath, web.Assets())
	c.addSignIn(mux)
	for pattern, handle := range map[string]handler{
		"GET /{$}":                       treePage,
		"GET /tenants/{tenant}":          tenantPage,
		"GET /tenants/{tenant}/activity": tenantActivity,
		"GET /clusters":                  clustersPage,
		"GET /clusters/{cluster}":        clustersPage,
		"GET /access":                    accessPage,
		"/":                              func(*request) (*web.Page, error) { return nil, notFound("page") },

		"GET " + namespacePattern:                 namespacePage,
		"GET " + namespacePattern + "/kubeconfig": kubeconfig,
	} {
		mux.Handle(pattern, c.signedIn(handle))
	}
	for pattern, prepare := range actions() {
		mux.Handle("GET "+pattern, c.signedIn(prepare.serve))
		mux.Handle("POST "+pattern, c.signedIn(prepare.serve))
	}
	return mux
}

// securityHeaders let a page load only the console's own files, run no inline script or style, and sit in no frame.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// guard holds for every request, whoever sends it.
func (c *console) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(next, maxFormSize))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		switch {
		case c.address == nil && !signin.IsLoopback(r.Host):
			// Nobody has said that this way in is private, and a session is as good as a token.
			http.Error(w, "This console answers only on loopback. To serve other hosts, set --console-url.", http.StatusMisdirectedRequest)
		case c.census.Load() == nil:
			w.Header().Set("Retry-After", "5")
			http.Error(w, "This replica is starting, or another one leads. Try again in a moment.", http.StatusServiceUnavailable)
		default:
			ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
			defer cancel()
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}
