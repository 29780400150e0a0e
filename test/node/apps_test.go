//go:build node

package node

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

// gatewayAddress is that of the Service in traefik.yaml.
const gatewayAddress = "10.96.0.80"

// An app is one AppClaim in a namespace of its own.
type app struct {
	tenant    *v1alpha1.Tenant
	developer *h.User
	claim     *platformv1.AppClaim
}

// A company has four tenants. Only shop and cart are of the same one, which has a budget.
type company struct{ shop, cart, bank, partner, platform *app }

func (c company) apps() []*app { return []*app{c.shop, c.cart, c.bank, c.partner, c.platform} }

func (s *site) deploy(t *testing.T) company {
	s.Routing(t, s.Hub)
	gateway, err := manifests.Read(os.DirFS("testdata"), "traefik.yaml")
	h.Must(t, err)
	h.Must(t, manifests.Apply(t.Context(), s.Hub.Client, gateway))

	retail := h.Tenant("retail", nil)
	retail.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{corev1.ResourcePods: resource.MustParse("20")})
	c := company{
		shop: &app{tenant: retail}, cart: &app{tenant: retail},
		bank: &app{tenant: h.Tenant("bank", nil)}, partner: &app{tenant: h.Tenant("partner", nil)}, platform: &app{tenant: h.Tenant("platform", nil)},
	}
	s.Setup(t, retail, c.bank.tenant, c.partner.tenant, c.platform.tenant)
	for _, a := range c.apps() {
		space := h.Space(a.tenant, a.tenant.Name)
		a.developer = h.NewUser(t, "developer")
		s.Setup(t, h.Grant(a.tenant, "edit", a.developer.Subject()), space)
		a.claim = &platformv1.AppClaim{
			Namespace: space.Name, Name: "web",
			Spec: platformv1.AppClaimSpec{
				Tier: platformv1.Bronze, Replicas: 1, MaxReplicas: 1, Expose: &platformv1.Expose{PlainHTTP: true},
				Image: busyboxImage, Args: []string{"httpd", "-f", "-p", "8080", "-h", "/www"},
			},
		}
		h.Create(t, a.developer.In(s.Hub), a.claim)
	}
	for _, a := range c.apps() {
		s.Reports(t, a.claim, v1alpha1.ReasonInForce)
	}
	return c
}

// visitor keeps no connection, so each request meets the rules of its own moment.
var visitor = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func get(ctx context.Context, url, host string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Host = host
	response, err := visitor.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s at %s: %s", host, url, response.Status)
	}
	return string(body), err
}

// visit runs one of the app's scripts, by its Route and the gateway.
func (a *app) visit(ctx context.Context, script string) (string, error) {
	return get(ctx, "http://"+gatewayAddress+"/cgi-bin/"+script, strings.TrimPrefix(a.claim.Status.URL, "http://"))
}

// answers is nil if the app's present pod answers through the gateway, as the first UID of its namespace's range.
func (s *site) answers(t *testing.T, a *app) error {
	namespace := &corev1.Namespace{Name: a.claim.Namespace}
	h.Must(t, h.Read(t.Context(), s.Hub.Client, namespace))
	uid, _, _ := strings.Cut(namespace.Annotations["openshift.io/sa.scc.uid-range"], "/")
	got, err := a.visit(t.Context(), "whoami")
	if want := s.podOf(t, a).Name + " " + uid; err == nil && got != want {
		return fmt.Errorf("%s answers %q, want %q", a.claim.Status.URL, got, want)
	}
	return err
}

func (s *site) podOf(t *testing.T, a *app) corev1.Pod {
	t.Helper()
	pods := s.pods(t, client.InNamespace(a.claim.Namespace))
	if len(pods) != 1 {
		t.Fatalf("namespace %s has %d pods, want 1", a.claim.Namespace, len(pods))
	}
	return pods[0]
}

// passes waits until calls from one app are answered by another, at its pod's address and at its Service's.
func (s *site) passes(t *testing.T, from, to *app) {
	t.Helper()
	s.calls(t, from, to, s.podOf(t, to).Name)
}

// dropped waits until such calls get no answer, while the gateway's do.
func (s *site) dropped(t *testing.T, from, to *app) {
	t.Helper()
	s.calls(t, from, to, noAnswer)
}

func (s *site) calls(t *testing.T, from, to *app, want string) {
	t.Helper()
	service := h.Service(to.claim.Namespace, to.claim.Name)
	h.Must(t, h.Read(t.Context(), s.Hub.Client, service))
	h.Eventually(t, func() error {
		if err := s.answers(t, to); err != nil {
			return err
		}
		for _, address := range []string{s.podOf(t, to).Status.PodIP, service.Spec.ClusterIP} {
			if got, err := from.visit(t.Context(), "call?http://"+address+":8080/cgi-bin/whoami"); err != nil {
				return err
			} else if !strings.Contains(got, want) {
				return fmt.Errorf("%s calls %s at %s: got %q, want %q", from.claim.Namespace, to.claim.Namespace, address, got, want)
			}
		}
		return nil
	})
}
