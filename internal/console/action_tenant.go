package console

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/tree"
)

// subject is the tenant that an action is on.
type subject struct {
	// Tenant is the tree's own, and must not be changed.
	*v1alpha1.Tenant

	can sight.Can
}

// onTenant finds the tenant in the request's path.
func onTenant(prepare func(*request, subject) (*action, error)) preparer {
	return func(r *request) (*action, error) {
		name := r.PathValue("tenant")
		var path []sight.Crumb
		on := r.look(func(s sight.Sight) subject {
			path = s.Path(name)
			return subject{s.Get(name), s.Can(name)}
		})
		if on.Tenant == nil {
			return nil, notFound("tenant")
		}
		a, err := prepare(r, on)
		if err == nil {
			a.Path, a.Back = path, tenantPath(name)
		}
		return a, err
	}
}

func createRoot(r *request) (*action, error) {
	a, err := createTenant(r, subject{&v1alpha1.Tenant{}, sight.Can{Own: r.person.Admin}})
	a.Title, a.About, a.Back = "New root tenant", "A root is the top of a tree, such as the company itself.", "/"
	return a, err
}

func createTenant(_ *request, parent subject) (*action, error) {
	return &action{
		Title: "New tenant under " + parent.Name, Submit: "Create tenant", offered: parent.can.Own,
		About: "A team or a project. It inherits the access, budgets and guardrails above it, and can only narrow them.",
		Form: &form.Form{Fields: slices.Concat(
			[]*form.Field{
				nameField("refunds", "Lower-case letters, digits and dashes. It cannot change."),
				{Name: "displayName", Label: "Display name", Placeholder: "Refunds", Blame: []string{"spec.displayName"}},
			},
			clustersField(parent.Status.Clusters, "Tick none for all that its parent may use, now and later."),
			budgetFields(nil, parent.Tenant)[:len(sight.Everyday)])},
		build: func(f *form.Form) (change, error) {
			tenant := &v1alpha1.Tenant{Name: f.Text("name"), Spec: v1alpha1.TenantSpec{
				Parent: parent.Name, DisplayName: f.Text("displayName"), Clusters: f.Parse("clusters", tree.ParseClusters),
			}}
			tenant.Spec.Budget = budgetIn(f, nil)
			return change{after: tenant, done: "Tenant " + tenant.Name + " is created.", next: tenantPath(tenant.Name)}, nil
		},
	}, nil
}

// budgetFields shows a budget, and beside each amount what a tenant's status says of it.
func budgetFields(amounts v1alpha1.Amounts, bounded *v1alpha1.Tenant) []*form.Field {
	fields := make([]*form.Field, len(sight.Everyday))
	for i, name := range sight.Everyday {
		fields[i] = &form.Field{
			Name: string(name), Label: sight.Label(name) + " budget", Half: true, Placeholder: "no limit of its own",
			Blame: []string{" " + string(name) + ",", string(name) + " is ", "spec.budget." + string(name)},
		}
		for _, use := range bounded.Status.Budget {
			if use.Resource == name {
				fields[i].Help = fmt.Sprintf("%s uses %s. The tightest budget is the %s of %s.",
					bounded.Name, sight.Amount(name, use.Used), sight.Amount(name, use.Tightest.Limit), use.Tightest.Tenant)
			}
		}
	}
	var others []string
	for name, amount := range amounts {
		if i := slices.Index(sight.Everyday, budget.Canonical(name)); i >= 0 {
			fields[i].Values = []string{amount.String()}
		} else {
			others = append(others, string(name)+"="+amount.String())
		}
	}
	slices.Sort(others)
	return append(fields, &form.Field{
		Name: "others", Label: "Other limits", Kind: form.Lines, Values: []string{strings.Join(others, "\n")}, Placeholder: "requests.storage=500Gi",
		Help: "One on each line. Any name that a ResourceQuota takes.", Blame: []string{"budget"},
	})
}

// budgetIn keeps the spelling of the stored names, of which cpu and requests.cpu are one resource.
func budgetIn(f *form.Form, stored v1alpha1.Amounts) v1alpha1.Amounts {
	amounts := v1alpha1.Amounts{}
	for _, name := range sight.Everyday {
		if amount := f.Parse(string(name), form.Amount); amount != nil {
			for spelling := range stored {
				if budget.Canonical(spelling) == name {
					name = spelling
				}
			}
			amounts[name] = *amount
		}
	}
	for _, line := range f.Lines("others") {
		name, text, _ := strings.Cut(line, "=")
		if amount, err := form.Amount(strings.TrimSpace(text)); err != nil {
			f.Refuse("others", "%q is not a name and an amount, such as requests.storage=500Gi.", line)
		} else {
			amounts[corev1.ResourceName(strings.TrimSpace(name))] = *amount
		}
	}
	return amounts
}

func setBudget(_ *request, tenant subject) (*action, error) {
	return &action{
		Title: "Budget of " + tenant.Name, Submit: "Set budget", offered: tenant.can.Change,
		About: "It limits the whole subtree, in all clusters together. Lowering it stops new pods, and evicts none.",
		Form:  &form.Form{Fields: budgetFields(tenant.Spec.Budget, tenant.Tenant)},
		build: func(f *form.Form) (change, error) {
			after := tenant.DeepCopy()
			after.Spec.Budget = budgetIn(f, tenant.Spec.Budget)
			return change{before: tenant.Tenant, after: after, done: "The budget of " + tenant.Name + " is set."}, nil
		},
	}, nil
}

func moveTenant(r *request, tenant subject) (*action, error) {
	parents := r.tenantOptions(func(s sight.Sight, name string) bool {
		return name != tenant.Spec.Parent && s.Can(name).Own && !slices.ContainsFunc(s.Path(name), func(c sight.Crumb) bool { return c.Name == tenant.Name })
	})
	return &action{
		Title: "Move " + tenant.Name, Submit: "Move subtree", offered: tenant.can.Change,
		About: "It moves with all below it. It loses what it inherited from its old ancestors, and gains what the new ones set.",
		Form: &form.Form{Fields: []*form.Field{{
			Name: "parent", Label: "New parent", Required: true, Options: parents, Help: "It takes an owner of both parents.", Blame: []string{""},
		}}},
		build: func(f *form.Form) (change, error) {
			after := tenant.DeepCopy()
			// The hub lets an admin name a parent that is yet to come. A misspelt one would cut off all the tenant's people.
			if after.Spec.Parent = f.Text("parent"); !r.look(func(s sight.Sight) bool { return s.Sees(after.Spec.Parent) }) {
				f.Refuse("parent", "There is no such tenant that you may see.")
			}
			return change{before: tenant.Tenant, after: after, done: tenant.Name + " is now under " + after.Spec.Parent + "."}, nil
		},
	}, nil
}

func deleteTenant(_ *request, tenant subject) (*action, error) {
	return deletion("tenant", tenant.Name, "Its Grants, Guardrails and all else in its home go with it. It must have no children or namespaces left.",
		tenant.can.Change, change{before: tenant.Tenant, done: "Tenant " + tenant.Name + " is deleted.", next: "/"}), nil
}

func createNamespace(_ *request, tenant subject) (*action, error) {
	return &action{
		Title: "New namespace in " + tenant.Name, Submit: "Create namespace", offered: tenant.can.Provision,
		About: "It gets the tenant's limits first and its people last, and is usable in a moment.",
		Form: &form.Form{Fields: slices.Concat(
			[]*form.Field{nameField("refunds", "Lower-case letters, digits and dashes. It is the same in every cluster.", "namespaces and already has", "only of namespace")},
			clustersField(tenant.Status.Clusters, "Tick none for every cluster that the tenant may use, now and later."),
			[]*form.Field{{
				Name: "ttl", Label: "Delete after", Placeholder: "never", Options: form.Options("1h", "8h", "7d", "30d"), Blame: []string{"ttl"},
				Help: "For a temporary namespace, such as 8h or 7d. It is then deleted with all that it holds.",
			}})},
		build: func(f *form.Form) (change, error) {
			space := &v1alpha1.Space{Namespace: v1alpha1.HomeOf(tenant.Name), Name: f.Text("name")}
			space.Spec.Clusters = f.Parse("clusters", tree.ParseClusters)
			if ttl := f.Parse("ttl", form.Lifetime); ttl > 0 {
				space.Spec.TTL = &metav1.Duration{Duration: ttl}
			}
			return change{after: space, done: "Namespace " + space.Name + " is created."}, nil
		},
	}, nil
}

func deleteSpace(r *request, tenant subject) (*action, error) {
	space := &v1alpha1.Space{}
	if err := r.read(v1alpha1.HubCluster, "namespace", client.ObjectKey{Namespace: v1alpha1.HomeOf(tenant.Name), Name: r.PathValue("space")}, space); err != nil {
		return nil, err
	}
	offered := r.look(func(s sight.Sight) bool { return s.MayDelete(sight.Namespace{Tenant: tenant.Name, Space: space}, "") })
	return deletion("namespace", space.Name, "It is deleted in every cluster that its Space made it in, with all that it holds. This cannot be undone.", offered, change{
		before: space, done: "Namespace " + space.Name + " is being deleted.",
		write: func(ctx context.Context, c client.Client, object client.Object) error {
			// The manager would add the finalizer by itself, but perhaps only after the deletion.
			doomed := object.(*v1alpha1.Space)
			doomed.Spec.DeletionPolicy = v1alpha1.DeletionDelete
			controllerutil.AddFinalizer(doomed, v1alpha1.Finalizer)
			if err := c.Patch(ctx, doomed, client.MergeFromWithOptions(space, client.MergeFromWithOptimisticLock{})); err != nil {
				return err
			}
			return c.Delete(ctx, doomed, client.Preconditions{UID: &space.UID})
		},
	}), nil
}
