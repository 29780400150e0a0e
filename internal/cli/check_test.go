package cli

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"banyan.dev/banyan/internal/manifest"
)

const (
	checkedTree = "../../examples/check/tenants.yaml"
	// rendered is as helm template writes it.
	rendered = `---
# Source: shop/templates/empty.yaml
---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
# Source: shop/templates/agent.yaml
apiVersion: v1
kind: Pod
metadata: {name: agent}
spec:
  hostPID: true
  hostIPC: true
  containers: [{name: agent, image: "registry.example.com/agent:1"}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: "<w>"}
`
)

func fileOf(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCheckExitStatus(t *testing.T) {
	const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"
	bomb := "a: &a [" + strings.Repeat("x,", 1000) + "]\nb: &b [" + strings.Repeat("*a,", 1000) + "]\nc: [" + strings.Repeat("*b,", 1000) + "]"
	for name, test := range map[string]struct {
		text, flags string
		status      int
		says        string
	}{
		"Helm's output":    {rendered, "-n checkout", ExitFinding, "f.yaml:10: Pod checkout/agent: refused (shop/templates/agent.yaml)\n"},
		"its count":        {rendered, "-n checkout -o yaml", ExitFinding, "admitted: 1\n  refused: 1\n  unchecked: 1\n"},
		"a user":           {rendered, "-n checkout --user ann", ExitFinding, `User "ann" cannot create resource "configmaps"`},
		"a user by --as":   {rendered, "-n checkout --as ann", ExitFinding, `User "ann" cannot create`},
		"unchecked":        {widget, "", ExitFine, "0 admitted, 0 refused, 1 unchecked"},
		"--strict":         {widget, "--strict", ExitFinding, "1 of 1 could not be checked"},
		"broken YAML":      {widget + "spec:\n  a: b\n c: d\n", "", ExitFailure, "f.yaml:6: invalid YAML"},
		"aliases":          {bomb, "", ExitFailure, "aliases expand past the limit"},
		"too large a file": {strings.Repeat("#", manifest.MaxFileBytes+1), "", ExitFailure, "larger than the limit"},
		"no object":        {"# Source: nothing\n", "", ExitFailure, "no object"},
		"a lone group":     {widget, "--group a", ExitFailure, "needs a user"},
		"- twice":          {widget, "-f - --existing -", ExitFailure, "only once"},
		"no hub":           {widget, "--hub", ExitFailure, "banyan: "},
	} {
		t.Run(name, func(t *testing.T) {
			status, output := offline(t, "banyan check --existing "+checkedTree+" -f "+fileOf(t, test.text)+" "+test.flags)
			if status != test.status || !strings.Contains(output, test.says) {
				t.Errorf("got %d, want %d and %q in:\n%s", status, test.status, test.says, output)
			}
		})
	}
}

func TestCheckFormatsForCI(t *testing.T) {
	file := fileOf(t, rendered)
	line := "banyan check --existing " + checkedTree + " -n checkout -f " + file + " -o "

	_, output := offline(t, line+"junit")
	var suites struct {
		Tests int `xml:"tests,attr"`
		Cases []struct {
			Name    string  `xml:"name,attr"`
			Failure *string `xml:"failure"`
			Skipped *string `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(output), &suites); err != nil || suites.Tests != 3 {
		t.Fatalf("%v in:\n%s", err, output)
	}
	if c := suites.Cases; c[0].Failure != nil || c[0].Skipped != nil || c[1].Failure == nil || c[2].Skipped == nil || c[2].Name != "Widget <w>" {
		t.Errorf("want one passed, one failed and one skipped:\n%s", output)
	}

	_, output = offline(t, line+"sarif")
	type location struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
	var log struct {
		Version string
		Runs    []struct {
			Results []struct {
				RuleID, Level               string
				Locations, RelatedLocations []location
			}
		}
	}
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&log); err != nil || log.Version != "2.1.0" || len(log.Runs[0].Results) != 2 {
		t.Fatalf("%v in:\n%s", err, output)
	}
	refusal := log.Runs[0].Results[0]
	if at := refusal.Locations[0].PhysicalLocation; refusal.Level != "error" || refusal.RuleID != "banyan-scc" || at.ArtifactLocation.URI != "file://"+file ||
		at.Region.StartLine != 14 || refusal.RelatedLocations[0].PhysicalLocation.Region.StartLine != 15 {
		t.Errorf("got %+v", refusal)
	}
}

func TestCheckOnTheExamples(t *testing.T) {
	for flags, want := range map[string]int{"-f ../../examples/demo": ExitFine, "--strict -f " + checkedTree: ExitFine, "-f ../../examples/check": ExitFinding} {
		if status, output := offline(t, "banyan check "+flags); status != want {
			t.Errorf("%s: got %d, want %d:\n%s", flags, status, want, output)
		}
	}
}
