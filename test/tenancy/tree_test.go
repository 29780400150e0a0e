package tenancy

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

func TestOwnerMakesAChildAndFillsItsHomeAtOnce(t *testing.T) {
	c := parallelCompany(t)
	child, colleague := h.Tenant("child", c.team), h.NewUser(t, "colleague")
	grandchild := h.Tenant("grandchild", child)
	grant, space := h.Grant(child, "edit", colleague.Subject()), h.Space(grandchild, "app", "east")

	h.Create(t, c.lead.In(c.Hub), child, grant, grandchild, space)

	c.Ready(t, grandchild, grant, space)
	h.Must(t, colleague.Can(c.East, deployIn(space.Name)))
	if want := c.root.Name + "/" + c.team.Name + "/" + child.Name + "/" + grandchild.Name; grandchild.Status.Path != want {
		t.Errorf("the path is %q, want %q", grandchild.Status.Path, want)
	}
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), h.Tenant("child", c.other)), "owners of its parent", c.other.Name)
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), h.Tenant("root", nil)), "only a platform admin writes a root")
	h.Refused(t, colleague.In(c.Hub).Create(t.Context(), h.Tenant("child", child)), "cannot create resource")
}

func TestTenantIsWrittenByItsParentsOwnersAlone(t *testing.T) {
	c := parallelCompany(t)
	rename := func(user *h.User) error {
		return h.Edit(t.Context(), user.In(c.Hub), c.team, func() { c.team.Spec.DisplayName = user.Name })
	}
	h.Must(t, rename(c.boss))
	h.Refused(t, rename(c.lead), "cannot update resource")
	h.Refused(t, rename(c.rival), "cannot get resource")
}

func TestDryRunMakesNoHome(t *testing.T) {
	c := parallelCompany(t)
	child := h.Tenant("child", c.team)
	h.Must(t, c.lead.In(c.Hub).Create(t.Context(), child, client.DryRunAll))
	if err := h.Read(t.Context(), c.Hub.Client, namespaceNamed(v1alpha1.HomeOf(child.Name))); !apierrors.IsNotFound(err) {
		t.Errorf("reading the home: %v, want not found", err)
	}
}

func TestTakenNameIsRefusedAndGivesNothing(t *testing.T) {
	c := parallelCompany(t)
	under := func(name string) *v1alpha1.Tenant {
		return &v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: c.team.Name}}
	}
	if err := c.lead.In(c.Hub).Create(t.Context(), under(c.other.Name)); !apierrors.IsAlreadyExists(err) {
		t.Errorf("taking a tenant's name: %v, want already exists", err)
	}
	h.Must(t, c.lead.Cannot(c.Hub, h.Right{Verb: "list", Resource: "secrets", Namespace: v1alpha1.HomeOf(c.other.Name)}))

	awaited, labelled, tool := h.Tenant("awaited", nil), h.Tenant("labelled", nil), h.Name("tool")
	h.Create(t, c.Hub.Client, h.Tenant("waiting", awaited), h.Namespace(labelled, "stray"), namespaceNamed(v1alpha1.HomeOf(tool)))
	for _, name := range []string{awaited.Name, labelled.Name, tool} {
		h.Eventually(t, func() error {
			return h.IsRefusal(c.lead.In(c.Hub).Create(t.Context(), under(name), client.DryRunAll), "is taken")
		})
	}
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), under("system")), "reserved")
}

func TestHomeMadeBeforehandIsAdopted(t *testing.T) {
	c := parallelCompany(t)
	byAdmin, byOwner := h.Tenant("child", c.team), h.Tenant("child", c.team)
	setAside := namespaceNamed(v1alpha1.HomeOf(byOwner.Name))
	setAside.Annotations = map[string]string{v1alpha1.ParentAnnotation: c.team.Name}
	h.Create(t, c.Hub.Client, namespaceNamed(v1alpha1.HomeOf(byAdmin.Name)), setAside, byAdmin)
	h.Create(t, c.lead.In(c.Hub), byOwner)

	c.Ready(t, byAdmin, byOwner)
	for _, child := range []*v1alpha1.Tenant{byAdmin, byOwner} {
		h.Create(t, c.lead.In(c.Hub), h.Grant(child, "view", c.rival.Subject()))
		h.Eventually(t, func() error {
			return h.IsRefusal(c.lead.In(c.Hub).Create(t.Context(), h.Pod(v1alpha1.HomeOf(child.Name)), client.DryRunAll), "runs no workloads")
		})
	}
}

func TestCycleAndTooDeepATreeAreRefused(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	chain := []*v1alpha1.Tenant{h.Tenant("level", nil)}
	for len(chain) < tree.MaxDepth {
		chain = append(chain, h.Tenant("level", chain[len(chain)-1]))
	}
	for _, tenant := range chain {
		h.Create(t, f.Hub.Client, tenant)
	}
	root, leaf, user := chain[0], chain[len(chain)-1], h.NewUser(t, "user")
	space := h.Space(leaf, "deep", "east")
	f.Setup(t, h.Grant(root, "view", user.Subject()), space)
	h.Must(t, user.Can(f.East, readIn(space.Name)))

	h.Refused(t, f.Hub.Client.Create(t.Context(), h.Tenant("level", leaf)), "33 levels", "limit is 32")
	h.Refused(t, h.Edit(t.Context(), f.Hub.Client, root, func() { root.Spec.Parent = leaf.Name }), "cycle")
	h.Refused(t, h.Edit(t.Context(), f.Hub.Client, leaf, func() { leaf.Spec.Parent = leaf.Name }), "cycle")
}

func TestChildOnlyNarrowsItsClusters(t *testing.T) {
	c := parallelCompany(t)
	h.Must(t, h.Edit(t.Context(), c.boss.In(c.Hub), c.team, func() { c.team.Spec.Clusters = h.Env("prod") }))
	c.Ready(t, c.team)

	child := h.Tenant("child", c.team)
	for _, wider := range []*metav1.LabelSelector{h.Env("dev"), h.Only("west")} {
		child.Spec.Clusters = wider
		h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), child), c.team.Name)
	}
	child.Spec.Clusters = h.Only("east")
	h.Create(t, c.lead.In(c.Hub), child)

	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), h.Space(c.team, "app", "west")), "may not use")
	h.Refused(t, c.lead.In(c.West).Create(t.Context(), h.Namespace(c.team, "app")))
	h.Create(t, c.lead.In(c.East), h.Namespace(c.team, "app"))
}

func TestMoveTakesAnOwnerOfBothParents(t *testing.T) {
	c := parallelCompany(t)
	child := h.Tenant("child", c.team)
	space := h.Space(child, "app", "east")
	c.Setup(t, child, space)
	move := func(user *h.User) error {
		return h.Edit(t.Context(), user.In(c.Hub), child, func() { child.Spec.Parent = c.other.Name })
	}

	h.Refused(t, move(c.lead), "owner of both", c.other.Name)
	h.Must(t, errors.Join(c.lead.Can(c.East, deployIn(space.Name)), c.rival.Cannot(c.East, deployIn(space.Name))))

	h.Must(t, move(c.boss))
	c.Ready(t, child)
	h.Must(t, errors.Join(
		c.lead.Cannot(c.East, deployIn(space.Name)), c.rival.Can(c.East, deployIn(space.Name)),
		c.lead.Cannot(c.Hub, h.Right{Verb: "create", Resource: "grants.banyan.dev", Namespace: space.Namespace})))
	h.Eventually(t, func() error {
		return c.lead.Cannot(c.Hub, h.Right{Verb: "get", Resource: "tenants.banyan.dev", Name: child.Name})
	})

	namespace := namespaceNamed(space.Name)
	h.Must(t, h.Read(t.Context(), c.East.Client, namespace))
	for tenant, want := range map[string]string{c.root.Name: "true", c.other.Name: "true", child.Name: "true", c.team.Name: ""} {
		if got := namespace.Labels[v1alpha1.AncestorLabelPrefix+tenant]; got != want {
			t.Errorf("the ancestry label of %s is %q, want %q", tenant, got, want)
		}
	}
}

func TestTenantWaitsForItsParent(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	parent, user := h.Tenant("parent", nil), h.NewUser(t, "user")
	child := h.Tenant("child", parent)
	grant, space := h.Grant(child, "owner", user.Subject()), h.Space(child, "app", "east")
	h.Create(t, f.Hub.Client, child, grant, space)

	for _, waiting := range []v1alpha1.Reporter{child, grant, space} {
		f.Reports(t, waiting, v1alpha1.ReasonParentMissing, parent.Name)
	}
	h.Must(t, user.Cannot(f.Hub, h.Right{Verb: "list", Resource: "grants.banyan.dev", Namespace: grant.Namespace}))
	h.Refused(t, user.In(f.East).Create(t.Context(), h.Namespace(child, "app")))
	h.Gone(t, f.East.Client, namespaceNamed(space.Name))

	f.Setup(t, parent)
	f.Ready(t, child, grant, space)
	h.Must(t, user.Can(f.East, deployIn(space.Name)))
}

func TestDeletingATenantThatHoldsAnythingIsRefused(t *testing.T) {
	c := parallelCompany(t)
	child, direct := h.Tenant("child", c.team), h.Namespace(c.team, "direct")
	h.Create(t, c.lead.In(c.Hub), child)
	h.Create(t, c.lead.In(c.West), direct)
	space := c.space(t, "east")

	h.Refused(t, c.boss.In(c.Hub).Delete(t.Context(), c.team),
		"child tenant "+child.Name, "Space "+space.Name, "east/"+space.Name, "west/"+direct.Name)
	c.Ready(t, child)
	h.Must(t, c.lead.In(c.Hub).Delete(t.Context(), child))
	h.Gone(t, c.Hub.Client, child)
}

func TestRecreatedTenantInheritsNothing(t *testing.T) {
	c := parallelCompany(t)
	first, former := h.Tenant("project", c.team), h.NewUser(t, "former")
	second := first.DeepCopy()
	second.Spec.Parent = c.other.Name
	c.Setup(t, first, h.Grant(first, "admin", former.Subject()))
	h.Must(t, c.lead.In(c.Hub).Delete(t.Context(), first))
	h.Gone(t, c.Hub.Client, first)

	space := h.Space(second, "app", "east")
	h.Create(t, c.rival.In(c.Hub), second, space)
	c.Ready(t, second, space)
	h.Must(t, errors.Join(c.rival.Can(c.East, readIn(space.Name)), former.Cannot(c.East, readIn(space.Name)), c.lead.Cannot(c.East, readIn(space.Name))))
}

func TestNamespaceOutlivesItsTenantWithoutItsPeople(t *testing.T) {
	c := parallelCompany(t)
	space := c.space(t, "east")
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, space, func() { space.Spec.DeletionPolicy = v1alpha1.DeletionDelete }))
	c.Ready(t, space)
	force := func() { metav1.SetMetaDataAnnotation(&c.team.ObjectMeta, v1alpha1.ForceAnnotation, "true") }
	h.Must(t, h.Edit(t.Context(), c.boss.In(c.Hub), c.team, force))

	h.Refused(t, c.boss.In(c.Hub).Delete(t.Context(), c.team), "still has")
	h.Must(t, c.Hub.Client.Delete(t.Context(), c.team))
	h.Gone(t, c.Hub.Client, c.team)

	h.Must(t, errors.Join(c.lead.Cannot(c.East, readIn(space.Name)), c.boss.Cannot(c.East, readIn(space.Name))))
	h.Create(t, c.East.Client, h.Pod(space.Name))
}

func TestViewerSeesHerSubtreeAndNothingElse(t *testing.T) {
	c := parallelCompany(t)
	child, viewer := h.Tenant("child", c.team), h.NewUser(t, "viewer")
	c.Setup(t, child, h.Grant(c.team, "view", viewer.Subject()))
	space := c.space(t, "east")
	hub := viewer.In(c.Hub)

	h.Must(t, errors.Join(h.Read(t.Context(), hub, c.team), h.Read(t.Context(), hub, child)))
	h.Eventually(t, func() error {
		index := &v1alpha1.NamespaceIndex{Namespace: space.Namespace, Name: "east"}
		if err := h.Read(t.Context(), hub, index); err != nil {
			return err
		}
		if len(index.Namespaces) != 1 || index.Namespaces[0] != (v1alpha1.IndexedNamespace{Name: space.Name}) || index.Endpoint.Server != c.East.Config.Host {
			return fmt.Errorf("the index is %+v", index)
		}
		return nil
	})
	h.Refused(t, h.Read(t.Context(), hub, c.root))
	h.Refused(t, h.Read(t.Context(), hub, c.other))
	h.Refused(t, hub.List(t.Context(), &v1alpha1.TenantList{}))
	h.Refused(t, hub.List(t.Context(), &v1alpha1.ClusterList{}))
	h.Refused(t, hub.List(t.Context(), &v1alpha1.GrantList{}, client.InNamespace(v1alpha1.HomeOf(c.other.Name))))
	h.Must(t, errors.Join(
		viewer.Cannot(c.Hub, h.Right{Verb: "get", Resource: "secrets", Namespace: space.Namespace}),
		viewer.Cannot(c.East, h.Right{Verb: "list", Resource: "namespaces"})))
}
