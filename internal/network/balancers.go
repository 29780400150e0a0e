package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/policy"
)

const (
	// balancerPrefix and a Service's name make that of its NetworkPolicy.
	balancerPrefix = "banyan-balancer-"

	// proxiedClasses matches the Ingress classes whose controllers call from their own pods, and so need no opening.
	proxiedClasses = `^(banyan|nginx|traefik|haproxy|istio|contour|kong|apisix|openshift)`
)

var isProxied = regexp.MustCompile(proxiedClasses).MatchString

// Service is the pods and ports that an Opening can lead to.
type Service struct {
	namespace, name string
	selector        map[string]string
	ports           []servicePort
	own             *Opening
}

func (s *Service) publishesItself() bool { return s != nil && s.own != nil }

type servicePort struct {
	name     string
	number   int32
	protocol corev1.Protocol
	target   intstr.IntOrString
}

// An Opening is the way by which callers from outside the cluster come straight to a Service's pods.
type Opening struct {
	// namespace, service and port are an Ingress's backend. A Service's own opening has none, and leads to every port.
	namespace, service string
	port               networkingv1.ServiceBackendPort
	// withPods lets in every address, or those in ranges, whether or not it is a pod's.
	withPods bool
	ranges   []netip.Prefix
}

// ServiceOf trims a Service. It gives nil for one that picks no pods.
func ServiceOf(service *corev1.Service) *Service {
	if len(service.Spec.Selector) == 0 {
		return nil
	}
	trimmed := &Service{namespace: service.Namespace, name: service.Name, own: openingOf(service), selector: service.Spec.Selector}
	for _, port := range service.Spec.Ports {
		trimmed.ports = append(trimmed.ports, servicePort{port.Name, port.Port, port.Protocol, port.TargetPort})
	}
	return trimmed
}

// openingOf waits until there is a balancer, which is for the Service's status to say, and so not for a tenant.
func openingOf(service *corev1.Service) *Opening {
	switch spec := service.Spec; {
	case spec.Type == corev1.ServiceTypeNodePort && spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal:
		return &Opening{}
	case spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) > 0:
		stated := cmp.Or(strings.Join(spec.LoadBalancerSourceRanges, ","), strings.TrimSpace(service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]))
		if ranges := prefixes(strings.Fields(strings.ReplaceAll(stated, ",", " "))); stated == "" || len(ranges) > 0 {
			return &Opening{withPods: true, ranges: ranges}
		}
	}
	return nil
}

// OpeningsOf returns one for each backend of an Ingress, once its status says that a controller serves it.
func OpeningsOf(ingress *networkingv1.Ingress) []Opening {
	class := cmp.Or(ingress.Annotations[networkingv1beta1.AnnotationIngressClass], ptr.Deref(ingress.Spec.IngressClassName, ""))
	if len(ingress.Status.LoadBalancer.Ingress) == 0 || isProxied(class) {
		return nil
	}
	var all []Opening
	add := func(backend *networkingv1.IngressBackend) {
		if backend != nil && backend.Service != nil {
			all = append(all, Opening{namespace: ingress.Namespace, service: backend.Service.Name, port: backend.Service.Port})
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(&path.Backend)
		}
	}
	return all
}

func (o Opening) leadsTo(port servicePort) bool {
	return port.protocol == corev1.ProtocolTCP && (o.port.Number == port.number || (o.port.Name != "" && o.port.Name == port.name))
}

// statesRanges reports whether a cluster needs no openings, because its admin has said which addresses to let in.
func statesRanges(cluster *v1alpha1.Cluster) bool {
	return cluster.Spec.Network.TrustedCIDRs != nil || len(cluster.Spec.Network.PodCIDRs) > 0
}

// Expose adds a policy for each published Service to a namespace that Govern has isolated.
// Pods are the ranges that PodRangesOf gives. Without them, what must keep pods out stays shut.
func Expose(want *desired.Namespace, services []*Service, ingresses []Opening, pods []netip.Prefix) {
	isolated := slices.ContainsFunc(want.Limits, func(limit client.Object) bool { return limit.GetName() == PolicyName })
	if !isolated || statesRanges(want.Cluster) {
		return
	}
	byService := map[string][]Opening{}
	for _, opening := range ingresses {
		byService[opening.service] = append(byService[opening.service], opening)
	}
	for _, service := range services {
		p := ingressPolicy(want.Name, balancerPrefix+service.name, nil)
		if p.Spec.Ingress = service.rules(byService[service.name], pods); len(p.Spec.Ingress) == 0 {
			continue
		}
		p.Spec.PodSelector.MatchLabels = service.selector
		if want.Labels[defaultDenyLabel] != "" {
			p.Spec.PodSelector.MatchExpressions = exposedPods()
		}
		want.Limits = append(want.Limits, p.DeepCopy())
	}
}

// rules has one for the Service's own opening, and one for all its Ingresses', in whatever order those come.
func (s *Service) rules(ingresses []Opening, pods []netip.Prefix) (rules []networkingv1.NetworkPolicyIngressRule) {
	add := func(callers Opening, leadsTo func(servicePort) bool) {
		var rule networkingv1.NetworkPolicyIngressRule
		for _, port := range s.ports {
			if leadsTo(port) {
				rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Protocol: &port.protocol, Port: &port.target})
			}
		}
		if callers.withPods {
			for _, cidr := range callers.ranges {
				rule.From = append(rule.From, block{cidr: cidr}.peer())
			}
		} else {
			for _, b := range blocksOf(familiesOf(pods), pods) {
				rule.From = append(rule.From, b.peer())
			}
		}
		// A rule without ports opens them all, and one without peers lets in everyone.
		if len(rule.Ports) > 0 && (len(rule.From) > 0 || callers.withPods) {
			rules = append(rules, rule)
		}
	}
	if s.publishesItself() {
		add(*s.own, func(servicePort) bool { return true })
	}
	add(Opening{}, func(port servicePort) bool {
		return slices.ContainsFunc(ingresses, func(o Opening) bool { return o.leadsTo(port) })
	})
	return rules
}

// BalancerHint warns whoever publishes something that Expose will leave shut.
func BalancerHint(cluster *v1alpha1.Cluster, pods []netip.Prefix) []client.Object {
	if statesRanges(cluster) || len(pods) > 0 {
		return nil
	}
	published := fmt.Sprintf(`request.kind.kind == "Service"
? object.spec.type == "NodePort" && object.spec.?externalTrafficPolicy.orValue("") == "Local"
: !object.metadata.?annotations[?%q].orValue(object.spec.?ingressClassName.orValue("")).matches(%q)`, networkingv1beta1.AnnotationIngressClass, proxiedClasses)
	return policy.Validating{
		Name: "banyan-network-balancers",
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{
				policy.Namespaced("", []string{"services"}, policy.Create, policy.Update),
				policy.Namespaced(networkingv1.GroupName, []string{"ingresses"}, policy.Create, policy.Update),
			},
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree, policy.Enforced, policy.Lacks(v1alpha1.GlobalLabel)},
			Conditions: []admissionv1.MatchCondition{{Name: "published", Expression: published}, policy.SpecChanged},
		},
		Validations: []admissionv1.Validation{policy.Require("false",
			`request.kind.kind + " " + object.metadata.name + `+policy.Quote(fmt.Sprintf(
				": a balancer or client that calls its pods straight from a private or IPv6 address is blocked, because cluster %s cannot tell it from other tenants' pods. "+
					"Ask a platform admin to set the Cluster's spec.network.podCIDRs", cluster.Name)))},
	}.Warn()
}
