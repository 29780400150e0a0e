package check

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"banyan.dev/banyan/internal/admit"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr"`
	Line      int           `xml:"line,attr"`
	Failure   *junitMessage `xml:"failure"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a suite for each file and a case for each document. One that is unchecked counts as skipped.
func (r *Report) WriteJUnit(out io.Writer) error {
	all := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}{Name: "banyan check", junitCounts: junitCounts{len(r.Results), r.Summary.Refused, r.Summary.Unchecked}}
	for i, result := range r.Results {
		if i == 0 || result.File != r.Results[i-1].File {
			all.Suites = append(all.Suites, &junitSuite{Name: result.File})
		}
		suite := all.Suites[len(all.Suites)-1]
		c := junitCase{Name: result.Object(), ClassName: result.File, File: result.File, Line: result.Line}
		switch details := strings.Join(result.Details(), "\n"); result.Verdict {
		case Refused:
			c.Failure = &junitMessage{result.first(admit.Refusal), details}
			suite.Failures++
		case Unchecked:
			c.Skipped = &junitMessage{result.first(admit.Unchecked), details}
			suite.Skipped++
		default:
			c.Output = details
		}
		suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}

func (r Result) first(severity admit.Severity) string {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			return finding.Text()
		}
	}
	return ""
}
