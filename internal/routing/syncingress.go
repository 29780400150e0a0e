package routing

import (
	"context"
	"errors"
	"fmt"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
)

// ReasonIncompleteIngress is OpenShift's reason for the event that says what of an Ingress is not served.
const ReasonIncompleteIngress = "IncompleteIngressToRouteRules"

// trimIngress keeps those of Banyan's class, and those that have left it and still show Banyan's word.
func (r *router) trimIngress(object client.Object) *networkingv1.Ingress {
	ingress := object.(*networkingv1.Ingress)
	if ingress.DeletionTimestamp == nil && (isOurIngress(ingress) || r.published(ingress) || ingress.Annotations[ProblemsAnnotation] != "") {
		return slim(ingress)
	}
	return nil
}

func (r *router) published(ingress *networkingv1.Ingress) bool {
	addresses := ingress.Status.LoadBalancer.Ingress
	return r.routing != nil && len(addresses) == 1 && addresses[0].Hostname == canonicalHost(r.routing)
}

func (r *router) syncIngress(ctx context.Context, task fleet.Task) error {
	r.readers.forget(task)
	ingress, _ := r.ingresses.Get(keyOf(task))
	if ingress == nil {
		return r.generated.Sync(ctx, task, nil, nil)
	}
	routes, problems, err := r.convert(ctx, task, ingress)
	if err != nil {
		return err
	}
	inheritClaims(ingress, routes, r.routes.In(ingress.Namespace))
	objects, served := make([]client.Object, len(routes)), false
	for i, route := range routes {
		objects[i] = route
		key := client.ObjectKeyFromObject(route)
		r.readers.add(task, source{routeSource, key})
		if live, _ := r.routes.Get(key); live != nil {
			served = served || admitted(live)
			problems = append(problems, problemsOf(live)...)
		}
	}
	own(ingress, networkingv1.SchemeGroupVersion.WithKind("Ingress"), objects)
	if err := r.generated.Sync(ctx, task, nil, objects); apierrors.IsForbidden(err) || errors.Is(err, fleet.ErrNameTaken) {
		r.member.EnqueueAfter(rereadInterval, task)
		problems = append(problems, err.Error())
	} else if apierrors.IsInvalid(err) {
		problems = append(problems, err.Error())
	} else if err != nil {
		return err
	}
	return client.IgnoreNotFound(r.reportOnIngress(ctx, ingress, served, fmt.Sprintf("%.*s", maxMessage, sentences(problems))))
}

func (r *router) convert(ctx context.Context, task fleet.Task, ingress *networkingv1.Ingress) ([]*routev1.Route, []string, error) {
	if !isOurIngress(ingress) {
		return nil, nil, nil
	}
	near := func(name string) client.ObjectKey { return client.ObjectKey{Namespace: ingress.Namespace, Name: name} }
	name := ingress.Annotations[DestinationCAAnnotation]
	authority, err := r.readSecret(ctx, task, near(name))
	if name != "" && (authority == nil || authority.Type != corev1.SecretTypeTLS) {
		r.member.EnqueueAfter(rereadInterval, task)
	}
	routes, problems := Convert(ingress, func(name string) *Service { return r.readService(task, near(name)) }, authority)
	return routes, problems, err
}

func problemsOf(route *routev1.Route) (problems []string) {
	for _, condition := range entryOf(route).Conditions {
		if condition.Status == corev1.ConditionFalse {
			problems = append(problems, fmt.Sprintf("%s%s: %s: %s", route.Spec.Host, route.Spec.Path, condition.Reason, condition.Message))
		}
	}
	return problems
}

// reportOnIngress keeps problems in an annotation, because the event that announces them expires.
func (r *router) reportOnIngress(ctx context.Context, ingress *networkingv1.Ingress, served bool, problems string) error {
	written := ingress.DeepCopy()
	if r.routing != nil && served != r.published(ingress) {
		if written.Status.LoadBalancer.Ingress = nil; served {
			written.Status.LoadBalancer.Ingress = []networkingv1.IngressLoadBalancerIngress{{Hostname: canonicalHost(r.routing)}}
		}
		if err := r.member.Client.Status().Patch(ctx, written, client.MergeFrom(ingress)); err != nil {
			return err
		}
		r.ingresses.Wrote(written.DeepCopy())
	}
	if problems == ingress.Annotations[ProblemsAnnotation] {
		return nil
	}
	before := written.DeepCopy()
	if delete(written.Annotations, ProblemsAnnotation); problems != "" {
		metav1.SetMetaDataAnnotation(&written.ObjectMeta, ProblemsAnnotation, problems)
	}
	if err := r.member.Client.Patch(ctx, written, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	if r.ingresses.Wrote(written); problems == "" {
		return nil
	}
	now := metav1.Now()
	return r.member.Client.Create(ctx, &corev1.Event{
		Namespace: ingress.Namespace, GenerateName: stem(ingress.Name, 200) + "-",
		InvolvedObject: corev1.ObjectReference{
			APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "Ingress", Namespace: ingress.Namespace, Name: ingress.Name, UID: ingress.UID,
		},
		Type: corev1.EventTypeWarning, Reason: ReasonIncompleteIngress, Message: problems,
		Source: corev1.EventSource{Component: RouterName}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
}
