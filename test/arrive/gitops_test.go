package arrive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

const (
	gitops   = "../../examples/gitops/"
	deployer = "system:serviceaccount:gitops:rewards"
)

// A folder of the example is applied to one cluster, by the deployer or, for no user, by the platform admin.
type folder struct {
	path    string
	cluster *sandbox.Cluster
	user    string
}

func repository(f *h.Fleet) []folder {
	return []folder{{gitops + "platform", f.Hub, ""}, {gitops + "tenant/home", f.Hub, deployer}, {gitops + "tenant/apps", f.East, deployer}}
}

// client impersonates, as Argo CD and Flux do.
func (d folder) client(t *testing.T) client.Client {
	t.Helper()
	config := rest.CopyConfig(d.cluster.Config)
	config.Impersonate.UserName = d.user
	c, err := client.New(config, client.Options{Scheme: d.cluster.Client.Scheme(), Mapper: d.cluster.Client.RESTMapper()})
	h.Must(t, err)
	return c
}

// live returns the folder's objects as they are stored.
func (d folder) live(t *testing.T) []*unstructured.Unstructured {
	t.Helper()
	objects := read(t, d.path)
	for _, object := range objects {
		h.Must(t, h.Read(t.Context(), d.cluster.Client, object))
	}
	return objects
}

// deploy applies each folder once those before it are healthy by Flux's expressions, and again once all is settled.
// The second time must change nothing, and have the manager write nothing.
func deploy(t *testing.T, f *h.Fleet, applyFolder func(folder)) {
	t.Helper()
	for _, d := range repository(f) {
		applyFolder(d)
		h.Eventually(t, func() error {
			for _, object := range d.live(t) {
				if current, judged := fluxSays(t, object); judged && !current {
					return fmt.Errorf("%s %s is not ready: %v", object.GetKind(), object.GetName(), object.Object["status"])
				}
			}
			return nil
		})
	}
	// Controllers go on writing statuses for a while, so what is compared is all but those.
	stored := func() map[string]string {
		state := map[string]string{}
		for _, d := range repository(f) {
			for _, object := range d.live(t) {
				fields := slices.DeleteFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" })
				object.SetManagedFields(fields)
				object.SetResourceVersion("")
				delete(object.Object, "status")
				state[object.GetKind()+"/"+object.GetName()] = fmt.Sprint(object.Object)
			}
		}
		return state
	}
	f.Settle(t)
	before, writes := stored(), f.RecordWrites(t)
	for _, d := range repository(f) {
		applyFolder(d)
	}
	f.Settle(t)
	after := stored()
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != after[name] {
			t.Errorf("applying again changed %s from\n%s\nto\n%s", name, before[name], after[name])
		}
	}
	for _, write := range writes() {
		// Budgets and the members' marks follow the first apply by some seconds.
		lags := write.Subresource == "status" || slices.Contains([]string{"resourcequotas", "escrows"}, write.Resource) || write.Name == "banyan-revision"
		if !lags {
			t.Errorf("applying again had the manager write: %s", write)
		}
	}
}

// It waits for the manager to be idle, so it is not parallel.
func TestTheRepositoryDeploysAsTheTenantAndAgainChangesNothing(t *testing.T) {
	f := h.Shared(t)
	f.Routing(t, f.East)
	// Flux applies namespaces, then tries all the rest as a dry run, then applies that by kind: Grants before Tenants.
	deploy(t, f, func(d folder) {
		objects, c := read(t, d.path), d.client(t)
		h.Must(t, apply(t, c, slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return o.GetKind() != "Namespace" })))
		slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return cmp.Compare(a.GetKind(), b.GetKind()) })
		h.Must(t, apply(t, c, objects, client.DryRunAll))
		h.Must(t, apply(t, c, objects))
	})

	folders := repository(f)
	for _, d := range folders {
		for _, object := range d.live(t) {
			if health, judged := argoSays(t, object); judged && health != "Healthy" {
				t.Errorf("Argo CD would call %s %s %s: %v", object.GetKind(), object.GetName(), health, object.Object["status"])
			}
		}
	}
	route := &routev1.Route{Namespace: "vouchers", Name: "web"}
	if h.Admitted(t, f.East.Client, route); !strings.HasPrefix(route.Spec.Host, "web-vouchers.") {
		t.Errorf("the Route's host is %q", route.Spec.Host)
	}

	hub, east := folders[1].client(t), folders[2].client(t)
	h.Refused(t, apply(t, hub, parse(t, `{apiVersion: banyan.dev/v1alpha1, kind: Tenant, metadata: {name: rewards}, spec: {budget: {requests.cpu: "99"}}}`)))
	h.Refused(t, east.Create(t.Context(), &corev1.ConfigMap{Namespace: "default", Name: "stray"}))
	h.Refused(t, east.Create(t.Context(), h.Pod("vouchers")), "registry.example.com/rewards")
	h.Refused(t, hub.Create(t.Context(), &v1alpha1.Grant{
		Namespace: "banyan-rewards", Name: "everything",
		Spec: v1alpha1.GrantSpec{Role: "cluster-admin", Scope: v1alpha1.ScopeFleet, Subjects: []v1alpha1.Subject{h.Group("rewards-team")}},
	}))
}
