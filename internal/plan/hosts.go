package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/tree"
)

// findRefusedHosts finds the Routes and Ingresses whose hosts would no longer be their tenants' to use.
func (p *planner) findRefusedHosts(ctx context.Context) {
	var reserved []string
	for _, holding := range p.plan.Domains {
		if holding.Effect == Reserves {
			reserved = append(reserved, holding.Name)
		}
	}
	anyHeld := slices.ContainsFunc(slices.Collect(p.after.In[*v1alpha1.Tenant]("")), func(tenant *v1alpha1.Tenant) bool { return tenant.Spec.Domains != nil })
	rebound := map[string][]string{}
	for _, o := range p.outcomes {
		if was, will := ruling(o.was), ruling(o.will); anyHeld && o.was.Existing != nil && will != nil &&
			(was.String() != will.String() || len(domain.Beyond(domain.Of(was), domain.Of(will))) > 0) {
			rebound[o.Cluster] = append(rebound[o.Cluster], o.Namespace)
		}
	}

	for _, cluster := range p.before.Clusters() {
		namespaces := rebound[cluster.Name]
		if len(reserved) > 0 {
			// A domain that one tenant reserves is lost to all others.
			namespaces = p.visibleNamespaces(cluster.Name)
		}
		if len(namespaces) == 0 {
			continue
		}
		for _, kind := range []client.ObjectList{&routev1.RouteList{}, &networkingv1.IngressList{}} {
			for _, object := range p.list(ctx, cluster.Name, "Routes and Ingresses", kind, namespaces) {
				hosts := hostsOf(object)
				if _, found := slices.BinarySearch(rebound[cluster.Name], object.GetNamespace()); !found {
					hosts = slices.DeleteFunc(hosts, func(host string) bool { return !domain.Touches(host, reserved) })
				}
				p.judgeHosts(Place{cluster.Name, object.GetNamespace()}, object, hosts)
			}
		}
	}
	slices.SortFunc(p.plan.Hosts, Refusal.compare)
}

func (p *planner) visibleNamespaces(cluster string) (names []string) {
	for tenant := range p.after.In[*v1alpha1.Tenant]("") {
		if p.sees(tenant.Name) {
			for _, namespace := range p.Of(cluster, tenant.Name) {
				names = append(names, namespace.Name)
			}
		}
	}
	return distinct(names)
}

func (p *planner) judgeHosts(place Place, object client.Object, hosts []string) {
	if len(hosts) == 0 {
		return
	}
	was := compileIn(p.before, place, p.Namespaces.Named(place.Cluster, place.Namespace), noLocalRoles)
	will := compileIn(p.after, place, p.Named(place.Cluster, place.Namespace), noLocalRoles)
	refusal := Refusal{Place: place, Kind: kindOf(object), Name: object.GetName()}
	for _, host := range distinct(hosts) {
		err := domain.Allows(p.after, will.Cluster, ruling(will), place.Namespace, host)
		if err != nil && domain.Allows(p.before, was.Cluster, ruling(was), place.Namespace, host) == nil {
			refusal.Reasons = append(refusal.Reasons, err.Error())
		}
	}
	if len(refusal.Reasons) > 0 {
		p.plan.Hosts = append(p.plan.Hosts, refusal)
	}
}

// ruling returns the path whose rules are enforced in a namespace, or nil.
func ruling(want *desired.Namespace) tree.Path {
	if want.Fate != desired.Governed || want.Existing.Warn() {
		return nil
	}
	return want.Path
}

func hostsOf(object client.Object) (hosts []string) {
	switch object := object.(type) {
	case *routev1.Route:
		// One with no host gets one of its cluster's, which is always allowed.
		if _, parent, _ := strings.Cut(object.Spec.Host, "."); object.Spec.WildcardPolicy == routev1.WildcardPolicySubdomain && parent != "" {
			hosts = append(hosts, "*."+parent)
		} else if object.Spec.Host != "" {
			hosts = append(hosts, object.Spec.Host)
		}
	case *networkingv1.Ingress:
		for _, rule := range object.Spec.Rules {
			hosts = append(hosts, cmp.Or(rule.Host, domain.AnyHost))
		}
		for _, tls := range object.Spec.TLS {
			hosts = append(hosts, tls.Hosts...)
		}
		if object.Spec.DefaultBackend != nil {
			hosts = append(hosts, domain.AnyHost)
		}
	}
	return hosts
}

func (r Refusal) compare(other Refusal) int {
	return cmp.Or(r.Compare(other.Place), cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Name, other.Name))
}
