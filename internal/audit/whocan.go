package audit

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac"
)

// Question is a verb on a resource, or on one object of it, or on a URL's path.
type Question struct {
	Verb     string
	Resource Resource
	Name     string
}

// WhoCan returns every subject that RBAC lets do something, wherever in the scope it does.
// If the question names no object, it also gives those who may do it to some objects alone.
func (f *Fleet) WhoCan(ctx context.Context, q Question) Report {
	report := Report{Answers: []Answer{}, Gaps: f.Gaps()}
	for _, c := range f.clusters {
		sources := perRole(func(b binding) []string {
			return f.sourcesOf(c, b, func(rules []rbacv1.PolicyRule) bool {
				_, allowed := q.allowedBy(rules)
				return allowed
			})
		})
		var doubts []doubt
		for _, b := range c.bindings {
			here, applies := q.in(b.Namespace)
			if !applies {
				continue
			}
			rules, _ := c.rulesOf(b)
			if names, allowed := here.allowedBy(rules); allowed {
				for _, bound := range b.Subjects {
					report.Answers = append(report.Answers, f.answers(c, b, bound, Answer{Names: names, Sources: sources(b)})...)
				}
			} else if c.hidesRole(b) {
				doubts = append(doubts, doubt{b, here})
			}
		}
		answers, gaps := f.askServer(ctx, c, doubts)
		report.Answers, report.Gaps = append(report.Answers, answers...), append(report.Gaps, gaps...)
	}
	return report
}

// in returns the question that an API server would put to the RoleBindings of a namespace, if it would ask them at all.
func (q Question) in(namespace string) (_ Question, applies bool) {
	switch resource := q.Resource; {
	case namespace == "" || resource.Namespaced:
		return q, true
	case resource.Path != "":
		return q, false
	case resource.GroupResource == schema.GroupResource{Resource: "namespaces"}:
		// A request for one namespace by its name counts as being in it.
		named := resource.Subresource != "" || !slices.Contains([]string{"create", "list", "watch", "deletecollection"}, q.Verb)
		applies = named && (q.Name == "" || q.Name == namespace)
		q.Name = namespace
		return q, applies
	default:
		// No API serves these verbs. They are asked about in the namespace of the pod or the RoleBinding concerned.
		return q, q.Verb == "use" || q.Verb == "bind"
	}
}

// allowedBy reports whether rules allow what is asked: for every object, or else for those that it names.
func (q Question) allowedBy(rules []rbacv1.PolicyRule) (only []string, allowed bool) {
	request := authorizer.AttributesRecord{
		Verb: q.Verb, Path: q.Resource.Path, ResourceRequest: q.Resource.Path == "",
		APIGroup: q.Resource.Group, Resource: q.Resource.Resource, Subresource: q.Resource.Subresource, Name: q.Name,
	}
	if allowed := rbac.RulesAllow(&request, rules...); allowed || q.Name != "" {
		return nil, allowed
	}
	names := sets.New[string]()
	for i, rule := range rules {
		if len(rule.ResourceNames) > 0 {
			if request.Name = rule.ResourceNames[0]; rbac.RuleAllows(&request, &rules[i]) {
				names.Insert(rule.ResourceNames...)
			}
		}
	}
	return sets.List(names), len(names) > 0
}
