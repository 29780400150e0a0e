// Package migrate says in Banyan's kinds what Capsule or HNC has been told, and lists what cannot be said.
//
// The types here hold only the fields that are carried over. Every other field of the input becomes a Note.
// Where Banyan cannot say the same, it says less: and where a restriction is lost, the Grants that it bound are withheld.
package migrate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tenant"
	"banyan.dev/banyan/internal/tree"
)

// ImportedAnnotation on a Tenant names what it was made from, as peer/cluster/name.
const ImportedAnnotation = "banyan.dev/imported-from"

// maxTenantName is what the Tenant CRD takes.
const maxTenantName = 56

// Options places the result in a fleet.
type Options struct {
	// Cluster is the fleet's name for the cluster that the input is from. The result reaches no other.
	Cluster string
	// Parent is the tenant above the result's highest. Without one, those are roots.
	Parent string
	// Prefix begins the name of every tenant.
	Prefix string
	// AllowLooser gives the Grants that a lost restriction would withhold.
	AllowLooser bool
}

// Result is the equivalent of a peer's objects.
type Result struct {
	// Objects are for the hub, each after those that it needs.
	Objects []client.Object
	// Namespaces holds the existing namespaces of each tenant, which are yet to be adopted.
	Namespaces map[string][]string
	Notes      []Note
	// Withheld are the tenants whose Grants are left out.
	Withheld []string
}

// Peer is a system to migrate from.
type Peer struct {
	Name string
	// Group is the API group of its kinds.
	Group string
	// Needs returns the resources outside Group that are worth reading beside these objects of the peer's own.
	Needs func(own []manifest.Document) []schema.GroupResource

	convert func(*converter) error
}

// Convert is a pure function of the documents, whatever their order. It passes over kinds that mean nothing to the peer.
func (p Peer) Convert(documents []manifest.Document, options Options) (*Result, error) {
	c := &converter{
		Options: options, peer: p, tree: tree.New(time.Time{}), input: map[schema.GroupKind][]manifest.Document{},
		namespaces: map[string][]string{}, access: map[holding][]v1alpha1.Subject{}, support: map[string]client.Object{},
	}
	if c.Parent != "" {
		c.tree.Put(&v1alpha1.Tenant{Name: c.Parent})
	}
	if err := c.index(documents); err != nil {
		return nil, err
	}
	if err := p.convert(c); err != nil {
		return nil, err
	}
	if len(c.tenants) == 0 {
		return nil, fmt.Errorf("found nothing of %s to make a tenant of; its kinds are in the API group %s", p.Name, p.Group)
	}
	return c.result(), nil
}

type converter struct {
	Options

	peer  Peer
	input map[schema.GroupKind][]manifest.Document

	tree *tree.Tree
	// tenants has each after its parent.
	tenants    []*v1alpha1.Tenant
	namespaces map[string][]string
	access     map[holding][]v1alpha1.Subject
	// support holds cluster-scoped objects that several tenants may need, by kind and name.
	support map[string]client.Object
	inHomes []client.Object
	notes   []Note
}

func (c *converter) index(documents []manifest.Document) error {
	byName := func(a, b manifest.Document) int {
		return cmp.Or(cmp.Compare(a.Object.GetNamespace(), b.Object.GetNamespace()), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
	}
	for _, document := range slices.SortedStableFunc(slices.Values(documents), byName) {
		kind := document.Object.GroupVersionKind().GroupKind()
		if others := c.input[kind]; kind.Group == c.peer.Group && len(others) > 0 && byName(others[len(others)-1], document) == 0 {
			return document.Errorf("", "it is also at %s; keep one", others[len(others)-1].Position)
		}
		c.input[kind] = append(c.input[kind], document)
	}
	return nil
}

// own returns the peer's objects of one kind.
func (c *converter) own(kind string) []manifest.Document {
	return c.input[schema.GroupKind{Group: c.peer.Group, Kind: kind}]
}

func (c *converter) kinds() []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(c.input), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
}

// noteOtherKinds lists the peer's objects that are of none of the handled kinds.
func (c *converter) noteOtherKinds(known gaps, handled ...string) {
	for _, kind := range c.kinds() {
		if kind.Group == c.peer.Group && !slices.Contains(handled, kind.Kind) {
			gap := cmp.Or(known[kind.Kind], unknownGap)
			for _, document := range c.input[kind] {
				c.at(document, nil).notef(gap.effect, "", "%s", gap.advice)
			}
		}
	}
}

// addTenant makes the tenant for something of this name. Its parent is nil or has been added.
func (c *converter) addTenant(document manifest.Document, name string, parent *v1alpha1.Tenant) (source, error) {
	origin := strings.Join([]string{strings.ToLower(c.peer.Name), c.Cluster, name}, "/")
	added := &v1alpha1.Tenant{Name: c.tenantName(name), Annotations: map[string]string{ImportedAnnotation: origin}}
	if parent != nil {
		added.Spec.Parent = parent.Name
	} else {
		added.Spec.Parent, added.Spec.Clusters = c.Parent, c.onlyCluster()
	}
	s := c.at(document, added)
	if added.Name != c.Prefix+name {
		s.notef(Lost, "metadata.name", "no tenant can be named %s, so it is %s", c.Prefix+name, added.Name)
	}
	// Applied over a tenant of the same name, the Grants would reach that one's namespaces.
	for _, existing := range c.input[v1alpha1.GroupVersion.WithKind("Tenant").GroupKind()] {
		if existing.Object.GetName() == added.Name && existing.Object.GetAnnotations()[ImportedAnnotation] != origin {
			return s, document.Errorf("", "Banyan has another tenant named %s; set the names apart with --prefix", added.Name)
		}
	}
	if err := tenant.Check(c.tree, nil, added); err != nil {
		return s, document.Errorf("", "%w", err)
	}
	c.tree.Put(added)
	c.tenants = append(c.tenants, added)
	return s, nil
}

// holds records the tenant's existing namespaces.
func (s source) holds(namespaces ...string) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return s.document.Errorf("", "no namespace can be named %q", name)
		}
		s.namespaces[s.tenant.Name] = append(s.namespaces[s.tenant.Name], name)
	}
	return nil
}

func (c *converter) tenantName(name string) string {
	if name = c.Prefix + name; v1alpha1.HomeOf(name) == v1alpha1.SystemNamespace {
		return name + "-" + digest(name)
	}
	return label(name, maxTenantName)
}

func (c *converter) onlyCluster() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.ClusterLabel: c.Cluster}}
}

var notInLabel = regexp.MustCompile(`[^a-z0-9-]+`)

// label returns a name as a DNS label of at most this length. Names that differ stay different.
func label(name string, length int) string {
	clean := strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if clean == name && name != "" && len(name) <= length {
		return name
	}
	suffix := "-" + digest(name)
	return strings.TrimLeft(clean[:min(len(clean), length-len(suffix))]+suffix, "-")
}

func digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

func (c *converter) result() *Result {
	result := &Result{Namespaces: c.namespaces, Notes: c.notes}
	for _, key := range slices.Sorted(maps.Keys(c.support)) {
		result.Objects = append(result.Objects, c.support[key])
	}
	for _, added := range c.tenants {
		result.Objects = append(result.Objects, added)
	}
	// Limits first, people last.
	result.Objects = append(result.Objects, c.inHomes...)
	loosened := c.loosened()
	for _, grant := range c.grants() {
		if name := v1alpha1.TenantOf(grant); !c.AllowLooser && (loosened[""] || loosened[name]) {
			result.Withheld = append(result.Withheld, name)
		} else {
			result.Objects = append(result.Objects, grant)
		}
	}
	result.Withheld = slices.Compact(result.Withheld)
	return result
}

// loosened holds the tenants whose Grants reach a namespace that has lost a restriction, and "" if all do.
func (c *converter) loosened() map[string]bool {
	loosened := map[string]bool{}
	for _, note := range c.notes {
		if note.Effect != Looser {
			continue
		}
		loosened[note.tenant] = true
		if note.tenant != "" {
			for _, name := range slices.Concat(c.tree.Lineage(note.tenant), c.tree.Subtree(note.tenant)) {
				loosened[name] = true
			}
		}
	}
	return loosened
}
