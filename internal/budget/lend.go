package budget

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

const (
	// lendTimeout is the longest that a request waits for a manager that does not answer.
	lendTimeout = 3 * time.Second
	lendWithin  = lendTimeout - 300*time.Millisecond
	// The API server's cache of quotas may be behind the manager's watch, and further the slower a loan was.
	minCacheLag = 20 * time.Millisecond
	maxCacheLag = 250 * time.Millisecond
	// A claim keeps its room until it is charged for, or this long. A dry run is never charged for.
	claimLasts       = time.Second
	dryRunClaimLasts = 50 * time.Millisecond
)

// A lender answers one cluster's API server. It never enforces: whatever it lets by still meets the quota.
type lender struct {
	keeper  *keeper
	cluster string
}

func (l lender) Handle(ctx context.Context, request admission.Request) admission.Response {
	kind := schema.GroupResource{Group: request.Resource.Group, Resource: request.Resource.Resource}
	var refusal error
	if kind == corev1.Resource("namespaces") {
		refusal = l.checkNamespace(request.Object.Raw)
	} else if charge, err := chargeFor(kind, request.OldObject.Raw, request.Object.Raw); err == nil {
		// A dry run is lent to as well, or tools that try one first would never get to the real request.
		lasts := claimLasts
		if ptr.Deref(request.DryRun, false) {
			lasts = dryRunClaimLasts
		}
		refusal = l.lend(ctx, request.Namespace, &claim{amounts: charge, lasts: lasts})
	}
	if refusal != nil {
		return admission.Denied(refusal.Error())
	}
	return admission.Allowed("")
}

func (l lender) checkNamespace(object []byte) error {
	var namespace metav1.PartialObjectMetadata
	known := census{l.keeper.hub.Fleet}
	// The API server has yet to notice a name that exists, and tools rely on its saying so.
	if json.Unmarshal(object, &namespace) != nil || known.Named(l.cluster, namespace.Name) != nil || tree.NamespaceOf(&namespace).Warn() {
		return nil //nolint:nilerr // The namespace's own task judges it again.
	}
	return l.keeper.hub.Read(func(t *tree.Tree) error { return CheckNamespace(t, namespace.Labels[v1alpha1.TenantLabel], known) })
}

// lend returns when the namespace's quota has room for a claim, when it is clear that a budget has none, or when time is up.
func (l lender) lend(ctx context.Context, namespace string, c *claim) error {
	a, answer := l.file(namespace, c)
	if answer == nil {
		return nil
	}
	began := time.Now()
	select {
	case refusal := <-answer:
		if refusal == nil {
			time.Sleep(min(minCacheLag+time.Since(began)/2, maxCacheLag))
		}
		return refusal
	case <-time.After(lendWithin):
	case <-ctx.Done():
	}
	l.keeper.mu.Lock()
	defer l.keeper.mu.Unlock()
	a.claims = slices.DeleteFunc(a.claims, func(other *claim) bool { return other == c })
	return nil
}

// file returns no channel for a claim that has nothing to wait for.
func (l lender) file(namespace string, c *claim) (*account, <-chan error) {
	l.keeper.mu.Lock()
	defer l.keeper.mu.Unlock()
	s := l.keeper.sites[l.cluster]
	if !s.ready() || s.accounts[namespace] == nil || !s.accounts[namespace].hasQuota() {
		return nil, nil
	}
	a, now := s.accounts[namespace], time.Now()
	maps.DeleteFunc(c.amounts, func(name corev1.ResourceName, count int64) bool { return count == 0 || !a.quota.spec.has(name) })
	if len(c.amounts) == 0 {
		return nil, nil
	}
	if a.expireClaims(now); a.admits(c.amounts) {
		c.letBy(now)
	} else {
		c.answer = make(chan error, 1)
		s.ask(namespace, 0)
	}
	a.claims = append(a.claims, c)
	return a, c.answer
}
