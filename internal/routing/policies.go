package routing

import (
	"fmt"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
)

const (
	defaultsPolicy          = "banyan-route-defaults"
	generatedHostAnnotation = "openshift.io/host.generated"
)

// Roles folds Routes into view, edit and admin. Nobody gets their status, which dates claims.
func Roles() []client.Object {
	rule := func(verbs string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{routev1.GroupName}, Resources: resources, Verbs: strings.Fields(verbs)}
	}
	// What Routes compile to holds the gateway's word on them.
	compiled := rule("get list watch", "gateways", "httproutes", "tlsroutes", "backendtlspolicies")
	compiled.APIGroups = []string{gatewayv1.GroupName}
	return []client.Object{
		access.FoldInto(v1alpha1.RoleView, "routes", rule("get list watch", "routes", "routes/status"), compiled),
		// Banyan does not ask for custom-host, but charts written for OpenShift hand it on in their own Roles.
		access.FoldInto(v1alpha1.RoleEdit, "routes", rule("create update patch delete deletecollection", "routes"), rule("create", "routes/custom-host")),
	}
}

// Defaults fills in a Route as OpenShift's API server does. An update that leaves the host out keeps it.
func Defaults(routing *v1alpha1.Routing) []client.Object {
	return policy.Mutating{
		Name:  defaultsPolicy,
		Match: policy.Match{Rules: []admissionv1.NamedRuleWithOperations{policy.Namespaced(routev1.GroupName, []string{"routes"}, policy.Create, policy.Update)}},
		Variables: []admissionv1.Variable{
			{Name: "hostless", Expression: `has(object.spec) && object.spec.?host.orValue("") == "" && object.spec.?subdomain.orValue("") == ""`},
			{Name: "kept", Expression: `oldObject == null ? "" : string(oldObject.spec.?host.orValue(""))`},
			{Name: "label", Expression: `object.metadata.?name.orValue("").replace(".", "-") + "-" + request.namespace`},
			// What is left without a host here gets one, or the reason why not, in its status.
			{Name: "generate", Expression: `variables.hostless && variables.kept == "" && !variables.label.startsWith("-") && size(variables.label) <= 63 &&
object.spec.?wildcardPolicy.orValue("") != "Subdomain"`},
		},
		Patches: []string{
			fmt.Sprintf(`variables.generate ? %s + [JSONPatch{op: "add", path: "/spec/host", value: variables.label + %s}]
: variables.hostless && variables.kept != "" ? [JSONPatch{op: "add", path: "/spec/host", value: variables.kept}] : []`,
				policy.SetAnnotation(generatedHostAnnotation, `"true"`), policy.Quote("."+routing.Domain)),
			`!object.?spec.?tls.hasValue() ? [] : [JSONPatch{op: "add", path: "/spec/tls/termination", value:
object.spec.tls.?termination.orValue("") != "" ? string(object.spec.tls.termination).lowerAscii()
: object.spec.tls.?destinationCACertificate.orValue("") != "" ? "reencrypt" : "edge"}]`,
		},
	}.Bound()
}
