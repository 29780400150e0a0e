// Package form describes the console's forms, reads what people typed, and puts each refusal beside its field.
package form

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"banyan.dev/banyan/api/v1alpha1"
)

// Kind is how a field is drawn.
type Kind string

// The kinds of field. The zero Kind is a line of text.
const (
	Lines  Kind = "lines"
	Number Kind = "number"
	Select Kind = "select"
	// Cards are radio buttons, each with a sentence.
	Cards  Kind = "cards"
	Checks Kind = "checks"
)

// Field is one input.
type Field struct {
	Name, Label       string
	Kind              Kind
	Help, Placeholder string
	Required          bool
	// Half has the field share a row with its neighbour.
	Half bool
	// Options are the choices or, for text, suggestions.
	Options []Option
	// Values has one entry, but for Checks.
	Values []string
	// Blame holds the paths and words by which a refusal is known to be about this field.
	Blame []string
	Error string
}

// Option is one choice.
type Option struct{ Value, Label, Help string }

// Options returns choices that go by their values.
func Options(values ...string) []Option {
	options := make([]Option, len(values))
	for i, value := range values {
		options[i] = Option{Value: value, Label: value}
	}
	return options
}

// Value is what the field holds.
func (f *Field) Value() string { return strings.Join(f.Values, ",") }

// Has reports whether an option is chosen.
func (f *Field) Has(value string) bool { return slices.Contains(f.Values, value) }

// Form is some fields, and what is wrong with them.
type Form struct {
	Fields []*Field
	// Error is a refusal that is about no one field.
	Error string
}

// Fill replaces what the fields hold with what was sent, and refuses a required one that is empty.
func (f *Form) Fill(sent url.Values) {
	for _, field := range f.Fields {
		if field.Values = sent[field.Name]; field.Required && strings.TrimSpace(field.Value()) == "" {
			field.Error = "This is required."
		}
	}
}

// Field returns the named field. One that the form lacks is empty.
func (f *Form) Field(name string) *Field {
	if i := slices.IndexFunc(f.Fields, func(field *Field) bool { return field.Name == name }); i >= 0 {
		return f.Fields[i]
	}
	return &Field{}
}

// Refused reports whether anything is wrong.
func (f *Form) Refused() bool {
	return f.Error != "" || slices.ContainsFunc(f.Fields, func(field *Field) bool { return field.Error != "" })
}

// Text returns a field's value, trimmed.
func (f *Form) Text(name string) string { return strings.TrimSpace(f.Field(name).Value()) }

// Lines returns the lines of a field that are not blank, trimmed.
func (f *Form) Lines(name string) (lines []string) {
	for line := range strings.Lines(f.Text(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Refuse puts a message beside a field, unless there is one already.
func (f *Form) Refuse(name, format string, args ...any) {
	field := f.Field(name)
	field.Error = cmp.Or(field.Error, fmt.Sprintf(format, args...))
}

// Parse reads a field that is not empty, and refuses it if it cannot. It returns the zero T otherwise.
func (f *Form) Parse[T any](name string, parse func(string) (T, error)) (value T) {
	if text := f.Text(name); text != "" {
		var err error
		if value, err = parse(text); err != nil {
			f.Refuse(name, "%s", Sentence(err.Error()))
		}
	}
	return value
}

// Count reads a whole number.
func Count(text string) (int32, error) {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 0 {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return int32(number), nil
}

// maxDays keeps a lifetime from overflowing.
const maxDays = 36500

// Lifetime reads a time such as 90m, 8h or 7d.
func Lifetime(text string) (time.Duration, error) {
	lifetime, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days int32
		days, err = Count(number)
		lifetime = time.Duration(min(days, maxDays)) * 24 * time.Hour
	}
	if err != nil || lifetime <= 0 {
		return 0, fmt.Errorf("%q is not a length of time, such as 90m, 8h or 7d", text)
	}
	return lifetime, nil
}

// plainAmount has no exponent, some of which take minutes to work with.
var plainAmount = regexp.MustCompile(`^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$`)

// Amount reads a quantity such as 20, 500m or 64Gi.
func Amount(text string) (*v1alpha1.Amount, error) {
	if !plainAmount.MatchString(text) {
		return nil, fmt.Errorf("%q is not an amount, such as 20, 500m or 64Gi", text)
	}
	quantity, err := resource.ParseQuantity(text)
	return &v1alpha1.Amount{Quantity: quantity}, err
}
