package sight

import (
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// Tone is how good a state is. The style sheet gives each its colour.
type Tone string

// The tones.
const (
	Good Tone = "good"
	Busy Tone = "busy"
	Warn Tone = "warn"
	Bad  Tone = "bad"
)

// Health is a state in a word or two, and why.
type Health struct {
	Tone         Tone
	Word, Detail string
}

// Troubled reports whether the state needs somebody's attention.
func (h Health) Troubled() bool { return h.Tone == Warn || h.Tone == Bad }

// HealthOf words an object's Ready condition.
func HealthOf(object v1alpha1.Reporter) Health {
	switch status := view.ReadinessOf(object); {
	case status.Ready:
		return Health{Good, "Ready", ""}
	case status.Reason == v1alpha1.ReasonProgressing || status.Reason == v1alpha1.ReasonDeleting:
		return Health{Busy, status.Reason, status.Message}
	default:
		return Health{Bad, Spaced(status.Reason), status.Message}
	}
}

// Spaced turns a reason such as OverBudget into "Over budget".
func Spaced(reason string) string {
	var words strings.Builder
	letters := []rune(reason)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(letters[i-1]) {
			words.WriteByte(' ')
			// An abbreviation keeps its capitals.
			if i+1 < len(letters) && unicode.IsLower(letters[i+1]) {
				r = unicode.ToLower(r)
			}
		}
		words.WriteRune(r)
	}
	return words.String()
}

func tenantHealth(tenant *v1alpha1.Tenant) Health {
	if over := view.OverBudget(tenant); over != "" {
		return Health{Bad, "Over budget", over}
	}
	health := HealthOf(tenant)
	for _, kind := range []string{v1alpha1.ConditionIsolated, v1alpha1.ConditionShared} {
		condition := meta.FindStatusCondition(tenant.Status.Conditions, kind)
		if health.Tone == Good && condition != nil && condition.Status == metav1.ConditionFalse && condition.Reason != v1alpha1.ReasonProgressing {
			health = Health{Warn, "Not " + strings.ToLower(kind), condition.Message}
		}
	}
	return health
}

func namespaceHealth(namespace *tree.Namespace) Health {
	switch closed := namespace.Annotations[v1alpha1.ClosedReasonAnnotation]; {
	case namespace.Terminating:
		return Health{Busy, "Deleting", ""}
	case namespace.Open() && namespace.Warn():
		return Health{Warn, "Only warns", "an admin has its rules only warn"}
	case namespace.Open():
		return Health{Good, "Open", ""}
	case closed != "":
		return Health{Bad, "Closed", closed}
	default:
		return Health{Busy, "Opening", "it has yet to get its limits"}
	}
}
