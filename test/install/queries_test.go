package install

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	h "banyan.dev/banyan/test/harness"
)

const alertsFile = h.Chart + "/monitoring/alerts.yaml"

func decodeFile(t *testing.T, path string, into any) {
	data, err := os.ReadFile(path)
	h.Must(t, err)
	h.Must(t, yaml.Unmarshal(data, into))
}

// alerts gives each one's query by its name.
func alerts(t *testing.T) map[string]string {
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	decodeFile(t, alertsFile, &file)
	queries := map[string]string{}
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			queries[rule.Alert] = rule.Expr
		}
	}
	return queries
}

// dashboard gives the queries of its panels, and those of its variables.
func dashboard(t *testing.T) (panels, variables []string) {
	var file struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	decodeFile(t, h.Chart+"/monitoring/dashboard.json", &file)
	for _, panel := range file.Panels {
		for _, target := range panel.Targets {
			panels = append(panels, target.Expr)
		}
	}
	for _, variable := range file.Templating.List {
		if variable.Type == "query" {
			variables = append(variables, variable.Query)
		}
	}
	return panels, variables
}

var (
	// notAMetric matches label matchers, ranges, lists of labels, functions and operators.
	notAMetric = regexp.MustCompile(`\{[^}]*\}|\[[^\]]*\]|\b(\w+ )?(by|on) \([^)]*\)|, \w+\)$|\w+\(|\b(and|or|unless)\b`)
	identifier = regexp.MustCompile(`\b[A-Za-z_:][\w:]*`)
)

func metricsIn(query string) []string {
	return identifier.FindAllString(notAMetric.ReplaceAllString(query, " "), -1)
}

func TestMetricsAreFoundInAQuery(t *testing.T) {
	for query, want := range map[string][]string{
		`max by (a, b) (used{c="d"} / limit) > 0.9`:                             {"used", "limit"},
		`histogram_quantile(0.5, sum by (le) (rate(lag[5m]))) and on (a) other`: {"lag", "other"},
		`label_values(connected, cluster)`:                                      {"connected"},
	} {
		if diff := cmp.Diff(want, metricsIn(query)); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

func queriesNameServedMetrics(t *testing.T, s scene) {
	var served []string
	for line := range strings.Lines(s.scrape(t)) {
		if !strings.HasPrefix(line, "#") {
			served = append(served, identifier.FindString(line))
		}
	}
	panels, variables := dashboard(t)
	var named []string
	for _, query := range slices.Concat(panels, variables, slices.Collect(maps.Values(alerts(t)))) {
		metrics := metricsIn(query)
		if len(metrics) == 0 || slices.ContainsFunc(metrics, func(metric string) bool { return !slices.Contains(served, metric) }) {
			t.Errorf("%s names %v, which the manager does not all serve", query, metrics)
		}
		named = append(named, metrics...)
	}
	for _, metric := range slices.Compact(served) {
		if strings.HasPrefix(metric, "banyan_") && !strings.HasSuffix(metric, "_sum") && !strings.HasSuffix(metric, "_count") && !slices.Contains(named, metric) {
			t.Errorf("nothing shows %s", metric)
		}
	}
}
