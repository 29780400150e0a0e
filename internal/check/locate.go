package check

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/admit"
)

// An origin says where in a document the fields of a judged object come from.
type origin struct {
	// of is the object's kind, if it is not the document's own.
	of string
	// prefix begins the paths of its fields. Templated is false if they are nowhere in the document.
	prefix    string
	templated bool
	// replicas is how many of it are made, if that is known.
	replicas int32
}

func (o origin) below(owner client.Object, p product) origin {
	below := origin{of: admit.KindOf(p.Object).Kind, prefix: o.prefix, templated: o.templated && p.from != "", replicas: replicasOf(owner)}
	if p.from != "." {
		below.prefix += p.from + "."
	}
	return below
}

var (
	// sccFault matches a field as a refusal by the SCCs names it.
	sccFault     = regexp.MustCompile(`[ \[]\.((?:spec|\w*[cC]ontainers\[\d+\])[\w.\[\]]*): (?:Invalid|Required) value`)
	containerOwn = regexp.MustCompile(`^(\w*[cC]ontainers\[\d+\])\.(.*)`)
	// namedField matches a field as Banyan's and Kubernetes' other messages name it.
	namedField = regexp.MustCompile(`\b(?:spec|metadata)(?:\.\w+|\[\d+\])+`)
	// selection matches a field that CEL reads.
	selection = regexp.MustCompile(`\.\??(\w+)`)
	index     = regexp.MustCompile(`\[\d+\]`)
)

// locate gives a finding its line. Few rules say which field they mean, so the others' are told by what their message
// quotes or names, or else by what their CEL reads. With nothing to go by, it is that of the object or its template.
func (e *entry) locate(finding admit.Finding, from origin) Finding {
	o := excerptOf(e.Object.Object, from.prefix)
	var paths []string
	switch {
	case !from.templated:
		o = excerptOf(e.Object.Object, "")
		paths = o.quoted(finding.Message)
	case finding.Rule == ruleDoor:
		paths = firstOf(o.named(finding.Message), []string{finding.Field})
	case finding.Field != "":
		paths = o.indexed(finding.Field)
	default:
		paths = firstOf(o.faulted(finding.Message), o.quoted(finding.Message), o.named(finding.Message), o.read(finding))
	}

	located := Finding{Finding: finding, Of: from.of}
	located.Field, located.Expression = strings.TrimSuffix(o.prefix, "."), ""
	for i, path := range paths {
		if path = o.prefix + path; i == 0 {
			located.Field = path
		} else {
			located.Others = append(located.Others, Field{e.Locate(path), path})
		}
	}
	located.Position = e.Locate(located.Field)
	return located
}

func firstOf(choices ...[]string) []string {
	return choices[max(0, slices.IndexFunc(choices, func(paths []string) bool { return len(paths) > 0 }))]
}

// An excerpt is the part of a document below a prefix, by the rest of each path. The value of a map or a list is nil.
type excerpt struct {
	prefix string
	values map[string]any
}

func excerptOf(fields map[string]any, prefix string) excerpt {
	o := excerpt{prefix, map[string]any{}}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch children := value.(type) {
		case map[string]any:
			for key, child := range children {
				walk(strings.TrimPrefix(path+"."+key, "."), child)
			}
			value = nil
		case []any:
			for i, child := range children {
				walk(fmt.Sprintf("%s[%d]", path, i), child)
			}
			value = nil
		}
		if rest, ok := strings.CutPrefix(path, prefix); ok && rest != "" {
			o.values[rest] = value
		}
	}
	walk("", fields)
	return o
}

func (o excerpt) has(path string) bool {
	_, ok := o.values[path]
	return ok
}

// indexed completes a path that lacks its positions in lists, as that of a mistyped value does, if only one fits.
func (o excerpt) indexed(field string) (paths []string) {
	for path := range o.values {
		if index.ReplaceAllString(path, "") == field {
			paths = append(paths, path)
		}
	}
	if len(paths) != 1 {
		return []string{field}
	}
	return paths
}

// faulted returns every field that a refusal by the SCCs lists.
func (o excerpt) faulted(message string) (paths []string) {
	for _, fault := range sccFault.FindAllStringSubmatch(message, -1) {
		path := fault[1]
		if own := containerOwn.FindStringSubmatch(path); own != nil {
			// A container's security context falls back on the pod's.
			choices := []string{"spec." + own[1] + ".securityContext." + own[2], "spec." + path, "spec.securityContext." + own[2]}
			path = choices[max(0, slices.IndexFunc(choices, o.has))]
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (o excerpt) named(message string) []string {
	paths := slices.DeleteFunc(namedField.FindAllString(message, -1), func(path string) bool { return !o.has(path) })
	return paths[:min(1, len(paths))]
}

func wordsOf(message string) (words []string) {
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" \"',;()[]{}", r) }) {
		words = append(words, strings.TrimRight(word, ".:"))
	}
	return words
}

// quoted returns the field of the spec whose value is the longest that a message has as a word, or at the end of one.
func (o excerpt) quoted(message string) (best []string) {
	words, longest := wordsOf(message), len("no")
	for _, path := range slices.Sorted(maps.Keys(o.values)) {
		// Names and labels turn up in messages without being at fault.
		value, _ := o.values[path].(string)
		if len(value) <= longest || !strings.HasPrefix(path, "spec.") || strings.Contains(path, "abels.") || strings.HasSuffix(path, ".name") {
			continue
		}
		if slices.ContainsFunc(words, func(word string) bool { return word == value || strings.HasSuffix(word, "/"+value) }) {
			best, longest = []string{path}, len(value)
		}
	}
	return best
}

// read returns the deepest field that is written and that a finding's CEL reads. Of several, it is the one in an item
// that the message names, or else what holds them all.
func (o excerpt) read(finding admit.Finding) []string {
	read := sets.New[string]()
	for _, match := range selection.FindAllStringSubmatch(finding.Expression, -1) {
		read.Insert(match[1])
	}
	var deepest []string
	depth := 0
	for _, path := range slices.Sorted(maps.Keys(o.values)) {
		steps := strings.Split(index.ReplaceAllString(path, ""), ".")
		if !read.HasAll(steps...) || len(steps) < depth || slices.Contains([]string{"name", "kind"}, steps[len(steps)-1]) {
			continue
		} else if len(steps) > depth {
			deepest, depth = nil, len(steps)
		}
		deepest = append(deepest, path)
	}
	if len(deepest) == 0 {
		return nil
	}
	words := wordsOf(finding.Message)
	for _, path := range deepest {
		item, _, inList := strings.Cut(path, "]")
		if name, _ := o.values[item+"].name"].(string); inList && slices.Contains(words, name) {
			return []string{path}
		}
	}
	common := deepest[0]
	for !strings.HasPrefix(deepest[len(deepest)-1], common) {
		common = common[:max(0, strings.LastIndexAny(common, ".["))]
	}
	return []string{common}
}
