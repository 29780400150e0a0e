package arrive

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// everything returns the objects of every kind that a cluster serves, by resource/namespace/name.
func everything(t *testing.T, c *sandbox.Cluster) map[string]*metav1.PartialObjectMetadata {
	t.Helper()
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config).ServerPreferredResourcesWithContext(t.Context())
	h.Must(t, err)
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	h.Must(t, err)
	objects, reader := map[string]*metav1.PartialObjectMetadata{}, metadata.NewForConfigOrDie(c.Config)
	for resource := range resources {
		list, err := reader.Resource(resource).List(t.Context(), metav1.ListOptions{})
		h.Must(t, err)
		for _, item := range list.Items {
			objects[resource.Resource+"/"+item.Namespace+"/"+item.Name] = &item
		}
	}
	return objects
}

func needsManager(name string, object *metav1.PartialObjectMetadata) bool {
	_, generated := object.Labels[v1alpha1.GeneratedLabel]
	resource, _, _ := strings.Cut(name, "/")
	return object.Name == restore.RosterName || generated && resource != "namespaceindexes" && (!fleet.Lasts(object) || resource == "resourcequotas")
}

// wantClean checks that all which went was Banyan's, and that nothing which needs a manager stays.
func wantClean(t *testing.T, c *sandbox.Cluster, before map[string]*metav1.PartialObjectMetadata, kept ...string) {
	t.Helper()
	after := everything(t, c)
	for name, object := range before {
		credential := slices.Contains([]string{"secrets/banyan-system/east", "secrets/banyan-system/banyan-manager-token"}, name)
		if !credential && !needsManager(name, object) && uidOf(after[name]) != object.UID {
			t.Errorf("in %s, %s was deleted", c.Name, name)
		}
	}
	var left []string
	for name, object := range after {
		if needsManager(name, object) {
			left = append(left, name)
		}
	}
	if !sets.New(left...).Equal(sets.New(kept...)) {
		t.Errorf("in %s, %v stay, want %v", c.Name, left, kept)
	}
}

func controlled(t *testing.T, c client.Client, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		h.Eventually(t, func() error {
			if err := h.Read(t.Context(), c, object); err != nil || metav1.GetControllerOf(object) != nil {
				return err
			}
			return fmt.Errorf("%T %s has no owner", object, object.GetName())
		})
	}
}

func TestUninstall(t *testing.T) {
	t.Parallel()
	f, ctx := h.New(t, 1), t.Context()
	f.Routing(t, f.East)
	admin, owner, granted := f.CLI(t, nil), h.NewUser(t, "owner"), h.NewUser(t, "granted")
	tenant := h.Tenant("team", nil)
	tenant.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{corev1.ResourceRequestsCPU: resource.MustParse("8")})
	space := h.Space(tenant, "app")
	space.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	everywhere := h.Grant(tenant, "cluster-admin", granted.Subject())
	everywhere.Spec.Scope = v1alpha1.ScopeFleet
	robot := v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "ci", Name: "robot", Cluster: "east"}
	tags := &v1alpha1.Guardrail{ObjectMeta: h.InHome(tenant, "tags"), Spec: v1alpha1.GuardrailSpec{Policy: "no-latest-tag"}}
	f.Setup(t, tenant, h.Grant(tenant, "owner", owner.Subject(), robot), everywhere, space, tags)

	app := metav1.ObjectMeta{Namespace: space.Name, Name: "api"}
	deployment, route := &appsv1.Deployment{ObjectMeta: app}, &routev1.Route{ObjectMeta: app}
	h.Create(t, owner.In(f.Hub), h.Pod(space.Name))
	h.Create(t, owner.In(f.East), h.Pod(space.Name), &platformv1.AppClaim{ObjectMeta: app, Spec: platformv1.AppClaimSpec{
		Tier: "bronze", Replicas: 1, MaxReplicas: 2, Image: "registry.example.com/app:1", Expose: &platformv1.Expose{},
	}})
	controlled(t, f.East.Client, deployment, route)
	h.Admitted(t, f.East.Client, route)
	var compiled gatewayv1.HTTPRouteList
	h.Must(t, f.East.Client.List(ctx, &compiled, client.InNamespace(space.Name)))
	httpRoute := &compiled.Items[0]
	east := &v1alpha1.Cluster{Name: "east"}
	f.Ready(t, east)
	managersWay, _, err := cluster.CredentialOf(ctx, f.Hub.Client, east)
	h.Must(t, err)
	createPods := h.Right{Verb: "create", Resource: "pods", Namespace: space.Name}

	// Until it is told to go on, by someone who can finish, with no manager running, it changes nothing.
	shown := admin.Exits(fine, "uninstall", "--dry-run")
	h.Says(t, shown.Stdout, "Cluster hub:", "Cluster east:", "ResourceQuota 1 - -", "NetworkPolicy - 1 -", "Deployment - - 1", "ServiceAccount ci/robot", "banyan:console-impersonator")
	h.Says(t, shown.Stderr, "is running")
	h.Says(t, admin.Exits(finding, "uninstall", "--yes").Stderr, "nothing was changed", "is running")
	f.Manager.Stop()
	f.CLI(t, owner).Exits(finding, "uninstall", "--yes")
	h.Says(t, f.CLI(t, granted).Exits(finding, "uninstall", "--yes").Stderr, "only through a Grant")
	// A manager that has lost its rights, as by `helm uninstall`, leaves its lease to run out.
	lease := &coordinationv1.Lease{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount}
	h.Must(t, h.Read(ctx, f.Hub.Client, lease))
	lease.Spec.HolderIdentity, lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds = new("gone"), new(metav1.NowMicro()), new(int32(5))
	h.Must(t, f.Hub.Client.Update(ctx, lease))
	h.Says(t, admin.Exits(finding, "uninstall").Stderr, "nothing was changed; pass --yes")
	// A restored copy of a hub has the members' credentials, and no status until a manager has run there.
	mark := &corev1.ConfigMap{Namespace: v1alpha1.SystemNamespace, Name: "banyan-revision"}
	h.Must(t, h.Read(ctx, f.East.Client, mark))
	installation := mark.Data["installation"]
	mark.Data["installation"] = "another"
	h.Must(t, f.East.Client.Update(ctx, mark))
	h.Says(t, admin.Exits(finding, "uninstall", "--dry-run").Stderr, "another hub managed it last")
	admin.OK("uninstall", "--dry-run", "--member-context", "east=east")
	mark.Data["installation"] = installation
	h.Must(t, f.East.Client.Update(ctx, mark))
	h.Says(t, admin.Exits(failure, "uninstall", "--yes", "--context", "east").Stderr, "--alone")
	h.Says(t, admin.Exits(finding, "uninstall", "--dry-run", "--member-context", "east=hub").Stderr, "another than the one that joined")
	h.Must(t, owner.Can(f.Hub, createPods))
	before := map[*sandbox.Cluster]map[string]*metav1.PartialObjectMetadata{f.Hub: everything(t, f.Hub), f.East: everything(t, f.East)}

	// A member that is out of reach is named, and keeps what it takes to finish later.
	thaw := h.Freeze(t, f.East)
	h.Says(t, admin.Exits(finding, "uninstall", "--yes").Stderr, "Cluster hub is clean", "cluster east was not cleaned")
	thaw()
	wantClean(t, f.Hub, before[f.Hub])
	h.Must(t, owner.Can(f.East, createPods))
	h.Says(t, admin.Exits(fine, "uninstall", "--yes").Stderr, "Cluster east is clean")
	wantClean(t, f.East, before[f.East])
	if again := admin.OK("uninstall", "--yes"); strings.Count(again, "Nothing is left to remove") != 2 {
		t.Errorf("a third run shows:\n%s", again)
	}
	h.Must(t, errors.Join(owner.Cannot(f.Hub, createPods), owner.Cannot(f.East, createPods), granted.Cannot(f.East, createPods)))
	h.Eventually(t, func() error {
		if _, err := fleet.Identify(ctx, managersWay); !apierrors.IsUnauthorized(err) {
			return fmt.Errorf("the manager's token gets: %v", err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
	for name, object := range everything(t, f.Hub) {
		if slices.Contains(object.Finalizers, v1alpha1.Finalizer) {
			t.Errorf("%s keeps its finalizer", name)
		}
	}

	for _, object := range []v1alpha1.Reporter{east, tenant, space, everywhere, tags} {
		f.Reports(t, object, v1alpha1.ReasonProgressing, "uninstalled")
	}

	// Installing again takes everything back.
	h.Must(t, f.StartManager())
	h.Eventually(t, func() error { return f.AwaitWebhook(ctx) })
	admin.OK("join", "east", "--timeout", "90s")
	controlled(t, f.East.Client, deployment, route, httpRoute)
	f.Ready(t, space, tenant, tags)
	h.Must(t, owner.Can(f.East, createPods))
	latest := func() error {
		return owner.In(f.East).Create(ctx, pod(space.Name, func(c *corev1.Container) { c.Image = "app:latest" }))
	}
	h.Refused(t, latest(), "latest")

	// A member that has seen more than this hub is left alone, but for an admin who brings their own way in.
	restart := f.KillManager(t)
	h.Must(t, h.Edit(ctx, f.East.Client, mark, func() { mark.Data["revision"] = "1000000" }))
	restart()
	f.Reports(t, east, v1alpha1.ReasonPaused)
	f.Manager.Stop()
	h.Says(t, admin.Exits(finding, "uninstall", "--yes", "--keep-access", "--keep-quotas").Stderr, "cluster east was not cleaned", "it is paused")
	h.Refused(t, latest(), "latest")
	h.Must(t, h.Read(ctx, f.East.Client, mark))

	admin.OK("uninstall", "--yes", "--keep-access", "--keep-quotas", "--member-context", "east=east")
	wantClean(t, f.East, before[f.East], "rolebindings/"+space.Name+"/banyan:owner", "clusterroles//banyan:owner", "resourcequotas/"+space.Name+"/banyan-budget")
	h.Eventually(t, latest)
	h.Must(t, owner.Cannot(f.East, h.Right{Verb: "create", Resource: "namespaces"}))
	admin.OK("uninstall", "--yes", "--alone", "--context", "east")
	wantClean(t, f.East, before[f.East])

	// Whatever is deleted next goes promptly, and takes no workload with it.
	for c, names := range map[*sandbox.Cluster][]string{
		f.Hub:  {"tenants.banyan.dev", "spaces.banyan.dev", "clusters.banyan.dev"},
		f.East: {"appclaims.platform.labhub.io", "routes.route.openshift.io"},
	} {
		for _, name := range names {
			crd := hub.CRDMetadata()
			crd.Name = name
			h.Eventually(t, func() error { return c.Client.Delete(ctx, crd) })
			h.Gone(t, c.Client, crd)
		}
	}
	home := namespaceNamed(v1alpha1.HomeOf(tenant.Name))
	h.Must(t, f.Hub.Client.Delete(ctx, home))
	h.Gone(t, f.Hub.Client, home)
	for c, was := range before {
		now := everything(t, c)
		for _, name := range slices.Sorted(maps.Keys(was)) {
			kind, rest, _ := strings.Cut(name, "/")
			if slices.Contains([]string{"namespaces", "pods", "deployments", "services", "httproutes", "networkpolicies"}, kind) && strings.Contains(rest, space.Name) {
				if uidOf(now[name]) != was[name].UID || (kind != "pods" && len(now[name].OwnerReferences) > 0) {
					t.Errorf("in %s, %s is gone or about to go: %v", c.Name, name, now[name])
				}
			}
		}
	}
}

func uidOf(object *metav1.PartialObjectMetadata) types.UID {
	if object == nil || object.DeletionTimestamp != nil {
		return ""
	}
	return object.UID
}
