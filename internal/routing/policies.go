package routing

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
)

const (
	defaultsPolicy          = "banyan-route-defaults"
	generatedHostAnnotation = "openshift.io/host.generated"

	// claimShards is how many policies the claims are spread over, so that a new host rewrites only a part.
	claimShards = 8
	// hostsPerTable keeps a table of the longest hosts and namespaces under policy.MaxExpression.
	hostsPerTable = 250
)

var (
	tenantsOnly = []metav1.LabelSelectorRequirement{policy.InTree}
	// changesTraffic also counts the annotation that hands an Ingress to another controller.
	changesTraffic = admissionv1.MatchCondition{Name: "changes-traffic", Expression: fmt.Sprintf(
		`%s || object.metadata.?annotations[?%[2]q] != oldObject.metadata.?annotations[?%[2]q]`,
		policy.SpecChanged.Expression, legacyClassAnnotation)}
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

// GatewayGuard leaves Routes as a tenant's only way onto Banyan's Gateways. Routing is nil if there is none.
func GatewayGuard(routing *v1alpha1.Routing) []client.Object {
	validations := []admissionv1.Validation{policy.Require(
		fmt.Sprintf(`object.spec.?parentRefs.orValue([]).all(parent, parent.?kind.orValue("Gateway") != "Gateway" || !parent.name.startsWith(%q))`, generatedPrefix),
		fmt.Sprintf(`request.kind.kind + " " + object.metadata.name + " may not attach to Banyan's Gateways, where hosts go by claim; write a Route, or an Ingress of class %s"`,
			IngressClass))}
	if routing != nil {
		validations = append(validations, policy.Require(
			`object.spec.?gatewayClassName.orValue("") != `+policy.Quote(routing.GatewayClassName),
			policy.Quote(fmt.Sprintf("Gateways of class %s share their address with every tenant's Routes; write a Route, or use another class", routing.GatewayClassName))))
	}
	return policy.Validating{
		Name: "banyan-route-gateways",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{gatewayAPI("gateways", "httproutes", "grpcroutes", "tlsroutes", "tcproutes", "udproutes")},
			Namespaces: tenantsOnly,
			Conditions: []admissionv1.MatchCondition{changesTraffic, policy.NotAdmin},
		},
		Validations: validations,
	}.Enforce()
}

func gatewayAPI(resources ...string) admissionv1.NamedRuleWithOperations {
	return policy.Namespaced(gatewayv1.GroupName, resources, policy.Create, policy.Update)
}

// ClaimGuards keep tenants from serving, through any other gateway or Ingress controller, a host that another
// namespace holds. Holders has the namespace of each claimed host, or "" where several share it.
func ClaimGuards(holders map[string]string) []client.Object {
	var shards [claimShards][]string
	for _, host := range slices.Sorted(maps.Keys(holders)) {
		shard := &shards[crc32.ChecksumIEEE([]byte(host))%claimShards]
		*shard = append(*shard, policy.Quote(host)+":"+policy.Quote(holders[host]))
	}
	var guards []client.Object
	for i, entries := range shards {
		if len(entries) > 0 {
			guards = append(guards, claimGuard(fmt.Sprint("banyan-route-claims-", i), entries)...)
		}
	}
	return guards
}

// directHosts lists the hosts that an Ingress or one of Gateway API's routes asks for, with * for every host.
const directHosts = `request.kind.kind == "Ingress"
? (size(object.spec.?rules.orValue([])) == 0 ? ["*"] : object.spec.rules.map(rule, rule.?host.orValue("") == "" ? "*" : string(rule.host)))
: (size(object.spec.?hostnames.orValue([])) == 0 ? ["*"] : object.spec.hostnames.map(host, string(host)))`

// servedElsewhere is false for an Ingress that becomes Routes, and for a route that only a service mesh reads.
var servedElsewhere = admissionv1.MatchCondition{Name: "served-elsewhere", Expression: fmt.Sprintf(`request.kind.kind == "Ingress"
? object.spec.?ingressClassName.orValue(object.metadata.?annotations[?%[1]q].orValue("")) != %[2]q || object.metadata.?annotations[?%[1]q].orValue(%[2]q) != %[2]q
: object.spec.?parentRefs.orValue([]).exists(parent, parent.?kind.orValue("Gateway") != "Service")`, legacyClassAnnotation, IngressClass)}

func claimGuard(name string, entries []string) []client.Object {
	var variables []admissionv1.Variable
	var tables []string
	for chunk := range slices.Chunk(entries, hostsPerTable) {
		table := fmt.Sprint("table", len(tables))
		variables = append(variables, admissionv1.Variable{Name: table, Expression: "{" + strings.Join(chunk, ",") + "}"})
		tables = append(tables, "variables."+table)
	}
	variables = append(variables,
		admissionv1.Variable{Name: "tables", Expression: "[" + strings.Join(tables, ", ") + "]"},
		admissionv1.Variable{Name: "hosts", Expression: directHosts},
		// A host is taken by a claim to itself or to a wildcard over it, and a wildcard by one to any host under it.
		admissionv1.Variable{Name: "taken", Expression: `variables.hosts.filter(host,
([host] + host.split(".").transformList(i, label, i > 0, "*." + host.split(".", i + 1)[i])).exists(pattern,
  variables.tables.exists(table, pattern in table && table[pattern] != request.namespace)) ||
(host.startsWith("*") && variables.tables.exists(table, table.exists(held, holder, holder != request.namespace && held.endsWith(host.substring(1))))))`},
	)
	return policy.Validating{
		Name: name,
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{
				gatewayAPI("httproutes", "grpcroutes", "tlsroutes"),
				policy.Namespaced(networkingv1.GroupName, []string{"ingresses"}, policy.Create, policy.Update),
			},
			Namespaces: tenantsOnly,
			Conditions: []admissionv1.MatchCondition{changesTraffic, servedElsewhere, policy.NotAdmin},
		},
		Variables: variables,
		Validations: []admissionv1.Validation{policy.Require(`size(variables.taken) == 0`, fmt.Sprintf(
			`request.kind.kind + " " + object.metadata.name + " asks for " + (variables.taken[0] == "*" ? "every host" : variables.taken[0])
+ ", where a Route in another namespace has a claim; name hosts of your own, or wait in line with a Route or an Ingress of class %s"`, IngressClass))},
	}.Enforce()
}
