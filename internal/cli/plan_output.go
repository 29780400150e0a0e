package cli

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"banyan.dev/banyan/internal/plan"
)

const (
	markdown = "markdown"
	// maxMarkdownRows keeps a plan of any size within what a pull request takes as a comment.
	maxMarkdownRows = 40
)

func (f *format) printPlan(out io.Writer, p *plan.Plan) error {
	if *f == markdown {
		_, err := io.WriteString(out, markdownOf(p))
		return err
	}
	return f.print(out, planTables{p})
}

type planTables struct {
	*plan.Plan `json:",inline"`
}

func (t planTables) print(p *page) {
	p.row(t.Summary())
	for _, table := range t.Tables() {
		if p.heading(table.Title); len(table.Header) > 0 {
			p.row(strings.Split(strings.ToUpper(strings.Join(table.Header, "\t")), "\t")...)
		}
		for _, row := range table.Rows {
			p.row(row...)
		}
	}
	p.indent = ""
}

func markdownOf(p *plan.Plan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "## Banyan plan\n\n%s\n", p.Summary())
	for _, table := range p.Tables() {
		fmt.Fprintf(&text, "\n### %s\n\n", table.Title)
		format := "- %s\n"
		if len(table.Header) > 0 {
			format = "| %s |\n"
			fmt.Fprintf(&text, format+format, strings.Join(table.Header, " | "), strings.Join(slices.Repeat([]string{"---"}, len(table.Header)), " | "))
		}
		for _, row := range table.Rows[:min(len(table.Rows), maxMarkdownRows)] {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = asMarkdownText(cell)
			}
			fmt.Fprintf(&text, format, strings.Join(cells, " | "))
		}
		if more := len(table.Rows) - maxMarkdownRows; more > 0 {
			fmt.Fprintf(&text, "\nAnd %d more, which `-o json` lists.\n", more)
		}
	}
	return text.String()
}

var (
	markup  = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#!]")
	mention = regexp.MustCompile(`\B@`)
)

// asMarkdownText keeps users' text from being markup, or from notifying someone.
func asMarkdownText(text string) string {
	return mention.ReplaceAllString(markup.ReplaceAllString(plain(text), `\$0`), "@<!-- -->")
}
