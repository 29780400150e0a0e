// Package budget tests budgets on real API servers: the hub and one member.
package budget

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

var (
	races = flag.Int("races", 1, "how often each race for a budget is run")
	loans = flag.Int("loans", 3, "how often the large request is made")
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// quantities reads "pods=10 requests.cpu=500m".
func quantities(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(value)
	}
	return list
}

func amounts(text string) v1alpha1.Amounts { return v1alpha1.AmountsOf(quantities(text)) }

func tenant(name string, parent *v1alpha1.Tenant, limits string) *v1alpha1.Tenant {
	tenant := h.Tenant(name, parent)
	tenant.Spec.Budget = amounts(limits)
	return tenant
}

// A company is a root with a budget, and its owner.
type company struct {
	*h.Fleet
	t     *testing.T
	root  *v1alpha1.Tenant
	owner *h.User
}

func newCompany(t *testing.T, limits string) *company {
	t.Helper()
	c := &company{Fleet: h.Shared(t), t: t, root: tenant("company", nil, limits), owner: h.NewUser(t, "owner")}
	c.Setup(t, c.root, h.Grant(c.root, "owner", c.owner.Subject()))
	return c
}

func (c *company) child(parent *v1alpha1.Tenant, limits string) *v1alpha1.Tenant {
	c.t.Helper()
	child := tenant("team", parent, limits)
	h.Create(c.t, c.owner.In(c.Hub), child)
	c.Ready(c.t, child)
	return child
}

// A place is one namespace in one cluster, with its owner's client.
type place struct {
	client.Client
	cluster *sandbox.Cluster
	name    string
}

// places makes a Space in each of these clusters.
func (c *company) places(of *v1alpha1.Tenant, clusters ...*sandbox.Cluster) []place {
	c.t.Helper()
	var spaces []client.Object
	for _, cluster := range clusters {
		spaces = append(spaces, h.Space(of, "app", cluster.Name))
	}
	c.Setup(c.t, spaces...)
	places := make([]place, len(clusters))
	for i, cluster := range clusters {
		places[i] = c.enter(cluster, spaces[i].GetName())
	}
	return places
}

func (c *company) place(of *v1alpha1.Tenant, cluster *sandbox.Cluster) place {
	c.t.Helper()
	return c.places(of, cluster)[0]
}

// enter waits for the owner's rights, and for the ServiceAccount without which Kubernetes takes no pod.
func (c *company) enter(cluster *sandbox.Cluster, namespace string) place {
	c.t.Helper()
	p := place{c.owner.In(cluster), cluster, namespace}
	h.Eventually(c.t, func() error {
		return p.Get(c.t.Context(), client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
	})
	return p
}

func (c *company) alternating(count int) []*sandbox.Cluster {
	return slices.Repeat([]*sandbox.Cluster{c.Hub, c.East}, count/2)
}

func (c *company) setBudget(of *v1alpha1.Tenant, limits string) {
	c.t.Helper()
	h.Must(c.t, h.Edit(c.t.Context(), c.Hub.Client, of, func() { of.Spec.Budget = amounts(limits) }))
	c.Ready(c.t, of)
}

// pod is never scheduled, which spares the machine and lets it be deleted at once.
func (p place) pod(requests string) *corev1.Pod {
	pod := h.Pod(p.name)
	pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/test"}}
	pod.Spec.Containers[0].Resources.Requests = quantities(requests)
	return pod
}

func (p place) run(requests string) error { return p.Create(context.Background(), p.pod(requests)) }

// fill makes pods that all fit, trying again where room is still on its way.
func (p place) fill(t *testing.T, count int, requests string) {
	t.Helper()
	for range count {
		h.Eventually(t, func() error { return p.run(requests) })
	}
}

// overBudget ends the test as soon as a request is admitted, and waits for a refusal with all these parts.
// They are the lender's words, and it fails open: when it is slow, the quota refuses in its own.
func (p place) overBudget(t *testing.T, object client.Object, parts ...string) {
	t.Helper()
	h.Eventually(t, func() error {
		err := p.Create(t.Context(), object)
		h.Refused(t, err, "exceeded quota")
		return h.IsRefusal(err, parts...)
	})
}

func (p place) quota() (*corev1.ResourceQuota, error) {
	quota := &corev1.ResourceQuota{}
	return quota, p.cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: p.name, Name: budget.QuotaName}, quota)
}

func countPods(t *testing.T, places ...place) (count int) {
	t.Helper()
	for _, p := range places {
		var pods corev1.PodList
		h.Must(t, p.cluster.Client.List(context.Background(), &pods, client.InNamespace(p.name)))
		count += len(pods.Items)
	}
	return count
}

// atRest waits until the quotas' lasting limits are in force and add up to this much.
func atRest(t *testing.T, name corev1.ResourceName, total int64, places ...place) {
	t.Helper()
	h.Eventually(t, func() error {
		var sum int64
		for _, p := range places {
			quota, err := p.quota()
			if err != nil {
				return err
			}
			spec, status := quota.Spec.Hard[name], quota.Status.Hard[name]
			if spec.Cmp(status) != 0 || len(quota.Spec.Hard) != len(quota.Status.Hard) {
				return fmt.Errorf("%s has %v in force and %v to last", p.name, quota.Status.Hard, quota.Spec.Hard)
			}
			sum += spec.MilliValue()
		}
		if sum != total*1000 {
			return fmt.Errorf("the quotas hold %dm %s, want %d", sum, name, total)
		}
		return nil
	})
}

// reports waits until a tenant's status of a resource reads like "3/10 east=1 hub=2 tightest=company-1".
func (c *company) reports(of *v1alpha1.Tenant, name corev1.ResourceName, want string) {
	c.t.Helper()
	h.Eventually(c.t, func() error {
		if err := h.Read(c.t.Context(), c.owner.In(c.Hub), of); err != nil {
			return err
		}
		got := ""
		for _, use := range of.Status.Budget {
			if use.Resource != name {
				continue
			}
			if got = use.Used.String(); use.Limit != nil {
				got += "/" + use.Limit.String()
			}
			for _, cluster := range use.Clusters {
				if got += " " + cluster.Name + "=" + cluster.Used.String(); cluster.Unreachable {
					got += "?"
				}
			}
			got += " tightest=" + use.Tightest.Tenant
		}
		if got != want {
			return fmt.Errorf("tenant %s reports %q of %s, want %q", of.Name, got, name, want)
		}
		return nil
	})
}

func (c *company) says(of *v1alpha1.Tenant, reason, part string) {
	c.t.Helper()
	h.Eventually(c.t, func() error {
		if err := h.Read(c.t.Context(), c.Hub.Client, of); err != nil {
			return err
		}
		if got := meta.FindStatusCondition(of.Status.Conditions, v1alpha1.ConditionOverBudget); got == nil || got.Reason != reason || !strings.Contains(got.Message, part) {
			return fmt.Errorf("tenant %s: want %s %q, got %v", of.Name, reason, part, got)
		}
		return nil
	})
}
