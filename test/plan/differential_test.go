package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
	h "banyan.dev/banyan/test/harness"
)

// facts are what clusters hold, one a line, in words of the test's own.
type facts = sets.Set[string]

func observe(t *testing.T, f *h.Fleet) facts {
	t.Helper()
	seen := facts{}
	for _, cluster := range f.Clusters {
		var namespaces corev1.NamespaceList
		var bindings rbacv1.RoleBindingList
		var wide rbacv1.ClusterRoleBindingList
		h.Must(t, cluster.Client.List(t.Context(), &namespaces))
		h.Must(t, cluster.Client.List(t.Context(), &bindings, client.HasLabels{v1alpha1.GeneratedLabel}))
		h.Must(t, cluster.Client.List(t.Context(), &wide, client.HasLabels{v1alpha1.GeneratedLabel}))
		standing := sets.New[string]()
		for _, namespace := range namespaces.Items {
			if place := cluster.Name + "/" + namespace.Name; namespace.DeletionTimestamp == nil {
				standing.Insert(namespace.Name)
				if seen.Insert("namespace " + place); namespace.Labels[v1alpha1.StateLabel] == v1alpha1.StateClosed {
					seen.Insert("closed " + place)
				}
			}
		}
		bound := func(place string, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
			for _, subject := range subjects {
				seen.Insert(fmt.Sprintf("%s is %s in %s", subject.Name, strings.TrimPrefix(role.Name, "banyan:"), place))
			}
		}
		for _, b := range bindings.Items {
			if standing.Has(b.Namespace) && b.Namespace != v1alpha1.SystemNamespace {
				bound(cluster.Name+"/"+b.Namespace, b.RoleRef, b.Subjects)
			}
		}
		for _, b := range wide.Items {
			if strings.HasPrefix(b.Name, "banyan:wide:") {
				bound("all of "+cluster.Name, b.RoleRef, b.Subjects)
			}
		}
	}
	var tenants v1alpha1.TenantList
	h.Must(t, f.Hub.Client.List(t.Context(), &tenants))
	for _, tenant := range tenants.Items {
		for _, cluster := range tenant.Status.Clusters {
			seen.Insert(tenant.Name + " uses " + cluster)
		}
	}
	return seen
}

// foretold returns the facts that a plan says will come, with a plus, and go, with a minus.
func foretold(p *plan.Plan, before facts) (changes []string) {
	sign := map[plan.Effect]string{plan.Gains: "+", plan.Loses: "-", plan.Created: "+namespace ", plan.Deleted: "-namespace ", plan.Closed: "+closed ", plan.Reopened: "-closed "}
	for _, access := range p.Access {
		for _, place := range access.Places {
			changes = append(changes, fmt.Sprintf("%s%s is %s in %s", sign[access.Effect], access.Subject.Name, access.Role, place))
		}
	}
	for _, namespace := range p.Namespaces {
		if sign[namespace.Effect] != "" {
			changes = append(changes, sign[namespace.Effect]+namespace.String())
		}
		if namespace.Effect == plan.Deleted && before.Has("closed "+namespace.String()) {
			changes = append(changes, "-closed "+namespace.String())
		}
	}
	for _, holding := range p.Clusters {
		for _, tenant := range holding.Tenants {
			changes = append(changes, sign[holding.Effect]+tenant+" uses "+holding.Name)
		}
	}
	return changes
}

// comesTrue waits until the clusters differ from what they were by just what a plan says, and have settled on that.
func comesTrue(t *testing.T, f *h.Fleet, p *plan.Plan, before facts) facts {
	t.Helper()
	var after facts
	want := slices.Sorted(slices.Values(foretold(p, before)))
	f.Settle(t)
	h.Eventually(t, func() error {
		after = observe(t, f)
		var got []string
		for fact := range after.Difference(before) {
			got = append(got, "+"+fact)
		}
		for fact := range before.Difference(after) {
			got = append(got, "-"+fact)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("for %v, the plan says\n\t%s\nand what happens is\n\t%s", p.Objects, strings.Join(want, "\n\t"), strings.Join(got, "\n\t"))
		}
		return nil
	})
	return after
}

// dice makes random changes to one company.
type dice struct {
	*rand.Rand

	tenants []*v1alpha1.Tenant
	// removable holds the Grants and Spaces that are stored.
	removable []client.Object
	roles     []string
}

func (d *dice) pick[T any](choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *dice) selector() *metav1.LabelSelector {
	return d.pick(nil, nil, h.Env("prod"), h.Only("hub"), h.Only("hub", "east"))
}

// next returns an object to apply, or to delete.
func (d *dice) next() (_ client.Object, deleted bool) {
	tenant := d.pick(d.tenants...)
	switch roll := d.IntN(10); {
	case roll < 3:
		changed := d.pick(d.tenants[1:]...).DeepCopy()
		changed.Spec.Parent, changed.Spec.Clusters = tenant.Name, d.selector()
		return changed, false
	case roll < 5 && len(d.removable) > 0:
		return d.pick(d.removable...), true
	case roll < 7:
		space := h.Space(tenant, "app")
		space.Spec.Clusters, space.Spec.DeletionPolicy = d.selector(), d.pick("", v1alpha1.DeletionDelete, v1alpha1.DeletionDelete)
		return space, false
	default:
		account := v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "ci", Name: "bot", Cluster: "east"}
		grant := h.Grant(tenant, d.pick(d.roles...), d.pick(h.Group("red"), h.Group("green")), d.pick(account, h.Group("blue")))
		if edited, ok := d.pick(append(slices.Clone(d.removable), nil)...).(*v1alpha1.Grant); ok {
			grant.ObjectMeta = edited.ObjectMeta
		}
		grant.Spec.Clusters, grant.Spec.Scope = d.selector(), d.pick("", "", "", v1alpha1.ScopeFleet)
		return grant, false
	}
}

func (d *dice) record(object client.Object, deleted bool) {
	if _, ok := object.(*v1alpha1.Tenant); ok {
		return
	}
	d.removable = slices.DeleteFunc(d.removable, func(other client.Object) bool { return other.GetName() == object.GetName() })
	if !deleted {
		d.removable = append(d.removable, object)
	}
}

// It is not parallel, since it compares all that the fleet holds.
func TestRandomChangesDoWhatTheirPlansSay(t *testing.T) {
	const rounds = 30
	f, boss, root := h.Shared(t), h.NewUser(t, "boss"), h.Tenant("company", nil)
	custom := &rbacv1.ClusterRole{Name: h.Name("custom")}
	d := &dice{Rand: rand.New(rand.NewPCG(7, 7)), tenants: []*v1alpha1.Tenant{root}, roles: []string{"view", "edit", "owner", custom.Name}}
	start := []client.Object{custom, root, h.Grant(root, "owner", boss.Subject())}
	for i := range 4 {
		tenant := h.Tenant("team", d.tenants[i/2])
		space, grant := h.Space(tenant, "app"), h.Grant(tenant, d.roles[i], h.Group(tenant.Name))
		space.Spec.DeletionPolicy = v1alpha1.DeletionDelete
		d.tenants, d.removable, start = append(d.tenants, tenant), append(d.removable, space, grant), append(start, tenant, space, grant)
	}
	applyAll(t, f, start...)
	f.Settle(t)

	before, effects, agreed := observe(t, f), sets.New[string](), 0
	for done := 0; done < rounds; {
		object, deleted := d.next()
		flag := "-f"
		if deleted {
			flag = "--delete"
		} else if apply(t, f, object, client.DryRunAll) != nil {
			continue
		}
		path := file(t, object)
		made := planOf(t, f.CLI(t, nil), flag, path)
		// An owner reads no Cluster, ClusterRole or list of namespaces, and must come to the same or say that she cannot.
		if owners := planOf(t, f.CLI(t, boss), flag, path); !strings.Contains(fmt.Sprint(owners.Unchecked, owners.Notes), "which clusters") {
			equal(t, "an owner's plan", foretold(owners, before), foretold(made, before))
			agreed++
		}

		if deleted {
			h.Must(t, f.Hub.Client.Delete(t.Context(), object))
			h.Gone(t, f.Hub.Client, object.DeepCopyObject().(client.Object))
		} else {
			h.Must(t, apply(t, f, object))
		}
		for _, change := range foretold(made, before) {
			kind, _, _ := strings.Cut(change, " ")
			effects.Insert(kind)
		}
		before = comesTrue(t, f, made, before)
		d.record(object, deleted)
		if done++; !deleted && len(planOf(t, f.CLI(t, nil), "-f", path).Objects) > 0 {
			t.Errorf("%v is a change again, once it is applied", made.Objects)
		}
	}
	if !effects.HasAll("+namespace", "-namespace", "+closed", "-closed", "+red", "-red") || agreed < rounds/2 {
		t.Errorf("the changes were too tame: %v, and an owner could tell for %d", sets.List(effects), agreed)
	}
}

// It is not parallel, for the same reason.
func TestAPlanBetweenFoldersIsThatOfPruningOnTheHub(t *testing.T) {
	f, root := h.Shared(t), h.Tenant("company", nil)
	left, right := h.Tenant("left", root), h.Tenant("right", root)
	team, gone := h.Tenant("team", left), h.Grant(left, "view", h.Group("readers"))
	doomed, kept := h.Space(team, "doomed"), h.Space(team, "kept", "east")
	doomed.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	stays := []client.Object{root, left, right, h.Grant(right, "edit", h.Group("writers"))}
	old := append(slices.Clone(stays), team, kept, doomed, gone)
	applyAll(t, f, old...)
	f.Settle(t)

	moved := team.DeepCopy()
	moved.Spec.Parent = right.Name
	next := file(t, append(stays, moved, kept)...)
	east := file(t, &v1alpha1.Cluster{Name: "east", Spec: v1alpha1.ClusterSpec{KubeconfigSecretRef: &v1alpha1.SecretKeyReference{Name: "east"}}})
	before, live := observe(t, f), planOf(t, f.CLI(t, nil), "-f", next, "--prune")
	offline := planOf(t, h.NewCLI(t, "/nonexistent"), "-f", next, "-f", east, "--against", file(t, old...), "--against", east)
	equal(t, "the plan from files", foretold(offline, before), foretold(live, before))
	if len(planOf(t, f.CLI(t, nil), "-f", next).Namespaces)+len(planOf(t, f.CLI(t, nil), "-f", next, "--prune", "-l", "of=git").Namespaces) > 0 {
		t.Error("what the files lack is deleted without --prune, or though -l leaves it out")
	}
	h.Says(t, f.CLI(t, nil).Run("plan", "-f", next, "--prune", "-o", "markdown").Stdout,
		"2 namespaces would be deleted", "| deleted | east/"+doomed.Name+" | its Space is deleted", "| group:writers | gains | edit | east/"+kept.Name+" |")

	h.Must(t, apply(t, f, moved))
	for _, object := range []client.Object{doomed, gone} {
		h.Must(t, f.Hub.Client.Delete(t.Context(), object))
		h.Gone(t, f.Hub.Client, object)
	}
	comesTrue(t, f, live, before)
}
