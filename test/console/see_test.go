package console

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	h "banyan.dev/banyan/test/harness"
)

func TestPeopleSeeOnlyTheirSubtreeOnEveryPath(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	notebooks, auditors := h.Space(c.data, "notebooks", "east"), h.Name("auditors")
	c.Setup(t, notebooks, h.Grant(c.acme, "view", h.Group(auditors)))

	hidden := []string{"!" + c.data.Name, "!" + notebooks.Name, "!" + auditors, "!" + h.OIDCPrefix + "leads"}
	for _, path := range []string{
		"/", "/?q=-", "/?troubled", "/?show=" + c.retail.Name + ":9", at(c.payments), at(c.payments) + "/activity", c.inCheckout(),
		"/clusters", "/clusters/east", "/access", "/access?verb=get&resource=pods", "/access?ask=what&subject=group:auditors",
	} {
		h.Must(t, c.dev.Get(path).Is(http.StatusOK, hidden...))
	}
	h.Must(t, c.dev.Get(at(c.payments)).Is(http.StatusOK, c.dev.Name, "Grants of "+c.acme.Name+" and "+c.retail.Name+" hold here too"))
	h.Must(t, c.dev.Get("/?q=notebooks").Is(http.StatusOK, "Nothing matches"))
	h.Must(t, c.lead.Get("/?q=CHECKOUT").Is(http.StatusOK, c.retail.Name, c.payments.Name, c.checkout.Name))

	// What is hidden looks just like what is missing.
	for path, missing := range map[string]string{
		at(c.retail): "/tenants/none", at(c.data) + "/activity": "/tenants/none/activity", at(c.data) + "/grant": "/tenants/none/grant", "/?root=" + c.data.Name: "/?root=none",
		"/clusters/east/namespaces/" + notebooks.Name:                 "/clusters/east/namespaces/none",
		"/clusters/east/namespaces/" + notebooks.Name + "/kubeconfig": "/clusters/none/namespaces/none/kubeconfig",
		"/clusters/east/namespaces/kube-system":                       "/clusters/hub/namespaces/" + c.checkout.Name,
	} {
		if got, want := c.dev.Get(path), c.dev.Get(missing); got.Status != http.StatusNotFound || got.HTML != want.HTML {
			t.Errorf("%s: got %d %s, want what %s gives: %s", path, got.Status, got.Text(), missing, want.Text())
		}
	}
	refusedAt(t, c.dev.Get("/access?verb=get&resource=pods&tenant="+c.data.Name), "tenant", "no such tenant")
	h.Must(t, signIn(t, c.Console, "stranger").Get("/").Is(http.StatusOK, "You have no access yet", "!"+c.acme.Name))
}

func TestALiveUpdateTellsOnlyOfWhatIsSeenAndEndsWithTheGrant(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	tag := c.dev.Await("/", "Ready", "Open", "!Progressing", "1 namespace", "1 / 4").Header.Get("ETag")
	again := func() h.Reply { return c.dev.Send(http.MethodGet, c.URL+"/", nil, http.Header{"If-None-Match": {tag}}) }
	h.Eventually(t, func() error {
		tag = c.dev.Get("/").Header.Get("ETag")
		c.Setup(t, h.Tenant("elsewhere", c.data))
		return again().Is(http.StatusNotModified)
	})
	child := h.Tenant("refunds", c.payments)
	c.Setup(t, child)
	h.Eventually(t, func() error { return again().Is(http.StatusOK, child.Name) })

	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.team, func() { c.team.Spec.ExpiresAt = &metav1.Time{Time: time.Now().Add(2 * time.Second)} }))
	h.Eventually(t, func() error { return again().Is(http.StatusOK, "You have no access yet", "!"+c.payments.Name) })
	h.Must(t, c.dev.Get(c.inCheckout()).Is(http.StatusNotFound))
}

func TestATenantsPageShowsAllThatHoldsForIt(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	domain, preview := h.Name("pay")+".example.com", h.Space(c.payments, "preview", "east")
	preview.Spec.TTL = &metav1.Duration{Duration: 8*time.Hour + 30*time.Minute}
	replicas := &v1alpha1.Guardrail{ObjectMeta: h.InHome(c.acme, "replicas"), Spec: v1alpha1.GuardrailSpec{Policy: "max-replicas", Params: &runtime.RawExtension{Raw: []byte(`{"maxReplicas":50}`)}}}
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.payments, func() {
		c.payments.Spec.Domains, c.payments.Spec.Network.AllowFrom = []string{domain}, []v1alpha1.Peer{v1alpha1.Peer(c.data.Name)}
		c.payments.Spec.Allow.StorageClasses = []string{"fast"}
	}))
	c.Setup(t, preview, replicas, h.Grant(c.retail, podsecurity.RoleOf("anyuid"), h.Group("legacy")))
	h.Create(t, c.East.Client, h.Pod(c.checkout.Name))

	c.lead.Await(at(c.retail), "CPU 0.1 / 10", "By child "+c.payments.Name+" 0.1 By cluster east 0.1", "Namespaces 2 / 4")
	c.lead.Await(at(c.payments), "shared within "+c.retail.Name, preview.Name+" east 8h 2", c.dev.Name+" edit set here", "owner inherited from "+c.retail.Name,
		"max-replicas Deny", "inherited from "+c.acme.Name, "restricted-v2 for everyone", "anyuid for group:legacy", "!system:cluster-admins",
		domain, "Allowed storage classes fast", c.data.Name+" is let in")
	c.lead.Await("/clusters", "east Ready", "Kubernetes v1.", "Runtime containerd", "Tenants 1 Namespaces 2", c.checkout.Name, "CPU 0.1", "!API server", "!env=prod")

	greedy := deployment(c.checkout.Name, "greedy")
	greedy.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("11")}
	h.Create(t, c.East.Client, greedy)
	c.lead.Await(at(c.retail)+"/activity", "Failed create", "east/"+c.checkout.Name)
	c.dev.Await(c.inCheckout(), "greedy Failed create")
	c.dev.Do(c.inCheckout()+"/deployments/greedy/scale", "replicas", "0")
	c.dev.Await(c.inCheckout(), "greedy Ready", "0 / 0 pods")
}

func TestTheAccessExplorerGivesThePath(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	h.Create(t, c.East.Client, &rbacv1.RoleBinding{
		Namespace: c.checkout.Name, Name: "on-the-side",
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "contractor"}},
	})
	c.lead.Await("/access?verb=get&resource=secrets", "Who may get secrets", c.dev.Name+" Grant "+c.team.Name+" of "+c.payments.Name, "east/"+c.checkout.Name,
		"down "+c.retail.Name+" › "+c.payments.Name, "contractor RoleBinding on-the-side, by hand", "may be incomplete")
	h.Must(t, c.lead.Get("/access?verb=create&resource=rolebindings").Is(http.StatusOK, "!"+c.dev.Name))
	h.Must(t, c.lead.Get("/access?ask=what&subject="+c.dev.Name).Is(http.StatusOK, "Their Grants", "banyan:edit", "east/"+c.checkout.Name, "!contractor"))
	// A developer may read no bindings, and is told what the Grants say.
	h.Must(t, c.dev.Get("/access?verb=get&resource=secrets&namespace="+c.checkout.Name).Is(http.StatusOK, "Grants that allow it", c.dev.Name+" edit "+c.payments.Name, "!contractor"))
	h.Must(t, c.dev.Get("/access?verb=create&resource=rolebindings").Is(http.StatusOK, "!Grants that allow it"))
	refusedAt(t, c.lead.Get("/access?verb=get&resource=secrts"), "resource", "no resource")
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	const text = `<b id="x">'&{{.}}`
	child := h.Name("child")
	c.lead.Do(at(c.retail)+"/new-tenant", "name", child, "displayName", text)
	c.lead.Do("/tenants/"+child+"/grant", "subjects", text, "role", "view")
	for _, page := range []h.Reply{
		c.lead.Get("/"), c.lead.Get(at(c.retail)), c.lead.Get("/tenants/" + child), c.lead.Get("/?q=" + url.QueryEscape("no"+text)),
		c.lead.Get("/access?ask=what&subject=" + url.QueryEscape(text)), c.lead.Post(at(c.retail)+"/new-tenant", "name", text, "yaml", ""),
	} {
		if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(page.Text(), "<b id=") || strings.Contains(page.HTML, "<b id=") ||
			!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s, under %s: %s", page.URL, policy, page.HTML)
		}
	}
}

func TestAClusterThatDoesNotAnswerHoldsUpOnlyWhatIsInside(t *testing.T) {
	c := newCompany(t)
	thaw := h.Freeze(t, c.East)
	h.Must(t, c.dev.Get(at(c.payments)).Is(http.StatusOK, c.checkout.Name))
	c.dev.Await(c.inCheckout(), "What is inside cannot be read", "east is out of reach")
	c.dev.Await("/?troubled", c.payments.Name+" ", "Cluster unreachable")
	h.Must(t, c.dev.Get(at(c.payments)+"/activity").Is(http.StatusOK, "events of cluster east could not be read"))
	thaw()
	c.Ready(t, c.payments)
}

func TestATenantsPageShowsADedicatedClusterNoTokenThatReachesBeyondIt(t *testing.T) {
	c := newCompany(t)
	east := &v1alpha1.Cluster{Name: "east"}
	h.Create(t, c.East.Client, &corev1.Event{
		Namespace: c.checkout.Name, Name: "seen", InvolvedObject: corev1.ObjectReference{Namespace: c.checkout.Name},
		Type: corev1.EventTypeWarning, Reason: "Noticed",
	})
	c.lead.Await(at(c.payments)+"/activity", "Noticed")
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, east, func() { east.Spec.Tenant = c.payments.Name }))
	t.Cleanup(func() { h.Must(t, h.Edit(context.Background(), c.Hub.Client, east, func() { east.Spec.Tenant = "" })) })
	c.lead.Await(at(c.payments)+"/activity", "does not send your token to the dedicated cluster east", "!Noticed")
	c.dev.Await(at(c.payments)+"/activity", "Noticed", "!your token")
}
