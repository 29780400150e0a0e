package budget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/tree"
)

// settleWithin bounds how long a namespace's task waits, since a revocation may be behind it.
const settleWithin = 5 * time.Second

// limit returns when the budgets above a namespace are in force there, and it has its share of them.
func (k *keeper) limit(ctx context.Context, member *fleet.Member, want *desired.Namespace) error {
	limited := Limited(want.Path)
	names := quotaNames(limited, want.Existing)
	k.mu.Lock()
	s := k.sites[member.Name]
	if s == nil || s.member != member {
		k.mu.Unlock()
		return unfinished(want.Name)
	}
	var current *quota
	if a := s.accounts[want.Name]; a != nil && a.hasQuota() {
		current = a.quota
	} else if a != nil && len(limited) == 0 && a.aim == nil {
		delete(s.accounts, want.Name)
	}
	k.mu.Unlock()

	if len(names) == 0 && current != nil {
		if _, err := current.write(ctx, member.Client, want.Name, remove, nil); err != nil {
			return err
		}
	}
	if len(limited) == 0 || want.Existing.Warn() {
		return nil
	}
	// In a namespace that takes pods already, a quota must not come before the defaults that it needs.
	if want.Existing.Open() && slices.ContainsFunc(names, func(name corev1.ResourceName) bool { return current == nil || !current.spec.has(name) }) {
		set := fleet.Set{Kind: fleet.NamespaceTask, Name: want.Name, Part: fleet.LastingPart}
		if err := member.SyncKeeping(ctx, set, defaults(want), func(client.ObjectKey) bool { return true }); err != nil {
			return err
		}
	}
	closed, err := s.await(ctx, want.Existing, names)
	want.Closed = cmp.Or(want.Closed, closed)
	return err
}

func (s *site) await(ctx context.Context, namespace *tree.Namespace, names []corev1.ResourceName) (closed string, err error) {
	k := s.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, settleWithin)
	defer cancel()
	a, epoch := s.account(namespace.Name), k.epoch
	if !slices.Equal(a.prepared, names) {
		a.prepared, a.standing.unsettledSince = names, time.Now()
	}
	for asked := false; ; asked = true {
		st := &a.standing
		current := st.epoch >= epoch && st.namespace.Tenant() == namespace.Tenant() && !st.namespace.Warn()
		late := ctx.Err() != nil || (current && time.Since(st.unsettledSince) > settleWithin)
		if current && (st.settled || (late && st.inForce)) {
			return a.closed, nil
		}
		if !asked {
			k.ask(namespace.Tenant(), 0)
		}
		if late {
			st.overdue = true
			return "", cmp.Or(a.failure, unfinished(namespace.Name))
		}
		k.awaitPass(ctx)
	}
}

// unfinished is a conflict, after which a task has neither failed nor finished.
func unfinished(namespace string) error {
	return apierrors.NewConflict(corev1.Resource("namespaces"), namespace, errors.New("its budgets are not in force yet"))
}
