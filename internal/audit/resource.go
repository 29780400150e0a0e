package audit

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"banyan.dev/banyan/manifests"
)

// Resource is what a question is about: an API resource, or else the Path of a URL that is none.
type Resource struct {
	schema.GroupResource

	Subresource string
	Namespaced  bool
	Path        string
	// Assumed is true if nothing is known of the resource, so that it is taken to be namespaced.
	Assumed bool

	aliases []string
}

func (r Resource) String() string {
	if r.Path != "" {
		return r.Path
	}
	return strings.TrimSuffix(r.GroupResource.String()+"/"+r.Subresource, "/")
}

// builtIn lists the resources of every cluster in a fleet, each with its short names, so that files need no cluster. It includes
// those that only the authorizer knows, which no discovery has. Of two with one name, the earlier is meant.
var builtIn = []struct{ group, namespaced, clusterScoped string }{
	{"", `bindings configmaps,cm endpoints,ep events,ev limitranges,limits persistentvolumeclaims,pvc pods,po podtemplates
		replicationcontrollers,rc resourcequotas,quota secrets serviceaccounts,sa services,svc`,
		"componentstatuses,cs namespaces,ns nodes,no persistentvolumes,pv users groups"},
	{"admissionregistration.k8s.io", "", `mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations
		validatingadmissionpolicies validatingadmissionpolicybindings validatingwebhookconfigurations`},
	{"apiextensions.k8s.io", "", "customresourcedefinitions,crd,crds"},
	{"apiregistration.k8s.io", "", "apiservices"},
	{"apps", "controllerrevisions daemonsets,ds deployments,deploy replicasets,rs statefulsets,sts", ""},
	{"authentication.k8s.io", "", "selfsubjectreviews tokenreviews uids userextras"},
	{"authorization.k8s.io", "localsubjectaccessreviews", "selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews"},
	{"autoscaling", "horizontalpodautoscalers,hpa", ""},
	{"batch", "cronjobs,cj jobs", ""},
	{"certificates.k8s.io", "podcertificaterequests", "certificatesigningrequests,csr clustertrustbundles signers"},
	{"coordination.k8s.io", "leases leasecandidates", ""},
	{"discovery.k8s.io", "endpointslices", ""},
	{"events.k8s.io", "events", ""},
	{"flowcontrol.apiserver.k8s.io", "", "flowschemas prioritylevelconfigurations"},
	{"networking.k8s.io", "ingresses,ing networkpolicies,netpol", "ingressclasses ipaddresses,ip servicecidrs"},
	{"node.k8s.io", "", "runtimeclasses"},
	{"policy", "poddisruptionbudgets,pdb", ""},
	{"rbac.authorization.k8s.io", "rolebindings roles", "clusterrolebindings clusterroles"},
	{"resource.k8s.io", "resourceclaims resourceclaimtemplates", "deviceclasses devicetaintrules resourceslices"},
	{"scheduling.k8s.io", "", "priorityclasses,pc"},
	{"storage.k8s.io", "csistoragecapacities", "csidrivers csinodes storageclasses,sc volumeattachments volumeattributesclasses,vac"},
	{"storagemigration.k8s.io", "", "storageversionmigrations"},
	{"platform.labhub.io", "appclaims", ""},
	{"route.openshift.io", "routes", ""},
	{"security.openshift.io", "", "securitycontextconstraints,scc"},
}

// Resolve reads a resource as kubectl does, with a subresource after a slash: pods, deploy, Deployment.apps/scale.
// A text that begins with a slash is the path of a URL.
func (f *Fleet) Resolve(text string) (Resource, error) {
	if strings.HasPrefix(text, "/") {
		return Resource{Path: text}, nil
	}
	qualified, subresource, _ := strings.Cut(text, "/")
	versioned, asked := schema.ParseResourceArg(strings.ToLower(qualified))
	if versioned != nil && apiVersion.MatchString(versioned.Version) {
		asked = versioned.GroupResource()
	}
	assumed := Resource{GroupResource: asked, Subresource: subresource, Namespaced: true}
	if asked.Resource == "*" {
		// Whoever has every resource of every group has them of the core group too, but not the other way round.
		assumed.Group = cmp.Or(asked.Group, "*")
		return assumed, nil
	}
	plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: asked.Resource})
	for known := range f.resources() {
		if (asked.Group == "" || asked.Group == known.Group) &&
			(asked.Resource == known.Resource || plural.Resource == known.Resource || slices.Contains(known.aliases, asked.Resource)) {
			known.Subresource = subresource
			return known, nil
		}
	}
	if asked.Group == "" || asked.Resource == "" {
		return Resource{}, fmt.Errorf("there is no resource %q; for one that is not installed, write its plural and its group, such as widgets.example.com", qualified)
	}
	assumed.Assumed = true
	return assumed, nil
}

var apiVersion = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// resources yields those that are cheapest to find first.
func (f *Fleet) resources() iter.Seq[Resource] {
	sources := []func() []Resource{builtInResources, banyanResources, func() []Resource { return f.defined }}
	for _, c := range f.clusters {
		if c.discovery != nil {
			sources = append(sources, c.served)
		}
	}
	return func(yield func(Resource) bool) {
		for _, source := range sources {
			for _, resource := range source() {
				if !yield(resource) {
					return
				}
			}
		}
	}
}

func builtInResources() (resources []Resource) {
	for _, api := range builtIn {
		for i, list := range []string{api.namespaced, api.clusterScoped} {
			for entry := range strings.FieldsSeq(list) {
				names := strings.Split(entry, ",")
				resources = append(resources, Resource{Group: api.group, Resource: names[0], Namespaced: i == 0, aliases: names[1:]})
			}
		}
	}
	return resources
}

func banyanResources() (resources []Resource) {
	installed, _ := manifests.Hub() // They are embedded.
	for _, object := range installed {
		if object.GetKind() == "CustomResourceDefinition" {
			resources = append(resources, definedBy(object))
		}
	}
	return resources
}

// served returns as much as the cluster tells. One that does not answer is among the gaps already.
func (c *snapshot) served() (resources []Resource) {
	lists, _ := c.discovery.ServerPreferredResources()
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, served := range list.APIResources {
			resources = append(resources, Resource{
				GroupResource: version.WithResource(served.Name).GroupResource(), Namespaced: served.Namespaced,
				aliases: append(served.ShortNames, strings.ToLower(served.Kind)),
			})
		}
	}
	return resources
}

func definedBy(crd *unstructured.Unstructured) Resource {
	scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	short, _, _ := unstructured.NestedStringSlice(crd.Object, "spec", "names", "shortNames")
	return Resource{GroupResource: schema.ParseGroupResource(crd.GetName()), Namespaced: scope != "Cluster", aliases: append(short, strings.ToLower(kind))}
}
