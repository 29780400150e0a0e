package bench

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

const auditedTenants, auditedNamespaces = 2_000, 10_000

// audited is a tree with ten children to a tenant, each with a Grant and five Spaces.
type audited struct {
	tenants []*v1alpha1.Tenant
	grants  []*v1alpha1.Grant
	spaces  []*v1alpha1.Space
}

func auditedCompany() (c audited) {
	for i := range auditedTenants {
		var parent *v1alpha1.Tenant
		if i > 0 {
			parent = c.tenants[(i-1)/10]
		}
		tenant := h.Tenant("tenant", parent)
		c.tenants, c.grants = append(c.tenants, tenant), append(c.grants, h.Grant(tenant, "edit", h.Group(fmt.Sprint("team-", i))))
		for range auditedNamespaces / auditedTenants {
			c.spaces = append(c.spaces, h.Space(tenant, "app"))
		}
	}
	return c
}

func (c audited) objects() (objects []client.Object) {
	for i, tenant := range c.tenants {
		objects = append(objects, tenant, c.grants[i])
	}
	for _, space := range c.spaces {
		objects = append(objects, space)
	}
	return objects
}

func timeWhoCan(b *testing.B, banyan h.CLI, args ...string) func() time.Duration {
	says := fmt.Sprintf("group:team-0 %d namespaces in hub Grant", auditedNamespaces)
	return timeCommand(b, banyan, cli.ExitFine, says, append([]string{"who-can", "get", "secrets"}, args...)...)
}

// writeFile writes objects as YAML.
func writeFile(b *testing.B, objects ...client.Object) string {
	var text bytes.Buffer
	printer := printers.NewTypeSetter(scheme.Scheme).ToPrinter(&printers.YAMLPrinter{})
	for _, object := range objects {
		h.Must(b, printer.PrintObj(object, &text))
	}
	file := filepath.Join(b.TempDir(), "objects.yaml")
	h.Must(b, os.WriteFile(file, text.Bytes(), 0o600))
	return file
}

func timeReading(b *testing.B, files ...string) func() time.Duration {
	return func() time.Duration {
		return h.Timed(func() {
			_, err := manifest.Read(files, nil)
			h.Must(b, err)
		})
	}
}

// BenchmarkWhoCanOnFiles compares the command with only reading its files.
func BenchmarkWhoCanOnFiles(b *testing.B) {
	file := writeFile(b, auditedCompany().objects()...)
	h.Compare(b, timeReading(b, file), timeWhoCan(b, h.NewCLI(b, os.DevNull), "-f", file))
}

// store puts the company on a new hub. To save minutes no manager runs, and no controller: it stores the indexes
// itself, and what the manager's compiler gives.
func (c audited) store(b *testing.B) *sandbox.Sandbox {
	servers, err := h.Servers()
	h.Must(b, err)
	running, err := sandbox.Start(b.Context(), sandbox.Options{Dir: b.TempDir(), Servers: servers, Progress: func(string) {}})
	h.Must(b, err)
	b.Cleanup(running.Stop)
	hub, edit := running.Hub().Client, &rbacv1.ClusterRole{}
	h.Eventually(b, func() error {
		if err := hub.Get(b.Context(), client.ObjectKey{Name: "edit"}, edit); err != nil || len(edit.Rules) > 0 {
			return err
		}
		return errors.New("edit has yet to be aggregated")
	})
	running.Hub().ControllerManager().Kill()

	cluster, none := &v1alpha1.Cluster{Name: v1alpha1.HubCluster}, audit.LocalRoles(nil)
	t := tree.New(time.Now(), edit, cluster)
	for _, object := range c.objects() {
		t.Put(object)
	}
	generated := func(set string, objects []client.Object) []client.Object {
		for _, object := range objects {
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{v1alpha1.GeneratedLabel: set}))
		}
		return objects
	}
	compiled := func(name string) []client.Object {
		want := compile.Namespace(t, cluster, name, nil, none)
		want.Labels[v1alpha1.StateLabel] = v1alpha1.StateOpen
		namespace := &corev1.Namespace{Name: name, Labels: want.Labels, Annotations: want.Annotations}
		return append([]client.Object{namespace}, generated("namespace.people", want.People)...)
	}
	h.Create(b, hub, append(generated(access.RolesSet, access.ClusterRoles(t, cluster, none)), cluster.DeepCopy())...)

	var storing errgroup.Group
	storing.SetLimit(4 * requestsAtATime)
	for i, tenant := range c.tenants {
		index := &v1alpha1.NamespaceIndex{Namespace: v1alpha1.HomeOf(tenant.Name), Name: cluster.Name}
		objects := slices.Concat(compiled(index.Namespace), []client.Object{tenant.DeepCopy(), c.grants[i].DeepCopy(), index},
			generated(access.TenantsSet, access.ForTenant(t, cluster, tenant.Name, none)))
		for space := range t.InHome[*v1alpha1.Space](tenant.Name) {
			index.Namespaces = append(index.Namespaces, v1alpha1.IndexedNamespace{Name: space.Name})
			objects = append(append(objects, space.DeepCopy()), compiled(space.Name)...)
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
	return running
}

func timeListing(b *testing.B, hub client.Client, lists ...client.ObjectList) func() time.Duration {
	return func() time.Duration {
		return h.Timed(func() {
			for _, list := range lists {
				h.Must(b, hub.List(b.Context(), list.DeepCopyObject().(client.ObjectList)))
			}
		})
	}
}

// BenchmarkWhoCanLive compares the command with only listing the cluster's RBAC.
func BenchmarkWhoCanLive(b *testing.B) {
	running := auditedCompany().store(b)
	h.Compare(b,
		timeListing(b, running.Hub().Client, &rbacv1.ClusterRoleList{}, &rbacv1.ClusterRoleBindingList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{}),
		timeWhoCan(b, h.NewCLI(b, running.Kubeconfig())))
}
