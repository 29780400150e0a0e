package bench

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	h "banyan.dev/banyan/test/harness"
)

func podsAndCPUs(count int) corev1.ResourceList {
	amount := *resource.NewQuantity(int64(count), resource.DecimalSI)
	return corev1.ResourceList{corev1.ResourcePods: amount, corev1.ResourceRequestsCPU: amount}
}

func unscheduledPod(namespace string, cpu resource.Quantity) *corev1.Pod {
	pod := h.Pod(namespace)
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/benchmark"}}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: cpu}
	return pod
}

// BenchmarkNamespaceUnderBudget compares with an admin who makes only a RoleBinding, and with one who also makes a
// quota and its defaults. Unlike Banyan, that one does not wait for the quota to be in force.
func BenchmarkNamespaceUnderBudget(b *testing.B) {
	t := newTeam(b)
	h.Must(b, h.Edit(b.Context(), t.Hub.Client, t.tenant, func() { t.tenant.Spec.Budget = v1alpha1.AmountsOf(podsAndCPUs(100_000)) }))
	t.Ready(b, t.tenant)
	plainQuota := func(ctx context.Context, namespace string) error {
		named := metav1.ObjectMeta{Namespace: namespace, Name: "plain"}
		defaults := corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, DefaultRequest: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}}
		return errors.Join(
			t.East.Client.Create(ctx, &corev1.ResourceQuota{ObjectMeta: named, Spec: corev1.ResourceQuotaSpec{Hard: podsAndCPUs(100)}}),
			t.East.Client.Create(ctx, &corev1.LimitRange{ObjectMeta: named, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{defaults}}}))
	}
	run := func(name string, compare func(*team)) {
		b.Run(name+"/quota=none", func(b *testing.B) { t.b, t.limitByHand = b, nil; compare(t) })
		b.Run(name+"/quota=plain", func(b *testing.B) { t.b, t.limitByHand = b, plainQuota; compare(t) })
	}
	run("one", (*team).compareOpening)
	run("burst", (*team).compareBurst)
}

// BenchmarkPodUnderBudget compares with a plain ResourceQuota: in a tenant's namespace, where the other rules for pods
// hold as well, and outside the tree, where none does.
func BenchmarkPodUnderBudget(b *testing.B) {
	f, user := h.Shared(b), h.NewUser(b, "developer")
	cpu := resource.MustParse("100m")
	budgeted, other := h.Tenant("budgeted", nil), h.Tenant("other", nil)
	budgeted.Spec.Budget = v1alpha1.AmountsOf(podsAndCPUs(100_000))
	under, beside, outside := h.Space(budgeted, "under", f.East.Name), h.Space(other, "beside", f.East.Name), h.Namespace(nil, "outside")
	f.Setup(b, budgeted, other, h.Grant(budgeted, "edit", user.Subject()), h.Grant(other, "edit", user.Subject()), under, beside)
	h.Create(b, f.East.Client, outside, &rbacv1.RoleBinding{
		Namespace: outside.Name, Name: "edit",
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}},
	})
	create := func(b *testing.B, namespace string) func() time.Duration {
		h.Eventually(b, func() error { return user.In(f.East).Create(b.Context(), unscheduledPod(namespace, cpu)) })
		return func() time.Duration {
			return h.Timed(func() { h.Create(b, user.In(f.East), unscheduledPod(namespace, cpu)) })
		}
	}

	for _, plain := range []struct{ name, namespace string }{{"quota=in-tree", beside.Name}, {"quota=outside", outside.Name}} {
		b.Run(plain.name, func(b *testing.B) {
			quota := &corev1.ResourceQuota{Namespace: plain.namespace, Name: h.Name("plain")}
			quota.Spec.Hard = podsAndCPUs(100_000)
			h.Create(b, f.East.Client, quota)
			h.Eventually(b, func() error {
				if err := h.Read(b.Context(), f.East.Client, quota); err != nil || len(quota.Status.Used) > 0 {
					return err
				}
				return fmt.Errorf("quota %s is not counted yet", quota.Name)
			})
			h.Compare(b, create(b, plain.namespace), create(b, under.Name))
			h.Must(b, f.East.Client.Delete(b.Context(), quota))
		})
	}
}

// BenchmarkBudgetWrites counts the manager's writes at rest, for a pod that fits its namespace's part, and for one that needs a loan.
func BenchmarkBudgetWrites(b *testing.B) {
	f := h.NewAudited(b, 0)
	for _, count := range []int{10, 100} {
		b.Run(fmt.Sprint("namespaces=", count), func(b *testing.B) {
			tenant := h.Tenant("budgeted", nil)
			tenant.Spec.Budget = v1alpha1.AmountsOf(podsAndCPUs(10 * count))
			objects := []client.Object{tenant}
			for range count {
				objects = append(objects, h.Space(tenant, "app"))
			}
			f.Setup(b, objects...)
			f.Settle(b)
			writesFor := func(change func()) float64 {
				writes := f.RecordWrites(b)
				change()
				f.Settle(b)
				return float64(len(writes()))
			}

			var rest, fits, loan float64
			for run := 0; b.Loop(); run++ {
				quota := &corev1.ResourceQuota{Namespace: objects[1+run%count].GetName(), Name: budget.QuotaName}
				h.Must(b, h.Read(b.Context(), f.Hub.Client, quota))
				rest = max(rest, writesFor(func() {}))
				fits = max(fits, writesFor(func() { h.Create(b, f.Hub.Client, unscheduledPod(quota.Namespace, resource.MustParse("100m"))) }))
				loan = max(loan, writesFor(func() {
					h.Create(b, f.Hub.Client, unscheduledPod(quota.Namespace, quota.Spec.Hard[corev1.ResourceRequestsCPU]))
				}))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rest, "writes-at-rest")
			b.ReportMetric(fits, "writes-per-pod")
			b.ReportMetric(loan, "writes-per-loan")
		})
	}
}
