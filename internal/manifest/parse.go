package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubeyaml "sigs.k8s.io/yaml"
)

// parser reads one document of a file. Kubernetes' YAML library gives the values, so that `yes`, `0755` and a
// repeated key mean what they do to kubectl. It keeps no lines, so those come from a syntax tree.
type parser struct {
	file string
	// offset is the number of lines before the document.
	offset int
	// aliasBytes counts for the whole file.
	aliasBytes *atomic.Int64
}

// parse reads a file's documents side by side, and returns the first mistake in it.
func parse(file string, text []byte) ([]Document, error) {
	type outcome struct {
		documents []Document
		err       error
	}
	var outcomes []*outcome
	parsing, failed := errgroup.WithContext(context.Background())
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	next := parser{file: file, aliasBytes: new(atomic.Int64)}
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); failed.Err() == nil; {
		part, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		p, o := next, &outcome{}
		if outcomes = append(outcomes, o); err != nil {
			o.err = p.errorAt(1, fmt.Errorf("in the document that starts here: %w", err))
			break
		}
		parsing.Go(func() error {
			o.documents, o.err = p.document(part)
			return o.err
		})
		next.offset += bytes.Count(part, []byte("\n")) + 1 // The reader drops the separator.
	}
	_ = parsing.Wait() // The first to fail need not be the first in the file.

	var documents []Document
	for _, o := range outcomes {
		if o.err != nil {
			return nil, o.err
		}
		documents = append(documents, o.documents...)
	}
	return documents, nil
}

func (p *parser) document(text []byte) ([]Document, error) {
	text = respellEscapes(text)
	var root yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		// Kubernetes' library points at the mistake, and this one at the start of the block around it.
		_, closer := kubeyaml.YAMLToJSON(text)
		return nil, p.syntaxError(cmp.Or(closer, err))
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return nil, p.syntaxError(cmp.Or(err, errors.New("a second document follows without a line of ---")))
	}
	if err := p.limitAliases(&root, nil); err != nil {
		return nil, err
	}
	data, err := kubeyaml.YAMLToJSON(text)
	if err != nil {
		return nil, p.syntaxError(err)
	}
	var value any
	if err := utiljson.Unmarshal(data, &value); err != nil {
		return nil, p.errorAt(root.Line, err)
	}
	top := root.Content[0]
	top.HeadComment, top.FootComment = cmp.Or(root.HeadComment, top.HeadComment), cmp.Or(root.FootComment, top.FootComment)
	return p.objects(value, top, nil)
}

var escape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB]\w\w\\u\w{4}`)

// respellEscapes rewrites what is JSON and not YAML: an escaped slash, and a character escaped as two halves.
func respellEscapes(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return escape.ReplaceAllFunc(text, func(escaped []byte) []byte {
		var character string
		_ = json.Unmarshal(fmt.Appendf(nil, `"%s"`, escaped), &character) // It is part of valid JSON.
		return []byte(strings.Trim(strconv.Quote(character), `"`))
	})
}

// objects returns the object that a value is, or those that it lists.
func (p *parser) objects(value any, node *yaml.Node, list *unstructured.Unstructured) ([]Document, error) {
	fields, isMapping := value.(map[string]any)
	if value == nil || isMapping && len(fields) == 0 {
		return nil, nil
	}
	object := &unstructured.Unstructured{Object: fields}
	if isMapping && list != nil && object.GetKind() == "" && object.GetAPIVersion() == "" {
		// The API server leaves these off the items of a RoleList and its like.
		object.SetAPIVersion(list.GetAPIVersion())
		object.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}
	if object.GetKind() == "" || object.GetAPIVersion() == "" {
		return nil, p.errorAt(node.Line, errors.New("not a Kubernetes object: it needs an apiVersion and a kind"))
	}
	items, hasItems := fields["items"].([]any)
	if !hasItems && object.GetKind() != "List" || !strings.HasSuffix(object.GetKind(), "List") {
		return []Document{{Object: object, Position: p.position(node.Line), node: node, offset: p.offset}}, nil
	}

	_, sequence, _ := step(node, "items")
	var documents []Document
	for i, item := range items {
		_, itemNode, _ := step(cmp.Or(sequence, node), fmt.Sprintf("[%d]", i))
		found, err := p.objects(item, cmp.Or(itemNode, node), object)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

// limitAliases counts what aliases add before anything expands them. The libraries' own
// limit counts nodes, and so lets a long string be repeated until memory runs out.
func (p *parser) limitAliases(node *yaml.Node, within []*yaml.Node) error {
	if len(within) > 0 {
		const nodeBytes = 16
		if p.aliasBytes.Add(int64(nodeBytes+len(node.Value))) > MaxAliasBytes {
			return p.errorAt(within[0].Line, fmt.Errorf("aliases expand past the limit of %d MiB for one file", MaxAliasBytes>>20))
		}
	}
	if node.Kind == yaml.AliasNode {
		if slices.Contains(within, node) {
			return p.errorAt(node.Line, fmt.Errorf("anchor %s contains itself", node.Value))
		}
		return p.limitAliases(node.Alias, append(within, node))
	}
	for _, child := range node.Content {
		if err := p.limitAliases(child, within); err != nil {
			return err
		}
	}
	return nil
}

var (
	// The libraries give the line only in the text of an error.
	numbered = regexp.MustCompile(`^yaml: line (\d+): (.*)`)
	// For these errors of grammar, unlike those of scanning, they count lines from 0.
	countedFromZero = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

func (p *parser) syntaxError(err error) error {
	line, problem := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := numbered.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
		if problem = match[2]; countedFromZero.MatchString(problem) {
			line++
		}
	}
	return p.errorAt(line, fmt.Errorf("invalid YAML: %s", problem))
}

func (p *parser) errorAt(line int, err error) error { return &Error{p.position(line), err} }

func (p *parser) position(line int) Position { return Position{File: p.file, Line: p.offset + line} }
