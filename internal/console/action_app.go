package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// inNamespace finds the namespace in the request's path. The action's changes go to its cluster.
func inNamespace(prepare func(*request, namespaceData) (*action, error)) preparer {
	return func(r *request) (*action, error) {
		namespace, err := r.namespace()
		if err != nil {
			return nil, err
		}
		a, err := prepare(r, namespace)
		if err == nil {
			a.Path, a.Back = namespace.Path, namespacePath(namespace.Cluster, namespace.Name)
		}
		return a, err
	}
}

// may asks the namespace's cluster. Without an answer the form is offered, and its write says what is wrong.
func (r *request) may(namespace namespaceData, verb string, resource schema.GroupResource) bool {
	c, err := r.client(namespace.Cluster, nil)
	if err != nil {
		return true
	}
	allowed, err := view.May(r.Context(), c, verb, resource, namespace.Name)
	return allowed || err != nil
}

func (r *request) readApp(namespace namespaceData, app client.Object) error {
	return r.read(namespace.Cluster, "app", client.ObjectKey{Namespace: namespace.Name, Name: r.PathValue("app")}, app)
}

func deleteNamespace(r *request, namespace namespaceData) (*action, error) {
	if namespace.Space != nil {
		return nil, &problem{http.StatusConflict, "It would come back", "A Space asks for this namespace. Delete it with the button on its page, which deletes the Space too."}
	}
	stored := &corev1.Namespace{}
	if err := r.read(namespace.Cluster, "namespace", client.ObjectKey{Name: namespace.Name}, stored); err != nil {
		return nil, err
	}
	return deletion("namespace", stored.Name, "It is deleted in cluster "+namespace.Cluster+", with all that it holds. This cannot be undone.", namespace.MayDelete,
		change{cluster: namespace.Cluster, before: stored, done: "Namespace " + stored.Name + " is being deleted.", next: tenantPath(namespace.Tenant)}), nil
}

func replicaFields(least, most int32) []*form.Field {
	return []*form.Field{
		{Name: "replicas", Label: "Fewest pods", Kind: form.Number, Half: true, Required: true, Values: []string{fmt.Sprint(least)}, Blame: []string{"spec.replicas", "lower replicas"}},
		{Name: "maxReplicas", Label: "Most pods", Kind: form.Number, Half: true, Required: true, Values: []string{fmt.Sprint(most)}, Help: "It scales between the two by its load.", Blame: []string{"replicas"}},
	}
}

func createApp(r *request, namespace namespaceData) (*action, error) {
	tiers := r.hub.Read(func(t *tree.Tree) (options []form.Option) {
		for _, tier := range []platformv1.Tier{platformv1.Bronze, platformv1.Silver, platformv1.Gold} {
			size := appclaim.TierOf(t, tier).Requests
			options = append(options, form.Option{Value: string(tier), Label: strings.ToUpper(string(tier[:1])) + string(tier[1:]), Help: fmt.Sprintf(
				"%s CPU and %s for each pod.", sight.Amount(corev1.ResourceCPU, size.CPU), sight.Amount(corev1.ResourceMemory, size.Memory))})
		}
		return options
	})
	return &action{
		Title: "New app in " + namespace.Cluster + "/" + namespace.Name, Submit: "Create app", offered: r.may(namespace, "create", platformv1.AppClaims),
		About: "Name an image, and it runs with a Service, an autoscaler and, if you like, a URL.",
		Form: &form.Form{Fields: slices.Concat(
			[]*form.Field{
				nameField("api", "Lower-case letters, digits and dashes.", "gives its name", "exceeded quota"),
				{Name: "image", Label: "Image", Required: true, Placeholder: "registry.example.com/team/api:1.0.0", Help: "It must not need root.", Blame: []string{"image"}},
				{Name: "tier", Label: "Size", Kind: form.Cards, Required: true, Options: tiers, Values: []string{string(platformv1.Bronze)}, Blame: []string{"spec.tier"}},
			},
			replicaFields(1, 3),
			[]*form.Field{
				{Name: "port", Label: "Port", Kind: form.Number, Half: true, Placeholder: "8080", Blame: []string{"spec.port"}},
				{Name: "host", Label: "Host", Half: true, Placeholder: "one is made for it", Help: "Under one of the tenant's domains.", Blame: []string{"host"}},
				{Name: "expose", Label: "Reach", Kind: form.Checks, Options: []form.Option{{Value: "yes", Label: "Give it a URL outside the cluster"}}},
			})},
		build: func(f *form.Form) (change, error) {
			claim := &platformv1.AppClaim{Namespace: namespace.Name, Name: f.Text("name"), Spec: platformv1.AppClaimSpec{
				Image: f.Text("image"), Tier: platformv1.Tier(f.Text("tier")), Port: f.Parse("port", form.Count),
				Replicas: f.Parse("replicas", form.Count), MaxReplicas: f.Parse("maxReplicas", form.Count),
			}}
			if f.Text("expose") != "" {
				claim.Spec.Expose = &platformv1.Expose{Host: f.Text("host")}
			} else if f.Text("host") != "" {
				f.Refuse("host", "A host is for an app with a URL outside the cluster. Tick that too, or leave this empty.")
			}
			return change{cluster: namespace.Cluster, after: claim, done: "App " + claim.Name + " is created."}, nil
		},
	}, nil
}

func scaleApp(r *request, namespace namespaceData) (*action, error) {
	claim := &platformv1.AppClaim{}
	if err := r.readApp(namespace, claim); err != nil {
		return nil, err
	}
	return &action{
		Title: "Scale " + claim.Name, About: "No running pod is restarted.", Submit: "Scale", offered: r.may(namespace, "patch", platformv1.AppClaims),
		Form: &form.Form{Fields: replicaFields(claim.Spec.Replicas, claim.Spec.MaxReplicas)},
		build: func(f *form.Form) (change, error) {
			after := claim.DeepCopy()
			after.Spec.Replicas, after.Spec.MaxReplicas = f.Parse("replicas", form.Count), f.Parse("maxReplicas", form.Count)
			return change{cluster: namespace.Cluster, before: claim, after: after, done: "App " + claim.Name + " is scaled."}, nil
		},
	}, nil
}

func scaleDeployment(r *request, namespace namespaceData) (*action, error) {
	deployment := &appsv1.Deployment{}
	if err := r.readApp(namespace, deployment); err != nil {
		return nil, err
	}
	return &action{
		Title: "Scale " + deployment.Name, About: "If an autoscaler runs this Deployment, it has the last word.", Submit: "Scale",
		offered: r.may(namespace, "patch", appsv1.Resource("deployments")),
		Form: &form.Form{Fields: []*form.Field{
			{Name: "replicas", Label: "Pods", Kind: form.Number, Required: true, Values: []string{fmt.Sprint(*deployment.Spec.Replicas)}, Blame: []string{"replicas"}},
		}},
		build: func(f *form.Form) (change, error) {
			after := deployment.DeepCopy()
			after.Spec.Replicas = new(f.Parse("replicas", form.Count))
			return change{cluster: namespace.Cluster, before: deployment, after: after, done: "Deployment " + deployment.Name + " is scaled."}, nil
		},
	}, nil
}

func deleteApp(r *request, namespace namespaceData) (*action, error) {
	claim := &platformv1.AppClaim{}
	if err := r.readApp(namespace, claim); err != nil {
		return nil, err
	}
	return deletion("app", claim.Name, "Its pods stop, and its Service and URL go with it.", r.may(namespace, "delete", platformv1.AppClaims),
		change{cluster: namespace.Cluster, before: claim, done: "App " + claim.Name + " is deleted."}), nil
}
