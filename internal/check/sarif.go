package check

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/manifest"
)

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifText struct {
	Text string `json:"text"`
}

var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

// asSARIFText keeps users' text from being a placeholder or a link, which even a plain message may hold.
func asSARIFText(text string) sarifText { return sarifText{sarifEscapes.Replace(text)} }

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
	Related   []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Message sarifText `json:"message,omitzero"`
}

var sarifLevels = map[admit.Severity]string{admit.Refusal: "error", admit.Unchecked: "warning", admit.Warning: "warning", admit.Note: "note"}

// WriteSARIF writes each finding as a result of SARIF 2.1.0.
func (r *Report) WriteSARIF(out io.Writer) error {
	run, rules := sarifRun{Results: []sarifResult{}}, sets.New[string]()
	for _, result := range r.Results {
		for _, finding := range result.Findings {
			written := sarifResult{
				RuleID: finding.Rule, Level: sarifLevels[finding.Severity], Locations: []sarifLocation{sarifAt(finding.Position, finding.Field)},
				Message: asSARIFText(result.Object() + ": " + string(finding.Severity) + ": " + finding.Text()),
			}
			for _, other := range finding.Others {
				written.Related = append(written.Related, sarifAt(other.Position, other.Path))
			}
			run.Results = append(run.Results, written)
			rules.Insert(finding.Rule)
		}
	}
	run.Tool.Driver.Name, run.Tool.Driver.Rules = "banyan check", []sarifRule{}
	for _, rule := range sets.List(rules) {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule})
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"2.1.0", []sarifRun{run}})
}

func sarifAt(position manifest.Position, field string) (location sarifLocation) {
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(position.File))}
	if filepath.IsAbs(position.File) {
		address.Scheme = "file"
	}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine, location.Message = address.String(), max(position.Line, 1), asSARIFText(field)
	return location
}
