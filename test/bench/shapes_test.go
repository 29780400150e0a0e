package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

var breadth = flag.Int("breadth", 1_000, "How many children, Grants or namespaces BenchmarkShapes gives one tenant")

// BenchmarkShapes has an owner work on a tenant that has grown in one direction and, as "bare", another owner on a
// tiny one in the same fleet.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range []struct {
		name string
		size int
		grow func(*company)
	}{
		{"wide", *breadth, func(c *company) { c.addTenant(c.unit) }},
		{"deep", tree.MaxDepth - 3, func(c *company) { c.addTenant(c.leaf); c.addGrant(); c.addNamespace() }},
		{"grants", *breadth, (*company).addGrant},
		{"namespaces", *breadth, (*company).addNamespace},
	} {
		b.Run(shape.name, func(b *testing.B) {
			f, console := h.NewDemo(b, 1)
			tiny := newCompany(b, f, sandbox.Personas[0], 1, shape.grow)
			large := newCompany(b, f, sandbox.Personas[1], shape.size, shape.grow)
			b.Run("cli", func(b *testing.B) { compareCommands(b, tiny, large) })
			b.Run("console", func(b *testing.B) { comparePages(b, console, tiny, large) })
			b.Run("write", func(b *testing.B) { compareWrites(b, tiny, large) })
		})
	}
}

// A company has two divisions below the root that its owner holds. One of them has the unit, which is what grows.
type company struct {
	*h.Fleet
	owner *h.User
	// persona is a second owner, and one of the demo's people, whom the console lets in.
	persona string

	divisions  [2]*v1alpha1.Tenant
	unit, leaf *v1alpha1.Tenant
	// from and to are namespaces of the leaf.
	from, to string

	tenants, grants, namespaces []client.Object
}

func newCompany(b *testing.B, f *h.Fleet, persona sandbox.Persona, size int, grow func(*company)) *company {
	c := &company{Fleet: f, persona: persona.User, owner: h.NewUser(b, "owner")}
	root := c.addTenant(nil)
	c.divisions = [2]*v1alpha1.Tenant{c.addTenant(root), c.addTenant(root)}
	c.unit = c.addTenant(c.divisions[0])
	c.grants = append(c.grants, h.Grant(root, v1alpha1.RoleOwner, c.owner.Subject(), h.Group(persona.Groups[0])))
	for range size {
		grow(c)
	}
	c.addNamespace()
	c.addNamespace()
	createAll(b, f.Hub.Client, c.tenants)
	createAll(b, f.Hub.Client, c.grants)
	createAll(b, f.East.Client, c.namespaces)
	f.Settle(b)
	return c
}

func (c *company) addTenant(parent *v1alpha1.Tenant) *v1alpha1.Tenant {
	c.leaf = h.Tenant("unit", parent)
	c.tenants = append(c.tenants, c.leaf)
	return c.leaf
}

func (c *company) addGrant() {
	c.grants = append(c.grants, h.Grant(c.leaf, v1alpha1.RoleEdit, h.Group(h.Name("team"))))
}

func (c *company) addNamespace() {
	namespace := h.Namespace(c.leaf, "app")
	c.namespaces, c.from, c.to = append(c.namespaces, namespace), c.to, namespace.Name
}

// A step is one piece of work in a company.
type step struct {
	name string
	time func() time.Duration
}

func compareSteps(b *testing.B, tiny, large *company, stepsOf func(*testing.B, *company) []step) {
	for i, named := range stepsOf(b, tiny) {
		b.Run(named.name, func(b *testing.B) { h.Compare(b, stepsOf(b, tiny)[i].time, stepsOf(b, large)[i].time) })
	}
}

func compareCommands(b *testing.B, tiny, large *company) {
	compareSteps(b, tiny, large, func(b *testing.B, c *company) []step {
		banyan := c.CLI(b, c.owner)
		plan := func(tenant *v1alpha1.Tenant) func() time.Duration {
			return timeCommand(b, banyan, cli.ExitFine, "group:guests gains view", "plan", "-f", writeFile(b, h.Grant(tenant, v1alpha1.RoleView, h.Group("guests"))))
		}
		return []step{
			{"tree", timeCommand(b, banyan, cli.ExitFine, c.leaf.Name, "tree")},
			{"describe", timeCommand(b, banyan, cli.ExitFine, c.owner.Name, "describe", c.unit.Name)},
			{"describe-namespace", timeCommand(b, banyan, cli.ExitFine, c.owner.Name, "describe", "namespace", c.to)},
			{"namespaces", timeCommand(b, banyan, cli.ExitFine, c.to, "namespaces")},
			{"kubeconfig", timeCommand(b, banyan, cli.ExitFine, "east/"+c.to, "kubeconfig")},
			// An owner may not list ClusterRoleBindings, which is a gap in these two answers.
			{"who-can", timeCommand(b, banyan, cli.ExitFinding, c.owner.Name, "who-can", "get", "secrets")},
			{"access", timeCommand(b, banyan, cli.ExitFinding, "banyan:owner", "access", c.owner.Name)},
			{"plan-at-the-leaf", plan(c.leaf)},
			{"plan-at-the-unit", plan(c.unit)},
			{"network-check", timeCommand(b, banyan, cli.ExitFine, "east: allowed", "network", "check", c.from, c.to)},
			{"grant-dry-run", timeCommand(b, banyan, cli.ExitFine, "group:guests", "grant", "view", "group:guests", "--dry-run=server")},
		}
	})
}

func comparePages(b *testing.B, console *h.Visitor, tiny, large *company) {
	compareSteps(b, tiny, large, func(b *testing.B, c *company) []step {
		page := func(path string) func() time.Duration {
			return func() time.Duration {
				console.Post("/demo", "persona", c.persona)
				return timePage(b, console, path)()
			}
		}
		return []step{
			{"tree", page("/")},
			{"unit", page("/tenants/" + c.unit.Name)},
			{"leaf", page("/tenants/" + c.leaf.Name)},
			{"activity", page("/tenants/" + c.unit.Name + "/activity")},
			{"namespace", page("/clusters/east/namespaces/" + c.to)},
			{"access", page("/access?ask=what&subject=" + c.owner.Name + "&tenant=" + c.leaf.Name + "&namespace=" + c.to)},
		}
	})
}

// compareWrites times what kubectl would send, until it is Ready. Nothing is undone, so the budget comes last.
func compareWrites(b *testing.B, tiny, large *company) {
	compareSteps(b, tiny, large, func(b *testing.B, c *company) []step {
		hub := c.owner.In(c.Hub)
		write := func(send func() v1alpha1.Reporter) func() time.Duration {
			return func() time.Duration {
				defer c.Settle(b)
				return h.Timed(func() { c.awaitReady(b, send()) })
			}
		}
		create := func(object func() v1alpha1.Reporter) func() time.Duration {
			return write(func() v1alpha1.Reporter {
				created := object()
				h.Create(b, hub, created)
				return created
			})
		}
		round := 0
		edit := func(change func(*v1alpha1.TenantSpec)) func() time.Duration {
			return write(func() v1alpha1.Reporter {
				round++
				h.Must(b, h.Edit(b.Context(), hub, c.unit, func() { change(&c.unit.Spec) }))
				return c.unit
			})
		}
		return []step{
			{"tenant", create(func() v1alpha1.Reporter { return h.Tenant("child", c.unit) })},
			{"space", create(func() v1alpha1.Reporter { return h.Space(c.leaf, "app") })},
			{"grant", create(func() v1alpha1.Reporter { return h.Grant(c.unit, v1alpha1.RoleView, h.Group(h.Name("guests"))) })},
			{"guardrail", create(func() v1alpha1.Reporter {
				return &v1alpha1.Guardrail{ObjectMeta: h.InHome(c.unit, "tags"), Spec: v1alpha1.GuardrailSpec{Policy: "no-latest-tag"}}
			})},
			{"move", edit(func(spec *v1alpha1.TenantSpec) { spec.Parent = c.divisions[round%2].Name })},
			{"isolation", edit(func(spec *v1alpha1.TenantSpec) {
				spec.Network.Isolation = []v1alpha1.Isolation{v1alpha1.IsolationTenant, v1alpha1.IsolationNamespace}[round%2]
			})},
			{"budget", edit(func(spec *v1alpha1.TenantSpec) {
				spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{corev1.ResourcePods: resource.MustParse(fmt.Sprint(10_000 * round))})
			})},
		}
	})
}

// awaitReady watches, as kubectl wait does. Polling would be too coarse for a tiny tree.
func (c *company) awaitReady(b *testing.B, object v1alpha1.Reporter) {
	kind, err := c.Hub.Client.GroupVersionKindFor(object)
	h.Must(b, err)
	list, err := c.Hub.Client.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	h.Must(b, err)
	changes, err := c.Hub.Client.Watch(b.Context(), list.(client.ObjectList), &client.ListOptions{
		Namespace: object.GetNamespace(), FieldSelector: fields.OneTermEqualSelector("metadata.name", object.GetName()),
		Raw: &metav1.ListOptions{ResourceVersion: object.GetResourceVersion(), TimeoutSeconds: new(int64(300))},
	})
	h.Must(b, err)
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if changed, ok := event.Object.(v1alpha1.Reporter); ok && v1alpha1.IsReady(changed) {
			return
		}
	}
	b.Fatalf("%s %s did not become Ready", kind.Kind, object.GetName())
}
