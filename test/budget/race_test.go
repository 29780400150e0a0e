package budget

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "banyan.dev/banyan/test/harness"
)

const (
	racers   = 16
	demanded = 300
	budgeted = 100
)

func TestRaceForABudget(t *testing.T) {
	demands := []struct {
		name string
		race func(*testing.T, []place)
	}{
		{"spread", racePods},
		{"in one namespace", func(t *testing.T, places []place) { racePods(t, places[3:4]) }},
		{"from Deployments", raceDeployments},
		{"from one Deployment", func(t *testing.T, places []place) { raceDeployments(t, places[3:4]) }},
	}
	for _, demand := range demands {
		t.Run(demand.name, func(t *testing.T) {
			t.Parallel()
			c := newCompany(t, fmt.Sprint("pods=", budgeted))
			places := c.places(c.child(c.root, ""), c.alternating(10)...)
			var mostPods, mostHeld int
			var slowest time.Duration
			for range *races {
				atRest(t, corev1.ResourcePods, budgeted, places...)
				held := watchHeld(t, places)
				slowest = max(slowest, h.Timed(func() { demand.race(t, places) }))
				// Loans are made to last, and use counted again, while the demand is still there.
				atRest(t, corev1.ResourcePods, budgeted, places...)
				places[0].overBudget(t, places[0].pod(""), c.root.Name, "budget of 100")
				// No pod has been deleted, so there never were more.
				mostPods, mostHeld = max(mostPods, countPods(t, places...)), max(mostHeld, held())
				empty(t, places)
			}
			t.Logf("the worst of %d runs: %d pods, %d held, %s until the budget was full", *races, mostPods, mostHeld, slowest.Round(time.Millisecond))
			if mostPods != budgeted || mostHeld > budgeted {
				t.Errorf("want %d pods and no more held", budgeted)
			}
		})
	}
}

// racePods returns when the budget is full.
func racePods(t *testing.T, places []place) {
	pending := make([]*corev1.Pod, demanded)
	for i := range pending {
		pending[i] = places[i%len(places)].pod("")
	}
	var made atomic.Int64
	h.Eventually(t, func() error {
		var next atomic.Int64
		var clients sync.WaitGroup
		for range racers {
			clients.Go(func() {
				for i := next.Add(1) - 1; i < demanded; i = next.Add(1) - 1 {
					if pending[i] == nil {
						continue
					}
					if err := places[int(i)%len(places)].Create(t.Context(), pending[i]); err == nil {
						pending[i] = nil
						made.Add(1)
					} else if h.IsRefusal(err, "quota") != nil && !apierrors.IsConflict(err) {
						t.Error(err)
					}
				}
			})
		}
		if clients.Wait(); made.Load() < budgeted {
			return fmt.Errorf("only %d pods were admitted", made.Load())
		}
		return nil
	})
}

func (p place) deployment(replicas int, requests string) *appsv1.Deployment {
	name := h.Name("app")
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		Namespace: p.name, Name: name,
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: p.pod(requests).Spec},
		},
	}
}

func raceDeployments(t *testing.T, places []place) {
	for _, p := range places {
		h.Create(t, p, p.deployment(demanded/len(places), ""))
	}
	awaitUse(t, budgeted, places...)
	h.Eventually(t, func() error {
		if count := countPods(t, places...); count < budgeted {
			return fmt.Errorf("only %d pods were made", count)
		}
		return nil
	})
}

// awaitUse waits until the quotas have counted this many pods.
func awaitUse(t *testing.T, pods int64, places ...place) {
	t.Helper()
	h.Eventually(t, func() error {
		var sum int64
		for _, p := range places {
			quota, err := p.quota()
			if err != nil {
				return err
			}
			sum += quota.Status.Used.Pods().Value()
		}
		if sum != pods {
			return fmt.Errorf("the quotas count %d pods, want %d", sum, pods)
		}
		return nil
	})
}

func empty(t *testing.T, places []place) {
	for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}} {
		for _, p := range places {
			h.Must(t, p.DeleteAllOf(t.Context(), kind, client.InNamespace(p.name)))
		}
	}
	awaitUse(t, 0, places...)
}

// watchHeld samples the pods that quotas hold until its result is called, which gives the most that it saw.
// Clusters cannot be read at one instant, so a sample counts only the quotas that were the same in the one before.
func watchHeld(t *testing.T, places []place) func() int {
	ctx, stop := context.WithCancel(t.Context())
	most, versions := make(chan int, 1), make([]string, len(places))
	go func() {
		var peak int64
		wait.UntilWithContext(ctx, func(context.Context) {
			var sum int64
			for i, p := range places {
				quota, err := p.quota()
				if err == nil && quota.ResourceVersion == versions[i] {
					sum += max(quota.Spec.Hard.Pods().Value(), quota.Status.Hard.Pods().Value(), quota.Status.Used.Pods().Value())
				}
				versions[i] = quota.ResourceVersion
			}
			peak = max(peak, sum)
		}, 20*time.Millisecond)
		most <- int(peak)
	}()
	return func() int {
		stop()
		return <-most
	}
}

func TestTwoNamespacesScaleAtOnceToExactlyTheBudget(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "pods=10")
	places := c.places(c.root, c.East, c.East)
	for _, p := range places {
		h.Create(t, p, p.deployment(10, ""))
	}
	awaitUse(t, 10, places...)
	atRest(t, corev1.ResourcePods, 10, places...)
	c.reports(c.root, corev1.ResourcePods, "10/10 east=10 tightest="+c.root.Name)
	if count := countPods(t, places...); count != 10 {
		t.Errorf("%d pods run", count)
	}
}

func TestOneLargeRequestSucceedsAtTheFirstTry(t *testing.T) {
	c := newCompany(t, "requests.cpu=100")
	places := c.places(c.root, c.alternating(20)...)
	var failures int
	var slowest time.Duration
	for run := range *loans {
		// Idle: every namespace has some of the room, and none has the 90.
		h.Eventually(t, func() error {
			for _, p := range places {
				if quota, err := p.quota(); err != nil || quota.Spec.Hard.Name(corev1.ResourceRequestsCPU, "").MilliValue() < 1000 {
					return fmt.Errorf("%s has %v: %w", p.name, quota.Spec.Hard, err)
				}
			}
			return nil
		})
		atRest(t, corev1.ResourceRequestsCPU, 100, places...)
		p := places[run*7%len(places)]
		pod := p.pod("cpu=90")
		var err error
		if slowest = max(slowest, h.Timed(func() { err = p.Create(t.Context(), pod) })); err != nil {
			failures++
			t.Log(err)
			continue
		}
		h.Must(t, p.Delete(t.Context(), pod))
	}
	t.Logf("%d of %d succeeded at the first try, the slowest in %s", *loans-failures, *loans, slowest.Round(time.Millisecond))
	if failures > *loans/100 {
		t.Error("want 99 in 100")
	}
}

func TestALargePodOfADeploymentGetsRoomWithoutTheWebhook(t *testing.T) {
	t.Parallel()
	c := newCompany(t, "requests.cpu=100 pods=8")
	places := c.places(c.root, c.alternating(4)...)
	h.Create(t, places[3], places[3].deployment(1, "cpu=90"))
	awaitUse(t, 1, places[3])
}
