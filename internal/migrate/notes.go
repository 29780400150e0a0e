package migrate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

// Effect is what it means that a setting is not carried over as it was.
type Effect string

// The effects.
const (
	// Looser is a restriction that is lost, or a setting that may be one.
	Looser Effect = "looser"
	// Stricter is something that people could do, and no longer can.
	Stricter Effect = "stricter"
	// Lost changes nobody's access.
	Lost Effect = "lost"
)

// Note is a setting that has no equivalent.
type Note struct {
	Effect Effect
	// Position is empty for what was read from a cluster.
	Position manifest.Position
	// Object is a kind and a name. Field is empty if the note is about all of it.
	Object, Field string
	Message       string

	// tenant is empty if the note is about all tenants.
	tenant string
}

func (n Note) String() string {
	var parts []string
	for _, part := range []string{n.Position.String(), n.Object, n.Field, n.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// A gap is what is known of a field or kind that is not carried over.
type gap struct {
	effect Effect
	advice string
}

// gaps holds them by kind, or by a field's path with [] for each index.
type gaps map[string]gap

var unknownGap = gap{Looser, "this version of Banyan does not know it, and it may be a restriction"}

// A source is an object of the input, with the tenant that it is being carried into.
type source struct {
	*converter

	document manifest.Document
	tenant   *v1alpha1.Tenant
}

// at takes a nil tenant for an object that concerns them all.
func (c *converter) at(document manifest.Document, tenant *v1alpha1.Tenant) source {
	return source{c, document, tenant}
}

func (s source) notef(effect Effect, field, format string, args ...any) {
	object := s.document.Object
	note := Note{
		Effect: effect, Position: s.document.Locate(field), Field: field, Message: fmt.Sprintf(format, args...),
		Object: object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName()),
	}
	if s.tenant != nil {
		note.tenant = s.tenant.Name
	}
	s.notes = append(s.notes, note)
}

// resource is an object whose status is no setting.
type resource[Spec any] struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
	Status   json.RawMessage   `json:"status"`
}

// maxUnknown is where the decoder stops listing fields.
const maxUnknown = 100

var index = regexp.MustCompile(`\[\d+\]`)

// decode fills a type, and notes each field that it lacks, but for a known one that is switched off.
func (s source) decode(into any, known gaps) error {
	if s.document.Object.GetName() == "" {
		return s.document.Errorf("metadata", "it has no metadata.name")
	}
	fields, err := s.document.DecodeKnown(into)
	for _, field := range fields {
		gap, isKnown := known[index.ReplaceAllString(field, "[]")]
		if !isKnown || !isOff(valueAt(s.document.Object.Object, field)) {
			gap = cmp.Or(gap, unknownGap)
			s.notef(gap.effect, field, "%s", gap.advice)
		}
	}
	if len(fields) >= maxUnknown {
		s.notef(Looser, "", "only its first %d fields that have no equivalent are listed", maxUnknown)
	}
	return err
}

// valueAt follows a path that the decoder has found, and whose keys have no dots.
func valueAt(value any, field string) any {
	for _, step := range strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, _ := strconv.Atoi(step)
			value = parent[i]
		}
	}
	return value
}

// isOff tells the values that an API server or a Go client fills in for a setting that nobody made.
func isOff(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range value {
			if !isOff(inner) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	default:
		return value == nil || value == "Disabled" || reflect.ValueOf(value).IsZero()
	}
}
