package admit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	admissionauthorizer "k8s.io/apiserver/pkg/admission/plugin/authorizer"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// policies are a cluster's bound policies, by name.
type policies struct {
	validating func() []*validatingPolicy
	mutating   func() []*mutatingPolicy
	// warm holds the kinds that have had a request.
	warm sync.Map
}

type (
	validatingPolicy = boundPolicy[*validating.Policy, *validating.PolicyBinding, *validator]
	mutatingPolicy   = boundPolicy[*mutating.Policy, *mutating.PolicyBinding, mutating.PolicyEvaluator]
)

type boundPolicy[P, B, C any] struct {
	of       P
	match    *criteria
	bindings []binding[B]
	compiled func() C
}

type binding[B any] struct {
	of    B
	match *criteria
}

func newPolicies(compiled *Compiled, cluster State) *policies {
	return &policies{
		validating: bind(cluster, validating.NewValidatingAdmissionPolicyAccessor, validating.NewValidatingAdmissionPolicyBindingAccessor, compiled.validator),
		mutating:   bind(cluster, mutating.NewMutatingAdmissionPolicyAccessor, mutating.NewMutatingAdmissionPolicyBindingAccessor, compiled.mutator),
	}
}

// bind pairs the policies of one kind with their bindings, when they are first asked for.
func bind[P, B client.Object, C any](cluster State, readPolicy func(P) generic.PolicyAccessor, readBinding func(B) generic.BindingAccessor, compile func(P) C) func() []*boundPolicy[P, B, C] {
	return sync.OnceValue(func() (bound []*boundPolicy[P, B, C]) {
		bindings := map[string][]binding[B]{}
		for _, b := range List[B](cluster, "") {
			name, match := readBinding(b).GetPolicyName().Name, readBinding(b).GetMatchResources()
			bindings[name] = append(bindings[name], binding[B]{b, newCriteria(cmp.Or(match, &admissionv1.MatchResources{}))})
		}
		for _, policy := range List[P](cluster, "") {
			if match, own := readPolicy(policy).GetMatchConstraints(), bindings[policy.GetName()]; len(own) > 0 && match != nil {
				bound = append(bound, &boundPolicy[P, B, C]{policy, newCriteria(match), own, sync.OnceValue(func() C { return compile(policy) })})
			}
		}
		return bound
	})
}

// criteria parse their selectors once.
type criteria struct {
	resources           *admissionv1.MatchResources
	namespaces, objects func() (labels.Selector, error)
}

func newCriteria(match *admissionv1.MatchResources) *criteria {
	parse := func(selector *metav1.LabelSelector) func() (labels.Selector, error) {
		return sync.OnceValues(func() (labels.Selector, error) {
			return metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
		})
	}
	return &criteria{match, parse(match.NamespaceSelector), parse(match.ObjectSelector)}
}

func (c *criteria) GetParsedNamespaceSelector() (labels.Selector, error) { return c.namespaces() }
func (c *criteria) GetParsedObjectSelector() (labels.Selector, error)    { return c.objects() }
func (c *criteria) GetMatchResources() admissionv1.MatchResources        { return *c.resources }

// exempt reports whether the request is for a policy or its binding, which no policy can hold up.
func (p *passage) exempt() bool {
	return p.Kind.Group == admissionv1.GroupName && strings.Contains(p.Kind.Kind, "AdmissionPolicy")
}

// matches takes a selector that does not parse for one that picks nothing: no API server would have stored it.
func (p *passage) matches(attributes admission.Attributes, c *criteria) (bool, schema.GroupVersionResource, schema.GroupVersionKind) {
	matches, resource, kind, _ := p.matcher.Matches(attributes, p.Kind.interfaces, c)
	return matches, resource, kind
}

// params returns a binding's params, or none if they are not known or the binding is at fault.
func (p *passage) params(policy string, onFailure *admissionv1.FailurePolicyType, of *admissionv1.ParamKind, ref *admissionv1.ParamRef) ([]runtime.Object, *paramSource) {
	if of == nil || ref == nil {
		return []runtime.Object{nil}, nil
	}
	kind, err := p.catalog.Kind(schema.FromAPIVersionAndKind(of.APIVersion, of.Kind))
	var params []runtime.Object
	source := &paramSource{state: p.State, kind: kind}
	if err == nil {
		lenient := *ref
		lenient.ParameterNotFoundAction = nil
		params, err = generic.CollectParams(of, source, kind.scope(), &lenient, p.requestNamespace(), nil, nil)
	}
	switch {
	case len(params) > 0:
	case err == nil:
		p.findings.Addf(Unchecked, policy, "", "the policy's params are not known: %s %s", of.Kind, cmp.Or(ref.Name, "with "+metav1.FormatLabelSelector(ref.Selector)))
	case errors.Is(err, ErrUnknownKind):
		p.findings.Addf(Unchecked, policy, "", "the policy's params are of a kind whose CRD is not known: %s", of.Kind)
	case ptr.Deref(onFailure, admissionv1.Fail) == admissionv1.Fail:
		p.findings.Addf(Refusal, policy, "", "failed to configure binding: %v", err)
	}
	return params, source
}

// warmUp has the first request of a kind compile its validating policies while it is being mutated.
func (p *passage) warmUp(attributes admission.Attributes) {
	if _, warm := p.policies.warm.LoadOrStore(p.Kind, nil); warm || p.exempt() {
		return
	}
	for _, policy := range p.policies.validating() {
		if matches, _, _ := p.matches(attributes, policy.match); matches && (p.Skip == nil || !p.Skip(policy.of.Name)) {
			go policy.compiled()
		}
	}
}

func (p *passage) mutateByPolicies(ctx context.Context, attributes admission.Attributes) {
	if p.exempt() {
		return
	}
	var hooks []mutating.PolicyHook
	var converters typeConverters
	for _, policy := range p.policies.mutating() {
		if matches, _, _ := p.matches(attributes, policy.match); !matches {
			continue
		}
		hook := mutating.PolicyHook{Policy: policy.of}
		for _, b := range policy.bindings {
			if matches, _, _ := p.matches(attributes, b.match); !matches {
				continue
			}
			if params, source := p.params(policy.of.Name, policy.of.Spec.FailurePolicy, policy.of.Spec.ParamKind, b.of.Spec.ParamRef); len(params) > 0 {
				if hook.Bindings = append(hook.Bindings, b.of); source != nil {
					hook.ParamInformer, hook.ParamScope = source, source.kind.scope()
				}
			}
		}
		if len(hook.Bindings) > 0 {
			hook.Evaluator = policy.compiled()
			hooks = append(hooks, hook)
			converters.typed = converters.typed || slices.ContainsFunc(policy.of.Spec.Mutations, func(m admissionv1.Mutation) bool { return m.ApplyConfiguration != nil })
		}
	}
	if len(hooks) > 0 {
		converters.typed = converters.typed && p.Kind.scheme == legacyscheme.Scheme
		p.findings.Refuse(mutating.PluginName, mutating.NewDispatcher(p.Authorizer(p.State), p.matcher, converters).Dispatch(ctx, attributes, p.Kind.interfaces, hooks))
	}
}

// typeConverters read the schemas of Kubernetes' kinds, which takes a while, only for a mutation that merges by them.
type typeConverters struct{ typed bool }

func (typeConverters) Run(context.Context) {}

func (t typeConverters) GetTypeConverter(schema.GroupVersionKind) managedfields.TypeConverter {
	if t.typed {
		return applyconfigurations.NewTypeConverter(legacyscheme.Scheme)
	}
	return managedfields.NewDeducedTypeConverter()
}

var severities = map[admissionv1.ValidationAction]Severity{admissionv1.Deny: Refusal, admissionv1.Warn: Warning, admissionv1.Audit: Note}

// validateByPolicies does the work of Kubernetes' dispatcher, which tells only of the first refusal.
// A policy may count on an object being valid, so its failures on one that is not are no news.
func (p *passage) validateByPolicies(ctx context.Context, attributes admission.Attributes, valid bool) {
	if p.exempt() {
		return
	}
	asker := admissionauthorizer.NewCachingAuthorizer(p.Authorizer(p.State))
	versioned := map[schema.GroupVersionKind]*admission.VersionedAttributes{}
	for _, policy := range p.policies.validating() {
		matches, resource, kind := p.matches(attributes, policy.match)
		if !matches || (p.Skip != nil && p.Skip(policy.of.Name)) {
			continue
		}
		for _, b := range policy.bindings {
			if matches, _, _ := p.matches(attributes, b.match); !matches {
				continue
			}
			if versioned[kind] == nil {
				converted, err := admission.NewVersionedAttributes(attributes, kind, p.Kind.interfaces)
				if p.findings.Refuse(policy.of.Name, err); err != nil {
					continue
				}
				versioned[kind] = converted
			}
			params, _ := p.params(policy.of.Name, policy.of.Spec.FailurePolicy, policy.of.Spec.ParamKind, b.of.Spec.ParamRef)
			for _, param := range params {
				result := policy.compiled().validate(func(with validating.Validator) validating.ValidateResult {
					return with.Validate(ctx, resource, versioned[kind], param, p.namespace, celconfig.RuntimeCELCostBudget, asker)
				})
				p.record(policy.of, b.of.Spec.ValidationActions, result, valid)
			}
		}
	}
}

func (p *passage) record(policy *validating.Policy, actions []admissionv1.ValidationAction, result validating.ValidateResult, valid bool) {
	for i, decision := range result.Decisions {
		failed := decision.Evaluation == validating.EvalError
		if (failed && !valid) || (!failed && decision.Action == validating.ActionAdmit) {
			continue
		}
		finding := Finding{Rule: policy.Name, Message: decision.Message}
		if len(result.Decisions) == len(policy.Spec.Validations) {
			texts := []string{policy.Spec.Validations[i].Expression}
			for _, variable := range readBy(texts[0], policy.Spec.Variables) {
				texts = append(texts, variable.Expression)
			}
			finding.Expression = strings.Join(texts, "\n")
		}
		if decision.Action == validating.ActionAdmit {
			finding.Severity, finding.Message = Warning, "the policy fails, and its failurePolicy lets the request by: "+decision.Message
			p.findings.add(finding)
			continue
		}
		for _, action := range actions {
			if finding.Severity = severities[action]; action != admissionv1.Audit || len(actions) == 1 {
				p.findings.add(finding)
			}
		}
	}
	for _, annotation := range result.AuditAnnotations {
		if annotation.Action == validating.AuditAnnotationActionError && valid {
			p.findings.Addf(Refusal, policy.Name, "", "%s", annotation.Error)
		}
	}
}
