package check

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
)

func everything(t *testing.T) []manifest.Document {
	documents, err := manifest.Read([]string{"testdata", "../../examples/demo/apps", "../../examples/check/apps.yaml", "../../examples/network", "../../examples/route.yaml"}, nil)
	must(t, err)
	return append(documents, parse(t, policy("v1", "{expression: 'object.spec.replicas < 3'}", "", "validationActions: [Deny]")+deployment(1, image, "serviceAccountName: legacy"))...)
}

func checkAlone(t *testing.T, documents []manifest.Document) *Report {
	m := NewModel(tree.New(time.Now()))
	m.compiled = &compiled
	report, err := m.Check(t.Context(), documents, Options{Namespace: "shop", Tenant: "payments"})
	must(t, err)
	return report
}

func TestTheOrderOfDocumentsChangesNoVerdict(t *testing.T) {
	t.Parallel()
	verdicts := func(documents []manifest.Document) map[manifest.Position]Verdict {
		all := map[manifest.Position]Verdict{}
		for _, result := range checkAlone(t, documents).Results {
			all[result.Position] = result.Verdict
		}
		return all
	}
	documents, random := everything(t), rand.New(rand.NewPCG(1, 2))
	want := verdicts(documents)
	for range 4 {
		random.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		if got := verdicts(documents); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// damage replaces one value, at any depth, with one of another type.
func damage(random *rand.Rand, value any) any {
	if random.IntN(4) > 0 {
		switch value := value.(type) {
		case map[string]any:
			if keys := slices.Sorted(maps.Keys(value)); len(keys) > 0 {
				key := keys[random.IntN(len(keys))]
				value[key] = damage(random, value[key])
				return value
			}
		case []any:
			if len(value) > 0 {
				i := random.IntN(len(value))
				value[i] = damage(random, value[i])
				return value
			}
		}
	}
	return []any{nil, "", "x", int64(-1), true, []any{}, []any{nil}, map[string]any{}}[random.IntN(8)]
}

func TestADamagedDocumentGetsAVerdictWithItsPlace(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		documents := everything(t)
		for _, document := range slices.Clone(documents) {
			for range 4 {
				document.Object = document.Object.DeepCopy()
				field := []string{"spec", "spec", "spec", "metadata"}[random.IntN(4)]
				document.Object.Object[field] = damage(random, document.Object.Object[field])
				documents = append(documents, document)
			}
		}
		for _, result := range checkAlone(t, documents).Results {
			if result.Verdict == "" || (result.Verdict != Admitted && len(result.Findings) == 0) ||
				slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.File != result.File || f.Line < result.Line || f.Message == "" }) {
				t.Fatalf("got %+v", result)
			}
		}
	}
}
