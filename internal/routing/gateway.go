package routing

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
)

// The builders here fill in every default, so that what an API server stores equals what was written.

const (
	gatewayKind          = "Gateway"
	httpRouteKind        = "HTTPRoute"
	grpcRouteKind        = "GRPCRoute"
	tlsRouteKind         = "TLSRoute"
	backendTLSPolicyKind = "BackendTLSPolicy"

	// generatedPrefix begins the name of all that Routes compile to.
	generatedPrefix = "banyan-"
	// SharedGateway is in banyan-system. It serves plain HTTP and the default certificate.
	SharedGateway = generatedPrefix + "routes"

	httpListener  = "http"
	httpsListener = "https"
	tlsListener   = "passthrough"

	// sourceAnnotation has an object written again when its owner or annotations change, which the fleet does not compare.
	sourceAnnotation = "banyan.dev/source"
	// namesAnnotation lists the names in the certificate of a Route's own Gateway.
	namesAnnotation = "banyan.dev/certificate-names"

	ownGateway = "gateway"
)

func sharedGateway(routing *v1alpha1.Routing, certificate string) *gatewayv1.Gateway {
	listeners := []gatewayv1.Listener{listener(httpListener, routing.HTTPPort, gatewayv1.HTTPProtocolType, nil), terminating(routing, certificate)}
	for _, l := range listeners {
		l.AllowedRoutes.Namespaces.From = new(gatewayv1.NamespacesFromAll)
	}
	return &gatewayv1.Gateway{
		Namespace: v1alpha1.SystemNamespace, Name: SharedGateway,
		Spec: gatewayv1.GatewaySpec{GatewayClassName: gatewayv1.ObjectName(routing.GatewayClassName), Listeners: listeners},
	}
}

// addGateway gives a Route a Gateway of its own, beside its Secret. So no Secret is read across namespaces,
// a broken one harms no other Route, and a Gateway's limit of 64 listeners is no limit on certificates.
func (c *compiler) addGateway(only gatewayv1.Listener, names ...string) gatewayv1.ParentReference {
	only.Hostname = new(gatewayv1.Hostname(c.Claim.Host))
	gateway := &gatewayv1.Gateway{
		ObjectMeta: c.metadata(ownGateway),
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: gatewayv1.ObjectName(c.Routing.GatewayClassName), Listeners: []gatewayv1.Listener{only}},
	}
	if len(names) > 0 {
		gateway.Annotations = map[string]string{namesAnnotation: strings.Join(names, ",")}
	}
	c.plan.Supports = append(c.plan.Supports, gateway)
	return parentRef(gateway.Namespace, gateway.Name, only.Name)
}

func listener(name gatewayv1.SectionName, port int32, protocol gatewayv1.ProtocolType, tls *gatewayv1.ListenerTLSConfig) gatewayv1.Listener {
	return gatewayv1.Listener{
		Name: name, Port: port, Protocol: protocol, TLS: tls,
		AllowedRoutes: &gatewayv1.AllowedRoutes{Namespaces: &gatewayv1.RouteNamespaces{From: new(gatewayv1.NamespacesFromSame)}},
	}
}

func terminating(routing *v1alpha1.Routing, secret string) gatewayv1.Listener {
	return listener(httpsListener, routing.HTTPSPort, gatewayv1.HTTPSProtocolType, &gatewayv1.ListenerTLSConfig{
		Mode:            new(gatewayv1.TLSModeTerminate),
		CertificateRefs: []gatewayv1.SecretObjectReference{{Group: new(gatewayv1.Group), Kind: new(gatewayv1.Kind("Secret")), Name: gatewayv1.ObjectName(secret)}},
	})
}

func sharedListener(name gatewayv1.SectionName) gatewayv1.ParentReference {
	return parentRef(v1alpha1.SystemNamespace, SharedGateway, name)
}

func parentRef(namespace, gateway string, section gatewayv1.SectionName) gatewayv1.ParentReference {
	return gatewayv1.ParentReference{
		Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: new(gatewayv1.Kind(gatewayKind)),
		Namespace: new(gatewayv1.Namespace(namespace)), Name: gatewayv1.ObjectName(gateway), SectionName: &section,
	}
}

func (c *compiler) metadata(purpose string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.route.Namespace, Name: nameFor(c.route, purpose)}
}

// nameFor names one of a Route's objects, in no more than the 63 characters that gateways put in labels.
func nameFor(route metav1.Object, purpose string) string {
	return generatedPrefix + stem(route.GetName(), 32) + "-" + purpose + "-" + digest(route.GetNamespace(), route.GetName())
}

// stem shortens a name to one that a dash may follow.
func stem(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], ".-")
}

func digest(values ...any) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}

// generatedBy goes by a label that only Banyan writes.
func generatedBy(task fleet.TaskKind, object metav1.Object) bool {
	return strings.HasPrefix(object.GetLabels()[v1alpha1.GeneratedLabel], string(task)+".")
}

// own makes objects their owner's, so that tools show them below it and they go with it even without Banyan.
func own(owner metav1.Object, kind schema.GroupVersionKind, objects []client.Object) {
	for _, object := range objects {
		reference := metav1.NewControllerRef(owner, kind)
		reference.BlockOwnerDeletion = nil
		object.SetOwnerReferences([]metav1.OwnerReference{*reference})
		annotations := map[string]string{}
		maps.Copy(annotations, object.GetAnnotations())
		annotations[sourceAnnotation] = digest(owner.GetUID(), annotations)
		object.SetAnnotations(annotations)
	}
}
