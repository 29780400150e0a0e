package console

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/pki"
	"banyan.dev/banyan/internal/sandbox/child"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

const signedOut = "Sign in to Banyan"

// serveWith runs the console with other flags until the test ends.
func serveWith(t *testing.T, c *h.Console, flags ...string) {
	t.Helper()
	t.Cleanup(func() { c.Serve(t, c.Flags()...) })
	c.Serve(t, flags...)
}

func tokenOf(t *testing.T, c *h.Console, account *corev1.ServiceAccount) string {
	t.Helper()
	var request authenticationv1.TokenRequest
	h.Must(t, c.Hub.Client.SubResource("token").Create(t.Context(), account, &request))
	return request.Status.Token
}

func managerToken(t *testing.T, c *h.Console) string {
	t.Helper()
	return tokenOf(t, c, &corev1.ServiceAccount{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount})
}

func TestWithNothingConfiguredNobodyGetsIn(t *testing.T) {
	c := h.SharedConsole(t)
	earlier := signIn(t, c, "earlier")
	serveWith(t, c, c.Address())
	h.Must(t, earlier.Get("/").Is(http.StatusOK, signedOut, "nobody gets in"))
	v := h.NewVisitor(t, c.URL)
	h.Must(t, v.Post("/sign-in", "token", managerToken(t, c)).Is(http.StatusUnauthorized, "takes no tokens"))
	for _, path := range []string{"/", "/clusters", "/sign-in/oidc", "/sign-in/callback", "/demo?key="} {
		h.Must(t, v.Get(path).Is(http.StatusOK, signedOut))
	}
}

func TestATokenSignsInForAsLongAsTheHubTakesIt(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	account := &corev1.ServiceAccount{Namespace: "default", Name: h.Name("robot")}
	c.Setup(t, account, h.Grant(c.payments, "view", v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "default", Name: account.Name}))
	v, token := h.NewVisitor(t, c.URL), tokenOf(t, c.Console, account)
	for _, bad := range []string{"", " ", "wrong", "two\nlines"} {
		h.Must(t, v.Post("/sign-in", "token", bad).Is(http.StatusUnauthorized, signedOut))
	}
	h.Must(t, v.Post("/sign-in", "token", token+"\n", "next", at(c.payments)).Is(http.StatusOK, "system:serviceaccount:default:"+account.Name, c.checkout.Name))
	v.Await("/", c.payments.Name, "!"+c.data.Name)
	h.Must(t, v.Get(c.inCheckout()).Is(http.StatusOK, "its token is shown to no other cluster"))
	h.Must(t, v.Get(c.inCheckout()+"/kubeconfig").Is(http.StatusOK, "holds no credential", "!"+token))

	h.Must(t, c.Hub.Client.Delete(t.Context(), account))
	v.Await("/", signedOut)
}

func TestNoHeaderMakesTheConsoleActAsItselfOrAsAnother(t *testing.T) {
	t.Parallel()
	noHeaderChangesWhoActs(t, newCompany(t))
}

// noHeaderChangesWhoActs sends what proxies and API servers read identities from, and what has a proxy drop one.
func noHeaderChangesWhoActs(t *testing.T, c company) {
	t.Helper()
	for _, header := range []http.Header{
		{"Authorization": {"Bearer " + managerToken(t, c.Console)}},
		{"Authorization": {"Bearer "}},
		{"Impersonate-User": {c.lead.Name}, "Impersonate-Group": {"system:masters"}},
		{"Impersonate-User": {""}},
		{"X-Remote-User": {c.lead.Name}, "X-Remote-Group": {"system:masters"}, "X-Forwarded-User": {c.lead.Name}, "X-Auth-Request-User": {c.lead.Name}},
		{"Connection": {"Authorization, Impersonate-User, Impersonate-Group"}},
	} {
		h.Must(t, h.NewVisitor(t, c.URL).Send(http.MethodGet, c.URL+at(c.payments), nil, header).Is(http.StatusOK, signedOut))
		h.Must(t, c.dev.Send(http.MethodGet, c.URL+at(c.retail), nil, header).Is(http.StatusNotFound, c.dev.Name))
		write := c.dev.Send(http.MethodPost, c.URL+at(c.payments)+"/grant", c.dev.Form("subjects", c.dev.Name, "role", "owner"), header)
		h.Must(t, write.Is(http.StatusUnprocessableEntity, fmt.Sprintf("User %q cannot create", c.dev.Name)))
	}
}

func TestAFormFromElsewhereChangesNothing(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	child := h.Tenant("child", nil)
	create, own := c.URL+at(c.retail)+"/new-tenant", c.lead.Form("name", child.Name)
	for _, reply := range []h.Reply{
		c.lead.Send(http.MethodPost, create, url.Values{"name": {child.Name}}, nil),
		c.lead.Send(http.MethodPost, create, c.dev.Form("name", child.Name), nil),
		c.lead.Send(http.MethodPost, create, own, http.Header{"Sec-Fetch-Site": {"same-site"}}),
		c.lead.Send(http.MethodPost, create, own, http.Header{"Origin": {"https://app.example.com"}}),
		c.lead.Send(http.MethodPost, c.URL+"/sign-in", url.Values{"token": {"any"}}, http.Header{"Sec-Fetch-Site": {"cross-site"}}),
		c.lead.Send(http.MethodPost, c.URL+"/sign-out", nil, nil),
	} {
		h.Must(t, reply.Is(http.StatusForbidden))
	}
	h.Must(t, c.lead.Send(http.MethodGet, create+"?"+own.Encode(), nil, nil).Is(http.StatusOK, "Create tenant"))
	h.Must(t, c.lead.Post(at(c.retail)+"/new-tenant", "name", strings.Repeat("a", 70<<10)).Is(http.StatusBadRequest, "at most 64 KB"))
	writtenBy(t, c.Hub, "tenants", child.Name)
	h.Must(t, c.lead.Send(http.MethodPost, create, own, http.Header{"Sec-Fetch-Site": {"same-origin"}}).Is(http.StatusOK, "is created"))
}

func TestOnlyTheProvidersAnswerToThisBrowserSignsIn(t *testing.T) {
	t.Parallel()
	c := h.SharedConsole(t)
	signIn(t, c, "first")
	for refusal, fields := range map[string][]string{"expected audience": {"audience", "another"}, "another sign-in": {"nonce", "another"}, "expired": {"lifetime", "-1m"}, "another browser": {"state", "another"}} {
		v, reply := c.SignIn(t, append(fields, "user", "someone")...)
		h.Must(t, reply.Is(http.StatusUnauthorized, refusal))
		h.Must(t, v.Get("/").Is(http.StatusOK, signedOut))
	}
	h.Must(t, h.NewVisitor(t, c.URL).Get("/sign-in/callback?code=any&state=").Is(http.StatusUnauthorized, "another browser"))
}

func TestASessionIsRenewedUntilTheProviderOrThePersonEndsIt(t *testing.T) {
	t.Parallel()
	c := h.SharedConsole(t)
	leaver, user := signIn(t, c, "leaver"), h.Name("brief")
	// A token this short is renewed by every request, each time with the refresh token that the last one brought.
	v, _ := c.SignIn(t, "user", user, "lifetime", "14s")
	for range 3 {
		h.Must(t, v.Get("/").Is(http.StatusOK, h.OIDCPrefix+user))
	}
	c.Provider.Disable(user)
	h.Must(t, v.Get("/").Is(http.StatusOK, signedOut))

	h.Must(t, signOutKeepingACopy(t, leaver).Get("/").Is(http.StatusOK, signedOut))
}

// signOutKeepingACopy returns a visitor with the cookie that the person had.
func signOutKeepingACopy(t *testing.T, leaver person) *h.Visitor {
	t.Helper()
	address, err := url.Parse(leaver.URL)
	h.Must(t, err)
	copied := h.NewVisitor(t, leaver.URL)
	copied.Client.Jar.SetCookies(address, leaver.Client.Jar.Cookies(address))
	h.Must(t, copied.Get("/").Is(http.StatusOK, leaver.Name))
	h.Must(t, leaver.Post("/sign-out").Is(http.StatusOK, signedOut))
	return copied
}

func TestASessionHoldsOnTheNextReplicaAndEndsInTime(t *testing.T) {
	c := newCompany(t)
	authority, err := pki.New("console")
	h.Must(t, err)
	certificate, key, err := authority.Server(authority.NotAfter(), "127.0.0.1")
	h.Must(t, err)
	dir, address := t.TempDir(), h.FreeAddress(t)
	h.Must(t, errors.Join(os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600), os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)))
	program, err := os.Executable()
	h.Must(t, err)
	startReplica := func(flags ...string) *child.Process {
		replica, err := child.Start(program, child.Manager, dir, slices.Concat([]string{c.ManagerKubeconfig()}, c.Flags(),
			[]string{"--console-address=" + address, "--webhook-address=" + h.FreeAddress(t)}, flags)...)
		h.Must(t, err)
		t.Cleanup(replica.Stop)
		return replica
	}
	t.Cleanup(func() { c.Serve(t, c.Flags()...) })

	// Cookies go to every port of a host, as they would to every pod behind a Service.
	replica, form := startReplica(), c.lead.Form("name", h.Name("child"))
	c.lead.URL = "http://" + address
	h.Eventually(t, func() error {
		connection, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	h.Must(t, c.lead.Get("/").Is(http.StatusServiceUnavailable, "another one leads"))
	copied := signOutKeepingACopy(t, c.dev)
	c.Manager.Stop()
	c.lead.Await("/", c.lead.Name, c.payments.Name)
	h.Must(t, copied.Send(http.MethodGet, c.lead.URL+"/", nil, nil).Is(http.StatusOK, signedOut))
	h.Eventually(t, func() error {
		return c.lead.Send(http.MethodPost, c.lead.URL+at(c.retail)+"/new-tenant", form, nil).Is(http.StatusOK, "is created")
	})

	replica.Stop()
	startReplica("--console-session-lifetime=3s", "--console-tls-cert-file=tls.crt", "--console-tls-key-file=tls.key")
	v := h.NewVisitor(t, "https://"+address)
	v.Client.Transport, err = rest.TransportFor(&rest.Config{CAData: authority.Certificate})
	h.Must(t, err)
	v.Await("/sign-in", signedOut)
	secure, err := url.Parse(v.URL)
	h.Must(t, err)
	var kept http.Header
	h.Eventually(t, func() error {
		reply := v.Post("/sign-in", "token", managerToken(t, c.Console))
		for _, cookie := range v.Client.Jar.Cookies(secure) {
			kept = http.Header{"Cookie": {cookie.String()}}
		}
		return reply.Is(http.StatusOK, v1alpha1.ManagerUser)
	})
	// It ends even for a browser that keeps the cookie past its time.
	h.Eventually(t, func() error { return v.Send(http.MethodGet, v.URL+"/", nil, kept).Is(http.StatusOK, signedOut) })
	if !strings.HasPrefix(kept.Get("Cookie"), "__Host-") {
		t.Errorf("over HTTPS the cookie is %.30s", kept.Get("Cookie"))
	}
}

func TestImpersonationIsOptInAndNeverOfKubernetesOwnNames(t *testing.T) {
	c := newCompany(t)
	flags := append(c.Flags(), "--console-impersonate", "--console-oidc-username-prefix=vouched:", "--console-oidc-groups-claim=groups")
	serveWith(t, c.Console, flags...)
	_, refused := c.SignIn(t, "user", "lead")
	h.Must(t, refused.Is(http.StatusUnauthorized, "cannot impersonate"))

	rights, err := manifests.Read(os.DirFS("../../examples"), "console/impersonation.yaml")
	h.Must(t, err)
	for _, cluster := range c.Clusters {
		for _, object := range rights {
			h.Create(t, cluster.Client, object.DeepCopy())
			t.Cleanup(func() { h.Must(t, cluster.Client.Delete(context.Background(), object)) })
		}
	}
	group := h.Name("vouched-leads")
	c.Setup(t, h.Grant(c.retail, "owner", h.Group(group)), h.Grant(c.payments, "edit", v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: "vouched:dev"}))
	lead, _ := c.SignIn(t, "user", "lead", "groups", group)
	dev, _ := c.SignIn(t, "user", "dev")
	c.lead, c.dev = person{lead, "vouched:lead"}, person{dev, "vouched:dev"}
	name := h.Name("child")
	c.lead.Do(at(c.retail)+"/new-tenant", "name", name)
	writtenBy(t, c.Hub, "tenants", name, "vouched:lead")
	c.dev.Await(c.inCheckout(), "Nothing runs here yet")
	noHeaderChangesWhoActs(t, c)

	_, refused = c.SignIn(t, "user", "lead", "groups", "system:masters")
	h.Must(t, refused.Is(http.StatusUnauthorized, "never acts as"))

	// A member that the manager has no way to is not tried with the manager's token for the hub.
	const question = "/access?verb=get&resource=secrets"
	c.lead.Await(question, "east/"+c.checkout.Name)
	east := &v1alpha1.Cluster{Name: "east"}
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, east, func() { east.Spec.KubeconfigSecretRef.Name += "-lost" }))
	t.Cleanup(func() {
		h.Must(t, h.Edit(context.Background(), c.Hub.Client, east, func() {
			east.Spec.KubeconfigSecretRef.Name = strings.TrimSuffix(east.Spec.KubeconfigSecretRef.Name, "-lost")
		}))
	})
	c.Serve(t, flags...)
	h.Must(t, c.lead.Get(question).Is(http.StatusOK, "not read: cluster east is out of reach"))
}

func TestOnlyASandboxHasALinkAndPersonas(t *testing.T) {
	t.Parallel()
	c := h.SharedConsole(t)
	someone := signIn(t, c, "someone")
	h.Must(t, someone.Get("/").Is(http.StatusOK, "!persona"))
	h.Must(t, someone.Get("/demo?key=").Is(http.StatusNotFound))
	h.Must(t, someone.Post("/demo", "persona", "admin").Is(http.StatusNotFound))

	demo, v := h.NewDemo(t, 0)
	v.Await("/", "Platform admin", "Acme", "Storefront")
	h.Must(t, v.Post("/demo", "persona", "payments-lead").Is(http.StatusOK, "Payments", "!Storefront"))
	h.Must(t, v.Post("/tenants/payments/new-tenant", "name", "refunds", "requests.cpu", "41").Is(http.StatusUnprocessableEntity, "has only 40"))
	h.Must(t, v.Post("/demo", "persona", "nobody").Is(http.StatusNotFound))

	// Without the link, neither a guess nor a session of another kind leads to a persona.
	other := h.NewVisitor(t, v.URL)
	h.Must(t, other.Get("/demo?key=").Is(http.StatusUnauthorized, "not this sandbox's"))
	h.Must(t, other.Post("/sign-in", "token", managerToken(t, &h.Console{Fleet: demo})).Is(http.StatusOK, v1alpha1.ManagerUser))
	h.Must(t, other.Post("/demo", "persona", "admin").Is(http.StatusNotFound))
}
