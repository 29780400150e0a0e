//go:build samples

package roles

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"banyan.dev/banyan/internal/manifest"
)

func TestCompactIsExactOnSampleRoles(t *testing.T) {
	if os.Getenv("BANYAN_SAMPLES") == "" {
		t.Fatal("BANYAN_SAMPLES must name the folder of samples")
	}
	given, err := manifest.Read([]string{filepath.Join(os.Getenv("BANYAN_SAMPLES"), "rbac")}, nil)
	must(t, err)
	compacted := make([]manifest.Document, len(given))
	for i, document := range given {
		compacted[i] = document
		if role, isRole, err := Decode(document); isRole {
			must(t, err)
			compacted[i], err = document.Replace("rules", Compact(role.Rules))
			must(t, err)
		}
	}
	var text bytes.Buffer
	must(t, manifest.Write(&text, compacted))
	printed, err := manifest.Parse("printed", &text)
	if must(t, err); len(printed) != len(given) {
		t.Fatalf("%d documents became %d", len(given), len(printed))
	}

	var roles, rulesBefore, rulesAfter int
	for i := range given {
		if before, isRole, _ := Decode(given[i]); isRole {
			after, _, err := Decode(printed[i])
			must(t, err)
			requireSameRights(t, before.Rules, after.Rules)
			roles, rulesBefore, rulesAfter = roles+1, rulesBefore+len(before.Rules), rulesAfter+len(after.Rules)
		}
		delete(given[i].Object.Object, "rules")
		delete(printed[i].Object.Object, "rules")
		if !reflect.DeepEqual(given[i].Object, printed[i].Object) {
			t.Errorf("%s changed in more than its rules: %v", given[i].Position, printed[i].Object)
		}
	}
	if t.Logf("%d roles: %d rules to %d", roles, rulesBefore, rulesAfter); rulesAfter >= rulesBefore {
		t.Error("nothing was saved")
	}
}
