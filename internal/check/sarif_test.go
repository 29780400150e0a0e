package check

import (
	"strings"
	"testing"

	"banyan.dev/banyan/internal/admit"
)

func TestSARIFKeepsUsersTextAsText(t *testing.T) {
	const text, want = "a[0] [here](https://example.com) {0}", "a[0] [here] (https://example.com) {{0}}"
	report := Report{Results: []Result{{Name: text, Findings: []Finding{{Severity: admit.Refusal, Message: text, Field: text}}}}}
	var out strings.Builder
	if must(t, report.WriteSARIF(&out)); strings.Count(out.String(), want) != 3 {
		t.Errorf("want %q for the name, the message and the field in:\n%s", want, &out)
	}
}
