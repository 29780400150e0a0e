package budget

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
)

const (
	generatedAs = "budget." + fleet.LastingPart
	// recounting is a key in status.hard while a quota is frozen. The quota controller's next count removes it.
	recounting corev1.ResourceName = "budget.banyan.dev/recounting"
	// touched is a key in spec.hard for a moment, since only a change there causes a count.
	touched corev1.ResourceName = "budget.banyan.dev/touched"
)

// A quota is what is remembered of one version of a namespace's ResourceQuota. It is never changed.
type quota struct {
	uid     types.UID
	version string
	// Admission goes by status alone. Whenever the quota controller counts use, it sets status to spec.
	spec, status, used amounts
	// scoped marks someone else's quota of this name, which counts only some objects and cannot be changed to count all.
	scoped   bool
	labelled bool
}

func quotaOf(object client.Object) *quota {
	q := object.(*corev1.ResourceQuota)
	return &quota{
		uid: q.UID, version: q.ResourceVersion,
		spec: amountsOf(q.Spec.Hard), status: amountsOf(q.Status.Hard), used: amountsOf(q.Status.Used),
		scoped:   len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil,
		labelled: q.Labels[v1alpha1.GeneratedLabel] == generatedAs,
	}
}

func (q *quota) frozen() bool { return q.status.has(recounting) }

// hard is the highest limit that is in force, or that the next count would put in force.
func (q *quota) hard(name corev1.ResourceName) int64 { return max(q.spec[name], q.status[name]) }

// seeded returns the use with a zero for each kind that the quota controller does not know yet. It would not come
// back to the quota when the kind's CRD arrives, and admission refuses what has no count.
func (q *quota) seeded() amounts {
	used := amounts{}
	maps.Copy(used, q.used)
	for name := range q.spec {
		if strings.HasPrefix(string(name), countPrefix) && q.status.has(name) && !used.has(name) {
			used[name] = 0
		}
	}
	return used
}

// A change is one way to write a quota.
type change int

const (
	noChange change = iota
	// create makes a quota, which is in force once its use has been counted.
	create
	// adjust writes only status.hard. It is in force at once, causes no count, and lasts until the next one.
	adjust
	// rewrite writes spec.hard, which lasts. It causes a count, and a count forgets the charges of objects that the
	// quota controller has yet to see: so it is only for a calm quota, which is frozen first.
	rewrite
	remove
)

// write makes a change on condition that the quota is still this version, and returns the quota as it leaves it.
func (q *quota) write(ctx context.Context, c client.Client, namespace string, how change, hard amounts) (*quota, error) {
	object := &corev1.ResourceQuota{
		Namespace: namespace, Name: QuotaName, Labels: map[string]string{v1alpha1.GeneratedLabel: generatedAs},
	}
	var err error
	switch how {
	case create:
		object.Spec.Hard = hard.list()
		err = c.Create(ctx, object)
	case adjust:
		object.ResourceVersion = q.version
		object.Status = corev1.ResourceQuotaStatus{Hard: hard.list(), Used: q.seeded().list()}
		err = c.Status().Update(ctx, object)
	case rewrite:
		object.ResourceVersion, object.Spec.Hard = q.version, hard.list()
		if maps.Equal(q.spec, hard) {
			object.Spec.Hard[touched] = resource.Quantity{}
		}
		err = c.Update(ctx, object)
	case remove:
		return nil, client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: &q.uid}))
	}
	if err != nil {
		return nil, err
	}
	return quotaOf(object), nil
}

// refused reports whether a write is known to have had no effect. After any other error it may still take one.
func refused(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.Status().Code < http.StatusInternalServerError
}
