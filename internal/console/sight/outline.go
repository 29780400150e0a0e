package sight

import (
	"maps"
	"slices"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/view"
)

const (
	// screenful is how many rows the tree opens to by itself, and how many of one tenant's it shows at a time.
	screenful = 20
	// MaxRows bounds the tree however it is unfolded, and maxMatches a search.
	MaxRows    = 250
	maxMatches = 50
)

// Query says which part of the tree to draw.
type Query struct {
	// Root is a tenant, or empty for all that the person sees.
	Root string
	// Text and Troubled keep only what matches, and the way down to it.
	Text     string
	Troubled bool
	// Shown is how many rows to show below a tenant, or below "" for the tops. Zero folds it.
	Shown map[string]int
}

// Outline is the tree, as far as it is unfolded.
type Outline struct {
	Branch
	Totals

	// Cut is true if MaxRows or maxMatches left something out.
	Cut bool
}

// Branch is the rows below one node.
type Branch struct {
	// Key is the node's name in Query.Shown.
	Key        string
	Tenants    []*Node
	Clusters   []Cluster
	Namespaces []Namespace
	// More counts the rows that are left out, and Next is the value of Shown that brings some of them.
	More, Next int
}

// Node is a tenant's row.
type Node struct {
	Name, Title string
	Health      Health
	// Gauge is the fullest of its budgets, or nil.
	Gauge *Gauge
	Totals

	Foldable bool
	// Below is nil while the node is folded.
	Below *Branch
}

// Toggled is the value of Shown that folds an open node, or opens a folded one.
func (n *Node) Toggled() int {
	if n.Below != nil {
		return 0
	}
	return screenful
}

// Descendants counts the tenants below the node.
func (n *Node) Descendants() int { return max(0, n.Tenants-1) }

func (s Sight) node(name string) *Node {
	tenant := s.stored(name)
	node := &Node{Name: name, Title: Title(tenant), Health: tenantHealth(tenant), Totals: s.census.totals[name]}
	if uses := tenant.Status.Budget; len(uses) > 0 {
		node.Gauge = new(gaugeOf(view.Fullest(uses)))
	}
	return node
}

// contents is all that lies right below a node.
type contents struct {
	tenants    []string
	clusters   []*v1alpha1.Cluster
	namespaces []Namespace
}

func (c contents) size() int { return len(c.tenants) + len(c.clusters) + len(c.namespaces) }

// An outliner draws one outline. Its work grows with the rows that it draws, unless it searches.
type outliner struct {
	Sight

	contents map[string]contents
	shown    map[string]int
	rows     int
	cut      bool
}

// Outline draws the tree. It is empty for a root that the person does not see.
func (s Sight) Outline(query Query) Outline {
	o := &outliner{Sight: s, contents: map[string]contents{"": {tenants: s.topsOf(query.Root)}}, shown: map[string]int{"": screenful}}
	if query.Text != "" || query.Troubled {
		o.search(query)
	} else {
		o.fillScreen()
	}
	maps.Copy(o.shown, query.Shown)
	branch := o.branch("")
	return Outline{*branch, s.Totals(query.Root), o.cut}
}

func (o *outliner) below(tenant string) contents {
	found, known := o.contents[tenant]
	if !known {
		// A cycle can only come back to its top.
		found.tenants = slices.DeleteFunc(o.tree.Children(tenant), func(child string) bool { return slices.Contains(o.contents[""].tenants, child) })
		found.clusters = slices.DeleteFunc(slices.Clone(o.clusters), func(cluster *v1alpha1.Cluster) bool { return cluster.Spec.Tenant != tenant })
		found.namespaces = o.namespaces(tenant)
		o.contents[tenant] = found
	}
	return found
}

// fillScreen opens tenants from the top down for as long as they fit. A lone top is always open.
func (o *outliner) fillScreen() {
	level := slices.Clone(First(o.below("").tenants, screenful).Items)
	rows := len(level)
	for i := 0; i < len(level); i++ {
		below := o.below(level[i])
		if rows += below.size(); rows > screenful && len(level) > 1 {
			return
		}
		o.shown[level[i]] = screenful
		level = append(level, First(below.tenants, screenful).Items...)
	}
}

// search leaves in each tenant's contents what matches, or leads to a match.
func (o *outliner) search(query Query) {
	text, matched := strings.ToLower(query.Text), 0
	matches := func(health Health, names ...string) bool {
		if (query.Troubled && !health.Troubled()) || !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), text) }) {
			return false
		}
		matched++
		o.cut = matched > maxMatches
		return !o.cut
	}
	var prune func(tenant string) (leadsToMatch bool)
	prune = func(tenant string) bool {
		below := o.below(tenant)
		below.namespaces = slices.DeleteFunc(below.namespaces, func(n Namespace) bool { return !matches(n.Health, n.Name) })
		below.clusters = slices.DeleteFunc(below.clusters, func(c *v1alpha1.Cluster) bool { return !matches(HealthOf(c), c.Name) })
		below.tenants = slices.DeleteFunc(slices.Clone(below.tenants), func(child string) bool {
			if o.cut {
				return true
			}
			stored := o.stored(child)
			itself := matches(tenantHealth(stored), child, stored.Spec.DisplayName)
			return !prune(child) && !itself
		})
		o.contents[tenant], o.shown[tenant] = below, MaxRows
		return below.size() > 0
	}
	prune("")
}

func (o *outliner) branch(tenant string) *Branch {
	below, branch := o.below(tenant), &Branch{Key: tenant}
	shown := 0
	room := func() bool {
		if shown >= o.shown[tenant] || o.rows >= MaxRows {
			o.cut = o.cut || o.rows >= MaxRows
			return false
		}
		shown, o.rows = shown+1, o.rows+1
		return true
	}
	for i := 0; i < len(below.tenants) && room(); i++ {
		node := o.node(below.tenants[i])
		if node.Foldable = o.below(node.Name).size() > 0; node.Foldable && o.shown[node.Name] > 0 {
			node.Below = o.branch(node.Name)
		}
		branch.Tenants = append(branch.Tenants, node)
	}
	for i := 0; i < len(below.clusters) && room(); i++ {
		branch.Clusters = append(branch.Clusters, o.cluster(below.clusters[i]))
	}
	for i := 0; i < len(below.namespaces) && room(); i++ {
		branch.Namespaces = append(branch.Namespaces, below.namespaces[i])
	}
	branch.More, branch.Next = below.size()-shown, shown+2*screenful
	return branch
}
