package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "sigs.k8s.io/json"
)

// Position is a place in a file. Lines count from 1, and 0 means the file as a whole.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a mistake at a place in a user's file.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Position, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Document is one object of a file. It has an apiVersion and a kind.
type Document struct {
	Object *unstructured.Unstructured
	// Position is that of its first field.
	Position Position

	node *yaml.Node
	// offset is the number of lines in the file before the text that node was parsed from.
	offset int
}

// Locate finds a field by its path, as the API server writes it: "spec.containers[0].image" or
// "metadata.labels[app.kubernetes.io/name]". For a field that is not written, it gives the nearest one above it.
func (d Document) Locate(path string) Position {
	at := d.Position
	for node := d.node; node != nil && path != ""; {
		var label *yaml.Node
		if label, node, path = step(node, path); label != nil {
			at.Line = d.offset + label.Line
		}
	}
	return at
}

// Decode fills a Go type. It refuses a field that the type lacks, as kubectl does by default:
// a misspelt field would otherwise change the meaning in silence.
func (d Document) Decode(into any) error {
	unknown, err := d.DecodeKnown(into)
	if len(unknown) > 0 {
		return d.Errorf(unknown[0], "unknown field %q", unknown[0])
	}
	return err
}

// DecodeKnown fills a Go type, and returns the paths of the first 100 fields that the type lacks.
func (d Document) DecodeKnown(into any) (unknown []string, _ error) {
	data, err := json.Marshal(d.Object.Object)
	if err != nil {
		return nil, d.Errorf("", "%w", err)
	}
	problems, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, d.Errorf("", "%w", err)
	}
	for _, err := range problems {
		if field, ok := errors.AsType[kjson.FieldError](err); ok {
			unknown = append(unknown, field.FieldPath())
		}
	}
	return unknown, nil
}

// Errorf returns an *Error about the field at a path, or about the document if the path is empty.
func (d Document) Errorf(path, format string, args ...any) error {
	what := strings.TrimSpace(d.Object.GetKind() + " " + d.Object.GetName())
	return &Error{d.Locate(path), fmt.Errorf("%s: %w", what, fmt.Errorf(format, args...))}
}

// step follows the first element of a path. It returns the node that names the child, the child, and the rest of the path.
func step(node *yaml.Node, path string) (label, child *yaml.Node, rest string) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind == yaml.SequenceNode {
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i], rest
		}
		return nil, nil, ""
	}
	// A key may hold dots, so the longest that fits wins; and of a repeated key the last.
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		after, ok := strings.CutPrefix(strings.TrimPrefix(path, "."), key.Value)
		if !ok {
			after, ok = strings.CutPrefix(path, "["+key.Value+"]")
		}
		if ok && (after == "" || after[0] == '.' || after[0] == '[') && (label == nil || len(after) <= len(rest)) {
			label, child, rest = key, node.Content[i+1], after
		}
	}
	return label, child, rest
}
