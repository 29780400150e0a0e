package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// Request says which namespaces to adopt or, with Enforce, in which to make the rules hold.
type Request struct {
	// Tenant may be empty with Enforce.
	Tenant string
	// Clusters is empty for all that the tenant may use.
	Clusters []string
	// Names, if there are any, must each be found. Otherwise Selector picks among those that suit.
	Names    []string
	Selector labels.Selector
	Enforce  bool
}

// Refusal is a request that cannot be met as it stands.
type Refusal struct{ error }

func refusef(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Adoption is the namespaces that a Request would change.
type Adoption struct {
	hub     *Hub
	request Request
	found   map[plan.Place]*tree.Namespace
}

// Find looks for the namespaces. Those that are already as the request asks are left out.
func (h *Hub) Find(ctx context.Context, request Request) (*Adoption, error) {
	clusters, err := h.clustersFor(request)
	if err != nil {
		return nil, err
	}
	a, missing := &Adoption{h, request, map[plan.Place]*tree.Namespace{}}, sets.New(request.Names...)
	var refusals []error
	matched := false
	for _, cluster := range clusters {
		if err := h.census.listAll(cluster); err != nil {
			return nil, fmt.Errorf("reading the namespaces of cluster %s: %w; leave it out with --cluster", cluster, err)
		}
		known := h.census.in(cluster).byName
		for _, name := range slices.Sorted(maps.Keys(known)) {
			named, place := slices.Contains(request.Names, name), plan.Place{Cluster: cluster, Namespace: name}
			if !named && (len(request.Names) > 0 || !request.Selector.Matches(labels.Set(known[name].Labels))) {
				continue
			}
			missing.Delete(name)
			due, refusal := request.suits(known[name])
			if due {
				a.found[place] = known[name]
			} else if refusal != nil && named {
				refusals = append(refusals, fmt.Errorf("namespace %s: %w", place, refusal))
			}
			matched = matched || refusal == nil
		}
	}
	switch {
	case len(missing) > 0:
		return nil, refusef("there is no %s in %s", prose.Named("namespace", sets.List(missing)), prose.Named("cluster", clusters))
	case len(refusals) > 0:
		return nil, Refusal{errors.Join(refusals...)}
	case !matched:
		return nil, refusef("no namespace in %s suits; see `banyan namespaces`", prose.Named("cluster", clusters))
	}
	return a, ctx.Err()
}

func (h *Hub) clustersFor(request Request) ([]string, error) {
	if !h.view.SeesAll() || h.closed.Has("Cluster") {
		return nil, refusef("only a platform admin brings an existing namespace in, or enforces its rules")
	}
	path, detached := h.view.Trace(request.Tenant)
	if detached != nil && request.Tenant != "" {
		return nil, refusef("%s", detached.Message)
	}
	usable := h.view.ClusterNames(func(cluster *v1alpha1.Cluster) bool { return request.Tenant == "" || path.MayUse(cluster) })
	for _, name := range request.Clusters {
		if h.view.Cluster(name) == nil {
			return nil, refusef("there is no cluster %q", name)
		} else if !slices.Contains(usable, name) {
			return nil, refusef("tenant %q may not use cluster %s, so a namespace there would be closed", request.Tenant, name)
		}
	}
	if len(request.Clusters) > 0 {
		return sets.List(sets.New(request.Clusters...)), nil
	}
	if len(usable) == 0 {
		return nil, refusef("tenant %q may use no cluster", request.Tenant)
	}
	return usable, nil
}

// suits reports whether a namespace is due to be changed, or why it cannot be. With neither it is as asked.
func (r Request) suits(namespace *tree.Namespace) (due bool, refusal error) {
	switch tenant := namespace.Tenant(); {
	case namespace.Terminating:
		return false, errors.New("it is being deleted")
	case tenant != "" && r.Tenant != "" && tenant != r.Tenant:
		return false, fmt.Errorf("it belongs to tenant %q; to move it, change its label %s", tenant, v1alpha1.TenantLabel)
	case tenant != "":
		// Adopting again never lifts rules that hold.
		return r.Enforce && namespace.Warn(), nil
	case r.Enforce:
		return false, errors.New("it is not in the tree; adopt it without --enforce first")
	default:
		err := space.CheckName(namespace.Name)
		return err == nil, err
	}
}

// Places returns where the namespaces are, sorted.
func (a *Adoption) Places() []plan.Place {
	places := slices.AppendSeq([]plan.Place{}, maps.Keys(a.found))
	slices.SortFunc(places, plan.Place.Compare)
	return places
}

func (a *Adoption) relabelled(own map[string]string, warn bool) map[string]string {
	relabelled := labels.Merge(own, labels.Set{v1alpha1.TenantLabel: cmp.Or(a.request.Tenant, own[v1alpha1.TenantLabel])})
	if delete(relabelled, v1alpha1.EnforceLabel); warn {
		relabelled[v1alpha1.EnforceLabel] = v1alpha1.EnforceWarn
	}
	return relabelled
}

// Change returns the namespaces in the tree, with rules that warn or that hold.
func (a *Adoption) Change(warn bool) (change plan.Change) {
	for place, existing := range a.found {
		namespace := *existing
		namespace.Labels = a.relabelled(existing.Labels, warn)
		change.Relabel(place, &namespace)
	}
	return change
}

// Label does what was asked to one namespace, in one write, provided that it is still the one that was planned for.
func (a *Adoption) Label(ctx context.Context, place plan.Place, options ...client.UpdateOption) error {
	member, err := a.hub.members.connect(place.Cluster)
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var namespace corev1.Namespace
		if err := member.Get(ctx, client.ObjectKey{Name: place.Namespace}, &namespace); err != nil {
			return err
		}
		if planned := a.found[place]; namespace.UID != planned.UID || namespace.Labels[v1alpha1.TenantLabel] != planned.Tenant() {
			return errors.New("it has been replaced, or given to a tenant, since the plan was made")
		}
		namespace.Labels = a.relabelled(namespace.Labels, !a.request.Enforce)
		return member.Update(ctx, &namespace, options...)
	})
}

// Pending says what the manager has yet to give a namespace that has been labelled, or is empty.
func (a *Adoption) Pending(ctx context.Context, place plan.Place) (string, error) {
	member, err := a.hub.members.connect(place.Cluster)
	if err != nil {
		return "", err
	}
	var namespace corev1.Namespace
	if err := member.Get(ctx, client.ObjectKey{Name: place.Namespace}, &namespace); err != nil {
		return "", err
	}
	existing, t := tree.NamespaceOf(&namespace), a.hub.view.Tree
	want := compile.Namespace(t, t.Cluster(place.Cluster), place.Namespace, existing, audit.LocalRoles(nil))
	if !existing.Open() || existing.Labels[budget.BoundLabel] != want.Labels[budget.BoundLabel] {
		return fmt.Sprintf("namespace %s: %s", place, cmp.Or(existing.Annotations[v1alpha1.ClosedReasonAnnotation], "it has yet to get its limits")), nil
	}
	for _, limit := range want.Limits {
		if err := member.Get(ctx, client.ObjectKeyFromObject(limit), limit); apierrors.IsNotFound(err) {
			return fmt.Sprintf("namespace %s has yet to get %s", place, plan.NameOf(limit)), nil
		} else if err != nil {
			return "", err
		}
	}
	// Their names depend on the cluster's own roles, and their number does not.
	bindings := &metav1.PartialObjectMetadataList{}
	bindings.SetGroupVersionKind(rbacv1.SchemeGroupVersion.WithKind("RoleBindingList"))
	if err := member.List(ctx, bindings, client.InNamespace(place.Namespace), client.HasLabels{v1alpha1.GeneratedLabel}); err != nil || len(bindings.Items) >= len(want.People) {
		return "", err
	}
	return fmt.Sprintf("namespace %s has yet to get its people", place), nil
}
