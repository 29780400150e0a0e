package budget

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

func TestANewNamespacesFirstQuota(t *testing.T) {
	pods := func(count int64) amounts { return amounts{corev1.ResourcePods: count} }
	for name, test := range map[string]struct {
		state    string
		free     int64
		recorded bool
		waited   time.Duration
		want     amounts
	}{
		"has its share if that is free and on record": {free: 10, recorded: true, want: pods(10)},
		"waits for room that another still holds":     {free: 4, recorded: true},
		"waits for the hub's record":                  {free: 10},
		"has no room once the wait is over":           {free: 10, waited: shareWithin, want: pods(0)},
		"comes at once where pods are admitted":       {state: v1alpha1.StateOpen, free: 4, recorded: true, want: pods(0)},
	} {
		now, names := time.Now(), []corev1.ResourceName{corev1.ResourcePods}
		st := &stake{
			namespace: &tree.Namespace{Labels: map[string]string{v1alpha1.StateLabel: test.state}},
			account:   &account{prepared: names, standing: standing{unsettledSince: now.Add(-test.waited)}},
			governed:  true, names: names, target: pods(10), next: pods(test.free),
		}
		if got, _ := st.limits(test.recorded, now); !maps.Equal(got, test.want) {
			t.Errorf("it %s: got %v, want %v", name, got, test.want)
		}
	}
}
