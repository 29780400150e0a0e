package tenancy

import (
	"errors"
	"fmt"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func TestGrantReachesNamespacesPresentAndFutureUntilRevoked(t *testing.T) {
	c := parallelCompany(t)
	present, developer, stayer := c.space(t), h.NewUser(t, "developer"), h.NewUser(t, "stayer")
	grant := h.Grant(c.root, "edit", developer.Subject(), stayer.Subject())
	h.Create(t, c.boss.In(c.Hub), grant)
	c.Ready(t, grant)
	future := c.space(t)

	everywhere := func(check func(*h.User, string) []error, user *h.User) error {
		return errors.Join(append(check(user, present.Name), check(user, future.Name)...)...)
	}
	can := func(user *h.User, name string) []error {
		return []error{user.Can(c.Hub, deployIn(name)), user.Can(c.East, deployIn(name)), user.Can(c.West, deployIn(name))}
	}
	cannot := func(user *h.User, name string) []error {
		return []error{user.Cannot(c.Hub, readIn(name)), user.Cannot(c.East, readIn(name)), user.Cannot(c.West, readIn(name))}
	}
	h.Must(t, everywhere(can, developer))
	h.Must(t, developer.Cannot(c.East, readIn("kube-system")))

	h.Must(t, h.Edit(t.Context(), c.boss.In(c.Hub), grant, func() { grant.Spec.Subjects = grant.Spec.Subjects[1:] }))
	c.Ready(t, grant)
	h.Must(t, errors.Join(everywhere(cannot, developer), everywhere(can, stayer)))

	h.Must(t, c.boss.In(c.Hub).Delete(t.Context(), grant))
	h.Eventually(t, func() error {
		return errors.Join(everywhere(cannot, stayer), stayer.Cannot(c.Hub, h.Right{Verb: "get", Resource: "tenants.banyan.dev", Name: c.team.Name}))
	})
}

func TestGrantIsNarrowedToClustersAndNamespaces(t *testing.T) {
	c := parallelCompany(t)
	named, unnamed, user := c.space(t), c.space(t), h.NewUser(t, "user")
	grant := h.Grant(c.team, "edit", user.Subject())
	grant.Spec.Clusters, grant.Spec.Namespaces = h.Env("dev"), []string{named.Name}
	c.Setup(t, grant)

	h.Must(t, errors.Join(user.Can(c.West, deployIn(named.Name)), user.Cannot(c.East, readIn(named.Name)), user.Cannot(c.West, readIn(unnamed.Name))))
}

func TestGrantExpires(t *testing.T) {
	c := parallelCompany(t)
	space, user := c.space(t, "east"), h.NewUser(t, "user")
	grant := h.Grant(c.team, "edit", user.Subject())
	grant.Spec.ExpiresAt = in(time.Hour)
	c.Setup(t, grant)
	h.Must(t, user.Can(c.East, deployIn(space.Name)))

	h.Must(t, h.Edit(t.Context(), c.lead.In(c.Hub), grant, func() { grant.Spec.ExpiresAt = in(2 * time.Second) }))
	c.Reports(t, grant, v1alpha1.ReasonExpired)
	h.Eventually(t, func() error { return user.Cannot(c.East, readIn(space.Name)) })
}

func in(delay time.Duration) *metav1.Time { return &metav1.Time{Time: time.Now().Add(delay)} }

func TestServiceAccountIsBoundOnlyInItsOwnCluster(t *testing.T) {
	c := parallelCompany(t)
	space, name := c.space(t), h.Name("deployer")
	account := &h.User{Name: "system:serviceaccount:ci:" + name}
	c.Setup(t, h.Grant(c.team, "owner", v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "ci", Name: name, Cluster: "east"}))

	h.Must(t, errors.Join(
		account.Can(c.East, deployIn(space.Name)), account.Cannot(c.West, readIn(space.Name)), account.Cannot(c.Hub, readIn(space.Name)),
		account.Cannot(c.West, h.Right{Verb: "create", Resource: "namespaces"}),
		account.Cannot(c.Hub, h.Right{Verb: "create", Resource: "grants.banyan.dev", Namespace: space.Namespace})))
	for _, disguised := range []v1alpha1.Subject{account.Subject(), h.Group("system:serviceaccounts:ci")} {
		h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), h.Grant(c.team, "view", disguised)), "ServiceAccounts of every cluster")
	}
}

func TestServiceAccountGainsNothingByTakingANamespacesName(t *testing.T) {
	c := parallelCompany(t)
	space, taken := c.space(t, "east"), h.Namespace(c.other, "ci")
	subject := v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: taken.Name, Name: "deployer", Cluster: "east"}
	account, grant := &h.User{Name: "system:serviceaccount:" + taken.Name + ":deployer"}, h.Grant(c.team, "edit", subject)
	c.Setup(t, grant)
	older(t, grant, time.Second)

	h.Create(t, c.rival.In(c.East), taken)
	c.Reports(t, grant, v1alpha1.ReasonInvalid, "another tenant has made its namespace")
	h.Eventually(t, func() error { return account.Cannot(c.East, readIn(space.Name)) })

	c.Setup(t, h.Grant(c.team, "view", subject))
	h.Must(t, errors.Join(account.Can(c.East, readIn(space.Name)), account.Cannot(c.East, deployIn(space.Name))))
}

func TestForegroundDeletionEnds(t *testing.T) {
	c := parallelCompany(t)
	space, grant := c.space(t, "east"), h.Grant(c.team, "view", c.rival.Subject())
	c.Setup(t, grant)
	for _, object := range []client.Object{space, grant} {
		h.Must(t, c.lead.In(c.Hub).Delete(t.Context(), object, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		h.Gone(t, c.Hub.Client, object)
	}
}

func TestMemberManagerCannotGrantMoreThanTheyHold(t *testing.T) {
	c := parallelCompany(t)
	manager, colleague := h.NewUser(t, "manager"), h.NewUser(t, "colleague")
	leads := h.Grant(c.team, "admin", c.lead.Subject())
	c.Setup(t, leads, h.Grant(c.team, "view", manager.Subject()), &rbacv1.RoleBinding{
		ObjectMeta: h.InHome(c.team, "members"),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: manager.Name}},
	})
	hub := manager.In(c.Hub)

	views := h.Grant(c.team, "view", colleague.Subject())
	h.Eventually(t, func() error { return hub.Create(t.Context(), views) })
	h.Refused(t, hub.Create(t.Context(), h.Grant(c.team, "admin", manager.Subject())), "you hold view, and lack", "create")
	h.Refused(t, hub.Create(t.Context(), h.Grant(c.team, "owner", manager.Subject())), "it takes an owner")
	h.Refused(t, h.Edit(t.Context(), hub, views, func() { views.Spec.Role = "edit" }), "you hold view")
	h.Refused(t, h.Edit(t.Context(), hub, leads, func() { leads.Spec.Subjects = append(leads.Spec.Subjects, manager.Subject()) }), "you hold view")
	h.Refused(t, hub.Delete(t.Context(), leads), "you hold view")
	h.Refused(t, h.Edit(t.Context(), hub, leads, func() {
		leads.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "absent", UID: "1"}}
	}), "you hold view")
	h.Must(t, hub.Delete(t.Context(), views))
}

func TestOwnerGrantsNoRoleScopeOrLifetimeBeyondTheirOwn(t *testing.T) {
	c := parallelCompany(t)
	contractor := h.NewUser(t, "contractor")
	held := h.Grant(c.team, "owner", contractor.Subject())
	held.Spec.ExpiresAt, held.Spec.Clusters = in(time.Hour), h.Env("dev")
	c.Setup(t, held)
	grant := func(change func(*v1alpha1.GrantSpec)) error {
		wanted := h.Grant(c.team, "edit", c.rival.Subject())
		wanted.Spec.ExpiresAt, wanted.Spec.Clusters = in(time.Minute), h.Env("dev")
		change(&wanted.Spec)
		return contractor.In(c.Hub).Create(t.Context(), wanted)
	}

	h.Must(t, grant(func(*v1alpha1.GrantSpec) {}))
	h.Refused(t, grant(func(spec *v1alpha1.GrantSpec) { spec.ExpiresAt = nil }), "only until")
	h.Refused(t, grant(func(spec *v1alpha1.GrantSpec) { spec.Clusters = nil }), "only in clusters with env=dev")
	h.Refused(t, grant(func(spec *v1alpha1.GrantSpec) { spec.Role = "cluster-admin" }), "and lack")
	h.Refused(t, grant(func(spec *v1alpha1.GrantSpec) { spec.Scope = v1alpha1.ScopeClusters }), "only with scope Namespaces")
	h.Refused(t, grant(func(spec *v1alpha1.GrantSpec) { spec.Scope = v1alpha1.ScopeFleet }), "only a platform admin")
	h.Refused(t, h.Edit(t.Context(), contractor.In(c.Hub), held, func() { held.Spec.ExpiresAt = in(2 * time.Hour) }), "only until")

	h.Create(t, contractor.In(c.West), h.Namespace(c.team, "app"))
	h.Refused(t, contractor.In(c.East).Create(t.Context(), h.Namespace(c.team, "app")))
	h.Refused(t, contractor.In(c.Hub).Create(t.Context(), h.Space(c.team, "app")), "only in clusters with env=dev")
	h.Refused(t, contractor.In(c.Hub).Create(t.Context(), h.Tenant("child", c.team)))
}

func TestGrantBelongsInAHome(t *testing.T) {
	c := parallelCompany(t)
	grant := h.Grant(c.team, "view", c.rival.Subject())
	grant.Namespace = c.space(t, "hub").Name
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), grant), "no tenant's home")
}

func TestFleetScopeHoldsInEveryCluster(t *testing.T) {
	c := parallelCompany(t)
	operator := h.NewUser(t, "operator")
	grant := h.Grant(c.root, "view", operator.Subject())
	grant.Spec.Scope = v1alpha1.ScopeFleet
	c.Setup(t, grant)
	for _, cluster := range c.Clusters {
		h.Must(t, errors.Join(operator.Can(cluster, readIn("kube-system")), operator.Cannot(cluster, deployIn("kube-system"))))
	}
	h.Refused(t, h.Edit(t.Context(), c.boss.In(c.Hub), grant, func() { grant.Spec.Subjects[0] = c.boss.Subject() }), "only a platform admin")
}

func roleFor(name, resource string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		Name:  name,
		Rules: []rbacv1.PolicyRule{{APIGroups: []string{"example.com"}, Resources: []string{resource}, Verbs: []string{"get"}}},
	}
}

func getIn(resource, namespace string) h.Right {
	return h.Right{Verb: "get", Resource: resource + ".example.com", Namespace: namespace}
}

func TestAggregatedHubRoleIsKeptTheSameEverywhere(t *testing.T) {
	c := parallelCompany(t)
	space, user, name := c.space(t), h.NewUser(t, "user"), h.Name("reader")
	part := func(resource string) *rbacv1.ClusterRole {
		role := roleFor(h.Name("part"), resource)
		role.Labels = map[string]string{"part-of": name}
		return role
	}
	aggregated := &rbacv1.ClusterRole{
		Name:            name,
		AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{"part-of": name}}}},
	}
	grant, widgets := h.Grant(c.team, name, user.Subject()), part("widgets")
	h.Create(t, c.Hub.Client, grant)
	c.Reports(t, grant, v1alpha1.ReasonRoleMissing, name)

	h.Create(t, c.East.Client, part("local"))
	h.Create(t, c.Hub.Client, aggregated, widgets, part("gadgets"))
	h.Eventually(t, func() error {
		return errors.Join(user.Can(c.East, getIn("widgets", space.Name)), user.Can(c.West, getIn("gadgets", space.Name)), user.Can(c.Hub, getIn("gadgets", space.Name)))
	})
	h.Must(t, user.Cannot(c.East, getIn("local", space.Name)))

	h.Must(t, c.Hub.Client.Delete(t.Context(), widgets))
	h.Eventually(t, func() error { return user.Cannot(c.East, getIn("widgets", space.Name)) })
	h.Must(t, h.Read(t.Context(), c.Hub.Client, aggregated))
	for _, entry := range aggregated.ManagedFields {
		if entry.Manager == "banyan-manager" {
			t.Errorf("the manager wrote the aggregated role: %s", entry.FieldsV1)
		}
	}

	copied := &rbacv1.ClusterRole{Name: name}
	h.Must(t, h.Edit(t.Context(), c.East.Client, copied, func() { copied.Rules = nil }))
	h.Eventually(t, func() error { return user.Can(c.East, getIn("gadgets", space.Name)) })
	h.Must(t, c.Hub.Client.Delete(t.Context(), grant))
	h.Gone(t, c.East.Client, copied)
}

func TestMembersOwnRoleOfTheSameNameIsNeitherUsedNorChanged(t *testing.T) {
	c := parallelCompany(t)
	space, user, name := c.space(t, "east"), h.NewUser(t, "user"), h.Name("reader")
	own := roleFor(name, "crownjewels")
	h.Create(t, c.East.Client, own)
	c.Setup(t, roleFor(name, "widgets"), h.Grant(c.team, name, user.Subject()))

	h.Eventually(t, func() error {
		return errors.Join(user.Can(c.East, getIn("widgets", space.Name)), user.Cannot(c.East, getIn("crownjewels", space.Name)))
	})
	written := own.ResourceVersion
	if h.Must(t, h.Read(t.Context(), c.East.Client, own)); own.ResourceVersion != written {
		t.Errorf("the member's own role was changed to %v", own.Rules)
	}
}

// It is not parallel: until an owner's role has followed, RBAC lets no owner bind edit.
func TestBuiltInRolesFollowAggregationOnTheHubAndInTheMember(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	space := c.space(t)
	for resource, cluster := range map[string]client.Client{"hubthings": c.Hub.Client, "eastthings": c.East.Client} {
		extension := roleFor(h.Name("extension"), resource)
		extension.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-view": "true"}
		h.Create(t, cluster, extension)
	}
	h.Eventually(t, func() error {
		return errors.Join(c.lead.Can(c.West, getIn("hubthings", space.Name)), c.lead.Can(c.East, getIn("eastthings", space.Name)))
	})
	h.Must(t, c.lead.Cannot(c.West, getIn("eastthings", space.Name)))
}

func TestBanyansKindsFoldIntoTheHubsRoles(t *testing.T) {
	c := parallelCompany(t)
	home := v1alpha1.HomeOf(c.team.Name)
	for role, want := range map[string]string{"view": "true false false", "edit": "true true false", "admin": "true true true"} {
		user := h.NewUser(t, role)
		h.Create(t, c.Hub.Client, &rbacv1.RoleBinding{
			ObjectMeta: h.InHome(c.team, role), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: "User", Name: user.Name}},
		})
		h.Eventually(t, func() error {
			reads, err1 := user.Allowed(c.Hub, h.Right{Verb: "list", Resource: "grants.banyan.dev", Namespace: home})
			spaces, err2 := user.Allowed(c.Hub, h.Right{Verb: "create", Resource: "spaces.banyan.dev", Namespace: home})
			grants, err3 := user.Allowed(c.Hub, h.Right{Verb: "create", Resource: "grants.banyan.dev", Namespace: home})
			if got := fmt.Sprint(reads, spaces, grants); got != want {
				return fmt.Errorf("%s reads, makes Spaces, makes Grants: %s, want %s", role, got, want)
			}
			return errors.Join(err1, err2, err3)
		})
	}
}
