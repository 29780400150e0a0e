package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/compile"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/namespace"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tree"
)

// A site is a namespace as the manager would leave it.
type site struct {
	*corev1.Namespace
	// path is empty outside the tree.
	path tree.Path
	// generated holds the Namespace, and what the manager writes in it.
	generated store
	// exists is false if the namespace is only assumed to.
	exists bool
	// doubts say why its rules are not all known.
	doubts []string
}

type siteKey struct {
	name, tenant string
	guessed      bool
}

// site returns a namespace. One that is not known is taken to be this tenant's or, for none, to be any tenant's.
func (c *Cluster) site(key siteKey) *site {
	known, ok := c.sites.Load(key)
	if !ok {
		known, _ = c.sites.LoadOrStore(key, sync.OnceValue(func() *site {
			s := c.compileSite(key.name, c.model.Named(c.keptIn(), key.name))
			if s.exists || (space.CheckName(key.name) != nil && !key.guessed) {
				return s
			}
			return c.assumeSite(key)
		}))
	}
	return known.(func() *site)()
}

func (c *Cluster) compileSite(name string, existing *tree.Namespace) *site {
	m := c.model
	want := compile.Namespace(m.Tree, c.spec, name, existing, m.localRoles)
	doubts := m.doubtsOn(cmp.Or(want.Labels[v1alpha1.TenantLabel], want.Labels[v1alpha1.HomeLabel]))
	switch {
	case len(doubts) > 0 && existing.Open():
		// The manager knew more when it wrote the rules on it.
		want.Labels, want.Annotations = labels.Merge(existing.Labels, nil), labels.Merge(existing.Annotations, nil)
		assignRanges(want)
	case want.Fate == desired.Governed:
		namespace.SetState(want, true)
		assignRanges(want)
	case want.Fate == desired.Stranded:
		namespace.SetState(want, existing.Open())
	}
	s := newSite(want)
	s.exists, s.doubts = existing != nil || want.Fate != desired.Outside, doubts
	if c.assumed {
		s.doubts = append(s.doubts, "no known cluster suits the namespace's tenant, so one with the labels that it selects stood in; add the Clusters")
	}
	if reason, ok := m.unread[c.spec.Name+"/"+name]; ok {
		s.doubts = append(s.doubts, reason)
	}
	if want.Fate == desired.Governed {
		s.generated.put(c.copies(want)...)
		s.doubts = append(s.doubts, c.unboundGuardrails(want.Path)...)
	}
	return s
}

// assumeSite has the rules that hold for every tenant only warn in a namespace that may be no tenant's.
func (c *Cluster) assumeSite(key siteKey) *site {
	if key.tenant != "" {
		s := c.compileSite(key.name, &tree.Namespace{Name: key.name, Labels: map[string]string{v1alpha1.TenantLabel: key.tenant}})
		s.exists = false
		return s
	}
	want := &desired.Namespace{Name: key.name, Annotations: map[string]string{}, Labels: map[string]string{
		v1alpha1.TenantLabel: "unknown", v1alpha1.EnforceLabel: v1alpha1.EnforceWarn, v1alpha1.StateLabel: v1alpha1.StateOpen,
	}}
	assignRanges(want)
	s := newSite(want)
	s.doubts = []string{fmt.Sprintf("namespace %s is not known, so no tenant's rules were applied; add its Space or Namespace, or pass --tenant or --hub", key.name)}
	if key.guessed {
		s.doubts = []string{"it names no namespace, so no tenant's rules were applied; pass --namespace or --tenant"}
	}
	return s
}

// assignRanges gives a namespace the IDs that it has, or that it gets unless another in its cluster has taken them.
func assignRanges(want *desired.Namespace) {
	utilruntime.Must(podsecurity.NewLedger(nil).Assign(&tree.Namespace{Name: want.Name, Labels: want.Labels}, want.Annotations))
}

func newSite(want *desired.Namespace) *site {
	want.Labels[corev1.LabelMetadataName] = want.Name
	s := &site{path: want.Path, generated: store{}, Namespace: &corev1.Namespace{
		Name: want.Name, Labels: want.Labels, Annotations: want.Annotations,
		Spec:   corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
		Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}}
	if want.Existing != nil {
		s.UID, s.Finalizers, s.OwnerReferences = want.Existing.UID, want.Existing.Finalizers, want.Existing.OwnerReferences
	}
	s.generated.put(slices.Concat(want.Limits, want.People, []client.Object{s.Namespace, &rbacv1.RoleBinding{
		Namespace: want.Name, Name: anyAdmin.Name,
		RoleRef:  rbacv1.RoleRef{Kind: clusterRoleKind.Kind, Name: v1alpha1.RoleAdmin},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: anyAdmin.Name}},
	}})...)
	return s
}

// copies returns what the homes above a namespace share with it.
func (c *Cluster) copies(want *desired.Namespace) (copies []client.Object) {
	hub := c.model.stored(v1alpha1.HubCluster)
	for _, kind := range share.BuiltIn {
		for _, shared := range share.Copies(c.model.Tree, want, func(tenant string) (originals []*share.Original) {
			for _, object := range hub.List(shelfOf(kind.Object).kind, v1alpha1.HomeOf(tenant)) {
				if original := share.OriginalOf(kind, object); original != nil {
					originals = append(originals, original)
				}
			}
			return originals
		}) {
			if shared.Invalid == nil && shared.Withheld == nil {
				copies = append(copies, shared.In(want.Name))
			}
		}
	}
	return copies
}

func (c *Cluster) unboundGuardrails(path tree.Path) (reasons []string) {
	for _, tenant := range path {
		for g := range c.model.Tree.InHome[*v1alpha1.Guardrail](tenant.Name) {
			if guardrail.Reaches(c.model.Tree, g, c.spec) && guardrail.PolicyOf(c.model.Tree, g) == nil {
				reasons = append(reasons, fmt.Sprintf("Guardrail %s of tenant %s was not applied, because its policy %s is not known", g.Name, tenant.Name, g.Spec.Policy))
			}
		}
	}
	slices.Sort(reasons)
	return reasons
}
