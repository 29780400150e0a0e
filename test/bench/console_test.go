package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func timePage(b *testing.B, v *h.Visitor, path string) func() time.Duration {
	return func() time.Duration {
		var reply h.Reply
		took := h.Timed(func() { reply = v.Get(path) })
		if reply.Status != http.StatusOK || reply.URL != v.URL+path {
			b.Fatalf("%s: %d %s", path, reply.Status, reply.Text())
		}
		return took
	}
}

// BenchmarkConsole opens the console's pages in a large company and, as "bare", the like pages of the demo company.
func BenchmarkConsole(b *testing.B) {
	for _, namespaces := range []int{500, 10_000} {
		b.Run(fmt.Sprint(namespaces), func(b *testing.B) {
			_, demo := h.NewDemo(b, 2)
			f, large := h.NewDemo(b, 2)
			leaf := fill(b, f, namespaces)
			f.Ready(b, leaf)
			path := strings.Split(leaf.Status.Path, "/")
			// As in the demo, the auditors view everything, and a budget binds the last two levels.
			root, division := &v1alpha1.Tenant{Name: path[0]}, &v1alpha1.Tenant{Name: leaf.Spec.Parent}
			h.Must(b, h.Edit(b.Context(), f.Hub.Client, division, func() {
				division.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{
					"requests.cpu": resource.MustParse("100"), "requests.memory": resource.MustParse("400Gi"), "pods": resource.MustParse("200"),
				})
			}))
			f.Setup(b, h.Grant(root, v1alpha1.RoleView, h.Group("auditors")))
			large.Await("/tenants/"+leaf.Name, "shared within")
			f.Settle(b)

			for _, persona := range []string{"admin", "auditor"} {
				demo.Post("/demo", "persona", persona)
				large.Post("/demo", "persona", persona)
				for _, page := range []struct{ name, demo, large, says string }{
					{"tree", "/", "/", root.Name},
					{"root", "/tenants/acme", "/tenants/" + root.Name, path[1]},
					{"division", "/tenants/retail", "/tenants/" + division.Name, leaf.Name},
					{"leaf", "/tenants/payments", "/tenants/" + leaf.Name, "inherited from " + division.Name},
				} {
					b.Run(persona+"/"+page.name, func(b *testing.B) {
						size := len(large.Await(page.large, persona, page.says).HTML)
						h.Compare(b, timePage(b, demo, page.demo), timePage(b, large, page.large))
						b.ReportMetric(float64(size)/1000, "KB")
					})
				}
			}
		})
	}
}
