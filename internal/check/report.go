package check

import (
	"fmt"
	"reflect"
	"slices"

	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
)

// Verdict is what would become of a document.
type Verdict string

// The verdicts. A document is unchecked if nothing refuses it, but something about it could not be judged.
const (
	Admitted  Verdict = "admitted"
	Refused   Verdict = "refused"
	Unchecked Verdict = "unchecked"
)

// Report is the answer for some documents.
type Report struct {
	Summary Summary `json:"summary"`
	// Results are in the order of the documents.
	Results []Result `json:"results"`
	// Unchecked lists what only a cluster knows, and could change any of the results.
	Unchecked []string `json:"unchecked"`
}

// Summary counts the results by verdict.
type Summary struct {
	Admitted  int `json:"admitted"`
	Refused   int `json:"refused"`
	Unchecked int `json:"unchecked"`
}

// Result is the answer for one document.
type Result struct {
	manifest.Position `json:",inline"`
	// Template is the one that Helm rendered it from.
	Template string `json:"template,omitempty"`

	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
	// Update is true if it would change an object that exists.
	Update bool `json:"update,omitempty"`
	// Clusters are those that it was judged in.
	Clusters []string `json:"clusters,omitempty"`

	Verdict Verdict `json:"verdict"`
	// SCC is the one that it, or its pods, would get.
	SCC      *Choice   `json:"scc,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Object names the document as people do.
func (r Result) Object() string {
	if r.Namespace != "" {
		return r.Kind + " " + r.Namespace + "/" + r.Name
	}
	return r.Kind + " " + r.Name
}

// Details puts the findings and the SCC in lines for people.
func (r Result) Details() (lines []string) {
	for _, finding := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s: %s: %s [%s]", finding.Position, finding.Severity, finding.Text(), finding.Rule))
		for _, other := range finding.Others {
			lines = append(lines, fmt.Sprintf("%s: and here: %s", other.Position, other.Path))
		}
	}
	if r.SCC != nil {
		lines = append(lines, r.SCC.lines()...)
	}
	return lines
}

// Finding is what a cluster would say, and where in the files.
type Finding struct {
	admit.Finding     `json:",inline"`
	manifest.Position `json:",inline"`
	// Of is the kind of the object that is at fault, if that is one which a controller makes for the document.
	Of string `json:"of,omitempty"`
	// Clusters is empty if it holds in all that the document was judged in.
	Clusters []string `json:"clusters,omitempty"`
	// Others are the further fields that the message is about.
	Others []Field `json:"others,omitempty"`
}

// Field is a place in a document.
type Field struct {
	manifest.Position `json:",inline"`
	Path              string `json:"field"`
}

// Text is the message, with what it holds for.
func (f Finding) Text() string {
	text := f.Message
	if f.Of != "" {
		text = "its " + f.Of + ": " + text
	}
	if len(f.Clusters) > 0 {
		text = "in " + prose.Named("cluster", f.Clusters) + ": " + text
	}
	return text
}

// add merges a finding with its like from another cluster.
func (r *Result) add(cluster string, finding Finding) {
	at := slices.IndexFunc(r.Findings, func(other Finding) bool {
		other.Clusters = nil
		return reflect.DeepEqual(other, finding)
	})
	if at < 0 {
		at, r.Findings = len(r.Findings), append(r.Findings, finding)
	}
	if clusters := &r.Findings[at].Clusters; cluster != "" && !slices.Contains(*clusters, cluster) {
		*clusters = append(*clusters, cluster)
	}
}

func (r *Result) conclude() {
	r.Verdict = Admitted
	for i, finding := range r.Findings {
		if len(finding.Clusters) == len(r.Clusters) {
			r.Findings[i].Clusters = nil
		}
		if finding.Severity == admit.Refusal {
			r.Verdict = Refused
		} else if finding.Severity == admit.Unchecked && r.Verdict == Admitted {
			r.Verdict = Unchecked
		}
	}
}

func summarize(results []Result) Summary {
	counts := map[Verdict]int{}
	for _, result := range results {
		counts[result.Verdict]++
	}
	return Summary{counts[Admitted], counts[Refused], counts[Unchecked]}
}
