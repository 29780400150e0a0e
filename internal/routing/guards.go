package routing

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/policy"
)

const (
	// claimShards is how many policies the claims are spread over, so that a new host rewrites only a part.
	claimShards = 8
	// hostsPerTable keeps a table of the longest hosts and namespaces under policy.MaxExpression.
	hostsPerTable = 250
	// hostsPerPolicy keeps a policy of those under half of the 1.5 MiB that etcd takes.
	hostsPerPolicy = 2000
)

var (
	tenantsOnly = []metav1.LabelSelectorRequirement{policy.InTree}
	// changesTraffic also counts the annotation that hands an Ingress to another controller.
	changesTraffic = admissionv1.MatchCondition{Name: "changes-traffic", Expression: fmt.Sprintf(
		`%s || object.metadata.?annotations[?%[2]q] != oldObject.metadata.?annotations[?%[2]q]`,
		policy.SpecChanged.Expression, legacyClassAnnotation)}
)

// GatewayGuard leaves Routes as a tenant's only way onto Banyan's Gateways, and to the hosts that are kept for Routes.
// Routing is nil if there is none.
func GatewayGuard(routing *v1alpha1.Routing) []client.Object {
	var guards []client.Object
	validations := []admissionv1.Validation{policy.Require(
		fmt.Sprintf(`object.spec.?parentRefs.orValue([]).all(parent, parent.?kind.orValue("Gateway") != "Gateway" || !parent.name.startsWith(%q))`, generatedPrefix),
		fmt.Sprintf(`request.kind.kind + " " + object.metadata.name + " may not attach to Banyan's Gateways, where hosts go by claim; write a Route, or an Ingress of class %s"`,
			IngressClass))}
	if routing != nil {
		guards = keptHostsGuard(routing)
		validations = append(validations, policy.Require(
			`object.spec.?gatewayClassName.orValue("") != `+policy.Quote(routing.GatewayClassName),
			policy.Quote(fmt.Sprintf("Gateways of class %s share their address with every tenant's Routes; write a Route, or use another class", routing.GatewayClassName))))
	}
	return append(guards, policy.Validating{
		Name: "banyan-route-gateways",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{gatewayAPI("gateways", "httproutes", "grpcroutes", "tlsroutes", "tcproutes", "udproutes")},
			Namespaces: tenantsOnly,
			Conditions: []admissionv1.MatchCondition{changesTraffic, policy.NotAdmin},
		},
		Validations: validations,
	}.Enforce()...)
}

// keptHostsGuard refuses the direct objects that would not keep a host from a later Route, and so could share its requests.
// An object may go on asking for what it asks for already.
func keptHostsGuard(routing *v1alpha1.Routing) []client.Object {
	var variables []admissionv1.Variable
	var validations []admissionv1.Validation
	refuse := func(name, test, why string) {
		variables = append(variables, admissionv1.Variable{Name: name, Expression: "variables.added.filter(host, " + test + ")"})
		validations = append(validations, noneOf(name, why))
	}
	suffix := policy.Quote("." + routing.Domain)
	refuse("catchAlls", `host.startsWith("*") && `+suffix+`.endsWith(host.substring(1))`, policy.Quote(fmt.Sprintf(
		", which covers %s, where every namespace has its hosts; name hosts of your own, and in an Ingress give each the path / in place of a defaultBackend", routing.Domain)))
	if !routing.Wildcards {
		refuse("wildcards", `host.startsWith("*") && !(`+domain.HasOwn+`)`, policy.Quote(
			", where other tenants may have Routes; name each host, or ask a platform admin to give the domain to your own tenant or to set the Cluster's spec.routing.wildcards"))
	}
	if routing.NamespaceOwnership != v1alpha1.OwnershipInterNamespaceAllowed {
		// Admission knows no other namespace, and one may come later. So all after the first dash must be this one's name.
		refuse("generated", fmt.Sprintf(`host.endsWith(%[1]s) && size(host.split(".")) == size(%[1]s.split(".")) && !(host in variables.domains) &&
host.split(".")[0].contains("-") && host.split("-", 2)[1] != request.namespace + %[1]s`, suffix), fmt.Sprintf(
			`", which may be a generated host of another namespace; write a Route or an Ingress of class %s, or use <name without dashes>-" + request.namespace + %s`,
			IngressClass, suffix))
	}
	return policy.Validating{
		Name: "banyan-route-hosts", Match: directMatch(), Validations: validations,
		Variables: append([]admissionv1.Variable{
			{Name: "before", Expression: fmt.Sprintf(`oldObject != null && (%s) ? dyn(%s) : []`, ofOldObject(servedElsewhere), ofOldObject(directHosts))},
			{Name: "added", Expression: `(` + directHosts + `).filter(host, !(host in variables.before))`},
			{Name: "domains", Expression: domain.Allowed},
		}, variables...),
	}.Enforce()
}

func ofOldObject(expression string) string {
	return strings.ReplaceAll(expression, "object.", "oldObject.")
}

// noneOf refuses the first host in a variable. Why is CEL.
func noneOf(variable, why string) admissionv1.Validation {
	return policy.Require(`size(variables.`+variable+`) == 0`, fmt.Sprintf(
		`request.kind.kind + " " + object.metadata.name + " asks for " + (variables.%[1]s[0] == "*" ? "every host" : variables.%[1]s[0]) + %[2]s`, variable, why))
}

func directMatch() policy.Match {
	return policy.Match{
		Rules: []admissionv1.NamedRuleWithOperations{
			gatewayAPI("httproutes", "grpcroutes", "tlsroutes"),
			policy.Namespaced(networkingv1.GroupName, []string{"ingresses"}, policy.Create, policy.Update),
		},
		Namespaces: tenantsOnly,
		Conditions: []admissionv1.MatchCondition{changesTraffic, {Name: "served-elsewhere", Expression: servedElsewhere}, policy.NotAdmin},
	}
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
		for part := range slices.Chunk(entries, hostsPerPolicy) {
			name := fmt.Sprint("banyan-route-claims-", i)
			// Hosts move between the parts of a shard. Named by content, the new parts are all there before the old ones go.
			if len(part) < len(entries) {
				name += "-" + digest(part)
			}
			guards = append(guards, claimGuard(name, part)...)
		}
	}
	return guards
}

// ruleHosts lists the hosts that the rules of an Ingress or of one of Gateway API's routes ask for, with * for every host.
const ruleHosts = `request.kind.kind == "Ingress"
? (size(object.spec.?rules.orValue([])) == 0 ? ["*"] : object.spec.rules.map(rule, rule.?host.orValue("") == "" ? "*" : string(rule.host)))
: (size(object.spec.?hostnames.orValue([])) == 0 ? ["*"] : object.spec.hostnames.map(host, string(host)))`

// directHosts also counts a defaultBackend beside rules. Only keptHostsGuard does, which lets an Ingress keep the one that it has.
const directHosts = `(` + ruleHosts + `) + (has(object.spec.defaultBackend) ? ["*"] : [])`

// servedElsewhere is false for an Ingress that becomes Routes, and for a route that only a service mesh reads.
var servedElsewhere = fmt.Sprintf(`request.kind.kind == "Ingress"
? object.spec.?ingressClassName.orValue(object.metadata.?annotations[?%[1]q].orValue("")) != %[2]q || object.metadata.?annotations[?%[1]q].orValue(%[2]q) != %[2]q
: object.spec.?parentRefs.orValue([]).exists(parent, parent.?kind.orValue("Gateway") != "Service")`, legacyClassAnnotation, IngressClass)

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
		admissionv1.Variable{Name: "hosts", Expression: ruleHosts},
		// A host is taken by a claim to itself or to a wildcard over it, and a wildcard by one to any host under it.
		admissionv1.Variable{Name: "taken", Expression: `variables.hosts.filter(host,
([host] + host.split(".").transformList(i, label, i > 0, "*." + host.split(".", i + 1)[i])).exists(pattern,
  variables.tables.exists(table, pattern in table && table[pattern] != request.namespace)) ||
(host.startsWith("*") && variables.tables.exists(table, table.exists(held, holder, holder != request.namespace && held.endsWith(host.substring(1))))))`},
	)
	return policy.Validating{
		Name: name, Match: directMatch(), Variables: variables,
		Validations: []admissionv1.Validation{noneOf("taken", policy.Quote(
			", where a Route in another namespace has a claim; name hosts of your own, or wait in line with a Route or an Ingress of class "+IngressClass))},
	}.Enforce()
}
