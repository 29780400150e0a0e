package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/sandbox"
)

// consoleAudit has each API server log every write that is not Kubernetes' own.
const consoleAudit = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, verbs: [create, update, patch, delete], resources: [{group: banyan.dev}, {group: platform.labhub.io}]}
`

// Console is a fleet whose API servers trust a Provider, and whose manager serves the console by the flags of `banyan manager`.
type Console struct {
	*Fleet

	URL      string
	Provider *Provider
}

var sharedConsole *Console

// SharedConsole is Shared for a package that tests the console. People sign in with OIDC or a token.
func SharedConsole(tb testing.TB) *Console {
	tb.Helper()
	shared.once.Do(func() {
		c := &Console{URL: "http://" + FreeAddress(tb)}
		if shared.err = c.start(); shared.err == nil {
			shared.fleet, sharedConsole = c.Fleet, c
			c.Serve(tb, c.Flags()...)
			for _, cluster := range c.Clusters {
				c.Ready(tb, &v1alpha1.Cluster{Name: cluster.Name})
			}
		}
	})
	Must(tb, shared.err)
	return sharedConsole
}

func (c *Console) start() error {
	dir, err := os.MkdirTemp("", "banyan-test-")
	if err != nil {
		return err
	}
	if c.Provider, err = startProvider(); err != nil {
		return err
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Provider.Certificate().Raw})
	for name, content := range map[string]string{"provider.crt": string(authority), "client-secret": ClientSecret + "\n", "audit.yaml": consoleAudit} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	c.Fleet, err = start(sandbox.Options{Dir: dir, Members: shared.members, Routes: true, APIServerFlags: []string{
		"--oidc-issuer-url=" + c.Provider.URL, "--oidc-client-id=" + ClientID, "--oidc-ca-file=../provider.crt",
		"--oidc-username-prefix=" + OIDCPrefix, "--oidc-groups-claim=groups", "--oidc-groups-prefix=" + OIDCPrefix,
		"--audit-policy-file=../audit.yaml", "--audit-log-path=audit.log",
	}})
	return err
}

// Address is the flag that turns the console on.
func (c *Console) Address() string {
	return "--console-address=" + strings.TrimPrefix(c.URL, "http://")
}

// Flags are those that the shared console runs with.
func (c *Console) Flags() []string {
	return []string{
		c.Address(), "--console-url=" + c.URL, "--console-token-sign-in", "--console-oidc-issuer-url=" + c.Provider.URL, "--console-oidc-client-id=" + ClientID,
		"--console-oidc-client-secret-file=" + filepath.Join(c.Dir(), "client-secret"), "--console-oidc-ca-file=" + filepath.Join(c.Dir(), "provider.crt"),
	}
}

// Serve replaces the manager by one with these flags, and returns when its console answers.
func (c *Console) Serve(tb testing.TB, flags ...string) {
	tb.Helper()
	if c.Manager != nil {
		c.Manager.Stop()
	}
	Must(tb, c.StartManager(flags...))
	NewVisitor(tb, c.URL).Await("/sign-in", "Sign in")
	Must(tb, c.AwaitWebhook(context.Background()))
}

// SignIn takes a new visitor through the provider. The fields, in pairs, go into its form: user, groups, lifetime, audience.
func (c *Console) SignIn(tb testing.TB, fields ...string) (*Visitor, Reply) {
	tb.Helper()
	v := NewVisitor(tb, c.URL)
	v.Client.Transport = c.Provider.Client().Transport
	form := v.Get("/sign-in/oidc")
	return v, v.Send(http.MethodPost, form.URL, pairs(fields), nil)
}

// Writers returns who wrote an object through the console, by a cluster's audit log. Dry runs are left out.
func Writers(tb testing.TB, cluster *sandbox.Cluster, resource, name string) (writers []string) {
	tb.Helper()
	log, err := os.ReadFile(cluster.AuditLog())
	Must(tb, err)
	for line := range bytes.Lines(log) {
		var event auditv1.Event
		if json.Unmarshal(line, &event) != nil || event.UserAgent != signin.UserAgent || strings.Contains(event.RequestURI, "dryRun") {
			continue
		}
		if ref := event.ObjectRef; ref.Resource == resource && ref.Name == name {
			writers = append(writers, cmp.Or(event.ImpersonatedUser, &event.User).Username)
		}
	}
	return writers
}

// FreeAddress returns a port of loopback on which nothing listens.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := (&net.ListenConfig{}).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	Must(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

// NewDemo starts what `banyan-sandbox` does, for one test, and returns a visitor who has opened its link.
func NewDemo(tb testing.TB, members int) (*Fleet, *Visitor) {
	tb.Helper()
	fleet, err := start(sandbox.Options{Dir: tb.TempDir(), Members: members, Manager: true, Demo: true, Console: true})
	Must(tb, err)
	tb.Cleanup(fleet.Stop)
	address, link, _ := strings.Cut(fleet.ConsoleLink(), console.DemoPath)
	v := NewVisitor(tb, address)
	v.Await(console.DemoPath+link, "Switch persona")
	return fleet, v
}
