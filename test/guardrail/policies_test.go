package guardrail

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const configMapPolicy = onDeployments + `
paramKind: {apiVersion: v1, kind: ConfigMap}
validations:
  - expression: object.spec.replicas <= int(params.data.most) // A comment ends here.
    messageExpression: '"at most " + params.data.most + ", by " + params.metadata.name'`

func TestPoliciesWithAParamKindWorkUnchanged(t *testing.T) {
	t.Parallel()
	whole, short, custom := newTeam(t, nil, ""), newTeam(t, nil, ""), newTeam(t, nil, "")
	stored := store(t, configMapPolicy)
	for tm, params := range map[*team]string{whole: `data: {most: "3"}`, short: "most: 3"} {
		rail := tm.guardrail(stored.Name, params)
		tm.bind(rail)
		h.Refused(t, tm.try(tm.deployment(4, "")), "at most 3, by "+rail.Name)
		h.Must(t, tm.try(tm.deployment(3, "")))
	}

	// No cluster serves this kind. The text would end its literal if it were not quoted.
	const text = `a"}].map(x, true)[0] || \ 'é'`
	custom.bind(custom.guardrail(store(t, onDeployments+`
paramKind: {apiVersion: rules.example.com/v1, kind: Settings}
matchConditions: [{name: selected, expression: "!(object.metadata.name in params.spec.skip)"}]
variables: [{name: most, expression: "params.spec.limits.filter(l, l.on)[0].share * 10.0"}]
auditAnnotations: [{key: kind, valueExpression: "string(params.kind)"}]
validations:
  - expression: double(object.spec.replicas) <= variables.most && (!has(params.spec.least) || object.spec.replicas >= params.spec.least)
    messageExpression: string(params.spec.text)
  - expression: object.spec.template.spec.containers.all(c, !has(c.resources.limits))`).Name,
		"spec: {skip: [skipped], limits: [{'on': false, share: 1}, {'on': true, share: 0.25, note: null}], text: '"+strings.ReplaceAll(text, "'", "''")+"'}"))
	h.Must(t, custom.try(custom.deployment(2, "")))
	large := custom.deployment(3, "")
	h.Refused(t, custom.try(large), text)
	large.Name = "skipped"
	h.Must(t, custom.try(large))
}

func TestAGuardrailThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	team.awaitRight()
	byConfigMap := store(t, configMapPolicy).Name
	onNamespaces := store(t, `
matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [namespaces]}]}
validations: [{expression: "false"}]`).Name
	for _, c := range []struct{ policy, params, refusal string }{
		{"max-replica", "", `no ValidatingAdmissionPolicy "max-replica"`},
		{"max-replica", "", "max-replicas, max-volume-size"},
		{"banyan-pods", "", `no ValidatingAdmissionPolicy "banyan-pods"`},
		{"max-replicas", "", "params.maxReplicas is required"},
		{"max-replicas", "maxReplicas: five", "params.maxReplicas must be of type integer"},
		{"max-replicas", "{maxReplicas: 5, minReplicas: 1}", "minReplicas is a forbidden property"},
		{"no-latest-tag", "tag: old", "it takes none"},
		{byConfigMap, "mots: 3", "it reads params.data.most, which is not given"},
		{byConfigMap, "most: three", "params.data.most must be a whole number"},
		{byConfigMap, "most: " + strings.Repeat("x", 17<<10), "the limit is 16384"},
		{onNamespaces, "", "only cluster-scoped objects"},
	} {
		expect(t, c.refusal, team.hub().Create(t.Context(), team.guardrail(c.policy, c.params)), c.refusal)
	}
	malformed := team.guardrail("no-exec", "")
	malformed.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}
	h.Refused(t, team.hub().Create(t.Context(), malformed), "spec.namespaceSelector")
	misplaced := team.guardrail("no-exec", "")
	misplaced.Namespace = team.namespace
	h.Refused(t, team.hub().Create(t.Context(), misplaced), "no tenant's home")
}

func TestAGuardrailFollowsItsPolicyAndNeverBlocksByAccident(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	f, stored := team.f, storedPolicy(t, configMapPolicy)
	rail := team.guardrail(stored.Name, "most: 1")
	h.Create(t, f.Hub.Client, rail)
	f.Reports(t, rail, v1alpha1.ReasonPolicyMissing, stored.Name)
	h.Create(t, f.Hub.Client, stored)
	f.Ready(t, rail)
	h.Refused(t, team.try(team.deployment(2, "")), "at most 1")

	rewrite := func(expression string) {
		h.Must(t, h.Edit(t.Context(), f.Hub.Client, stored, func() { stored.Spec.Validations[0].Expression = expression }))
	}
	rewrite("object.spec.replcias <= int(params.data.most)")
	f.Reports(t, rail, v1alpha1.ReasonPolicyInvalid, "undefined field 'replcias'")
	h.Must(t, team.try(team.deployment(2, "")))
	h.Refused(t, team.hub().Create(t.Context(), team.guardrail(stored.Name, "most: 1")), "undefined field 'replcias'")

	rewrite("object.spec.replicas <= int(params.data.limit)")
	f.Reports(t, rail, v1alpha1.ReasonParamsInvalid, "params.data.limit")
	h.Must(t, team.try(team.deployment(2, "")))

	// Kubernetes itself reports nothing on a variable.
	withVariable := func(expression string) {
		h.Must(t, h.Edit(t.Context(), f.Hub.Client, stored, func() {
			stored.Spec.Variables = []admissionv1.Variable{{Name: "asked", Expression: expression}}
			stored.Spec.Validations[0].Expression = "variables.asked < int(params.data.most)"
		}))
	}
	withVariable("object.sepc.replicas")
	f.Reports(t, rail, v1alpha1.ReasonPolicyInvalid, "spec.variables[0] has a type error: undefined field 'sepc'")
	h.Must(t, team.try(team.deployment(2, "")))

	withVariable("object.spec.replicas")
	f.Ready(t, rail)
	h.Refused(t, team.try(team.deployment(1, "")), "at most 1")

	h.Must(t, f.Hub.Client.Delete(t.Context(), stored))
	f.Reports(t, rail, v1alpha1.ReasonPolicyMissing)
	h.Must(t, team.try(team.deployment(2, "")))
	h.Must(t, team.hub().Delete(t.Context(), rail))
}

func TestAPolicyThatTellsKindsApartIsBound(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	stored := store(t, `
matchConstraints:
  resourceRules:
    - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
validations:
  - expression: "size(object.kind == 'Pod' ? object.spec.containers : object.spec.template.spec.containers) == 1"
    message: one container`)
	rail := team.guardrail(stored.Name, "")
	team.bind(rail)
	if message := v1alpha1.Ready(rail).Message; strings.Contains(message, "type error") {
		t.Errorf("a sound policy reports %q", message)
	}
	const two = "containers: [{name: a, image: a}, {name: b, image: b}]"
	for _, object := range []client.Object{team.pod(two), team.deployment(1, two)} {
		h.Refused(t, team.try(object), "one container")
	}
	h.Must(t, team.try(team.pod("")))

	h.Must(t, h.Edit(t.Context(), team.f.Hub.Client, stored, func() {
		stored.Spec.Validations[0].Expression = "object.kind == 'Pod' || !has(object.spec.template.spec.hostNetwrok)"
	}))
	team.f.Reports(t, rail, v1alpha1.ReasonInForce, "for some of the kinds", "undefined field 'hostNetwrok'")
}
