package routing

import (
	"fmt"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/internal/prose"
)

const defaultWeight = 100

// Service is the ports of a Service that a gateway can send to.
type Service struct {
	Ports []Port
	// Ambiguous marks one that a gateway may take for another Service.
	Ambiguous bool
	// Spec is there for an ambiguous one that can have a stand-in.
	Spec *corev1.ServiceSpec

	key       types.NamespacedName
	created   int64
	isStandIn bool
}

// Port is one TCP port of a Service.
type Port struct {
	Name   string
	Number int32
	// Target is the number on which the pods listen. It is zero while only its name is known.
	Target int32
}

// ServiceOf trims a Service. An ExternalName has no ports, so that no Route leads out of its namespace by one.
func ServiceOf(service *corev1.Service) *Service {
	trimmed := &Service{key: types.NamespacedName{Namespace: service.Namespace, Name: service.Name}, created: service.CreationTimestamp.Unix()}
	trimmed.isStandIn = generatedBy(routeTask, service)
	for _, port := range service.Spec.Ports {
		if port.Protocol == corev1.ProtocolTCP && service.Spec.Type != corev1.ServiceTypeExternalName {
			trimmed.Ports = append(trimmed.Ports, Port{port.Name, port.Port, port.TargetPort.IntVal})
		}
	}
	return trimmed
}

// selectedBy returns the ports that a Route sends to: the first that it names, or all if it names none.
func (s *Service) selectedBy(wanted *routev1.RoutePort) []Port {
	if wanted == nil {
		return s.Ports
	}
	for _, port := range s.Ports {
		if wanted.TargetPort == intstr.FromString(port.Name) || (port.Target != 0 && wanted.TargetPort == intstr.FromInt32(port.Target)) {
			return []Port{port}
		}
	}
	return nil
}

// needsEndpoints reports whether only the Service's endpoints can tell which port a Route means.
func (s *Service) needsEndpoints(wanted *routev1.RoutePort) bool {
	return s != nil && wanted != nil && wanted.TargetPort.Type == intstr.Int && s.selectedBy(wanted) == nil &&
		slices.ContainsFunc(s.Ports, func(port Port) bool { return port.Target == 0 })
}

type backend struct {
	// via is the Service that the gateway is given: service itself, or its stand-in.
	service, via string
	ports        []Port
	weight       int32
}

// backendsOf leaves out what is missing, and says so. The others take its share, as on OpenShift.
func backendsOf(route *routev1.Route, services map[string]*Service) (backends []backend, unresolved []string) {
	for _, target := range targetsOf(route) {
		switch service, weight := services[target.Name], ptr.Deref(target.Weight, defaultWeight); {
		case weight == 0:
		case service == nil:
			unresolved = append(unresolved, fmt.Sprintf("Service %s does not exist", target.Name))
		case len(service.Ports) == 0:
			unresolved = append(unresolved, fmt.Sprintf("Service %s is an ExternalName or has no TCP port", target.Name))
		case service.selectedBy(route.Spec.Port) == nil:
			unresolved = append(unresolved, fmt.Sprintf("Service %s has no port %s: targetPort is a port's name or the number on which the pods listen, such as %s",
				target.Name, route.Spec.Port.TargetPort.String(), prose.List(service.choices())))
		default:
			backends = append(backends, backend{target.Name, target.Name, service.selectedBy(route.Spec.Port), weight})
		}
	}
	return backends, unresolved
}

func (s *Service) choices() []string {
	var choices []string
	for _, port := range s.Ports {
		choices = append(choices, port.Name, fmt.Sprint(port.Target))
	}
	return slices.DeleteFunc(choices, func(choice string) bool { return choice == "" || choice == "0" })
}

// backendRefs spreads each Service's weight evenly over its ports, in whole numbers.
func backendRefs(backends []backend) []gatewayv1.BackendRef {
	scale := int32(1)
	for _, b := range backends {
		scale *= int32(len(b.ports))
	}
	var refs []gatewayv1.BackendRef
	for _, b := range backends {
		for _, port := range b.ports {
			refs = append(refs, gatewayv1.BackendRef{
				Group: new(gatewayv1.Group), Kind: new(gatewayv1.Kind("Service")), Name: gatewayv1.ObjectName(b.via), Port: new(port.Number),
				Weight: new(b.weight * scale / int32(len(b.ports))),
			})
		}
	}
	return refs
}
