package cli

import (
	"cmp"
	"context"
	"strings"

	"banyan.dev/banyan/api/v1alpha1"
)

// Both read the Tenant's status, since its people may not read the ancestors that these come from.
func init() {
	registerSection(section{key: "rules", order: 30, describe: describeRules}, kindTenant, kindNamespace)
	registerSection(section{key: "guardrails", order: 31, describe: describeGuardrails}, kindTenant, kindNamespace)
}

type ruleList []v1alpha1.RuleInForce

func describeRules(_ context.Context, t *target) (printable, error) {
	if len(t.tenant.Status.Rules) == 0 {
		return nil, nil
	}
	return ruleList(t.tenant.Status.Rules), nil
}

func (l ruleList) print(p *page) {
	p.heading("Placement and allow-lists")
	p.row("RULE", "IN FORCE", "FROM")
	for _, rule := range l {
		p.row(rule.Field, cmp.Or(strings.Join(rule.Values, ", "), "none"), strings.Join(rule.From, ", "))
	}
}

type guardrailList []v1alpha1.GuardrailInForce

func describeGuardrails(_ context.Context, t *target) (printable, error) {
	if len(t.tenant.Status.Guardrails) == 0 {
		return nil, nil
	}
	return guardrailList(t.tenant.Status.Guardrails), nil
}

func (l guardrailList) print(p *page) {
	p.heading("Guardrails")
	p.row("NAME", "FROM", "POLICY", "ACTION", "PARAMS", "ONLY")
	for _, guardrail := range l {
		p.row(guardrail.Name, guardrail.From, guardrail.Policy, string(guardrail.Action), cmp.Or(guardrail.Params, "-"), cmp.Or(guardrail.Only, "-"))
	}
}
