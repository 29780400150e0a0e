package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

const (
	hncGroup          = "hnc.x-k8s.io"
	hncSubnamespaceOf = hncGroup + "/subnamespace-of"

	hncHierarchyKind     = "HierarchyConfiguration"
	hncAnchorKind        = "SubnamespaceAnchor"
	hncQuotaKind         = "HierarchicalResourceQuota"
	hncConfigurationKind = "HNCConfiguration"
)

// HNC makes a Tenant of each namespace of a hierarchy, since each can hand something down.
var HNC = Peer{Name: "HNC", Group: hncGroup, Needs: hncNeeds, convert: convertHNC}

type hncMetadata struct {
	Labels      []hncPair `json:"labels"`
	Annotations []hncPair `json:"annotations"`
}

type hncPair struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type hncHierarchy struct {
	hncMetadata `json:",inline"`

	Parent string `json:"parent"`
}

type hncQuota struct {
	Hard corev1.ResourceList `json:"hard"`
}

type hncConfiguration struct {
	Resources []hncResource `json:"resources"`
}

type hncResource struct {
	Group    string `json:"group"`
	Resource string `json:"resource"`
	Mode     string `json:"mode"`
}

func (r hncResource) name() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Resource}
}

func (r hncResource) optIn() bool { return r.Mode == "AllowPropagate" }

func (r hncResource) propagates() bool { return r.Mode == "" || r.Mode == "Propagate" || r.optIn() }

var hncGaps = gaps{"spec.allowCascadingDeletion": {Lost, "deleting a namespace or a tenant never deletes those below it"}}

func hncNeeds(own []manifest.Document) []schema.GroupResource {
	needs := []schema.GroupResource{{Resource: "namespaces"}, {Group: roleKind.Group, Resource: "roles"}, {Group: roleKind.Group, Resource: "rolebindings"}}
	for _, document := range own {
		var configuration resource[hncConfiguration]
		if document.Object.GetKind() == hncConfigurationKind {
			_, _ = document.DecodeKnown(&configuration) // Converting reports a mistake.
		}
		for _, configured := range configuration.Spec.Resources {
			if configured.propagates() && !slices.Contains(needs, configured.name()) {
				needs = append(needs, configured.name())
			}
		}
	}
	return needs
}

// A forest is HNC's namespaces.
type forest struct {
	*converter

	nodes map[string]*node
	// stored holds the Namespaces of the input, by name.
	stored map[string]*unstructured.Unstructured
}

type node struct {
	name, parent string
	children     []*node
	// settings are HNC's objects about this namespace, and found is the first object that names it.
	settings []manifest.Document
	found    manifest.Document
	tenant   *v1alpha1.Tenant
}

func convertHNC(c *converter) error {
	f := &forest{c, map[string]*node{}, map[string]*unstructured.Unstructured{}}
	if err := f.grow(); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(f.nodes))
	for _, name := range names {
		if n := f.nodes[name]; n.parent != "" {
			f.nodes[n.parent].children = append(f.nodes[n.parent].children, n)
		}
	}
	for _, name := range names {
		if n := f.nodes[name]; n.parent == "" {
			if err := f.plant(n, nil); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		if n := f.nodes[name]; n.tenant == nil {
			return n.found.Errorf("", "the parents of namespace %s form a cycle; break it first", name)
		}
	}
	c.noteOtherKinds(nil, hncHierarchyKind, hncAnchorKind, hncQuotaKind, hncConfigurationKind)
	if err := f.bindings(); err != nil {
		return err
	}
	return f.objects()
}

func (f *forest) node(name string, found manifest.Document) *node {
	if f.nodes[name] == nil {
		f.nodes[name] = &node{name: name, found: found}
	}
	return f.nodes[name]
}

// grow finds the namespaces and their parents. As in HNC, a subnamespace's annotation wins over its configuration.
func (f *forest) grow() error {
	link := func(name, parent string, document manifest.Document) {
		if parent != "" {
			f.node(name, document).parent = f.node(parent, document).name
		}
	}
	for _, document := range f.input[namespaceKind] {
		f.stored[document.Object.GetName()] = document.Object
	}
	for _, document := range slices.Concat(f.own(hncConfigurationKind), f.own(hncHierarchyKind), f.own(hncQuotaKind), f.own(hncAnchorKind)) {
		object := document.Object
		name, parent := object.GetNamespace(), ""
		switch kind := object.GetKind(); {
		case object.GroupVersionKind().Version != "v1alpha2":
			return document.Errorf("apiVersion", "only v1alpha2 is read")
		case kind == hncConfigurationKind:
			continue
		case name == "":
			return document.Errorf("metadata", "it has no metadata.namespace, which says what it is about")
		case kind == hncHierarchyKind && object.GetName() != "hierarchy":
			f.at(document, nil).notef(Lost, "", "HNC reads only the one that is named hierarchy")
			continue
		case kind == hncHierarchyKind:
			parent, _, _ = unstructured.NestedString(object.Object, "spec", "parent")
		case kind == hncAnchorKind && !f.anchors(object):
			f.at(document, nil).notef(Lost, "", "namespace %s is not its subnamespace", object.GetName())
			continue
		case kind == hncAnchorKind:
			name, parent = object.GetName(), name
		}
		n := f.node(name, document)
		n.settings = append(n.settings, document)
		link(name, parent, document)
	}
	for _, document := range f.input[namespaceKind] {
		link(document.Object.GetName(), document.Object.GetAnnotations()[hncSubnamespaceOf], document)
	}
	return nil
}

// anchors is false for an anchor that names a namespace which is somebody else's.
func (f *forest) anchors(anchor *unstructured.Unstructured) bool {
	if state, _, _ := unstructured.NestedString(anchor.Object, "status", "status"); state == "Conflict" || state == "Forbidden" {
		return false
	}
	namespace := f.stored[anchor.GetName()]
	return namespace == nil || namespace.GetAnnotations()[hncSubnamespaceOf] == anchor.GetNamespace()
}

// plant makes the tenants of a subtree.
func (f *forest) plant(n *node, parent *v1alpha1.Tenant) error {
	added, err := f.addTenant(n.found, n.name, parent)
	if err != nil {
		return err
	}
	if err := added.holds(n.name); err != nil {
		return err
	}
	n.tenant = added.tenant
	if parent == nil {
		added.notef(Stricter, "", "from namespace %s down, admins no longer make subnamespaces and each namespace is isolated; "+
			"a Grant of owner and `banyan network allow %s --from %[2]s` give both back", n.name, n.tenant.Name)
	}
	for _, document := range n.settings {
		if err := f.at(document, n.tenant).hncSettings(); err != nil {
			return err
		}
	}
	for _, child := range n.children {
		if err := f.plant(child, n.tenant); err != nil {
			return err
		}
	}
	return nil
}

func (s source) hncSettings() error {
	var hierarchy resource[hncHierarchy]
	var anchor resource[hncMetadata]
	var quota resource[hncQuota]
	into := map[string]any{hncHierarchyKind: &hierarchy, hncAnchorKind: &anchor, hncQuotaKind: &quota}
	if err := s.decode(into[s.document.Object.GetKind()], hncGaps); err != nil {
		return err
	}
	s.limit("spec.hard", quota.Spec.Hard)
	for i, pair := range slices.Concat(hierarchy.Spec.Labels, anchor.Spec.Labels) {
		s.labelNamespaces(fmt.Sprintf("spec.labels[%d]", i), pair.Key, pair.Value)
	}
	for i, pair := range slices.Concat(hierarchy.Spec.Annotations, anchor.Spec.Annotations) {
		s.annotateNamespaces(fmt.Sprintf("spec.annotations[%d]", i), pair.Key)
	}
	return nil
}

// below returns a namespace's descendants, by name.
func (n *node) below() (nodes []*node) {
	for _, child := range n.children {
		nodes = append(append(nodes, child), child.below()...)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.name, b.name) })
	return nodes
}
