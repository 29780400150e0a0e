//go:build faults

package faults

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/sandbox"
)

const sampleInterval = 150 * time.Millisecond

type place struct {
	site      *sandbox.Cluster
	namespace string
}

// A holding is one version of one quota, in thousandths of a core.
type holding struct {
	version                string
	lasting, inForce, used int64
}

type holdings map[place]holding

func (all holdings) total() (sum int64) {
	for _, one := range all {
		sum += max(one.lasting, one.inForce, one.used)
	}
	return sum
}

func (all holdings) String() string {
	var text strings.Builder
	for at, one := range all {
		fmt.Fprintf(&text, "\n%s/%s: %+v", at.site.Name, at.namespace, one)
	}
	return text.String()
}

// quotas reads the company's quotas of one name, in all its clusters.
func (w *world) quotas(ctx context.Context, name string) (holdings, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	cpuOf := func(list corev1.ResourceList) int64 { return list.Name(corev1.ResourceRequestsCPU, "").MilliValue() }
	all := holdings{}
	for _, site := range w.sites {
		var list corev1.ResourceQuotaList
		if err := w.admins[site].List(ctx, &list, client.MatchingFields{"metadata.name": name}); err != nil {
			return nil, err
		}
		for _, quota := range list.Items {
			if strings.HasPrefix(quota.Namespace, w.root.Name+"-") {
				all[place{site, quota.Namespace}] = holding{quota.ResourceVersion, cpuOf(quota.Spec.Hard), cpuOf(quota.Status.Hard), cpuOf(quota.Status.Used)}
			}
		}
	}
	return all, nil
}

// overspent returns the quotas if at one instant they allow more than the budget. A cluster that is down hides that.
func (w *world) overspent(ctx context.Context) holdings {
	first, err := w.quotas(ctx, budget.QuotaName)
	if err != nil || first.total() <= cores*1000 {
		return nil
	}
	usable := maps.Clone(first)
	for at := range first {
		var namespace corev1.Namespace
		if w.admins[at.site].Get(ctx, client.ObjectKey{Name: at.namespace}, &namespace) != nil || namespace.DeletionTimestamp != nil {
			delete(usable, at)
		}
	}
	// The clusters are read one after the other. Quotas that are the same twice were all there at once.
	second, _ := w.quotas(ctx, budget.QuotaName)
	maps.DeleteFunc(usable, func(at place, one holding) bool { return second[at] != one })
	if usable.total() <= cores*1000 {
		return nil
	}
	return usable
}

// watchBudget fails the test if the quotas ever allow more than the budget.
func (w *world) watchBudget() {
	w.stopWatching = repeat(w.t, sampleInterval, func(ctx context.Context) error {
		if found := w.overspent(ctx); found != nil {
			return fmt.Errorf("the quotas allow %dm of a budget of %d: %s", found.total(), cores, found)
		}
		return nil
	})
}

// compareQuotas is nil if every namespace has its quota, and all of the budget is handed out for good.
func (w *world) compareQuotas() error {
	if left, err := w.quotas(w.t.Context(), budget.QuotaName+"-witness"); err != nil || len(left) > 0 {
		return fmt.Errorf("witnesses are left (%v): %s", err, left) //nolint:errorlint // It may be nil.
	}
	all, err := w.quotas(w.t.Context(), budget.QuotaName)
	if err != nil {
		return err
	}
	maps.DeleteFunc(all, func(at place, one holding) bool {
		return w.Namespaces[at.namespace] == "" || one.lasting != one.inForce
	})
	if len(all) != len(w.Namespaces)*len(w.sites) || all.total() != cores*1000 {
		return fmt.Errorf("the quotas at rest hold %dm of a budget of %d: %s", all.total(), cores, all)
	}
	return nil
}
