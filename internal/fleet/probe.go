package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/policy"
)

const (
	probeName     = "banyan-probe"
	probeKey      = "banyan.dev/probe"
	probeInterval = 50 * time.Millisecond
)

// policyProbe counts a member's policy writes, and how many of them are known to be in force.
type policyProbe struct {
	// deferred is true while a new connection gathers its first policies for one probe.
	deferred atomic.Bool
	written  atomic.Uint64
	mu       sync.Mutex
	loaded   atomic.Uint64
}

// awaitPolicies returns when the API server has loaded every policy written so far. The server says nothing of
// that, but it loads policies in order: so two more are written, and a dry run is tried until it shows both.
// Callers that wait meanwhile share the next probe.
func (m *Member) awaitPolicies(ctx context.Context) error {
	needed := m.probe.written.Load()
	if m.probe.deferred.Load() || m.probe.loaded.Load() >= needed {
		return nil
	}
	m.probe.mu.Lock()
	defer m.probe.mu.Unlock()
	if m.probe.loaded.Load() >= needed {
		return nil
	}

	covered, nonce := m.probe.written.Load(), rand.Text()
	if _, err := m.sync(ctx, m.generated, Set{Kind: "probe"}, probePolicies(nonce), nil); err != nil {
		return err
	}
	err := wait.PollUntilContextCancel(ctx, probeInterval, false, func(ctx context.Context) (bool, error) {
		refusal := m.Client.Create(ctx, &rbacv1.ClusterRole{Name: probeName}, client.DryRunAll)
		return refusal != nil && strings.Contains(refusal.Error(), nonce+nonce), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server to load its admission policies: %w", err)
	}
	m.probe.loaded.Store(covered)
	return nil
}

// probePolicies refuse the probe with a message that holds the nonce once from each kind of policy.
func probePolicies(nonce string) []client.Object {
	// A server reports only one refusal, and a cluster's own policies are unlikely to mind an empty ClusterRole.
	rule := policy.ClusterScoped(rbacv1.GroupName, []string{"clusterroles"}, policy.Create)
	rule.ResourceNames = []string{probeName}
	match := policy.Match{
		Rules: []admissionv1.NamedRuleWithOperations{rule},
	}
	stamp := policy.Mutating{Name: probeName, Match: match, Patches: []string{policy.SetAnnotation(probeKey, policy.Quote(nonce))}}
	echo := policy.Validating{Name: probeName, Match: match, Validations: []admissionv1.Validation{
		policy.Require("false", fmt.Sprintf(`%q + object.metadata.?annotations[?%q].orValue("")`, nonce, probeKey)),
	}}
	return append(stamp.Bound(), echo.Deny()...)
}
