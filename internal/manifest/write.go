package manifest

import (
	"io"

	"go.yaml.in/yaml/v3"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

// maxInline is the longest that the words of a list may be, all told, for Replace to put them on one line.
const maxInline = 72

// Replace returns the document with a new value for one of its top-level fields.
func (d Document) Replace(field string, value any) (Document, error) {
	text, err := kubeyaml.Marshal(map[string]any{field: value})
	if err != nil {
		return d, err
	}
	var replacement yaml.Node
	if err := yaml.Unmarshal(text, &replacement); err != nil {
		return d, err
	}
	var fields map[string]any
	if err := utilyaml.Unmarshal(text, &fields); err != nil {
		return d, err
	}
	d.Object, d.node = d.Object.DeepCopy(), standalone(d.node)
	d.Object.Object[field] = fields[field]

	pair := replacement.Content[0].Content
	inlineShortLists(pair[1])
	if _, old, _ := step(d.node, field); old != nil {
		*old = *pair[1]
	} else {
		d.node.Content = append(d.node.Content, pair...)
	}
	return d, nil
}

// Write prints documents as YAML, with the comments, quotes and order of fields that they were read with.
func Write(out io.Writer, documents []Document) error {
	if len(documents) == 0 {
		return nil
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, document := range documents {
		node := standalone(document.node)
		if node.Style == yaml.FlowStyle {
			unfold(node)
		}
		if label, _, _ := step(node, "kind"); label == nil {
			// It was an item of a list that named the kind for it.
			var typeMeta yaml.Node
			if err := typeMeta.Encode(map[string]string{"apiVersion": document.Object.GetAPIVersion(), "kind": document.Object.GetKind()}); err != nil {
				return err
			}
			node.Content = append(typeMeta.Content, node.Content...)
		}
		if err := encoder.Encode(node); err != nil {
			return err
		}
	}
	return encoder.Close()
}

// standalone copies a node with its aliases spelt out, since their anchors may be replaced or in another item.
func standalone(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return standalone(node.Alias)
	}
	copied := *node
	copied.Anchor, copied.Content = "", make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		copied.Content[i] = standalone(child)
	}
	return &copied
}

// unfold keeps a document that was JSON from being printed on one line.
func unfold(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	for _, child := range node.Content {
		unfold(child)
	}
}

func inlineShortLists(node *yaml.Node) {
	length := 0
	for _, child := range node.Content {
		inlineShortLists(child)
		if length += len(child.Value) + len(", "); child.Kind != yaml.ScalarNode {
			length += maxInline
		}
	}
	if node.Kind == yaml.SequenceNode && length <= maxInline {
		node.Style = yaml.FlowStyle
	}
}
