package audit

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"
)

var csvHeader = []string{
	"subject_kind", "subject", "cluster", "namespace", "tenant", "origin", "grant_tenant", "grant", "grant_role", "path", "expires_at",
	"binding_kind", "binding", "role_kind", "role", "sources", "names", "note",
}

// WriteCSV writes a row for each answer, and one with the origin Gap for each gap, so that the file alone
// shows whether it is complete.
func (r Report) WriteCSV(out io.Writer) error {
	rows := [][]string{csvHeader}
	for _, a := range r.Answers {
		grant, expires := GrantRef{}, ""
		if a.Grant != nil {
			grant = *a.Grant
		}
		if grant.ExpiresAt != nil {
			expires = grant.ExpiresAt.UTC().Format(time.RFC3339)
		}
		rows = append(rows, []string{
			string(a.Subject.Kind), asText(a.Subject.String()), asText(a.Cluster), asText(a.Namespace), asText(a.Tenant), string(a.Origin),
			asText(grant.Tenant), asText(grant.Name), asText(grant.Role), asText(strings.Join(grant.Path, "/")), expires,
			a.Binding.Kind, asText(a.Binding.Name), asText(a.Role.Kind), asText(a.Role.Name),
			asText(strings.Join(a.Sources, " ")), asText(strings.Join(a.Names, " ")), asText(a.Note),
		})
	}
	for _, gap := range r.Gaps {
		namespaces := gap.Namespaces
		if len(namespaces) == 0 {
			namespaces = []string{""}
		}
		for _, namespace := range namespaces {
			row := make([]string, len(csvHeader))
			row[2], row[3], row[5], row[len(row)-1] = asText(gap.Cluster), asText(namespace), "Gap", asText(gap.Reason)
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

var (
	// converted matches what a spreadsheet may read as a formula, a number, a date or a truth value.
	converted = regexp.MustCompile(`(?i)^(\PL|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]?\d[-./ \d]*$)`)
	// afterSeparator matches a formula that begins a cell for a spreadsheet that splits on more than commas.
	afterSeparator = regexp.MustCompile(`([;\t\r\n])([ "]*[-+=@])`)
)

// asText puts an apostrophe before whatever a spreadsheet would not leave as it is.
func asText(text string) string {
	if converted.MatchString(text) {
		text = "'" + text
	}
	return afterSeparator.ReplaceAllString(text, "$1'$2")
}
