package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// Limited returns the resources that some budget on a path limits, by their canonical names, sorted.
func Limited(path tree.Path) []corev1.ResourceName {
	var names []corev1.ResourceName
	for _, tenant := range path {
		for name := range tenant.Spec.Budget {
			names = append(names, Canonical(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// quotaNames returns those of the limited resources that a namespace's quota has.
func quotaNames(limited []corev1.ResourceName, namespace *tree.Namespace) []corev1.ResourceName {
	if namespace.Warn() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(limited), func(name corev1.ResourceName) bool { return name == v1alpha1.ResourceNamespaces })
}

// CheckTenant refuses a budget that no quota could hold, or that is larger than an ancestor's.
// Before is nil for a new tenant.
func CheckTenant(t *tree.Tree, before, after *v1alpha1.Tenant) error {
	if err := cmp.Or(checkAmounts("spec.budget", after.Spec.Budget), checkDefaults(after.Spec.ContainerDefaults)); err != nil {
		return fmt.Errorf("tenant %q: %w", after.Name, err)
	}
	var settled amounts
	if before != nil && before.Spec.Parent == after.Spec.Parent {
		settled = specified(before.Spec.Budget)
	}
	asked := specified(after.Spec.Budget)
	for _, ancestor := range slices.Backward(t.Path(after.Spec.Parent)) {
		limits := specified(ancestor.Spec.Budget)
		for _, name := range slices.Sorted(maps.Keys(asked)) {
			if raised := !settled.has(name) || asked[name] > settled[name]; raised && limits.has(name) && asked[name] > limits[name] {
				return fmt.Errorf("tenant %q asks for a budget of %s %s, but tenant %q above it has only %s; ask for less, or have that budget raised first",
					after.Name, show(name, asked[name]), name, ancestor.Name, show(name, limits[name]))
			}
		}
	}
	return nil
}

func checkAmounts(field string, written v1alpha1.Amounts) error {
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if _, err := chargedFor(name); err != nil {
			return fmt.Errorf("%s names %q: %w", field, name, err)
		}
		if _, both := written[Canonical(name)]; both && Canonical(name) != name {
			return fmt.Errorf("%s has both %s and %s, which are one resource; keep one", field, name, Canonical(name))
		}
		if err := checkAmount(Canonical(name), written[name]); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func checkAmount(name corev1.ResourceName, amount v1alpha1.Amount) error {
	u := unitOf(name)
	if amount.Cmp(u.quantity(u.count(amount.Quantity))) != 0 {
		return fmt.Errorf("%s is %s, and must be a multiple of %s from 0 to %s", name, amount.String(), show(name, 1), show(name, maxUnits))
	}
	return nil
}

func checkDefaults(defaults v1alpha1.ContainerDefaults) error {
	for _, written := range []v1alpha1.Amounts{defaults.Requests, defaults.Limits} {
		for _, name := range slices.Sorted(maps.Keys(written)) {
			if !slices.Contains(compute, name) {
				return fmt.Errorf("spec.containerDefaults names %q, and takes only cpu, memory and ephemeral-storage", name)
			}
			if err := checkAmount(Canonical(name), written[name]); err != nil {
				return fmt.Errorf("spec.containerDefaults: %w", err)
			}
		}
	}
	for _, name := range compute {
		request := defaults.Requests[name]
		if limit, ok := defaults.Limits[name]; ok && request.Cmp(limit.Quantity) > 0 {
			return fmt.Errorf("spec.containerDefaults requests %s %s, which is more than its limit of %s", request.String(), name, limit.String())
		}
	}
	return nil
}

// Census tells which namespaces exist, as far as that is known.
type Census interface {
	// Of returns a tenant's own namespaces in a cluster.
	Of(cluster, tenant string) []*tree.Namespace
	// Named returns a cluster's namespace of this name, or nil.
	Named(cluster, name string) *tree.Namespace
}

// CheckSpace refuses a Space whose namespaces or reserve do not fit a budget above it. Before is nil for a new one.
func CheckSpace(t *tree.Tree, before, after *v1alpha1.Space, census Census) error {
	if err := cmp.Or(checkAmounts("spec.reserve", after.Spec.Reserve), checkDefaults(after.Spec.ContainerDefaults)); err != nil {
		return err
	}
	if _, ok := after.Spec.Reserve[v1alpha1.ResourceNamespaces]; ok {
		return fmt.Errorf("spec.reserve is room inside a namespace, so it cannot name %s", v1alpha1.ResourceNamespaces)
	}
	tenant := v1alpha1.TenantOf(after)
	asked := promisedTo(t, after, census)
	var had amounts
	if before != nil {
		had = promisedTo(t, before, census)
	}
	maps.DeleteFunc(asked, func(name corev1.ResourceName, count int64) bool { return count <= had[name] })
	return checkPromise(t, tenant, asked, after.Name, census)
}

// CheckNamespace refuses one more namespace for a tenant that has as many as a budget allows.
func CheckNamespace(t *tree.Tree, tenant string, census Census) error {
	return checkPromise(t, tenant, amounts{v1alpha1.ResourceNamespaces: 1}, "", census)
}

// checkPromise leaves out of its count the tenant's Space that is being judged.
func checkPromise(t *tree.Tree, tenant string, asked amounts, judged string, census Census) error {
	for _, ancestor := range slices.Backward(t.Path(tenant)) {
		limits := specified(ancestor.Spec.Budget)
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(asked)), func(name corev1.ResourceName) bool { return !limits.has(name) })
		if len(names) == 0 {
			continue
		}
		promised := amounts{}
		for _, below := range t.Subtree(ancestor.Name) {
			promised[v1alpha1.ResourceNamespaces] += countNamespaces(t, below, census)
			for other := range t.InHome[*v1alpha1.Space](below) {
				if below != tenant || other.Name != judged {
					promised.add(promisedTo(t, other, census))
				}
			}
		}
		for _, name := range names {
			switch {
			case add(promised[name], asked[name]) <= limits[name]:
			case name == v1alpha1.ResourceNamespaces:
				return fmt.Errorf("tenant %q has a budget of %d namespaces and already has %d, counting each cluster, and this would add %d; delete one, or %s",
					ancestor.Name, limits[name], promised[name], asked[name], askForMore(ancestor))
			default:
				return fmt.Errorf("spec.reserve comes to %s %s over its clusters, but tenant %q has a budget of %s, of which other Spaces reserve %s; reserve less, or %s",
					show(name, asked[name]), name, ancestor.Name, show(name, limits[name]), show(name, promised[name]), askForMore(ancestor))
			}
		}
	}
	return nil
}

func countNamespaces(t *tree.Tree, tenant string, census Census) (count int64) {
	for cluster := range t.In[*v1alpha1.Cluster]("") {
		if !t.Path(tenant).MayUse(cluster) {
			continue
		}
		for _, namespace := range census.Of(cluster.Name, tenant) {
			if !namespace.Terminating {
				count++
			}
		}
	}
	return count
}

// promisedTo returns a Space's reserve in all its clusters, and the namespaces that it has yet to make.
func promisedTo(t *tree.Tree, s *v1alpha1.Space, census Census) amounts {
	promised, reserve := amounts{}, specified(s.Spec.Reserve)
	for _, cluster := range t.Clusters() {
		exists := space.Owns(s, census.Named(cluster.Name, s.Name))
		if exists || (space.Wants(t, s, cluster) && !cluster.Spec.Cordoned) {
			promised.add(reserve)
			if !exists {
				promised[v1alpha1.ResourceNamespaces]++
			}
		}
	}
	return promised
}

// Unlimited returns the resources that a Space reserves though no budget above it limits them, sorted.
func Unlimited(t *tree.Tree, s *v1alpha1.Space) []corev1.ResourceName {
	return sets.List(sets.KeySet(specified(s.Spec.Reserve)).Delete(Limited(t.Path(v1alpha1.TenantOf(s)))...))
}

func askForMore(tenant *v1alpha1.Tenant) string {
	if tenant.Spec.Parent == "" {
		return "ask a platform admin for a larger budget"
	}
	return fmt.Sprintf("ask an owner of %q for a larger budget", tenant.Spec.Parent)
}
