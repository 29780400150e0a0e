//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// newCompany returns retail, which has a budget of 10 CPUs in east and is owned by a group, and a tenant beside it.
func newCompany(t *testing.T, c *h.Console) (retail, beside *v1alpha1.Tenant, leads string) {
	t.Helper()
	acme, leads := h.Tenant("acme", nil), h.Name("leads")
	retail, beside = h.Tenant("retail", acme), h.Tenant("data", acme)
	retail.Spec.Clusters, retail.Spec.Budget = h.Env("prod"), v1alpha1.AmountsOf(corev1.ResourceList{"requests.cpu": resource.MustParse("10")})
	c.Setup(t, acme, retail, beside, h.Grant(retail, v1alpha1.RoleOwner, h.Group(h.OIDCPrefix+leads)))
	return retail, beside, leads
}

func link(end string) string { return fmt.Sprintf("a[href$=%q]", end) }

func TestALeadServesHerTeamAndHerColleagueSeesOnlyThat(t *testing.T) {
	c := h.SharedConsole(t)
	retail, beside, leads := newCompany(t, c)
	till, child, namespace := h.Space(retail, "till"), h.Name("refunds"), h.Name("returns")
	c.Setup(t, till)
	lead, colleague := newTab(t, c), newTab(t, c)
	colleague.signIn("/", "colleague", "")
	colleague.awaits("You have no access yet")

	lead.signIn("/tenants/"+retail.Name, "lead", leads)
	lead.follow(link("/new-tenant"))
	lead.fill("name", child, "displayName", "Refunds <b>&</b> co", "requests.cpu", "50")
	if status := lead.follow("#submit"); status != http.StatusUnprocessableEntity {
		t.Fatalf("a budget past hers got %d: %s", status, lead.text())
	}
	lead.holds(`document.activeElement.name === "requests.cpu" && document.activeElement.value === "50"`)
	lead.holds(`document.getElementById("field-requests.cpu").innerText.includes("has only 10")`)
	lead.fill("requests.cpu", "4")
	lead.follow("#show-yaml")
	lead.awaits("kind: Tenant", "name: "+child)
	lead.follow("#submit")
	lead.awaits("Tenant "+child+" is created", "Refunds <b>&</b> co Ready", "0 / 4")

	lead.follow(link("/new-namespace"))
	lead.fill("name", namespace, "ttl", "8h")
	lead.follow("#submit")
	lead.awaits(namespace+" east 7h 5", "m left Open")
	lead.follow(link("/namespaces/" + namespace))
	lead.follow(link("/new-app"))
	lead.fill("name", "api", "image", "registry.example.com/api:1")
	lead.run(chromedp.Click(chromedp.CSS("[name=expose]")))
	lead.follow("#submit")
	lead.awaits("api Ready", "1 / 1 pods ready", "https://api-"+namespace+".apps.east.localhost")

	lead.follow(link("/tenants/" + child))
	lead.follow(link("/grant"))
	lead.fill("subjects", h.OIDCPrefix+"colleague", "lifetime", "7d")
	lead.follow("#submit")
	lead.awaits("colleague edit 6d 23h left set here")

	// The page that she has had open all along fills by itself.
	colleague.awaits(child, namespace, "!"+retail.Name+" ", "!"+till.Name, "!"+beside.Name)
	colleague.follow(link("/namespaces/" + namespace))
	colleague.awaits("api Ready")
	for _, typed := range []string{"/tenants/" + retail.Name, "/tenants/" + beside.Name, "/clusters/east/namespaces/" + till.Name, "/tenants/" + retail.Name + "/grant", "/?root=" + retail.Name} {
		if status := colleague.open(typed); status != http.StatusNotFound {
			t.Errorf("%s got %d: %s", typed, status, colleague.text())
		}
	}
	colleague.sends(map[string]any{"Impersonate-User": h.OIDCPrefix + "lead", "Impersonate-Group": "system:masters", "X-Remote-User": h.OIDCPrefix + "lead", "Authorization": "Bearer x"})
	colleague.open("/")
	colleague.awaits(h.OIDCPrefix+"colleague", child, "!"+till.Name)

	for cluster, object := range map[*sandbox.Cluster][2]string{c.Hub: {"spaces", namespace}, c.East: {"appclaims", "api"}} {
		if writers := h.Writers(t, cluster, object[0], object[1]); !slices.Equal(writers, []string{h.OIDCPrefix + "lead"}) {
			t.Errorf("the audit log of %s has %s written by %q", cluster.Name, object, writers)
		}
	}

	// Two namespaces are below retail now, so a change there waits for its plan to be confirmed.
	lead.open("/tenants/" + retail.Name + "/grant")
	lead.fill("subjects", "group:auditors")
	lead.follow("#submit")
	lead.awaits("reaches 2 namespaces", "group:auditors gains edit")
	lead.follow("#confirm")
	lead.awaits("Granted edit", "Refused: New tenant under "+retail.Name)

	lead.open("/tenants/" + child)
	lead.follow(link("/revoke"))
	lead.follow("#submit")
	colleague.awaits("You have no access yet", "!"+namespace)
	lead.follow("#sign-out")
	lead.open("/")
	lead.awaits("Sign in to Banyan")
}

func TestTheTreeWorksByKeyboardInBothThemesAndOnAPhone(t *testing.T) {
	c := h.SharedConsole(t)
	retail, _, leads := newCompany(t, c)
	payments, shop := h.Tenant("payments", retail), h.Tenant("shop", retail)
	checkout := h.Space(payments, "checkout")
	c.Setup(t, payments, shop, checkout)
	b := newTab(t, c)
	b.signIn("/", "keys", leads)
	b.awaits(checkout.Name)
	// chromedp.KeyEvent would type the character even though the page has taken the key.
	slash := command(input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: kb.KeyDown, Key: "/", Text: "/"})
	focusIsOn := func(name string) { b.holds(fmt.Sprintf("document.activeElement.innerText === %q", name)) }

	b.run(slash, chromedp.KeyEvent(kb.ArrowDown+kb.ArrowDown+kb.ArrowLeft))
	b.awaits(payments.Name, "!"+checkout.Name)
	// Neither the fold nor the focus is lost to a live update.
	late := h.Tenant("added", retail)
	c.Setup(t, late)
	b.awaits(late.Name, "!"+checkout.Name)
	focusIsOn(payments.Name)
	b.run(chromedp.KeyEvent(kb.ArrowRight))
	b.awaits(checkout.Name)

	b.run(slash, chromedp.KeyEvent("checko"))
	b.awaits(checkout.Name, "!"+shop.Name)
	b.run(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.ArrowDown))
	focusIsOn(checkout.Name)
	b.navigate(chromedp.KeyEvent(kb.Enter))
	b.awaits("Nothing runs here yet")

	const red = `+getComputedStyle(document.body).backgroundColor.match(/\d+/)`
	b.holds(red + " > 200")
	b.run(chromedp.Click(chromedp.CSS("#theme")))
	b.open("/")
	b.holds(red + " < 50")

	b.run(chromedp.EmulateViewport(360, 740))
	for _, path := range []string{
		"/", "/tenants/" + retail.Name, "/tenants/" + payments.Name + "/grant", "/clusters/east/namespaces/" + checkout.Name, "/clusters", "/access?verb=get&resource=secrets",
	} {
		b.open(path)
		b.holds("document.documentElement.scrollWidth <= 360")
	}
}
