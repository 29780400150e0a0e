package routing

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
)

// Surroundings is all that a Route's fate depends on, beside the Route.
type Surroundings struct {
	Routing *v1alpha1.Routing
	// Kinds are those of Gateway API's v1 that the cluster serves.
	Kinds   sets.Set[string]
	Claim   *Claim
	Verdict Verdict
	// Governed is true in a namespace where the tree's rules refuse.
	Governed bool
	Allows   HostRule
	// Services has those of the Route's that exist, and Secret is its externalCertificate if that does.
	Services map[string]*Service
	Secret   *corev1.Secret
	// DefaultCertificateProblem says why the certificate that the Cluster names is not in use.
	DefaultCertificateProblem error
}

// Plan is what becomes of a Route.
type Plan struct {
	// Refusal is nil for a Route that is served.
	Refusal *Refusal
	// Supports must be stored before Routes, or a gateway would for a moment serve them without TLS to the pods.
	Supports, Routes []client.Object
	// The rest goes into the status.
	Contestants         []Direct
	Unresolved, Ignored []string
	Remark              string
}

type compiler struct {
	Surroundings
	route    *routev1.Route
	backends []backend
	plan     Plan
}

// Compile turns a Route that has a claim into Gateway API.
func Compile(route *routev1.Route, surroundings Surroundings) Plan {
	c := &compiler{Surroundings: surroundings, route: route}
	if refusal := c.compile(); refusal != nil {
		c.plan = Plan{Refusal: refusal}
		if c.Verdict.Shadowed && c.Kinds.HasAll(gatewayKind, httpRouteKind) {
			c.plan.Routes = c.barrier()
		}
	}
	own(route, routev1.GroupVersion.WithKind("Route"), slices.Concat(c.plan.Supports, c.plan.Routes))
	return c.plan
}

func (c *compiler) compile() *Refusal {
	if refusal := c.admit(); refusal != nil {
		return refusal
	}
	if keys := unhonored(c.route); len(keys) > 0 {
		c.ignore("no effect comes of %s", prose.Named("annotation", keys))
	}
	c.backends, c.plan.Unresolved = backendsOf(c.route, c.Services)
	if refusal := c.addStandIns(); refusal != nil {
		return refusal
	}

	if c.Claim.Passthrough {
		c.passThrough()
	} else if c.Claim.TLS {
		if err := c.terminate(); err != nil {
			return &Refusal{ReasonExtendedValidationFailed, err.Error()}
		}
	}
	if c.Claim.Plain {
		c.addHTTPRoutes(sharedListener(httpListener), false)
	}
	return nil
}

func (c *compiler) admit() *Refusal {
	needed := sets.New(gatewayKind, httpRouteKind)
	switch terminationOf(c.route) {
	case routev1.TLSTerminationPassthrough:
		needed.Insert(tlsRouteKind)
	case routev1.TLSTerminationReencrypt:
		needed.Insert(backendTLSPolicyKind)
	}
	missing, rewrite := sets.List(needed.Difference(c.Kinds)), c.route.Annotations[RewriteAnnotation]
	switch {
	case c.Verdict.Conflict != "":
		return &Refusal{ReasonHostAlreadyClaimed, c.Verdict.Conflict}
	case len(missing) > 0:
		return refuse(ReasonGatewayAPIMissing, "this cluster does not serve %s of %s; a platform admin must install Gateway API's CRDs, 1.5 or newer, and a gateway",
			prose.List(missing), gatewayv1.GroupVersion)
	case c.Claim.Restricted:
		return refuse(ReasonUnsupportedRestriction, "the gateway cannot enforce %s, so the Route is not served; remove that only if the Route may be open to all",
			prose.Named("annotation", restrictions(c.route)))
	case rewrite != "" && !strings.HasPrefix(rewrite, "/"):
		return refuse(ReasonExtendedValidationFailed, "annotation %s must begin with /", RewriteAnnotation)
	}
	return nil
}

func (c *compiler) ignore(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.plan.Ignored, note) {
		c.plan.Ignored = append(c.plan.Ignored, note)
	}
}

func (c *compiler) passThrough() {
	parent := c.addGateway(listener(tlsListener, c.Routing.HTTPSPort, gatewayv1.TLSProtocolType,
		&gatewayv1.ListenerTLSConfig{Mode: new(gatewayv1.TLSModePassthrough)}))
	if len(c.backends) > 0 {
		c.plan.Routes = append(c.plan.Routes, &gatewayv1.TLSRoute{ObjectMeta: c.metadata("tls"), Spec: gatewayv1.TLSRouteSpec{
			CommonRouteSpec: gatewayv1.CommonRouteSpec{ParentRefs: []gatewayv1.ParentReference{parent}},
			Hostnames:       []gatewayv1.Hostname{gatewayv1.Hostname(c.Claim.Host)},
			Rules:           []gatewayv1.TLSRouteRule{{BackendRefs: backendRefs(c.backends)}},
		}})
	}
}

func (c *compiler) terminate() error {
	secret, leaf, err := c.certificate()
	if err != nil {
		return err
	}
	parent := sharedListener(httpsListener)
	if leaf != nil {
		if err := c.checkNames(leaf); err != nil {
			return err
		}
		if !slices.ContainsFunc(namesOf(leaf), func(name string) bool { return name == c.Claim.Host || name == wildcardOver(c.Claim.Host) }) {
			c.ignore("the certificate is not for %s, so clients will get another", c.Claim.Host)
		}
		parent = c.addGateway(terminating(c.Routing, secret), namesOf(leaf)...)
	} else if c.DefaultCertificateProblem != nil {
		c.ignore("the cluster's default certificate is a self-signed one, because in %s %v", v1alpha1.SystemNamespace, c.DefaultCertificateProblem)
	}
	c.addHTTPRoutes(parent, true)
	if terminationOf(c.route) == routev1.TLSTerminationReencrypt {
		return c.reencrypt()
	}
	return nil
}

// certificate returns the Secret that holds the Route's certificate. Leaf is nil if the Route brings none.
func (c *compiler) certificate() (secret string, leaf *x509.Certificate, err error) {
	if secret = externalCertificateOf(c.route); secret != "" {
		leaf, err = leafOfSecret(secret, c.Secret)
		return secret, leaf, err
	}
	data := inlineCertificate(c.route)
	if data == nil {
		return "", nil, nil
	}
	if leaf, err = leafOf(data); err != nil {
		return "", nil, fmt.Errorf("spec.tls has no usable certificate and key: %w", err)
	}
	stored := &corev1.Secret{ObjectMeta: c.metadata("tls"), Type: corev1.SecretTypeTLS, Data: data}
	c.plan.Supports = append(c.plan.Supports, stored)
	return stored.Name, leaf, nil
}

func (c *compiler) reencrypt() error {
	validation := gatewayv1.BackendTLSPolicyValidation{WellKnownCACertificates: new(gatewayv1.WellKnownCACertificatesSystem)}
	if authority := cmp.Or(c.route.Spec.TLS.DestinationCACertificate, c.Routing.ServiceCA); authority != "" {
		if _, err := cert.ParseCertsPEM([]byte(authority)); err != nil {
			return fmt.Errorf("spec.tls.destinationCACertificate, or the Cluster's serviceCA in its place, is unusable: %w", err)
		}
		stored := &corev1.ConfigMap{ObjectMeta: c.metadata("ca"), Data: map[string]string{"ca.crt": authority}}
		c.plan.Supports = append(c.plan.Supports, stored)
		validation = gatewayv1.BackendTLSPolicyValidation{CACertificateRefs: []gatewayv1.LocalObjectReference{{Kind: "ConfigMap", Name: gatewayv1.ObjectName(stored.Name)}}}
	}
	names := sets.New[string]()
	for i, b := range c.backends {
		name := cmp.Or(c.route.Annotations[BackendHostAnnotation], b.service+"."+c.route.Namespace+".svc")
		names.Insert(name)
		policy := &gatewayv1.BackendTLSPolicy{ObjectMeta: c.metadata(fmt.Sprint("pods", i))}
		policy.Spec.Validation = *validation.DeepCopy()
		policy.Spec.Validation.Hostname = gatewayv1.PreciseHostname(name)
		for _, port := range b.ports {
			target := gatewayv1.LocalPolicyTargetReferenceWithSectionName{}
			target.Kind, target.Name = "Service", gatewayv1.ObjectName(b.via)
			if port.Name != "" {
				target.SectionName = new(gatewayv1.SectionName(port.Name))
			}
			policy.Spec.TargetRefs = append(policy.Spec.TargetRefs, target)
		}
		c.plan.Supports = append(c.plan.Supports, policy)
	}
	if len(names) > 0 {
		c.plan.Remark = fmt.Sprintf("the pods need a certificate for %s; annotation %s sets another name", prose.List(sets.List(names)), BackendHostAnnotation)
	}
	return nil
}
