//go:build node

package node

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manager"
	h "banyan.dev/banyan/test/harness"
)

var inSystem = client.InNamespace(v1alpha1.SystemNamespace)

// takesTenants is nil if the fail-closed webhook answers.
func (s *site) takesTenants(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return s.Hub.Client.Create(ctx, h.Tenant("probe", nil), client.DryRunAll)
}

// admitsPods is nil if an app's developer could start another pod.
func (s *site) admitsPods(ctx context.Context, a *app) error {
	return a.developer.In(s.Hub).Create(ctx, h.Pod(a.claim.Namespace), client.DryRunAll)
}

// leader waits until there are two ready replicas, of which one is labelled and answers.
func (s *site) leader(t *testing.T) corev1.Pod {
	t.Helper()
	var leaders []corev1.Pod
	h.Eventually(t, func() error {
		ready := slices.DeleteFunc(s.pods(t, inSystem), func(pod corev1.Pod) bool {
			return len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready
		})
		if leaders = s.pods(t, inSystem, client.HasLabels{manager.LeaderLabel}); len(ready) != 2 || len(leaders) != 1 {
			return fmt.Errorf("%d replicas are ready, and %d lead", len(ready), len(leaders))
		}
		return s.takesTenants(t.Context())
	})
	return leaders[0]
}

// A tally is how a request fared that was sent again and again.
type tally struct {
	sent          int
	failures      []error
	longestOutage time.Duration
}

// repeat sends a request until the function returned is called.
func repeat(t *testing.T, send func(context.Context) error) (stop func() tally) {
	running, cancel := context.WithCancel(t.Context())
	done := make(chan tally, 1)
	go func() {
		var result tally
		var failingSince time.Time
		wait.UntilWithContext(running, func(context.Context) {
			start, err := time.Now(), send(t.Context())
			if result.sent++; err == nil {
				failingSince = time.Time{}
				return
			} else if failingSince.IsZero() {
				failingSince = start
			}
			result.failures, result.longestOutage = append(result.failures, err), max(result.longestOutage, time.Since(failingSince))
		}, 50*time.Millisecond)
		done <- result
	}()
	return func() tally {
		cancel()
		return <-done
	}
}

// underTraffic fails if, during a change of leader, an app or a tenant who deploys loses a request.
func (s *site) underTraffic(t *testing.T, c company, change func()) {
	t.Helper()
	visits := repeat(t, func(ctx context.Context) error {
		_, err := c.shop.visit(ctx, "whoami")
		return err
	})
	deploys := repeat(t, func(ctx context.Context) error { return s.admitsPods(ctx, c.shop) })
	tenants := repeat(t, s.takesTenants)
	change()
	s.leader(t)
	for what, result := range map[string]tally{"visits": visits(), "new pods": deploys()} {
		if t.Logf("%d %s", result.sent, what); result.sent == 0 || len(result.failures) > 0 {
			t.Errorf("%d of %d %s failed: %v", len(result.failures), result.sent, what, result.failures)
		}
	}
	t.Logf("the webhook was shut for at most %s", tenants().longestOutage.Round(100*time.Millisecond))
}

func (s *site) awaitSuccessor(t *testing.T, former corev1.Pod) {
	t.Helper()
	h.Eventually(t, func() error {
		if leaders := s.pods(t, inSystem, client.HasLabels{manager.LeaderLabel}); len(leaders) != 1 || leaders[0].Name == former.Name {
			return fmt.Errorf("nobody has taken over from %s", former.Name)
		}
		return s.takesTenants(t.Context())
	})
}

func eviction(t *testing.T, s *site, c company) {
	leader := s.leader(t)
	standby := slices.DeleteFunc(s.pods(t, inSystem), func(pod corev1.Pod) bool { return pod.Name == leader.Name })[0]
	evict := func(pod *corev1.Pod) error {
		return s.Hub.Client.SubResource("eviction").Create(t.Context(), pod, &policyv1.Eviction{})
	}
	s.underTraffic(t, c, func() {
		h.Must(t, evict(&leader))
		if err := evict(&standby); !apierrors.IsTooManyRequests(err) {
			t.Errorf("want the disruption budget to keep the other replica, got %v", err)
		}
		s.awaitSuccessor(t, leader)
	})
}

// A leader that hangs gives up neither its lease nor its label, like one whose node is lost.
func hang(t *testing.T, s *site, c company) {
	leader := s.leader(t)
	process := processOf(t, leader)
	s.underTraffic(t, c, func() {
		h.Must(t, syscall.Kill(process, syscall.SIGSTOP))
		s.awaitSuccessor(t, leader)
		// The liveness probe may have ended it already.
		_ = syscall.Kill(process, syscall.SIGCONT)
	})
	// It finds that it has lost the lease, and starts again as the standby.
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), s.Hub.Client, &leader); err != nil || leader.Status.ContainerStatuses[0].RestartCount > 0 {
			return err
		}
		return fmt.Errorf("%s still runs as it did", leader.Name)
	})
	if s.leader(t).Name == leader.Name {
		t.Errorf("%s leads again", leader.Name)
	}
}

// processOf looks only in the suite's own PID namespace.
func processOf(t *testing.T, replica corev1.Pod) int {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	h.Must(t, err)
	for _, file := range files {
		if command, _ := os.ReadFile(file); bytes.Contains(command, []byte("--pod="+replica.Name)) {
			process, err := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			h.Must(t, err)
			return process
		}
	}
	t.Fatalf("pod %s has no process", replica.Name)
	return 0
}

func upgrade(t *testing.T, s *site, c company) {
	handovers := func() int32 {
		lease := &coordinationv1.Lease{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.ManagerServiceAccount}
		h.Must(t, h.Read(t.Context(), s.Hub.Client, lease))
		return *lease.Spec.LeaseTransitions
	}
	former, before, pod := s.leader(t), handovers(), s.podOf(t, c.shop)
	s.underTraffic(t, c, func() {
		s.helm(t, "upgrade", "--reset-then-reuse-values", "--set=image.tag=new,console.enabled=true,console.tokenSignIn=true,console.url=https://"+consoleHost)
		// With no pause and no second try, but no deadline either: the new leader is at its busiest.
		h.Must(t, s.Hub.Client.Create(t.Context(), h.Tenant("probe", nil), client.DryRunAll))
		s.awaitSuccessor(t, former)
		// The new leader has been through everything once it has carried out a change.
		s.Setup(t, h.Space(c.shop.tenant, "after-upgrade"))
	})

	if image := s.leader(t).Spec.Containers[0].Image; image != managerRepository+":new" {
		t.Errorf("the leader runs %s", image)
	}
	if count := handovers() - before; count != 1 {
		t.Errorf("the lease changed hands %d times, want once", count)
	}
	if now := s.podOf(t, c.shop); now.UID != pod.UID || now.Status.ContainerStatuses[0].RestartCount > 0 {
		t.Errorf("the app was restarted: %s is now %s", pod.Name, now.Name)
	}
}

func coldStart(t *testing.T, s *site, c company) {
	s.powerCycle(t, c, func() {})
}

// As when a cloud stops a cluster and starts it again: the node must register, and every pod must be created, while
// the fail-closed webhook has nowhere to run.
func coldStartWithANewNode(t *testing.T, s *site, c company) {
	s.powerCycle(t, c, func() {
		before := s.pods(t)
		h.Must(t, s.Hub.Client.Delete(t.Context(), theNode()))
		for _, pod := range before {
			h.Must(t, s.Hub.Client.Delete(t.Context(), &pod, client.GracePeriodSeconds(0)))
		}
		h.Eventually(t, func() error {
			if created := len(s.pods(t)); created != len(before) {
				return fmt.Errorf("%d of %d pods have been created again", created, len(before))
			}
			return nil
		})
		h.Create(t, s.Hub.Client, h.Namespace(nil, "network-plugin"))
	})
}

// powerCycle stops the node and the control plane, and calls a function while only the control plane is back.
func (s *site) powerCycle(t *testing.T, c company, meanwhile func()) {
	s.cutPower(t)
	s.Hub.Stop()
	h.Must(t, s.Hub.Start(t.Context()))
	if s.takesTenants(t.Context()) == nil {
		t.Fatal("a Tenant was let in with the webhook down")
	}
	meanwhile()

	start := time.Now()
	s.boot(t)
	appsAnswer(t, s, c)
	s.leader(t)
	t.Logf("the apps and the webhook answered %s after the node's start", time.Since(start).Round(time.Second))
	tenantsAreApart(t, s, c)
	s.Setup(t, h.Space(c.bank.tenant, "after-cold-start"))
}
