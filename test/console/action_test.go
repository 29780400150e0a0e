package console

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestAnOwnerCreatesBudgetsMovesAndDeletesATenant(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	child := h.Tenant("refunds", nil)
	create := at(c.retail) + "/new-tenant"

	past := c.lead.Post(create, "name", child.Name, "displayName", "Refunds", "requests.cpu", "11")
	refusedAt(t, past, "requests.cpu", "asks for a budget of 11", "has only 10")
	if kept := past.Find(`name="displayName" value="(.*?)"`); kept != "Refunds" {
		t.Errorf("the form came back with the display name %q", kept)
	}
	refusedAt(t, c.lead.Post(create, "name", "Not A Name"), "name", "lower")
	refusedAt(t, c.lead.Post(create, "name", c.data.Name), "name", "already exists")
	refusedAt(t, c.lead.Post(create, "name", child.Name, "pods", "many"), "pods", "not an amount")
	c.lead.Await(at(c.retail)+"/activity", "Refused: New tenant under "+c.retail.Name)

	h.Must(t, c.lead.Post(create, "name", child.Name, "requests.cpu", "4", "yaml", "").Is(http.StatusOK, "kind: Tenant", `requests.cpu: "4"`, "parent: "+c.retail.Name, "!status:"))
	h.Gone(t, c.Hub.Client, child)
	h.Must(t, c.lead.Do(create, "name", child.Name, "requests.cpu", "4", "clusters", "east").Is(http.StatusOK, "Tenant "+child.Name+" is created"))
	c.Ready(t, child)
	writtenBy(t, c.Hub, "tenants", child.Name, c.lead.Name, c.lead.Name)

	refusedAt(t, c.lead.Post(at(child)+"/budget", "others", "storage"), "others", "not a name and an amount")
	c.lead.Do(at(child)+"/budget", "pods", "7", "others", "requests.storage=5Gi")
	refusedAt(t, c.lead.Post(at(child)+"/move", "parent", c.data.Name), "parent", "no such tenant")
	refusedAt(t, c.lead.Post(at(child)+"/move", "parent", child.Name), "parent", "cycle")
	c.lead.Do(at(child)+"/move", "parent", c.payments.Name)
	c.Ready(t, child)
	if got, _ := json.Marshal(child.Spec.Budget); string(got) != `{"pods":"7","requests.storage":"5Gi"}` || child.Spec.Parent != c.payments.Name || !slices.Equal(child.Status.Clusters, []string{"east"}) {
		t.Errorf("got the budget %s, under %s, in %v", got, child.Spec.Parent, child.Status.Clusters)
	}

	refusedAt(t, c.lead.Post(at(child)+"/delete", "confirm", "refunds"), "confirm", "not its name")
	h.Must(t, c.lead.Post(at(c.payments)+"/delete", "confirm", c.payments.Name).Is(http.StatusUnprocessableEntity, "still has"))
	c.lead.Do(at(child)+"/delete", "confirm", child.Name)
	h.Gone(t, c.Hub.Client, child)
}

func TestAChangeThatReachesSeveralNamespacesShowsItsPlanFirst(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	shop := h.Tenant("shop", c.retail)
	c.Setup(t, shop, h.Space(c.payments, "ledger", "east"), h.Grant(shop, "view", h.Group("shoppers")), h.Grant(c.acme, "view", h.Group("hidden-auditors")))
	h.Create(t, c.East.Client, h.Pod(c.checkout.Name))
	move := at(c.payments) + "/move"

	planned := c.lead.Post(move, "parent", shop.Name)
	h.Must(t, planned.Is(http.StatusOK, "reaches 2 namespaces", "group:shoppers gains view", "east/"+c.checkout.Name, "!hidden-auditors"))
	// A confirmation holds for what was planned, and nothing else.
	if other := c.lead.Post(at(c.payments)+"/budget", "pods", "0", "confirmed", planned.Plan()); other.Plan() == "" {
		t.Fatalf("another change went through with the move's confirmation: %s", other.Text())
	} else {
		h.Must(t, other.Is(http.StatusOK, "Budgets that would be passed", "This can cost workloads"))
	}
	writtenBy(t, c.Hub, "tenants", c.payments.Name)
	h.Must(t, c.lead.Post(move, "parent", shop.Name, "confirmed", planned.Plan()).Is(http.StatusOK, c.payments.Name+" is now under "+shop.Name))
	writtenBy(t, c.Hub, "tenants", c.payments.Name, c.lead.Name)

	// One namespace needs no plan, and whoever may not make a change gets none.
	h.Must(t, c.lead.Post(at(c.payments)+"/grant", "subjects", "one", "role", "view", "namespaces", c.checkout.Name).Is(http.StatusOK, "Granted view"))
	h.Must(t, c.dev.Post(at(c.payments)+"/grant", "subjects", "two", "role", "view").Is(http.StatusUnprocessableEntity, "cannot create", "!reaches"))
}

func TestAnOwnerMakesATemporaryNamespaceAndDeletesIt(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	space, create := h.Space(c.payments, "preview"), at(c.payments)+"/new-namespace"
	refusedAt(t, c.lead.Post(create, "name", space.Name, "ttl", "soon"), "ttl", "not a length of time")
	refusedAt(t, c.lead.Post(create, "name", "kube-mine"), "name", "reserved")
	c.lead.Do(create, "name", space.Name, "ttl", "2d")
	c.Ready(t, space)
	c.lead.Await(at(c.payments), space.Name+" east hub 1d 23h left Open")
	refusedAt(t, c.lead.Post(create, "name", h.Name("fifth")), "name", "has a budget of 4 namespaces and already has 3")

	// This Space would keep its namespace if it alone were deleted.
	remove := at(c.payments) + "/spaces/" + c.checkout.Name + "/delete"
	if page := c.lead.Get(c.inCheckout()); !strings.Contains(page.HTML, remove) {
		t.Fatalf("the page does not offer %s: %s", remove, page.HTML)
	}
	refusedAt(t, c.lead.Post(remove, "confirm", "yes"), "confirm", "not its name")
	c.lead.Do(remove, "confirm", c.checkout.Name)
	h.Gone(t, c.East.Client, &corev1.Namespace{Name: c.checkout.Name})
	h.Must(t, c.lead.Post(at(c.payments)+"/spaces/"+space.Name+"/delete", "confirm", space.Name).Is(http.StatusOK, "deleted east/"+space.Name, "deleted hub/"+space.Name))

	direct := h.Namespace(c.payments, "direct")
	h.Create(t, c.East.Client, direct)
	c.lead.Await("/clusters/east/namespaces/"+direct.Name, "Open", "Nothing runs here yet")
	c.lead.Do("/clusters/east/namespaces/"+direct.Name+"/delete", "confirm", direct.Name)
	h.Gone(t, c.East.Client, direct)

	retained := h.Space(c.payments, "retained", "east")
	c.Setup(t, retained)
	h.Must(t, c.Hub.Client.Delete(t.Context(), retained))
	h.Gone(t, c.Hub.Client, retained)
	refusedAt(t, c.lead.Post(create, "name", retained.Name, "clusters", "east", "ttl", "1h"), "name", "would be deleted")
}

func TestAnOwnerGrantsForAWhileAndRevokes(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	colleague, grant := signIn(t, c.Console, "colleague"), at(c.payments)+"/grant"
	refusedAt(t, c.lead.Post(grant, "subjects", "serviceaccount:ci", "role", "edit"), "subjects", "is no subject")
	refusedAt(t, c.lead.Post(grant, "subjects", "x", "role", "cluster-admin"), "role", "may not grant")
	refusedAt(t, c.lead.Post(grant, "subjects", "x", "role", "edit", "namespaces", " , "), "namespaces", "names nothing")
	page := c.lead.Do(grant, "subjects", colleague.Name+"\r\ngroup:cn=ops,dc=example", "role", "view", "lifetime", "90m")
	h.Must(t, page.Is(http.StatusOK, "group:cn=ops,dc=example view 1h 29m left"))
	colleague.Await(c.inCheckout(), "Nothing runs here yet", "You may not list secrets")

	revoke := page.Find(`href="([^"]*/grants/view-[^"]*)"`)
	h.Must(t, c.lead.Do(revoke, "subjects", colleague.Name).Is(http.StatusOK, "group:cn=ops,dc=example view"))
	h.Must(t, colleague.Get(at(c.payments)).Is(http.StatusNotFound))
	c.lead.Do(revoke, "subjects", "group:cn=ops,dc=example")
	c.lead.Await(at(c.payments), "!cn=ops", c.dev.Name)
}

func TestAnOwnerBindsAGuardrailWhichThenRefusesInTheForm(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	bind := at(c.retail) + "/new-guardrail"
	h.Must(t, c.lead.Get(bind).Is(http.StatusOK, "no-latest-tag", "Needs maxReplicas"))
	refusedAt(t, c.lead.Post(bind, "policy", "max-replicas", "action", "Deny", "params", "maxReplica: 2"), "params", "maxReplicas")
	refusedAt(t, c.lead.Post(bind, "policy", "max-replicas", "action", "Deny", "params", "2"), "params", "names and values")
	c.lead.Do(bind, "policy", "max-replicas", "action", "Deny", "params", "maxReplicas: 2")
	c.Ready(t, &v1alpha1.Guardrail{Namespace: v1alpha1.HomeOf(c.retail.Name), Name: "max-replicas"})

	h.Create(t, c.East.Client, deployment(c.checkout.Name, "web"))
	scale := c.inCheckout() + "/deployments/web/scale"
	refusedAt(t, c.dev.Post(scale, "replicas", "3"), "replicas", "the limit is 2")
	h.Must(t, c.dev.Get(at(c.retail)+"/guardrails/max-replicas/delete").Is(http.StatusNotFound))
	c.lead.Do(at(c.retail)+"/guardrails/max-replicas/delete", "confirm", "max-replicas")
	h.Eventually(t, func() error { return c.dev.Post(scale, "replicas", "3").Is(http.StatusOK, "Deployment web is scaled") })

	c.lead.Do(bind, "policy", "no-latest-tag", "action", "Warn", "name", "pinned")
	c.Ready(t, &v1alpha1.Guardrail{Namespace: v1alpha1.HomeOf(c.retail.Name), Name: "pinned"})
	c.dev.Await(at(c.payments), "no-latest-tag Warn inherited from "+c.retail.Name)
}

func TestADeveloperRunsScalesAndDeletesAnApp(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	h.Create(t, c.Hub.Client, &corev1.ConfigMap{
		Namespace: v1alpha1.HomeOf(c.acme.Name), Name: "company", Labels: map[string]string{v1alpha1.ShareLabel: "true"},
	})
	claim := &platformv1.AppClaim{Namespace: c.checkout.Name, Name: h.Name("api")}
	app, create := []string{"name", claim.Name, "image", "registry.example.com/api:1", "tier", "bronze", "expose", "yes"}, c.inCheckout()+"/new-app"
	refusedAt(t, c.dev.Post(create, append(app, "replicas", "1", "maxReplicas", "1", "port", "70000")...), "port", "65535")
	c.dev.Do(create, append(app, "replicas", "1", "maxReplicas", "2")...)
	c.dev.Await(c.inCheckout(), claim.Name+" Ready", "https://"+claim.Name+"-"+c.checkout.Name+".apps.east.localhost", "Admitted", "company ConfigMap "+c.acme.Name, "Quota CPU 0.1 /")

	scale := c.inCheckout() + "/apps/" + claim.Name + "/scale"
	refusedAt(t, c.dev.Post(scale, "replicas", "3", "maxReplicas", "2"), "replicas", "must not be above")
	c.dev.Do(scale, "replicas", "2", "maxReplicas", "4")
	h.Must(t, h.Read(t.Context(), c.East.Client, claim))
	if claim.Spec.Replicas != 2 || claim.Spec.MaxReplicas != 4 {
		t.Errorf("got %+v", claim.Spec)
	}
	c.dev.Do(c.inCheckout()+"/apps/"+claim.Name+"/delete", "confirm", claim.Name)
	h.Gone(t, c.East.Client, claim)
	writtenBy(t, c.East, "appclaims", claim.Name, slices.Repeat([]string{c.dev.Name}, 5)...)

	config, err := clientcmd.Load([]byte(c.dev.Get(c.inCheckout() + "/kubeconfig").HTML))
	h.Must(t, err)
	current := config.Contexts[config.CurrentContext]
	if login := config.AuthInfos[current.AuthInfo]; config.Clusters[current.Cluster].Server != c.East.Config.Host || current.Namespace != c.checkout.Name ||
		login.Token != "" || !slices.Contains(login.Exec.Args, "--oidc-issuer-url="+c.Provider.URL) {
		t.Errorf("got the context %+v and the login %+v", current, login)
	}
}

func TestPeopleAreOfferedOnlyWhatTheyMayDoAndTheAPIServerDecides(t *testing.T) {
	t.Parallel()
	c := newCompany(t)
	viewer := signIn(t, c.Console, "viewer")
	c.Setup(t, h.Grant(c.payments, "view", viewer.subject()))
	offers := regexp.MustCompile(`href="/[^"?]*/(new-[a-z]+|grant|budget|move|delete|revoke)"`)
	for _, test := range []struct {
		person     person
		path, want string
	}{
		{c.lead, at(c.payments), "budget delete grant move new-guardrail new-namespace new-tenant revoke"},
		{c.lead, at(c.retail), "grant new-guardrail new-namespace new-tenant revoke"},
		{c.lead, c.inCheckout(), "delete new-app"},
		{c.dev, at(c.payments), ""},
		{c.dev, c.inCheckout(), "new-app"},
		{viewer, c.inCheckout(), ""},
	} {
		offered := sets.New[string]()
		for _, match := range offers.FindAllStringSubmatch(test.person.Get(test.path).HTML, -1) {
			offered.Insert(match[1])
		}
		if got := strings.Join(sets.List(offered), " "); got != test.want {
			t.Errorf("%s is offered %q on %s, want %q", test.person.Name, got, test.path, test.want)
		}
	}

	h.Must(t, c.lead.Get(at(c.retail)+"/budget").Is(http.StatusForbidden))
	h.Must(t, c.lead.Post(at(c.retail)+"/budget", "pods", "1").Is(http.StatusUnprocessableEntity, c.lead.Name, "cannot patch"))
	h.Must(t, c.lead.Post("/new-tenant", "name", h.Name("root")).Is(http.StatusUnprocessableEntity, "only a platform admin"))
	h.Must(t, c.dev.Post(at(c.payments)+"/new-tenant", "name", h.Name("child")).Is(http.StatusUnprocessableEntity, c.dev.Name, "cannot create"))
	h.Must(t, viewer.Post(c.inCheckout()+"/new-app", "name", "a", "image", "a:1", "tier", "bronze", "replicas", "1", "maxReplicas", "1").
		Is(http.StatusUnprocessableEntity, viewer.Name, "cannot create"))
}
