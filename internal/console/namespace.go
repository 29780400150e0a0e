package console

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/view"
)

// itemsRead bounds each list on a namespace's page.
const itemsRead = 200

type namespaceData struct {
	sight.Namespace

	Cluster string
	Path    []sight.Crumb
	// Unread says why nothing of the inside could be read.
	Unread string

	Apps     part[app]
	Routes   part[route]
	Quotas   part[sight.Gauge]
	Shared   part[copied]
	Activity activityData

	MayDelete, MayCreateApp, MayDeleteApp bool
	MayScaleApp, MayScaleDeployment       bool
}

// part is one list of a namespace's page. Each stands or fails alone, since roles differ in what they may read.
type part[T any] struct {
	Items []T
	// Note says why the list is not whole.
	Note string
}

// app is an AppClaim, or a Deployment that none has made.
type app struct {
	Name, Image, Tier, URL string
	IsClaim                bool
	Ready, Wanted, Most    int32
	Health                 sight.Health
}

type route struct {
	Name, URL, Service string
	Health             sight.Health
}

type copied struct{ Kind, Name, From string }

// namespace returns the one in the request's path.
func (r *request) namespace() (data namespaceData, _ error) {
	data.Cluster = r.PathValue("cluster")
	if !r.look(func(s sight.Sight) (seen bool) {
		if data.Namespace, seen = s.NamespaceIn(data.Cluster, r.PathValue("namespace")); seen {
			data.Path, data.MayDelete = s.Path(data.Tenant), s.MayDelete(data.Namespace, data.Cluster)
		}
		return seen
	}) {
		return data, notFound("namespace")
	}
	return data, nil
}

func namespacePage(r *request) (*web.Page, error) {
	data, err := r.namespace()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	if err := data.read(ctx, r); apierrors.IsUnauthorized(err) {
		data.Unread = fmt.Sprintf("Cluster %s does not take your login. Its API server must trust the same issuer as the hub's.", data.Cluster)
	} else if err != nil {
		data.Unread = form.Reason(err.Error())
	}
	return &web.Page{Template: "namespace", Title: data.Name, Section: "tree", Refresh: refreshFromCluster, Data: data}, nil
}

// read asks the cluster as the person.
func (d *namespaceData) read(ctx context.Context, r *request) error {
	c, err := r.client(d.Cluster, nil)
	if err != nil {
		return err
	}
	kinds := slices.Clone(share.BuiltIn)
	for _, name := range r.hub.Read(share.AddedKinds) {
		if kind, err := share.Resolve(r.hub.Client.RESTMapper(), name); err == nil {
			kinds = append(kinds, kind)
		}
	}

	in := inside{c, d.Name}
	var reading errgroup.Group
	may := func(answer *bool, verb string, resource schema.GroupResource) {
		reading.Go(func() (err error) {
			*answer, err = view.May(ctx, c, verb, resource, d.Name)
			return err
		})
	}
	may(&d.MayCreateApp, "create", platformv1.AppClaims)
	may(&d.MayScaleApp, "patch", platformv1.AppClaims)
	may(&d.MayDeleteApp, "delete", platformv1.AppClaims)
	may(&d.MayScaleDeployment, "patch", appsv1.Resource("deployments"))
	for _, read := range []func(){
		func() { d.Apps = in.apps(ctx) },
		func() { d.Routes = in.routes(ctx) },
		func() { d.Quotas = in.quotas(ctx) },
		func() { d.Shared = in.copies(ctx, kinds) },
		func() {
			events, err := readEvents(ctx, c, d.Cluster, d.Name)
			if d.Activity.Happenings = latest(events); err != nil {
				d.Activity.Notes = []string{noteOn("events", err)}
			}
		},
	} {
		reading.Go(func() error { read(); return nil })
	}
	return reading.Wait()
}

// inside reads what one namespace holds.
type inside struct {
	client    client.Client
	namespace string
}

// list returns a note, which is empty if the list is whole.
func (in inside) list(ctx context.Context, what string, list client.ObjectList, options ...client.ListOption) string {
	err := in.client.List(ctx, list, append(options, client.InNamespace(in.namespace), client.Limit(itemsRead))...)
	if err == nil && list.GetContinue() != "" {
		return fmt.Sprintf("These are the first %d %s.", itemsRead, what)
	}
	return noteOn(what, err)
}

func noteOn(what string, err error) string {
	switch {
	case err == nil || meta.IsNoMatchError(err):
		return ""
	case apierrors.IsForbidden(err):
		return "You may not list " + what + " here."
	default:
		return form.Sentence("the " + what + " could not be read: " + err.Error())
	}
}

func (in inside) apps(ctx context.Context) (apps part[app]) {
	var claims platformv1.AppClaimList
	var deployments appsv1.DeploymentList
	unclaimed, _ := labels.Parse("!" + platformv1.ClaimLabel) // It is a constant.
	apps.Note = strings.TrimSpace(in.list(ctx, "AppClaims", &claims) + " " + in.list(ctx, "Deployments", &deployments, client.MatchingLabelsSelector{Selector: unclaimed}))
	for _, claim := range claims.Items {
		apps.Items = append(apps.Items, app{
			Name: claim.Name, Image: claim.Spec.Image, Tier: string(claim.Spec.Tier), URL: claim.Status.URL, IsClaim: true,
			Ready: claim.Status.ReadyReplicas, Wanted: max(claim.Spec.Replicas, claim.Status.Replicas), Most: claim.Spec.MaxReplicas, Health: sight.HealthOf(&claim),
		})
	}
	for _, deployment := range deployments.Items {
		a := app{Name: deployment.Name, Image: deployment.Spec.Template.Spec.Containers[0].Image, Ready: deployment.Status.ReadyReplicas, Wanted: *deployment.Spec.Replicas}
		if a.Health = (sight.Health{Tone: sight.Good, Word: "Ready"}); a.Ready < a.Wanted {
			a.Health = sight.Health{Tone: sight.Busy, Word: "Progressing"}
		}
		for _, condition := range deployment.Status.Conditions {
			if condition.Type == appsv1.DeploymentReplicaFailure || (condition.Type == appsv1.DeploymentProgressing && condition.Status == corev1.ConditionFalse) {
				a.Health = sight.Health{Tone: sight.Bad, Word: sight.Spaced(condition.Reason), Detail: clip(condition.Message)}
			}
		}
		apps.Items = append(apps.Items, a)
	}
	return apps
}

func (in inside) routes(ctx context.Context) (routes part[route]) {
	var list routev1.RouteList
	routes.Note = in.list(ctx, "Routes", &list)
	for _, stored := range list.Items {
		address := url.URL{Scheme: "http", Host: stored.Spec.Host, Path: stored.Spec.Path}
		if stored.Spec.TLS != nil {
			address.Scheme = "https"
		}
		health := sight.Health{Tone: sight.Busy, Word: "Pending"}
		for _, router := range stored.Status.Ingress {
			for _, condition := range router.Conditions {
				if condition.Type == routev1.RouteAdmitted && condition.Status == corev1.ConditionTrue {
					health, address.Host = sight.Health{Tone: sight.Good, Word: "Admitted"}, router.Host
				} else if condition.Type == routev1.RouteAdmitted && health.Tone != sight.Good {
					health = sight.Health{Tone: sight.Bad, Word: cmp.Or(sight.Spaced(condition.Reason), "Refused"), Detail: clip(condition.Message)}
				}
			}
		}
		routes.Items = append(routes.Items, route{stored.Name, address.String(), stored.Spec.To.Name, health})
	}
	return routes
}

func (in inside) quotas(ctx context.Context) (gauges part[sight.Gauge]) {
	var quotas corev1.ResourceQuotaList
	gauges.Note = in.list(ctx, "quotas", &quotas)
	for _, quota := range quotas.Items {
		for _, name := range slices.SortedFunc(maps.Keys(quota.Status.Hard), sight.Rank) {
			gauge := sight.NewGauge(name, quota.Status.Used[name], quota.Status.Hard[name])
			if quota.Name != budget.QuotaName {
				gauge.Of = quota.Name
			}
			gauges.Items = append(gauges.Items, gauge)
		}
	}
	return gauges
}

// copies reads only metadata, so that no Secret's data passes through the console.
func (in inside) copies(ctx context.Context, kinds []share.Kind) (shared part[copied]) {
	var notes []string
	for _, kind := range kinds {
		list := &metav1.PartialObjectMetadataList{}
		if gvk, err := in.client.GroupVersionKindFor(kind.Object); err == nil {
			list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
			notes = append(notes, in.list(ctx, kind.Resource, list, client.HasLabels{v1alpha1.SharedByLabel}))
		}
		for _, item := range list.Items {
			shared.Items = append(shared.Items, copied{kind.Name, item.Name, item.Labels[v1alpha1.SharedByLabel]})
		}
	}
	shared.Note = strings.TrimSpace(strings.Join(notes, " "))
	return shared
}
