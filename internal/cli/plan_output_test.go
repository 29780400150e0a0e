package cli

import (
	"strings"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/plan"
)

func TestMarkdownKeepsUsersTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"ann@example.com": "ann@example.com", "group:@org/all": "group:@<!-- -->org/all", "a|b": `a\|b`, `a\|b`: `a\\\|b`,
		"<img src=x>": `\<img src=x\>`, "![a](b)": `\!\[a\](b)`, "`a` *b* #1": "\\`a\\` \\*b\\* \\#1", "a\n# b": `"a\\n\# b"`,
	} {
		if got := asMarkdownText(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestMarkdownStaysShortAndSaysWhatItLeavesOut(t *testing.T) {
	p := &plan.Plan{}
	for range 1000 {
		p.Access = append(p.Access, plan.Access{
			Effect:  plan.Loses,
			Subject: v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: "ann"}, Role: "view", Places: []plan.Place{{Cluster: "east"}},
		})
	}
	got := markdownOf(p)
	if strings.Count(got, "| ann | loses | view | all of east |\n") != maxMarkdownRows || !strings.Contains(got, "\n\nAnd 960 more") ||
		!strings.Contains(got, "| Subject | Effect | Role | Where |\n| --- | --- | --- | --- |\n") {
		t.Error(got)
	}
}
