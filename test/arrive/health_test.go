package arrive

import (
	"fmt"
	"os"
	"testing"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/scheme"
	h "banyan.dev/banyan/test/harness"
)

// argoSays runs the example's script for an object's kind in Argo CD's interpreter, which has no libraries but these.
func argoSays(t *testing.T, object *unstructured.Unstructured) (health string, judged bool) {
	t.Helper()
	text, err := os.ReadFile(gitops + "argocd/argocd-cm.patch.yaml")
	h.Must(t, err)
	var settings corev1.ConfigMap
	h.Must(t, yaml.UnmarshalStrict(text, &settings))
	script, judged := settings.Data["resource.customizations.health."+object.GroupVersionKind().Group+"_"+object.GetKind()]
	if !judged {
		return "", false
	}
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	state.SetGlobal("obj", toLua(state, object.Object))
	h.Must(t, state.DoString(script))
	return state.GetField(state.Get(-1), "status").String(), true
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			table.RawSetString(key, toLua(state, inner))
		}
	case []any:
		for _, inner := range value {
			table.Append(toLua(state, inner))
		}
	case nil:
		return lua.LNil
	case int64:
		return lua.LNumber(value)
	default:
		return lua.LString(fmt.Sprint(value))
	}
	return table
}

// fluxSays evaluates the example's expression for an object's kind. Like Flux, it waits on if a field is missing.
func fluxSays(t *testing.T, object *unstructured.Unstructured) (current, judged bool) {
	t.Helper()
	for _, kustomization := range read(t, gitops+"flux") {
		checks, _, _ := unstructured.NestedSlice(kustomization.Object, "spec", "healthCheckExprs")
		for _, check := range checks {
			if check := check.(map[string]any); check["apiVersion"] == object.GetAPIVersion() && check["kind"] == object.GetKind() {
				env, err := cel.NewEnv()
				h.Must(t, err)
				parsed, issues := env.Parse(check["current"].(string))
				h.Must(t, issues.Err())
				program, err := env.Program(parsed)
				h.Must(t, err)
				result, _, err := program.Eval(object.Object)
				return err == nil && result.Value() == true, true
			}
		}
	}
	return false, false
}

func TestHealthChecksFollowReady(t *testing.T) {
	for _, test := range []struct {
		status, argo string
		flux         bool
	}{
		{`null`, "Progressing", false},
		{`{path: acme}`, "Progressing", false},
		{`{conditions: [{type: Ready, status: "True", reason: InForce, observedGeneration: 1}]}`, "Progressing", false},
		{`{conditions: [{type: OverBudget, status: "False", observedGeneration: 2}, {type: Ready, status: "True", reason: InForce, observedGeneration: 2}]}`, "Healthy", true},
		{`{conditions: [{type: Ready, status: "False", reason: Progressing, observedGeneration: 2}]}`, "Progressing", false},
		{`{conditions: [{type: Ready, status: "False", reason: Expired, observedGeneration: 2}]}`, "Healthy", true},
		{`{conditions: [{type: Ready, status: "False", reason: RoleMissing, observedGeneration: 2}]}`, "Degraded", false},
	} {
		grant := parse(t, `{apiVersion: banyan.dev/v1alpha1, kind: Grant, metadata: {generation: 2}, status: `+test.status+`}`)[0]
		argo, _ := argoSays(t, grant)
		if flux, _ := fluxSays(t, grant); argo != test.argo || flux != test.flux {
			t.Errorf("%s: Argo CD says %s and Flux %t, want %s and %t", test.status, argo, flux, test.argo, test.flux)
		}
	}
}

func TestArgoCDHasAHealthCheckForEachKindThatReports(t *testing.T) {
	for kind := range scheme.Scheme.KnownTypes(v1alpha1.GroupVersion) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		typed, err := scheme.Scheme.New(object.GroupVersionKind())
		h.Must(t, err)
		_, reports := typed.(v1alpha1.Reporter)
		if _, judged := argoSays(t, object); judged != reports {
			t.Errorf("%s has a Ready condition: %t, and a health check: %t", kind, reports, judged)
		}
	}
}
