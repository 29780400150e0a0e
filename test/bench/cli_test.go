package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

// BenchmarkCLI times the commands that read, on 2,000 tenants with 10,000 namespaces, beside an admin's bare lists
// of the same Tenants and indexes. The CLI reads only the hub, so the hub is filled directly and no manager runs.
func BenchmarkCLI(b *testing.B) {
	const tenants, fanOut, namespacesEach = 2000, 12, 5
	f := h.New(b, 0)
	f.Manager.Kill()
	// Without its manager, the webhook would refuse every Tenant.
	h.Must(b, f.Hub.Client.DeleteAllOf(b.Context(), &admissionv1.ValidatingWebhookConfiguration{}))

	company := tree.New(time.Now())
	all := make([]*v1alpha1.Tenant, tenants)
	for i := range all {
		if i == 0 {
			all[i] = h.Tenant("company", nil)
		} else {
			all[i] = h.Tenant("team", all[(i-1)/fanOut])
		}
		company.Put(all[i])
	}
	root, division, team := all[0], all[1], all[fanOut*(fanOut+1)+1]
	auditor, lead, developer := h.NewUser(b, "auditor"), h.NewUser(b, "lead"), h.NewUser(b, "developer")
	company.Put(h.Grant(root, "view", auditor.Subject()))
	company.Put(h.Grant(division, "owner", lead.Subject()))
	company.Put(h.Grant(team, "view", developer.Subject()))
	h.Eventually(b, func() error { return f.Hub.Client.Create(b.Context(), root.DeepCopy(), client.DryRunAll) })

	hub := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.HubCluster}}
	var filling errgroup.Group
	filling.SetLimit(16)
	for _, tenant := range all {
		home := v1alpha1.HomeOf(tenant.Name)
		index := &v1alpha1.NamespaceIndex{
			ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "east"}, Count: namespacesEach,
			Endpoint: v1alpha1.Endpoint{Server: f.Hub.Config.Host, CertificateAuthority: f.Hub.Config.CAData},
		}
		for i := range namespacesEach {
			index.Namespaces = append(index.Namespaces, v1alpha1.IndexedNamespace{Name: fmt.Sprint(tenant.Name, "-app-", i)})
		}
		objects := slices.Concat([]client.Object{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}}, tenant.DeepCopy(), index},
			access.HomePeople(company, &desired.Namespace{Name: home, Path: company.Path(tenant.Name)}), access.ForTenant(company, hub, tenant.Name, nil))
		filling.Go(func() error {
			for _, object := range objects {
				if err := f.Hub.Client.Create(b.Context(), object); err != nil {
					return err
				}
			}
			return nil
		})
	}
	h.Must(b, filling.Wait())

	bare := func() time.Duration {
		return h.Timed(func() {
			h.Must(b, f.Hub.Client.List(b.Context(), &v1alpha1.TenantList{}))
			h.Must(b, f.Hub.Client.List(b.Context(), &v1alpha1.NamespaceIndexList{}))
		})
	}
	for _, caller := range []struct {
		name string
		user *h.User
	}{{"admin", nil}, {"developer", developer}, {"lead", lead}, {"auditor", auditor}} {
		banyan := f.CLI(b, caller.user)
		for _, args := range [][]string{{"tree"}, {"describe", team.Name}, {"namespaces"}} {
			b.Run(caller.name+"/"+args[0], func(b *testing.B) {
				h.Compare(b, bare, func() time.Duration {
					var output string
					took := h.Timed(func() { output = banyan.OK(args...) })
					h.Says(b, output, team.Name)
					return took
				})
			})
		}
	}
}
