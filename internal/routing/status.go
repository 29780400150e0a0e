package routing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// RouterName names Banyan's entry in a Route's status.
const RouterName = "banyan"

// The conditions beside Admitted. Each is there only while it has something to say.
const (
	// ConditionBackendsResolved is false while a Service or port is missing.
	ConditionBackendsResolved routev1.RouteIngressConditionType = "BackendsResolved"
	// ConditionSettingsHonored is false while the Route asks for something that has no effect.
	ConditionSettingsHonored routev1.RouteIngressConditionType = "SettingsHonored"
	// ConditionHostExclusive is false while something in another namespace asks another controller for the Route's host.
	ConditionHostExclusive routev1.RouteIngressConditionType = "HostExclusive"
	// ConditionHostChanged dates the claim of a Route that began with another host.
	ConditionHostChanged routev1.RouteIngressConditionType = "HostChanged"
)

// The reasons of false conditions. The first four are OpenShift's.
const (
	ReasonHostAlreadyClaimed       = "HostAlreadyClaimed"
	ReasonRouteNotAdmitted         = "RouteNotAdmitted"
	ReasonInvalidHost              = "InvalidHost"
	ReasonExtendedValidationFailed = "ExtendedValidationFailed"
	ReasonUnsupportedRestriction   = "UnsupportedRestriction"
	ReasonRoutingNotConfigured     = "RoutingNotConfigured"
	ReasonGatewayAPIMissing        = "GatewayAPIMissing"
	ReasonAmbiguousBackend         = "AmbiguousBackend"
	ReasonHostContested            = "HostContested"
	ReasonBackendNotFound          = "BackendNotFound"
	ReasonUnsupportedSetting       = "UnsupportedSetting"
)

// maxMessage keeps a message readable, whatever its Route holds.
const maxMessage = 2000

// Refusal says why a Route is not served.
type Refusal struct{ Reason, Message string }

func refuse(reason, format string, args ...any) *Refusal {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

// canonicalHost is a name of the gateway, for the CNAME records of other hosts.
func canonicalHost(routing *v1alpha1.Routing) string { return "router." + routing.Domain }

// entryOf returns Banyan's part of a Route's status, which is empty if there is none.
func entryOf(route *routev1.Route) routev1.RouteIngress {
	if i := slices.IndexFunc(route.Status.Ingress, isOurEntry); i >= 0 {
		return route.Status.Ingress[i]
	}
	return routev1.RouteIngress{}
}

func isOurEntry(entry routev1.RouteIngress) bool { return entry.RouterName == RouterName }

// Condition returns one of Banyan's conditions of a Route, which is empty if it is not there.
func Condition(route *routev1.Route, kind routev1.RouteIngressConditionType) routev1.RouteIngressCondition {
	for _, condition := range entryOf(route).Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return routev1.RouteIngressCondition{}
}

func admitted(route *routev1.Route) bool {
	return Condition(route, routev1.RouteAdmitted).Status == corev1.ConditionTrue
}

// movedTo reports whether the status has yet to record that a Route's host is now this one.
func movedTo(route *routev1.Route, host string) bool {
	recorded := entryOf(route).Host
	return recorded != "" && recorded != host
}

// statusOf returns the status that reports a plan, and keeps other routers' entries. Routing is nil if there is none.
func statusOf(route *routev1.Route, routing *v1alpha1.Routing, plan Plan, now time.Time) routev1.RouteStatus {
	entry := routev1.RouteIngress{RouterName: RouterName, Host: entryOf(route).Host, WildcardPolicy: route.Spec.WildcardPolicy}
	if routing != nil {
		entry.Host, entry.RouterCanonicalHostname = HostOf(route, routing.Domain), canonicalHost(routing)
	}
	moved := movedTo(route, entry.Host)
	add := func(kind routev1.RouteIngressConditionType, status corev1.ConditionStatus, reason, message string) {
		since := &metav1.Time{Time: now}
		if before := Condition(route, kind); before.Status == status && !moved {
			since = before.LastTransitionTime
		}
		entry.Conditions = append(entry.Conditions, routev1.RouteIngressCondition{
			Type: kind, Status: status, Reason: reason, Message: fmt.Sprintf("%.*s", maxMessage, message), LastTransitionTime: since,
		})
	}

	if plan.Refusal != nil {
		add(routev1.RouteAdmitted, corev1.ConditionFalse, plan.Refusal.Reason, plan.Refusal.Message)
	} else {
		add(routev1.RouteAdmitted, corev1.ConditionTrue, "", plan.Remark)
	}
	if len(plan.Contestants) > 0 {
		add(ConditionHostExclusive, corev1.ConditionFalse, ReasonHostContested,
			fmt.Sprintf("%s, and may get this Route's requests; ask a platform admin to have it removed", plan.Contestants[0]))
	}
	if len(plan.Unresolved) > 0 {
		add(ConditionBackendsResolved, corev1.ConditionFalse, ReasonBackendNotFound, sentences(plan.Unresolved))
	}
	if len(plan.Ignored) > 0 {
		add(ConditionSettingsHonored, corev1.ConditionFalse, ReasonUnsupportedSetting, sentences(plan.Ignored))
	}
	if moved || Condition(route, ConditionHostChanged).Status == corev1.ConditionTrue {
		add(ConditionHostChanged, corev1.ConditionTrue, "", "the Route's claim to its host is as old as this condition")
	}
	return routev1.RouteStatus{Ingress: append([]routev1.RouteIngress{entry}, slices.DeleteFunc(slices.Clone(route.Status.Ingress), isOurEntry)...)}
}

func sentences(parts []string) string { return strings.Join(parts, "; ") }
