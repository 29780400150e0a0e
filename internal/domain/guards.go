package domain

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// shardSize is the most domains in one policy. A wildcard is compared with each, within one expression's cost.
const shardSize = 256

// Guards returns the admission policies that are Allows in CEL. One bounds a tenant's hosts by what its namespace says.
// The others close the held domains. A host must pass each holding by itself, so they can share the list out.
func Guards(t *tree.Tree, cluster *v1alpha1.Cluster) []client.Object {
	holders := map[string][]string{}
	for _, held := range holdings(t, func(string) bool { return true }) {
		// A domain is closed in every cluster, but its holder is named only in those that it may use.
		if !t.Reaches(held.tenant, cluster) {
			held.tenant = ""
		}
		holders[held.domain] = append(holders[held.domain], held.tenant)
	}
	guards := boundGuard(cluster)
	shards := share(holders)
	for i, shard := range shards {
		if len(shard) > 0 {
			// With the count in their names, the new shards are all there before the old ones go.
			guards = append(guards, heldGuard(fmt.Sprintf("banyan-held-domains-%d-of-%d", i+1, len(shards)), cluster, shard)...)
		}
	}
	return guards
}

// share spreads the entries of a CEL map by a hash, so that a change to one domain rewrites one policy.
func share(holders map[string][]string) [][]string {
	domains := slices.Sorted(maps.Keys(holders))
	for count := uint32(1); ; count *= 2 {
		shards := make([][]string, count)
		for _, domain := range domains {
			i := crc32.ChecksumIEEE([]byte(domain)) % count
			shards[i] = append(shards[i], policy.Quote(domain)+": "+policy.List(holders[domain]))
		}
		tooLarge := func(shard []string) bool { return len(shard) > shardSize || len(mapOf(shard)) > policy.MaxExpression }
		if int(count) >= len(domains) || !slices.ContainsFunc(shards, tooLarge) {
			return shards
		}
	}
}

func mapOf(entries []string) string { return "{" + strings.Join(entries, ",\n") + "}" }

func boundGuard(cluster *v1alpha1.Cluster) []client.Object {
	generated := `""`
	if routing := routingDomain(cluster); routing != "" {
		generated = fmt.Sprintf(`" or one that ends in -" + request.namespace + %q`, "."+routing)
	}
	return policy.Validating{
		Name:  "banyan-domains",
		Match: hostsMatch(policy.Has(boundedLabel)),
		Variables: append(hostVariables(cluster),
			admissionv1.Variable{Name: "allowed", Expression: Allowed},
			admissionv1.Variable{Name: "outside", Expression: `variables.hosts.filter(host,
  !(host in variables.generated) && !variables.allowed.exists(domain, host == domain || host.endsWith("." + domain)))`},
		),
		Validations: []admissionv1.Validation{policy.Require(`size(variables.outside) == 0`, subject("variables.outside[0]")+fmt.Sprintf(
			` + " is outside the domains of tenant " + variables.tenant + " ("
+ (size(variables.allowed) == 0 ? "none" : size(variables.allowed) > 8 ? variables.allowed.slice(0, 8).join(", ") + " and more" : variables.allowed.join(", "))
+ "); name a host in those" + %s + ", or ask an owner of its parent for more"`, generated))},
	}.Enforce()
}

func heldGuard(name string, cluster *v1alpha1.Cluster, entries []string) []client.Object {
	return policy.Validating{
		Name:  name,
		Match: hostsMatch(),
		Variables: append(hostVariables(cluster),
			admissionv1.Variable{Name: "holders", Expression: mapOf(entries)},
			// For each host, the held domains that it lies in and, for a wildcard, those that lie in it.
			admissionv1.Variable{Name: "above", Expression: `variables.hosts.map(host, host.split(".")).map(labels,
  lists.range(size(labels)).map(i, labels.slice(i, size(labels)).join(".")).filter(domain, domain in variables.holders))`},
			admissionv1.Variable{Name: "below", Expression: `variables.hosts.map(host, host.startsWith("*") ? [host.substring(1)] : []).map(endings,
  endings.map(ending, variables.holders.filter(domain, domain.endsWith(ending))).flatten())`},
			admissionv1.Variable{Name: "closed", Expression: fmt.Sprintf(`variables.hosts.transformList(i, host, (variables.above[i] + variables.below[i]).filter(domain,
  !variables.holders[domain].all(holder, %q + holder in namespaceObject.metadata.labels) &&
  !(host in variables.generated && %q.endsWith("." + domain))).map(domain, [host, domain])).flatten()`,
				v1alpha1.AncestorLabelPrefix, "."+routingDomain(cluster))},
		),
		Validations: []admissionv1.Validation{policy.Require(`size(variables.closed) == 0`, subject("variables.closed[0][0]")+
			` + " reaches into the domain " + variables.closed[0][1] + ", which is held by a tenant that " + variables.tenant + " is not under; name another host"`)},
	}.Enforce()
}

// subject begins a message about one of an object's hosts.
func subject(host string) string {
	return fmt.Sprintf(`request.kind.kind + " " + object.metadata.name + ": " + (%[1]s == %[2]q ? "a rule with no host answers for every host, and so" : "host " + %[1]s)`, host, AnyHost)
}

func hostsMatch(namespaces ...metav1.LabelSelectorRequirement) policy.Match {
	return policy.Match{
		Rules: []admissionv1.NamedRuleWithOperations{
			policy.Namespaced("route.openshift.io", []string{"routes"}, policy.Create, policy.Update),
			policy.Namespaced("networking.k8s.io", []string{"ingresses"}, policy.Create, policy.Update),
			policy.Namespaced("gateway.networking.k8s.io", []string{"httproutes", "grpcroutes", "tlsroutes", "gateways", "listenersets"}, policy.Create, policy.Update),
			policy.Namespaced("gateway.networking.x-k8s.io", []string{"xlistenersets"}, policy.Create, policy.Update),
		},
		Namespaces: append(namespaces, policy.InTree),
		Conditions: []admissionv1.MatchCondition{policy.NotManager, policy.SpecChanged},
	}
}

// hostVariables give the hosts that an object answers for, with "*" for a rule that names none,
// and those of them that have the form of the namespace's generated ones.
func hostVariables(cluster *v1alpha1.Cluster) []admissionv1.Variable {
	routing := routingDomain(cluster)
	subdomain, generated := `["*"]`, `variables.hosts.filter(host, false)`
	if routing != "" {
		subdomain = fmt.Sprintf(`[variables.spec.subdomain + %q]`, "."+routing)
		generated = fmt.Sprintf(`variables.hosts.filter(host, host.endsWith("-" + request.namespace + %q))`, "."+routing)
	}
	return []admissionv1.Variable{
		{Name: "tenant", Expression: fmt.Sprintf(`namespaceObject.metadata.labels[%q]`, v1alpha1.TenantLabel)},
		{Name: "spec", Expression: `dyn(object).?spec.orValue({})`},
		{Name: "routeHosts", Expression: `(variables.spec.?host.orValue("") != "" ? [variables.spec.host] : variables.spec.?subdomain.orValue("") != "" ? ` + subdomain + ` : [])
.map(host, variables.spec.?wildcardPolicy.orValue("") != "Subdomain" ? host : host.contains(".") ? "*" + host.substring(host.indexOf(".")) : "*")`},
		{Name: "ingressHosts", Expression: `variables.spec.?rules.orValue([]).map(rule, rule.?host.orValue(""))
+ variables.spec.?tls.orValue([]).map(tls, tls.?hosts.orValue([])).flatten() + (has(variables.spec.defaultBackend) ? [""] : [])`},
		{Name: "listenerHosts", Expression: `variables.spec.?listeners.orValue([])
.filter(listener, has(listener.hostname) || !(listener.protocol in ["TCP", "UDP"])).map(listener, listener.?hostname.orValue(""))`},
		// A mesh's route, whose parents are Services, is picked by their addresses and not by a host.
		{Name: "inMesh", Expression: `size(variables.spec.?parentRefs.orValue([])) > 0 &&
variables.spec.parentRefs.all(parent, parent.?kind.orValue("") == "Service" && parent.?group.orValue("-") in ["", "core"])`},
		{Name: "hosts", Expression: `(request.resource.resource == "routes" ? dyn(variables.routeHosts) :
  request.resource.resource == "ingresses" ? variables.ingressHosts :
  !request.resource.resource.endsWith("routes") ? variables.listenerHosts :
  size(variables.spec.?hostnames.orValue([])) > 0 ? variables.spec.hostnames : variables.inMesh ? [] : [""])
.map(host, string(host).lowerAscii()).map(host, host.endsWith(".") ? host.substring(0, size(host) - 1) : host).map(host, host == "" ? "*" : host)`},
		{Name: "generated", Expression: generated},
	}
}
