package routing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/api/v1alpha1"
)

// IngressClass is the class of the Ingresses that become Routes.
const IngressClass = "banyan"

// The annotations of an Ingress.
const (
	TerminationAnnotation   = "route.openshift.io/termination"
	DestinationCAAnnotation = "route.openshift.io/destination-ca-certificate-secret"
	// ProblemsAnnotation is written by Banyan, since an Ingress has no conditions.
	ProblemsAnnotation = "banyan.dev/problems"

	legacyClassAnnotation = "kubernetes.io/ingress.class"
)

// claimedAnnotation is on a Route whose Ingress had its host before the Route was made, and says since when, in Unix time.
const claimedAnnotation = "banyan.dev/claimed-since"

// maxIngressPaths bounds the Routes that one object makes the manager write.
const maxIngressPaths = 1000

func isOurIngress(ingress *networkingv1.Ingress) bool {
	return cmp.Or(ingress.Annotations[legacyClassAnnotation], ptr.Deref(ingress.Spec.IngressClassName, "")) == IngressClass
}

type converter struct {
	ingress  *networkingv1.Ingress
	service  func(name string) *Service
	tls      routev1.TLSConfig
	routes   []*routev1.Route
	problems []string
	// closed gives every Route no weight. With no Routes, the Ingress would lose its hosts to whoever waits for them.
	closed bool
}

// Convert turns an Ingress into one Route for each host and path, and says what it had to leave out.
// Authority is the Secret that DestinationCAAnnotation names, or nil.
func Convert(ingress *networkingv1.Ingress, service func(name string) *Service, authority *corev1.Secret) (routes []*routev1.Route, problems []string) {
	c := &converter{ingress: ingress, service: service}
	if err := c.readTLS(authority); err != nil {
		c.closed = true
		c.problem("nothing is served, because %v", err)
	}
	if ingress.Spec.DefaultBackend != nil {
		c.problem("defaultBackend is not served: give each host the path /")
	}
	for _, rule := range ingress.Spec.Rules {
		switch {
		case rule.Host == "":
			c.problem("a rule without a host is not served")
		case rule.HTTP == nil:
			c.problem("host %s has no paths", rule.Host)
		default:
			for _, path := range rule.HTTP.Paths {
				if len(c.routes) == maxIngressPaths {
					return c.routes, append(c.problems, fmt.Sprintf("only the first %d paths are served: split the Ingress", maxIngressPaths))
				}
				c.add(rule.Host, path)
			}
		}
	}
	return c.routes, c.problems
}

func (c *converter) problem(format string, args ...any) {
	c.problems = append(c.problems, fmt.Sprintf(format, args...))
}

func (c *converter) readTLS(authority *corev1.Secret) error {
	termination := routev1.TLSTerminationType(strings.ToLower(c.ingress.Annotations[TerminationAnnotation]))
	if !slices.Contains([]routev1.TLSTerminationType{"", routev1.TLSTerminationEdge, routev1.TLSTerminationReencrypt, routev1.TLSTerminationPassthrough}, termination) {
		c.tls.Termination = routev1.TLSTerminationEdge
		return fmt.Errorf("annotation %s must be edge, reencrypt or passthrough", TerminationAnnotation)
	}
	c.tls = routev1.TLSConfig{Termination: termination, InsecureEdgeTerminationPolicy: routev1.InsecureEdgeTerminationPolicyRedirect}
	switch name := c.ingress.Annotations[DestinationCAAnnotation]; {
	case name == "":
	case termination != routev1.TLSTerminationReencrypt:
		c.problem("annotation %s has no effect unless %s is reencrypt", DestinationCAAnnotation, TerminationAnnotation)
	case authority == nil:
		return fmt.Errorf("the Secret %s of annotation %s does not exist", name, DestinationCAAnnotation)
	default:
		// Only certificates are taken, in case the file holds a key as well.
		certificates, err := cert.ParseCertsPEM(authority.Data[corev1.TLSCertKey])
		if err != nil {
			return fmt.Errorf("the Secret %s of annotation %s has no certificate in %s", name, DestinationCAAnnotation, corev1.TLSCertKey)
		}
		encoded, err := cert.EncodeCertificates(certificates...)
		c.tls.DestinationCACertificate = string(encoded)
		return err
	}
	return nil
}

func (c *converter) add(host string, path networkingv1.HTTPIngressPath) {
	match := Match{Path: cmp.Or(path.Path, "/")}
	switch ptr.Deref(path.PathType, "") {
	case networkingv1.PathTypeExact:
		match.Exact = true
	case networkingv1.PathTypePrefix:
		// To an Ingress, /foo/ and /foo are the same prefix.
		match.Path = cmp.Or(strings.TrimSuffix(match.Path, "/"), "/")
	}
	route := &routev1.Route{ObjectMeta: c.metadata(host, match), Spec: routev1.RouteSpec{
		Host: host, Path: match.Path, WildcardPolicy: routev1.WildcardPolicyNone, TLS: c.tlsFor(host),
	}}
	if parent, ok := strings.CutPrefix(host, "*."); ok {
		route.Spec.Host, route.Spec.WildcardPolicy = "wildcard."+parent, routev1.WildcardPolicySubdomain
	}
	passthrough := c.tls.Termination == routev1.TLSTerminationPassthrough
	switch where := host + match.Path; {
	case path.Backend.Service == nil:
		c.problem("%s is not served, because its backend is no Service", where)
	case passthrough && match != Match{Path: "/"}:
		c.problem("%s is not served, because passthrough cannot tell paths apart", where)
	case slices.ContainsFunc(c.routes, func(other *routev1.Route) bool { return other.Name == route.Name }):
		c.problem("%s is there twice, and only the first is served", where)
	default:
		if passthrough {
			route.Spec.Path = ""
		}
		c.setBackend(route, path.Backend.Service)
		c.routes = append(c.routes, route)
	}
}

func (c *converter) metadata(host string, match Match) metav1.ObjectMeta {
	copied := func(from map[string]string) map[string]string {
		to := map[string]string{}
		maps.Copy(to, from)
		maps.DeleteFunc(to, func(key, _ string) bool {
			return strings.HasPrefix(key, v1alpha1.Group+"/") || key == corev1.LastAppliedConfigAnnotation || key == PathTypeAnnotation
		})
		return to
	}
	metadata := metav1.ObjectMeta{
		Namespace: c.ingress.Namespace, Name: stem(c.ingress.Name, 200) + "-" + digest(c.ingress.Name, host, match.Path, match.Exact),
		Labels: copied(c.ingress.Labels), Annotations: copied(c.ingress.Annotations),
	}
	if match.Exact {
		metadata.Annotations[PathTypeAnnotation] = pathTypeExact
	}
	return metadata
}

// tlsFor refers to the Secret, so that no key is copied. An entry that names the host goes before a wider one.
func (c *converter) tlsFor(host string) *routev1.TLSConfig {
	entries := c.ingress.Spec.TLS
	i := slices.IndexFunc(entries, func(entry networkingv1.IngressTLS) bool { return slices.Contains(entry.Hosts, host) })
	if i < 0 {
		i = slices.IndexFunc(entries, func(entry networkingv1.IngressTLS) bool {
			return len(entry.Hosts) == 0 || slices.Contains(entry.Hosts, wildcardOver(host))
		})
	}
	if i < 0 && c.tls.Termination == "" {
		return nil
	}
	tls := c.tls
	tls.Termination = cmp.Or(tls.Termination, routev1.TLSTerminationEdge)
	if i >= 0 && entries[i].SecretName != "" && tls.Termination != routev1.TLSTerminationPassthrough {
		tls.ExternalCertificate = &routev1.LocalObjectReference{Name: entries[i].SecretName}
	}
	return &tls
}

// setBackend gives no weight to a port that is missing, so that the Route keeps its host meanwhile.
func (c *converter) setBackend(route *routev1.Route, backend *networkingv1.IngressServiceBackend) {
	route.Spec.To = routev1.RouteTargetReference{Kind: "Service", Name: backend.Name, Weight: new(int32(defaultWeight))}
	if c.closed {
		*route.Spec.To.Weight = 0
	}
	name := backend.Port.Name
	if name == "" {
		ports := cmp.Or(c.service(backend.Name), &Service{}).Ports
		if i := slices.IndexFunc(ports, func(port Port) bool { return port.Number == backend.Port.Number }); i >= 0 {
			name = ports[i].Name
		} else {
			c.problem("there is no Service %s with port %d", backend.Name, backend.Port.Number)
			*route.Spec.To.Weight = 0
		}
	}
	// A port with no name is its Service's only one.
	if name != "" {
		route.Spec.Port = &routev1.RoutePort{TargetPort: intstr.FromString(name)}
	}
}

// inheritClaims dates an Ingress's Routes from the oldest that it has for their host, so that a host stays
// with an Ingress whose paths change. Stored holds the Routes of its namespace.
func inheritClaims(ingress *networkingv1.Ingress, routes, stored []*routev1.Route) {
	hostOf := func(route *routev1.Route) string { return string(route.Spec.WildcardPolicy) + " " + route.Spec.Host }
	oldest, created := map[string]int64{}, map[string]int64{}
	for _, route := range stored {
		if metav1.IsControlledBy(route, ingress) && generatedBy(ingressTask, route) {
			since := ageOf(route, route.Spec.Host).Unix
			oldest[hostOf(route)] = min(since, cmp.Or(oldest[hostOf(route)], since))
			created[route.Name] = route.CreationTimestamp.Unix()
		}
	}
	for _, route := range routes {
		if since, known := oldest[hostOf(route)]; known && since != created[route.Name] {
			route.Annotations[claimedAnnotation] = strconv.FormatInt(since, 10)
		}
	}
}
