package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

const auditedTenants, auditedNamespaces = 2_000, 10_000

// auditedCompany is a tree with ten children to a tenant, each with a Grant and five namespaces.
func auditedCompany() (tenants []*v1alpha1.Tenant, grants []*v1alpha1.Grant, namespaces []*corev1.Namespace) {
	for i := range auditedTenants {
		var parent *v1alpha1.Tenant
		if i > 0 {
			parent = tenants[(i-1)/10]
		}
		tenant := h.Tenant("tenant", parent)
		tenants, grants = append(tenants, tenant), append(grants, h.Grant(tenant, "edit", h.Group(fmt.Sprint("team-", i))))
		for range auditedNamespaces / auditedTenants {
			namespaces = append(namespaces, h.Namespace(tenant, "app"))
		}
	}
	return tenants, grants, namespaces
}

func timeWhoCan(b *testing.B, banyan h.CLI, args ...string) func() time.Duration {
	return func() time.Duration {
		var answer string
		took := h.Timed(func() { answer = banyan.OK(append([]string{"who-can", "get", "secrets"}, args...)...) })
		h.Says(b, answer, fmt.Sprintf("group:team-0 %d namespaces in hub Grant", auditedNamespaces))
		return took
	}
}

// BenchmarkWhoCanOnFiles compares the command with only reading its files.
func BenchmarkWhoCanOnFiles(b *testing.B) {
	tenants, grants, namespaces := auditedCompany()
	var text bytes.Buffer
	printer := printers.NewTypeSetter(scheme.Scheme).ToPrinter(&printers.YAMLPrinter{})
	for i, tenant := range tenants {
		h.Must(b, printer.PrintObj(tenant, &text))
		h.Must(b, printer.PrintObj(grants[i], &text))
	}
	for _, namespace := range namespaces {
		h.Must(b, printer.PrintObj(namespace, &text))
	}
	file := filepath.Join(b.TempDir(), "company.yaml")
	h.Must(b, os.WriteFile(file, text.Bytes(), 0o600))

	h.Compare(b, func() time.Duration {
		return h.Timed(func() {
			_, err := manifest.Read([]string{file}, nil)
			h.Must(b, err)
		})
	}, timeWhoCan(b, h.NewCLI(b, os.DevNull), "-f", file))
}

// BenchmarkWhoCanLive compares the command with only listing the cluster's RBAC. To save minutes, no manager runs:
// the benchmark itself stores the indexes, and the bindings that the manager's compiler gives.
func BenchmarkWhoCanLive(b *testing.B) {
	servers, err := h.Servers()
	h.Must(b, err)
	running, err := sandbox.Start(b.Context(), sandbox.Options{Dir: b.TempDir(), Servers: servers, Progress: func(string) {}})
	h.Must(b, err)
	b.Cleanup(running.Stop)
	hub := running.Hub().Client

	tenants, grants, namespaces := auditedCompany()
	cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubCluster}}
	var edit rbacv1.ClusterRole
	h.Must(b, hub.Get(b.Context(), client.ObjectKey{Name: "edit"}, &edit))
	t, none := tree.New(time.Now(), &edit), func(string) ([]rbacv1.PolicyRule, bool) { return nil, false }
	h.Create(b, hub, append(access.ClusterRoles(t, cluster, none), cluster.DeepCopy())...)

	var storing errgroup.Group
	storing.SetLimit(4 * requestsAtATime)
	for i, tenant := range tenants {
		t.Put(tenant)
		t.Put(grants[i])
		index := &v1alpha1.NamespaceIndex{ObjectMeta: metav1.ObjectMeta{Namespace: grants[i].Namespace, Name: cluster.Name}}
		objects := []client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: index.Namespace}}, tenant.DeepCopy(), grants[i].DeepCopy(), index}
		const each = auditedNamespaces / auditedTenants
		for _, namespace := range namespaces[i*each:][:each] {
			index.Namespaces, objects = append(index.Namespaces, v1alpha1.IndexedNamespace{Name: namespace.Name}), append(objects, namespace)
			for _, binding := range access.People(t, &desired.Namespace{Name: namespace.Name, Cluster: cluster, Path: t.Path(tenant.Name)}, none) {
				binding.SetLabels(map[string]string{v1alpha1.GeneratedLabel: "benchmark"})
				objects = append(objects, binding)
			}
		}
		storing.Go(func() error {
			for _, object := range objects {
				if err := hub.Create(b.Context(), object); err != nil {
					return err
				}
			}
			return nil
		})
	}
	h.Must(b, storing.Wait())

	h.Compare(b, func() time.Duration {
		return h.Timed(func() {
			for _, list := range []client.ObjectList{&rbacv1.ClusterRoleList{}, &rbacv1.ClusterRoleBindingList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{}} {
				h.Must(b, hub.List(b.Context(), list))
			}
		})
	}, timeWhoCan(b, h.NewCLI(b, running.Kubeconfig())))
}
