package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

func init() {
	registerSection(section{key: "summary", describe: summarizeTenant}, kindTenant)
	registerSection(section{key: "summary", describe: summarizeNamespace}, kindNamespace)
	registerSection(section{key: "summary", describe: summarizeSpace}, kindSpace)
	registerSection(section{key: "summary", describe: summarizeGrant}, kindGrant)
	registerSection(section{key: "summary", describe: summarizeCluster}, kindCluster)
	registerSection(section{key: "children", order: 80, describe: listChildren}, kindTenant)
	registerSection(section{key: "namespaces", order: 90, describe: listNamespaces}, kindTenant, kindNamespace, kindSpace, kindCluster)
}

// path is the ancestry of the target's tenant, root first. A detached tenant has as much as can be followed.
func (t *target) path() []string {
	names := t.view.Lineage(t.tenant.Name)
	slices.Reverse(names)
	return names
}

// ownNamespaces returns the namespaces of the target's name in its tenant.
func (t *target) ownNamespaces(ctx context.Context) ([]view.Namespace, error) {
	namespaces, err := t.view.Namespaces(ctx, t.tenant.Name)
	return slices.DeleteFunc(namespaces, func(namespace view.Namespace) bool { return namespace.Name != t.name }), err
}

func (t *target) space() *v1alpha1.Space {
	return t.view.Tree.Get[*v1alpha1.Space](v1alpha1.HomeOf(t.tenant.Name), t.name)
}

type tenantSummary struct {
	name        string
	DisplayName string    `json:"displayName,omitempty"`
	Path        string    `json:"path"`
	Home        string    `json:"home"`
	Clusters    []string  `json:"clusters"`
	Selectors   []setting `json:"clusterSelectors,omitempty"`
	Status      readiness `json:"status"`
}

// setting is a value, and the tenant that sets it.
type setting struct {
	Value  string `json:"value"`
	Tenant string `json:"tenant"`
}

func summarizeTenant(_ context.Context, t *target) (printable, error) {
	summary := tenantSummary{
		name: t.name, DisplayName: t.tenant.Spec.DisplayName, Path: strings.Join(t.path(), "/"), Home: v1alpha1.HomeOf(t.name),
		Clusters: append([]string{}, t.tenant.Status.Clusters...), Status: readinessOf(t.tenant),
	}
	for _, tenant := range t.view.Path(t.name) {
		if selector := tree.SelectorText(tenant.Spec.Clusters); selector != "" {
			summary.Selectors = append(summary.Selectors, setting{selector, tenant.Name})
		}
	}
	return summary, nil
}

func (s tenantSummary) print(p *page) {
	p.field("Tenant", s.name)
	p.field("Display name", s.DisplayName)
	p.field("Path", s.Path)
	p.field("Home", s.Home)
	p.field("Clusters", cmp.Or(strings.Join(s.Clusters, ", "), "none"))
	for _, selector := range s.Selectors {
		p.row("", selector.Value+", set by "+selector.Tenant)
	}
	p.field("Status", s.Status.sentence())
}

type namespaceSummary struct {
	name   string
	Tenant string `json:"tenant"`
	Path   string `json:"path"`
	// Space is nil for a namespace that was made or adopted directly.
	Space *spaceSummary `json:"space,omitempty"`
}

func summarizeNamespace(ctx context.Context, t *target) (printable, error) {
	summary := namespaceSummary{name: t.name, Tenant: t.tenant.Name, Path: strings.Join(t.path(), "/")}
	err := t.view.Read(ctx, &v1alpha1.SpaceList{}, t.tenant.Name)
	if t.space() != nil {
		summary.Space = spaceSummaryOf(t)
	}
	return summary, err
}

func (s namespaceSummary) print(p *page) {
	p.field("Namespace", s.name)
	if s.Space != nil {
		s.Space.print(p)
	} else {
		p.field("Tenant", s.Path)
	}
}

type spaceSummary struct {
	name           string
	Tenant         string                  `json:"tenant"`
	Path           string                  `json:"path"`
	Clusters       []string                `json:"clusters"`
	Selector       string                  `json:"clusterSelector,omitempty"`
	DeletionPolicy v1alpha1.DeletionPolicy `json:"deletionPolicy"`
	ExpiresAt      string                  `json:"expiresAt,omitempty"`
	Creator        string                  `json:"creator,omitempty"`
	Status         readiness               `json:"status"`
}

func summarizeSpace(_ context.Context, t *target) (printable, error) { return spaceSummaryOf(t), nil }

func spaceSummaryOf(t *target) *spaceSummary {
	space := t.space()
	summary := &spaceSummary{
		name: t.name, Tenant: t.tenant.Name, Path: strings.Join(t.path(), "/"),
		Clusters: append([]string{}, space.Status.Clusters...), Selector: tree.SelectorText(space.Spec.Clusters),
		DeletionPolicy: space.Spec.DeletionPolicy, Creator: space.Annotations[v1alpha1.CreatorAnnotation], Status: readinessOf(space),
	}
	if expiry, ok := space.Expiry(); ok {
		summary.ExpiresAt = timestamp(expiry)
	}
	return summary
}

func (s *spaceSummary) print(p *page) {
	p.field("Space", s.name)
	p.field("Tenant", s.Path)
	p.field("Clusters", cmp.Or(s.Selector, "all that the tenant may use"))
	p.field("On delete", string(s.DeletionPolicy))
	p.field("Expires", s.ExpiresAt)
	p.field("Made by", s.Creator)
	p.field("Status", s.Status.sentence())
}

// clusterSummary has only the name for a caller who may not read Clusters.
type clusterSummary struct {
	name        string
	Server      string            `json:"server,omitempty"`
	Version     string            `json:"version,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	DedicatedTo string            `json:"dedicatedTo,omitempty"`
	Cordoned    bool              `json:"cordoned,omitempty"`
	Status      *readiness        `json:"status,omitempty"`
}

func summarizeCluster(_ context.Context, t *target) (printable, error) {
	cluster := t.view.Cluster(t.name)
	if cluster == nil {
		return clusterSummary{name: t.name}, nil
	}
	return clusterSummary{
		name: t.name, Server: cluster.Status.Server, Version: cluster.Status.Version, Labels: cluster.Labels,
		DedicatedTo: cluster.Spec.Tenant, Cordoned: cluster.Spec.Cordoned, Status: new(readinessOf(cluster)),
	}, nil
}

func (s clusterSummary) print(p *page) {
	p.field("Cluster", s.name)
	p.field("Server", s.Server)
	p.field("Version", s.Version)
	p.field("Labels", labels.Set(s.Labels).String())
	p.field("Dedicated to", s.DedicatedTo)
	if s.Cordoned {
		p.field("Cordoned", "it takes no new namespaces")
	}
	if s.Status != nil {
		p.field("Status", s.Status.sentence())
	}
}

type childList []string

func listChildren(_ context.Context, t *target) (printable, error) {
	return append(childList{}, t.view.Children(t.name)...), nil
}

func (l childList) print(p *page) {
	if len(l) > 0 {
		p.heading("Children")
	}
	for _, child := range l {
		p.row(child)
	}
}

type namespaceList []view.Namespace

func listNamespaces(ctx context.Context, t *target) (printable, error) {
	var namespaces []view.Namespace
	var err error
	switch t.kind {
	case kindTenant:
		namespaces, err = t.view.Namespaces(ctx, t.name)
	case kindCluster:
		namespaces, err = t.session.namespaces(ctx, "", []string{t.name})
	default:
		namespaces, err = t.ownNamespaces(ctx)
	}
	return namespaceList(namespaces), err
}

func (l namespaceList) print(p *page) {
	p.heading("Namespaces")
	namespaceListing{l}.print(p)
	if len(l) == 0 {
		p.row("none")
	}
}
