package routing

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxRules is Gateway API's limit for one HTTPRoute.
const maxRules = 16

// computed matches the start of one of HAProxy's expressions in a header's value.
var computed = regexp.MustCompile(`%[[{]`)

// addHTTPRoutes serves the Route on one port.
func (c *compiler) addHTTPRoutes(parent gatewayv1.ParentReference, tls bool) {
	rules := []gatewayv1.HTTPRouteRule{c.rule(c.Claim.Match, tls)}
	for _, patch := range c.Verdict.Patches {
		switch match := (Match{patch.Path, true}); {
		case patch.TLS != tls:
		case patch.Served:
			rules = append(rules, c.rule(match, tls))
		default:
			rules = append(rules, deadEnd(match))
		}
	}
	for chunk := range slices.Chunk(rules, maxRules) {
		purpose := fmt.Sprint(*parent.SectionName, len(c.plan.Routes))
		c.plan.Routes = append(c.plan.Routes, c.httpRoute(purpose, chunk, parent))
	}
}

// barrier keeps the requests of a Route that is not served from reaching the pods through a wider one.
func (c *compiler) barrier() []client.Object {
	rules := []gatewayv1.HTTPRouteRule{deadEnd(c.Claim.Match)}
	return []client.Object{c.httpRoute("closed", rules, sharedListener(httpListener), sharedListener(httpsListener))}
}

func (c *compiler) httpRoute(purpose string, rules []gatewayv1.HTTPRouteRule, parents ...gatewayv1.ParentReference) client.Object {
	route := gatewayv1.HTTPRoute{ObjectMeta: c.metadata(purpose), Spec: gatewayv1.HTTPRouteSpec{
		CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: parents},
		Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(c.Claim.Host)},
		Rules:           rules,
	}}
	// A client decodes the server's answer into what it wrote, so objects share no memory.
	return route.DeepCopy()
}

// deadEnd is a rule with no backend, which a gateway answers with an error.
func deadEnd(match Match) gatewayv1.HTTPRouteRule {
	kind := gatewayv1.PathMatchPathPrefix
	if match.Exact {
		kind = gatewayv1.PathMatchExact
	}
	return gatewayv1.HTTPRouteRule{Matches: []gatewayv1.HTTPRouteMatch{{Path: &gatewayv1.HTTPPathMatch{Type: &kind, Value: &match.Path}}}}
}

// rule serves the Route's own match, or one path within it.
func (c *compiler) rule(match Match, tls bool) gatewayv1.HTTPRouteRule {
	rule := deadEnd(match)
	if !tls && insecurePolicyOf(c.route) == routev1.InsecureEdgeTerminationPolicyRedirect {
		rule.Filters = []gatewayv1.HTTPRouteFilter{{
			Type:            gatewayv1.HTTPRouteFilterRequestRedirect,
			RequestRedirect: &gatewayv1.HTTPRequestRedirectFilter{Scheme: new("https"), StatusCode: new(http.StatusFound)},
		}}
		return rule
	}
	// With no backend there is nothing to filter, and Gateway API refuses some filters then.
	if len(c.backends) == 0 {
		return rule
	}
	for _, ref := range backendRefs(c.backends) {
		rule.BackendRefs = append(rule.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: ref})
	}
	rule.Filters = c.filters(match, tls)
	return rule
}

func (c *compiler) filters(match Match, tls bool) (filters []gatewayv1.HTTPRouteFilter) {
	var actions routev1.RouteHTTPHeaderActions
	if c.route.Spec.HTTPHeaders != nil {
		actions = c.route.Spec.HTTPHeaders.Actions
	}
	request, response := c.headers(actions.Request), c.headers(actions.Response)
	if hsts := strings.TrimSpace(c.route.Annotations[HSTSAnnotation]); tls && hsts != "" {
		response.Set = append(response.Set, gatewayv1.HTTPHeader{Name: "Strict-Transport-Security", Value: hsts})
	}

	rewrite := gatewayv1.HTTPURLRewriteFilter{Path: c.rewrite(match)}
	// To a gateway, Host is a part of the URL.
	if i := slices.IndexFunc(request.Set, func(header gatewayv1.HTTPHeader) bool { return strings.EqualFold(string(header.Name), "Host") }); i >= 0 {
		rewrite.Hostname = new(gatewayv1.PreciseHostname(request.Set[i].Value))
		request.Set = slices.Delete(request.Set, i, i+1)
	}

	if rewrite != (gatewayv1.HTTPURLRewriteFilter{}) {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterURLRewrite, URLRewrite: &rewrite})
	}
	if len(request.Set)+len(request.Remove) > 0 {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: &request})
	}
	if len(response.Set)+len(response.Remove) > 0 {
		filters = append(filters, gatewayv1.HTTPRouteFilter{Type: gatewayv1.HTTPRouteFilterResponseHeaderModifier, ResponseHeaderModifier: &response})
	}
	return filters
}

func (c *compiler) rewrite(match Match) *gatewayv1.HTTPPathModifier {
	target := c.route.Annotations[RewriteAnnotation]
	if target == "" {
		return nil
	}
	if !match.Exact {
		return &gatewayv1.HTTPPathModifier{Type: gatewayv1.PrefixMatchHTTPPathModifier, ReplacePrefixMatch: &target}
	}
	if rest := strings.TrimPrefix(match.Path, c.Claim.Path); rest != "" {
		target = strings.TrimSuffix(target, "/") + "/" + strings.TrimPrefix(rest, "/")
	}
	return &gatewayv1.HTTPPathModifier{Type: gatewayv1.FullPathHTTPPathModifier, ReplaceFullPath: &target}
}

// headers deletes a header whose value HAProxy would compute, since the pods may trust it not to be the client's.
func (c *compiler) headers(actions []routev1.RouteHTTPHeader) (filter gatewayv1.HTTPHeaderFilter) {
	for _, header := range actions {
		switch set := header.Action.Set; {
		case set == nil:
			filter.Remove = append(filter.Remove, header.Name)
		case computed.MatchString(strings.ReplaceAll(set.Value, "%%", "")):
			c.ignore("header %s is deleted instead of set, because a gateway sets only fixed values", header.Name)
			filter.Remove = append(filter.Remove, header.Name)
		default:
			filter.Set = append(filter.Set, gatewayv1.HTTPHeader{Name: gatewayv1.HTTPHeaderName(header.Name), Value: strings.ReplaceAll(set.Value, "%%", "%")})
		}
	}
	return filter
}
