package admit

import (
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/cel/openapi/resolver"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/generated/openapi"
)

var schemas = sync.OnceValue(func() resolver.SchemaResolver {
	return resolver.NewDefinitionsSchemaResolver(openapi.GetOpenAPIDefinitions, clientgoscheme.Scheme)
})

// TypeCheck returns what a cluster's controller manager would report of a policy, for Kubernetes' own kinds.
func TypeCheck(policy *admissionv1.ValidatingAdmissionPolicy) *admissionv1.TypeChecking {
	checker := validating.TypeChecker{SchemaResolver: schemas(), RestMapper: NewCatalog(nil).Mapper()}
	return &admissionv1.TypeChecking{ExpressionWarnings: checker.Check(policy)}
}

// TypeChecks reports whether TypeCheck knows all the kinds that a cluster would check a policy against.
func TypeChecks(policy *admissionv1.ValidatingAdmissionPolicy) bool {
	mapper := NewCatalog(nil).Mapper()
	for _, rule := range policy.Spec.MatchConstraints.ResourceRules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				// No cluster checks a wildcard or a subresource.
				skipped := strings.ContainsAny(group+resource+strings.Join(rule.APIVersions, ""), "*/")
				if _, err := mapper.KindsFor(schema.GroupVersionResource{Group: group, Resource: resource}); err != nil && !skipped {
					return false
				}
			}
		}
	}
	return true
}
