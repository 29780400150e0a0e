package routing

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
)

// rereadInterval is how often a task runs that reads what no cache follows.
const rereadInterval = 10 * time.Second

func (r *router) syncRoute(ctx context.Context, task fleet.Task) error {
	r.readers.forget(task)
	j := r.judge(keyOf(task))
	switch {
	case j.route == nil:
		return r.generated.Sync(ctx, task, nil, nil)
	case r.routing == nil && admitted(j.route):
		// A Cluster that has lost its settings, as one that joins again has, takes no traffic down.
		return nil
	case r.routing == nil:
		return r.report(ctx, j.route, Plan{Refusal: refuse(ReasonRoutingNotConfigured,
			"cluster %s serves no Routes until a platform admin sets spec.routing on its Cluster", r.member.Name)})
	case j.claim != nil && j.verdict.Conflict == "" && !j.claim.Established:
		r.member.EnqueuePrompt(fleet.Task{Kind: claimsTask})
		return r.leaveOldHost(ctx, task, j.route)
	case j.refusal != nil && j.refusal.Reason == ReasonHostAlreadyClaimed:
		// Who the host is kept for depends on other namespaces, and on their tenants.
		r.member.EnqueueAfter(rereadInterval, task)
	}

	plan := Plan{Refusal: j.refusal}
	if j.refusal == nil {
		surroundings, err := r.surroundings(ctx, task, j)
		if err != nil {
			return err
		}
		if plan = Compile(j.route, surroundings); plan.Refusal == nil {
			plan.Contestants = r.contestants(j.claim)
		}
	}
	refusal, err := r.write(ctx, task, j.route, plan)
	if err != nil {
		return err
	} else if refusal != nil {
		plan = Plan{Refusal: refusal}
	}
	return r.report(ctx, j.route, plan)
}

// write carries out a plan. What the API server refuses is the Route's fault, not the task's, or one tenant
// could keep a whole cluster from being Ready.
func (r *router) write(ctx context.Context, task fleet.Task, route *routev1.Route, plan Plan) (*Refusal, error) {
	var err error
	if Condition(route, routev1.RouteAdmitted).Reason == ReasonExtendedValidationFailed {
		// Writing a part of it and taking that back would cause another run, and so on without end.
		err = r.validate(ctx, slices.Concat(plan.Supports, plan.Routes))
	}
	if err == nil {
		err = r.generated.Sync(ctx, task, plan.Supports, plan.Routes)
	}
	switch {
	case apierrors.IsInvalid(err):
		// What the Route was before may not stay: its claim to that has gone.
		return refuse(ReasonExtendedValidationFailed, "what this Route compiles to is refused: %v", err), r.generated.Sync(ctx, task, nil, nil)
	case apierrors.IsForbidden(err):
		// As when a quota is full. The Route goes on as it was, unless that was at another host.
		r.member.EnqueueAfter(rereadInterval, task)
		return &Refusal{v1alpha1.ReasonApplyFailed, err.Error()}, r.leaveOldHost(ctx, task, route)
	default:
		return nil, err
	}
}

// leaveOldHost stops serving a Route whose host has changed, since its claim to the old one has gone.
func (r *router) leaveOldHost(ctx context.Context, task fleet.Task, route *routev1.Route) error {
	if movedTo(route, HostOf(route, r.routing.Domain)) {
		return r.generated.Sync(ctx, task, nil, nil)
	}
	return nil
}

func (r *router) validate(ctx context.Context, objects []client.Object) error {
	for _, object := range objects {
		if err := r.member.Client.Create(ctx, object.DeepCopyObject().(client.Object), client.DryRunAll); apierrors.IsInvalid(err) {
			return err
		}
	}
	return nil
}

func (r *router) surroundings(ctx context.Context, task fleet.Task, j judgment) (s Surroundings, err error) {
	namespace := r.member.Namespaces.Named(j.route.Namespace)
	s = Surroundings{
		Routing: r.routing, Kinds: r.kinds, Claim: j.claim, Verdict: j.verdict,
		Governed: namespace.Tenant() != "" && !namespace.Warn(), Allows: r.hostRule(j.route), Services: map[string]*Service{},
	}
	for _, target := range targetsOf(j.route) {
		key := client.ObjectKey{Namespace: j.route.Namespace, Name: target.Name}
		service := r.readService(task, key)
		if service.needsEndpoints(j.route.Spec.Port) {
			r.member.EnqueueAfter(rereadInterval, task)
			if service, err = r.withTargets(ctx, key, service); err != nil {
				return s, err
			}
		}
		if service != nil && service.Ambiguous {
			if service.Spec, err = r.readSpec(ctx, task, key); err != nil {
				return s, err
			}
		}
		s.Services[target.Name] = service
	}
	bringsCertificate := j.claim.TLS && (externalCertificateOf(j.route) != "" || inlineCertificate(j.route) != nil)
	if bringsCertificate && s.Governed && r.kinds.Has(gatewayKind) && r.routing.NamespaceOwnership != v1alpha1.OwnershipInterNamespaceAllowed {
		if s.Allows, err = r.certificateRule(ctx, task, j.route, namespace.Tenant()); err != nil {
			return s, err
		}
	}
	if name := externalCertificateOf(j.route); name != "" {
		s.Secret, err = r.readSecret(ctx, task, client.ObjectKey{Namespace: j.route.Namespace, Name: name})
	} else if j.claim.TLS {
		_, s.DefaultCertificateProblem, err = r.defaultCertificate(ctx, task)
	}
	return s, err
}

// certificateRule also keeps a certificate from naming a host that another tenant holds. A name that the Route
// offers already stays allowed, or anyone could take a Route down by claiming a spare name in its certificate.
func (r *router) certificateRule(ctx context.Context, task fleet.Task, route *routev1.Route, tenant string) (HostRule, error) {
	gateway := &gatewayv1.Gateway{}
	err := r.member.Client.Get(ctx, client.ObjectKey{Namespace: route.Namespace, Name: nameFor(route, ownGateway)}, gateway)
	var offered []string
	if gateway.Labels[v1alpha1.GeneratedLabel] != "" {
		offered = strings.Split(gateway.Annotations[namesAnnotation], ",")
	}
	return func(host string) error {
		r.mu.Lock()
		holder := r.ledger.holderOf(host)
		r.mu.Unlock()
		theirs := r.member.Namespaces.Named(holder).Tenant() != tenant
		if holder == "" {
			theirs = r.isAnothersGenerated(route.Namespace, host)
		}
		if !theirs || slices.Contains(offered, host) {
			return r.hostRule(route)(host)
		}
		r.member.EnqueueAfter(rereadInterval, task)
		return fmt.Errorf("a namespace outside tenant %q holds that host; use a certificate without it", tenant)
	}, client.IgnoreNotFound(err)
}

// withTargets finds the numbers behind a Service's named target ports.
func (r *router) withTargets(ctx context.Context, key client.ObjectKey, service *Service) (*Service, error) {
	var list discoveryv1.EndpointSliceList
	err := r.member.Client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: key.Name})
	ports := slices.Clone(service.Ports)
	for _, slice := range list.Items {
		for _, endpoint := range slice.Ports {
			if i := slices.IndexFunc(ports, func(port Port) bool { return port.Name == ptr.Deref(endpoint.Name, "") }); i >= 0 {
				ports[i].Target = ptr.Deref(endpoint.Port, 0)
			}
		}
	}
	return &Service{Ports: ports, Ambiguous: service.Ambiguous}, err
}

func (r *router) report(ctx context.Context, route *routev1.Route, plan Plan) error {
	status := statusOf(route, r.routing, plan, time.Now())
	if apiequality.Semantic.DeepEqual(status, route.Status) {
		return nil
	}
	updated := *route
	updated.Status = status
	written := updated.DeepCopy()
	if err := r.member.Client.Status().Update(ctx, written); err != nil {
		return client.IgnoreNotFound(err)
	}
	r.routes.Wrote(written)
	return nil
}
