package hub

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

const (
	// patience is how long work may take before a status says that it is under way. Most ends sooner, for one write less.
	patience = 3 * time.Second
	// maxMessage keeps a condition readable, and under the API's limit.
	maxMessage = 2000
)

// Pass is one reconciliation of one object.
type Pass struct {
	reconciler *reconciler
	key        client.ObjectKey
	touch      touch
}

// After asks for another pass.
func (p *Pass) After(delay time.Duration) { p.reconciler.queue.AddAfter(p.key, delay) }

// Verdict is the reason and message of a Ready condition, which is true for ReasonInForce.
type Verdict struct {
	Reason  string
	Message string
}

// InForce reports whether the verdict is that all is well.
func (v Verdict) InForce() bool { return v.Reason == v1alpha1.ReasonInForce }

// Record sets one of an object's conditions to the verdict.
func (v Verdict) Record(object v1alpha1.Reporter, conditionType string) {
	condition := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, ObservedGeneration: object.GetGeneration(),
		Reason: v.Reason, Message: fmt.Sprintf("%.*s", maxMessage, v.Message),
	}
	if v.InForce() {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&object.CommonStatus().Conditions, condition)
}

// Progress says whether tasks have done, in each of these clusters, all that was asked of them when the object
// was last touched. If they have not, another pass follows when they may have.
func (p *Pass) Progress(clusters []string, tasks func(*tree.Tree, *fleet.Member) []fleet.Task) Verdict {
	h := p.reconciler.hub
	waiter := fleet.Waiter{Key: touched{p.reconciler, p.key}, Wake: func() { p.reconciler.recheck(p.key) }}
	var connecting, unreachable, pending []string
	var failure error
	for _, cluster := range clusters {
		switch member, health := h.Fleet.Member(cluster); {
		case health.Connecting():
			connecting = append(connecting, cluster)
		case !health.Connected():
			unreachable = append(unreachable, cluster)
		case !member.Settled():
			progress := member.Progress(h.Read(func(t *tree.Tree) []fleet.Task { return tasks(t, member) }), p.touch.tick, waiter)
			if progress.Pending {
				pending = append(pending, cluster)
			} else if progress.Err != nil {
				failure = cmp.Or(failure, fmt.Errorf("in cluster %s: %w", cluster, progress.Err))
			}
		}
	}
	switch {
	case len(connecting) > 0:
		return Verdict{v1alpha1.ReasonProgressing, "connecting to " + prose.Named("cluster", connecting)}
	case len(unreachable) > 0:
		return Verdict{v1alpha1.ReasonClusterUnreachable, "cannot reach " + prose.Named("cluster", unreachable)}
	case failure != nil:
		return Verdict{v1alpha1.ReasonApplyFailed, failure.Error()}
	case len(pending) > 0:
		return Verdict{v1alpha1.ReasonProgressing, "waiting for " + prose.Named("cluster", pending)}
	default:
		return Verdict{v1alpha1.ReasonInForce, "in force in " + prose.Named("cluster", clusters)}
	}
}

// SubtreeProgress is Progress for all that a subtree's settings cause.
func (p *Pass) SubtreeProgress(clusters []string, top string) Verdict {
	return p.Progress(clusters, func(t *tree.Tree, member *fleet.Member) []fleet.Task {
		return p.reconciler.hub.SubtreeTasks(t, member, top)
	})
}

// SetReady records a verdict, and reports whether it did. That work is under way is recorded only once it takes long,
// and never over a verdict on the same generation: so neither a restart nor a neighbour's change causes a write.
func (p *Pass) SetReady(object v1alpha1.Reporter, verdict Verdict) bool {
	if verdict.Reason == v1alpha1.ReasonProgressing {
		if current := v1alpha1.Ready(object); current != nil && current.Reason != v1alpha1.ReasonProgressing {
			return false
		}
		if left := patience - time.Since(p.touch.at); left > 0 {
			p.After(left)
			return false
		}
	}
	verdict.Record(object, v1alpha1.ConditionReady)
	return true
}
