package admit

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	rbacapi "k8s.io/kubernetes/pkg/apis/rbac"
	rbacregistry "k8s.io/kubernetes/pkg/registry/rbac"
	"k8s.io/kubernetes/pkg/registry/rbac/validation"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
)

// Authorizer answers by the RBAC of a state.
func (s *Server) Authorizer(state State) authorizer.UnconditionalAuthorizer {
	source := rbacState{state, s.wideBindings}
	byRBAC := rbac.New(source, source, source, source)
	return authorizer.AuthorizerFunc(func(ctx context.Context, question authorizer.Attributes) (authorizer.Decision, string, error) {
		if slices.Contains(question.GetUser().GetGroups(), user.SystemPrivilegedGroup) {
			return authorizer.DecisionAllow, "", nil
		}
		return byRBAC.Authorize(ctx, question)
	})
}

func (p *passage) authorize(ctx context.Context) {
	info, asker := p.info(), p.Authorizer(p.State)
	question := authorizer.AttributesRecord{
		User: p.User, ResourceRequest: true, Verb: info.Verb, Namespace: info.Namespace, Name: info.Name,
		APIGroup: info.APIGroup, APIVersion: info.APIVersion, Resource: info.Resource,
	}
	if decision, _, _ := asker.Authorize(ctx, question); decision != authorizer.DecisionAllow {
		p.findings.Refuse(RuleRBAC, responsewriters.ForbiddenStatusError(question, ""))
		return
	}

	// Nobody gives rights that they lack.
	source := rbacState{p.State, p.wideBindings}
	resolver := validation.NewDefaultRuleResolver(source, source, source, source)
	write := func(field string, rules []rbacv1.PolicyRule) {
		if err := validation.ConfirmNoEscalation(ctx, resolver, rules); err != nil {
			p.findings.Addf(Refusal, RuleRBAC, field, "%v", err)
		}
	}
	bind := func(role rbacv1.RoleRef) {
		if rbacregistry.BindingAuthorized(ctx, rbacapi.RoleRef(role), p.Object.GetNamespace(), asker) {
			return
		}
		if rules, err := resolver.GetRoleReferenceRules(ctx, role, p.Object.GetNamespace()); err != nil {
			p.findings.Addf(Unchecked, RuleRBAC, "roleRef", "%s %s is not known, and it must exist and give no more than the user holds", role.Kind, role.Name)
		} else {
			write("roleRef", rules)
		}
	}
	switch object := p.Object.(type) {
	case *rbacv1.RoleBinding:
		bind(object.RoleRef)
	case *rbacv1.ClusterRoleBinding:
		bind(object.RoleRef)
	case *rbacv1.Role:
		if !rbacregistry.RoleEscalationAuthorized(ctx, asker) {
			write("rules", object.Rules)
		}
	case *rbacv1.ClusterRole:
		if !rbacregistry.RoleEscalationAuthorized(ctx, asker) {
			write("rules", object.Rules)
			if object.AggregationRule != nil {
				everything := []string{"*"}
				write("aggregationRule", []rbacv1.PolicyRule{{Verbs: everything, APIGroups: everything, Resources: everything}, {Verbs: everything, NonResourceURLs: everything}})
			}
		}
	}
}
