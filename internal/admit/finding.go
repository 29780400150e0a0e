package admit

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Severity says what a finding means for the request.
type Severity string

// The severities.
const (
	Refusal Severity = "refusal"
	// Unchecked marks what a cluster would judge, and could not be judged without it.
	Unchecked Severity = "unchecked"
	Warning   Severity = "warning"
	Note      Severity = "note"
)

// The rules that are no policy's or admission plugin's.
const (
	RuleSchema = "Schema"
	RuleRBAC   = "RBAC"
)

// Finding is one thing that an API server would say of a request.
type Finding struct {
	Severity Severity `json:"severity"`
	// Rule names the policy, the admission plugin or the step that found it.
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Field is the path of what it is about, if that is known.
	Field string `json:"field,omitempty"`
	// Expression is the CEL that a request failed, followed by the variables that it reads.
	Expression string `json:"-"`
}

// Findings are in the order in which an API server would come on them.
type Findings []Finding

// Has reports whether any is of this severity.
func (f Findings) Has(severity Severity) bool {
	return slices.ContainsFunc(f, func(finding Finding) bool { return finding.Severity == severity })
}

// Addf adds a finding about a field, or about the whole object if the path is empty. It adds none twice.
func (f *Findings) Addf(severity Severity, rule, path, format string, args ...any) {
	f.add(Finding{Severity: severity, Rule: rule, Field: path, Message: fmt.Sprintf(format, args...)})
}

func (f *Findings) add(finding Finding) {
	if !slices.Contains(*f, finding) {
		*f = append(*f, finding)
	}
}

// Refuse adds a refusal for an error, or one for each field that it names. It adds none for nil.
func (f *Findings) Refuse(rule string, err error) {
	if err == nil {
		return
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		f.Addf(Refusal, rule, "", "%v", err)
		return
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		if cause.Field == "" || cause.Field == "<nil>" {
			f.Addf(Refusal, rule, "", "%s", cause.Message)
		} else {
			f.Addf(Refusal, rule, cause.Field, "%s: %s", cause.Field, cause.Message)
		}
	}
}
