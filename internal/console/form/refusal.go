package form

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	// preamble is what an API server puts before the words of a webhook or a policy.
	preamble = regexp.MustCompile(`^.*?(denied the request|denied request): `)
	// quoted text is users' names, which must not pass for the words of a rule.
	quoted = regexp.MustCompile(`"[^"]*"`)
)

// Blame puts an API server's refusal beside the fields that it is about, or else on the form.
func (f *Form) Blame(err error) {
	var status apierrors.APIStatus
	if apierrors.IsInvalid(err) && errors.As(err, &status) && status.Status().Details != nil {
		for _, cause := range status.Status().Details.Causes {
			// This one only says that the others kept some rules from being tried.
			if !strings.Contains(cause.Message, "some validation rules were not checked") {
				f.blame(cause.Field, invalidValue.ReplaceAllString(cause.Message, ""))
			}
		}
	}
	if !f.Refused() {
		f.blame("", err.Error())
	}
}

// invalidValue begins a schema's refusal, and repeats what the field already shows.
var invalidValue = regexp.MustCompile(`^Invalid value(: "(\\.|[^"\\])*"|: -?[0-9]+)?: `)

func (f *Form) blame(path, message string) {
	message = Reason(message)
	for _, text := range []string{path, strings.ToLower(quoted.ReplaceAllString(message, `""`))} {
		for _, field := range f.Fields {
			if slices.ContainsFunc(field.Blame, func(words string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(words)) }) {
				field.Error = cmp.Or(field.Error, message)
				return
			}
		}
	}
	f.Error = strings.TrimSpace(f.Error + " " + message)
}

// Reason is a refusal in the words of whoever refused.
func Reason(message string) string { return Sentence(preamble.ReplaceAllString(message, "")) }

// Sentence ends a message with a full stop, and gives it a capital if it begins with a plain word.
func Sentence(message string) string {
	message = strings.TrimRight(message, ". \n") + "."
	if first, _, _ := strings.Cut(message, " "); slices.Contains(openers, first) {
		return strings.ToUpper(message[:1]) + message[1:]
	}
	return message
}

// openers leaves out all that may be a name, whose case matters.
var openers = strings.Fields("a an the this that there it its they tenant namespace cluster only more moving with asking renewing replicas")
