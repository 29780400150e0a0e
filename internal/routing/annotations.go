package routing

import (
	"regexp"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
)

// The annotations of a Route that have an effect.
const (
	RewriteAnnotation = "haproxy.router.openshift.io/rewrite-target"
	HSTSAnnotation    = "haproxy.router.openshift.io/hsts_header"
	// PathTypeAnnotation, set to Exact, keeps a Route from the paths below its own.
	PathTypeAnnotation = "routing.banyan.dev/path-type"
	// BackendHostAnnotation is the name for which a re-encrypting Route's pods have their certificate.
	BackendHostAnnotation = "routing.banyan.dev/backend-hostname"

	pathTypeExact = "Exact"
)

var (
	// forARouter matches the annotations of OpenShift's router and of the common Ingress controllers.
	forARouter = regexp.MustCompile(
		`^([^/]*\.)?(router\.openshift\.io|ingress\.kubernetes\.io|nginx\.(org|com)|haproxy\.(org|com)|haproxy-ingress\.github\.io|` +
			`f5\.com|konghq\.com|projectcontour\.io|ingress\.cilium\.io|k8s\.apisix\.apache\.org|routing\.banyan\.dev)/|` +
			`^kubernetes\.io/ingress\.allow-http$`)
	// restricts matches those of them that keep someone out, or may: snippets, plugins and middlewares can do anything.
	restricts = regexp.MustCompile(
		`(?i)/.*((white|allow|black|block|deny)-?list|allow-source|cidrs|auth|jwt|oidc|client-ca|snippet|plugin|policies|middlewares|tls\.options|` +
			`entrypoints|private-ip|security-groups|http-(allow|block)-methods|modsecurity|waf|app-protect)|^alb\..*/scheme$`)
	// asItIs lists the values that ask for what a gateway does anyway.
	asItIs = map[string]string{
		"haproxy.router.openshift.io/balance":         "roundrobin",
		"haproxy.router.openshift.io/disable_cookies": "true",
		"alb.ingress.kubernetes.io/scheme":            "internet-facing",
		PathTypeAnnotation:                            "Prefix",
	}
)

// unhonored returns, sorted, the annotations that are meant for a router and have no effect on this Route.
func unhonored(route *routev1.Route) []string {
	var keys []string
	for key, value := range route.Annotations {
		if strings.TrimSpace(value) != "" && forARouter.MatchString(key) && !honors(route, key, value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func honors(route *routev1.Route, key, value string) bool {
	termination := terminationOf(route)
	seesRequests := termination != routev1.TLSTerminationPassthrough
	switch {
	case key == RewriteAnnotation, key == PathTypeAnnotation && value == pathTypeExact:
		return seesRequests
	case key == HSTSAnnotation:
		return seesRequests && termination != ""
	case key == BackendHostAnnotation:
		return termination == routev1.TLSTerminationReencrypt
	default:
		return strings.EqualFold(value, asItIs[key])
	}
}

// restrictions returns the annotations without which a Route would be open to more clients than its author meant.
func restrictions(route *routev1.Route) []string {
	return slices.DeleteFunc(unhonored(route), func(key string) bool { return !restricts.MatchString(key) })
}
