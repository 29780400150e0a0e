package admit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// ErrUnknownKind marks a kind that a cluster may well serve, though a Catalog has no rules for it.
var ErrUnknownKind = errors.New("the kind is not known here")

// versions holds the served versions of one kind. Each is built when it is first used.
type versions map[string]func() (*Kind, error)

// Catalog holds Kubernetes' own kinds, and custom ones. It is safe for concurrent use.
type Catalog struct {
	// installed returns the CRD of a kind that every cluster has, or nil.
	installed func(schema.GroupKind) *apiextensionsv1.CustomResourceDefinition

	mu     sync.Mutex
	custom map[schema.GroupKind]versions
}

// NewCatalog returns a catalog that asks for the CRD of each other kind once, when that is first used.
func NewCatalog(installed func(schema.GroupKind) *apiextensionsv1.CustomResourceDefinition) *Catalog {
	return &Catalog{installed: installed, custom: map[schema.GroupKind]versions{}}
}

// Define adds a CRD's kind, or replaces it.
func (c *Catalog) Define(crd *apiextensionsv1.CustomResourceDefinition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.custom[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = versionsOf(crd)
}

func (c *Catalog) versions(kind schema.GroupKind) versions {
	if served, ok := builtIn()[kind]; ok {
		return served
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, asked := c.custom[kind]; !asked {
		c.custom[kind] = versionsOf(c.installed(kind))
	}
	return c.custom[kind]
}

// Kind returns the rules for one version of a kind. An error other than ErrUnknownKind is an API server's refusal.
func (c *Catalog) Kind(kind schema.GroupVersionKind) (*Kind, error) {
	served := c.versions(kind.GroupKind())
	if build, ok := served[kind.Version]; ok {
		return build()
	}
	refusal := fmt.Sprintf("no matches for kind %q in version %q", kind.Kind, kind.GroupVersion())
	if served != nil {
		best := slices.MaxFunc(slices.Collect(maps.Keys(served)), version.CompareKubeAwareVersionStrings)
		return nil, fmt.Errorf("%s; use %s", refusal, kind.GroupKind().WithVersion(best).GroupVersion())
	}
	// All that the group extensions had has moved or gone, and no CRD can take a group that has no dot.
	known := clientgoscheme.Scheme.Recognizes(kind) && kind.Group != "extensions"
	if !known && (clientgoscheme.Scheme.IsGroupRegistered(kind.Group) || !strings.Contains(kind.Group, ".")) {
		return nil, errors.New(refusal)
	}
	return nil, ErrUnknownKind
}

// Mapper knows Kubernetes' own kinds, and the custom ones that have been defined or used.
func (c *Catalog) Mapper() meta.RESTMapper {
	c.mu.Lock()
	defer c.mu.Unlock()
	var kinds []*Kind
	groups := sets.New[schema.GroupVersion]() // One that is listed twice makes its kinds ambiguous.
	for _, served := range slices.Concat(slices.Collect(maps.Values(builtIn())), slices.Collect(maps.Values(c.custom))) {
		for _, build := range served {
			if k, err := build(); err == nil {
				kinds = append(kinds, k)
				groups.Insert(k.GroupVersion())
			}
		}
	}
	mapper := meta.NewDefaultRESTMapper(groups.UnsortedList())
	var resources []schema.GroupVersionResource
	var preferred []schema.GroupVersionKind
	for _, k := range kinds {
		mapper.AddSpecific(k.GroupVersionKind, k.Resource, k.Resource, k.scope())
		resources, preferred = append(resources, k.Resource), append(preferred, k.GroupVersionKind)
	}
	// Any one of a resource's versions will do.
	return meta.PriorityRESTMapper{Delegate: mapper, ResourcePriority: resources, KindPriority: preferred}
}
