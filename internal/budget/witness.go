package budget

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	witnessName = QuotaName + "-witness"
	// witnessFor is how long after a charge a rewrite needs a witness. After that, a count that is lower than the
	// charges is taken to be right: some were for requests that failed later.
	witnessFor      = 15 * time.Second
	witnessInterval = 10 * time.Millisecond
	witnessTimeout  = time.Second
)

var errLagging = errors.New("the quota controller has yet to see all that was charged for")

// witness is nil if the quota controller has seen all that a quota was charged for, so that its next count will
// forget nothing. It has the controller count for a second quota, which limits nothing and is then deleted.
func (s *site) witness(namespace string, q *quota) error {
	witness := &corev1.ResourceQuota{
		Namespace: namespace, Name: witnessName, Labels: map[string]string{v1alpha1.GeneratedLabel: "budget"},
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{}},
	}
	used := amounts{}
	for name, amount := range q.used {
		if amount > 0 {
			used[name], witness.Spec.Hard[name] = amount, resource.MustParse("1E")
		}
	}
	if len(used) == 0 {
		return nil
	}

	ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
	defer cancel()
	// This also removes one that an earlier try has left.
	defer func() { _ = s.member.Client.Delete(ctx, witness) }()
	if s.member.Client.Create(ctx, witness) != nil {
		return errLagging
	}
	counted := func(ctx context.Context) (bool, error) {
		err := s.member.Client.Get(ctx, client.ObjectKeyFromObject(witness), witness)
		return len(witness.Status.Hard) > 0, err
	}
	if wait.PollUntilContextTimeout(ctx, witnessInterval, witnessTimeout, false, counted) != nil || used.exceeds(amountsOf(witness.Status.Used)) {
		return errLagging
	}
	return nil
}

// dismissWitnesses deletes those that a manager left when it died. One that stays limits nothing.
func (s *site) dismissWitnesses() {
	var left corev1.ResourceQuotaList
	if s.member.Client.List(s.ctx, &left, client.MatchingFields{"metadata.name": witnessName}, client.HasLabels{v1alpha1.GeneratedLabel}) == nil {
		for i := range left.Items {
			_ = s.member.Client.Delete(s.ctx, &left.Items[i])
		}
	}
}
