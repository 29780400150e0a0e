package routing

import (
	"fmt"
	"net/netip"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/tree"
)

// HostOf returns the host at which a Route is served under a routing domain.
func HostOf(route *routev1.Route, routingDomain string) string {
	switch {
	case route.Spec.Host != "":
		return strings.ToLower(route.Spec.Host)
	case route.Spec.Subdomain != "":
		return strings.ToLower(route.Spec.Subdomain) + "." + routingDomain
	default:
		return strings.ReplaceAll(route.Name, ".", "-") + "-" + route.Namespace + "." + routingDomain
	}
}

// generatedFor returns the namespace whose generated host this is, or nil. Where web and my-web both fit, the longer has it.
func generatedFor(host, routingDomain string, named func(string) *tree.Namespace) *tree.Namespace {
	label, generated := strings.CutSuffix(host, "."+routingDomain)
	if !generated || strings.Contains(label, ".") {
		return nil
	}
	for i, character := range label {
		if character != '-' {
			continue
		}
		if namespace := named(label[i+1:]); namespace != nil {
			return namespace
		}
	}
	return nil
}

// terminationOf is empty for a Route without TLS.
func terminationOf(route *routev1.Route) routev1.TLSTerminationType {
	switch tls := route.Spec.TLS; {
	case tls == nil:
		return ""
	case tls.Termination != "":
		return routev1.TLSTerminationType(strings.ToLower(string(tls.Termination)))
	case tls.DestinationCACertificate != "":
		return routev1.TLSTerminationReencrypt
	default:
		return routev1.TLSTerminationEdge
	}
}

// insecurePolicyOf says what plain HTTP gets.
func insecurePolicyOf(route *routev1.Route) routev1.InsecureEdgeTerminationPolicyType {
	switch tls := route.Spec.TLS; {
	case tls == nil:
		return routev1.InsecureEdgeTerminationPolicyAllow
	case tls.InsecureEdgeTerminationPolicy == "":
		return routev1.InsecureEdgeTerminationPolicyNone
	default:
		return tls.InsecureEdgeTerminationPolicy
	}
}

func targetsOf(route *routev1.Route) []routev1.RouteTargetReference {
	return append([]routev1.RouteTargetReference{route.Spec.To}, route.Spec.AlternateBackends...)
}

func externalCertificateOf(route *routev1.Route) string {
	if tls := route.Spec.TLS; tls != nil && tls.ExternalCertificate != nil {
		return tls.ExternalCertificate.Name
	}
	return ""
}

// HostRule says why a Route may not answer for a host, which may be a wildcard. It is nil if it may.
type HostRule func(host string) error

// HostRuleOf returns the tree's rule for a Route in a namespace. The rule reads the tree when it is called.
func HostRuleOf(t *tree.Tree, cluster *v1alpha1.Cluster, namespace *tree.Namespace, route *routev1.Route) HostRule {
	return func(host string) error {
		if namespace.Tenant() == "" || namespace.Warn() {
			return nil
		}
		if path := t.Path(namespace.Tenant()); path != nil && path.MayUse(cluster) {
			return domain.Allows(t, cluster, path, namespace.Name, host)
		}
		// Workloads outlive their tenant, so what is served stays so.
		if admitted(route) && !movedTo(route, HostOf(route, cluster.Spec.Routing.Domain)) {
			return nil
		}
		return fmt.Errorf("namespace %s takes no new hosts, because its tenant %q is gone or may not use cluster %s", namespace.Name, namespace.Tenant(), cluster.Name)
	}
}

func checkHost(host string) error {
	if _, err := netip.ParseAddr(host); err == nil {
		return fmt.Errorf("host %s is an address; give a DNS name", host)
	}
	if len(host) > validation.DNS1123SubdomainMaxLength {
		return fmt.Errorf("the host has %d characters, and DNS allows %d; give a shorter spec.host", len(host), validation.DNS1123SubdomainMaxLength)
	}
	for label := range strings.SplitSeq(host, ".") {
		if len(label) > validation.DNS1123LabelMaxLength {
			return fmt.Errorf("%s has %d characters, and DNS allows %d between dots; shorten the Route's name, or give a spec.host",
				label, len(label), validation.DNS1123LabelMaxLength)
		}
	}
	return nil
}

// wildcardOver returns the wildcard that replaces a host's first label, or a wildcard's first two. It is "" at the top.
func wildcardOver(host string) string {
	if _, parent, ok := strings.Cut(strings.TrimPrefix(host, "*."), "."); ok {
		return "*." + parent
	}
	return ""
}

// covers reports whether a gateway takes requests for a host by a pattern. Its wildcards match any number of labels.
func covers(pattern, host string) bool {
	suffix, wildcard := strings.CutPrefix(pattern, "*")
	return pattern == host || (wildcard && strings.HasSuffix(host, suffix))
}
