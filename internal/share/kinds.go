package share

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// Kind is a kind that can be shared.
type Kind struct {
	// Resource is qualified by its group, as a SharedKind's name is.
	Resource string
	Name     string
	Object   client.Object
	// Inert kinds refuse, change and cut off nothing, so they also go where rules only warn.
	Inert bool
	// Withdrawn kinds are taken out of a cluster that the tenant may no longer use. That may be a mistyped label, so
	// they are only those that hold data and come back as they were: a ServiceAccount would take its tokens with it.
	Withdrawn bool
}

// BuiltIn are the kinds that can be shared with no SharedKind.
var BuiltIn = []Kind{
	{Resource: "secrets", Name: "Secret", Object: &corev1.Secret{}, Inert: true, Withdrawn: true},
	{Resource: "configmaps", Name: "ConfigMap", Object: &corev1.ConfigMap{}, Inert: true, Withdrawn: true},
	{Resource: "serviceaccounts", Name: "ServiceAccount", Object: &corev1.ServiceAccount{}, Inert: true},
	{Resource: "limitranges", Name: "LimitRange", Object: &corev1.LimitRange{}},
	{Resource: "networkpolicies.networking.k8s.io", Name: "NetworkPolicy", Object: &networkingv1.NetworkPolicy{}},
}

func isBuiltIn(resource string) bool {
	return slices.ContainsFunc(BuiltIn, func(kind Kind) bool { return kind.Resource == resource })
}

// Resolve returns the kind that a SharedKind names, or why it cannot be shared. For one that the hub does not serve,
// meta.IsNoMatchError holds of the error.
func Resolve(mapper meta.RESTMapper, name string) (Kind, error) {
	resource := schema.ParseGroupResource(name)
	switch {
	case isBuiltIn(name):
		return Kind{}, fmt.Errorf("%s can be shared already", name)
	case resource.Group == rbacv1.GroupName || resource.Group == v1alpha1.Group:
		return Kind{}, fmt.Errorf("%s cannot be shared, because nobody would check a copy against what its author holds; a Grant gives a role in a whole subtree", name)
	}
	kind, err := mapper.KindFor(resource.WithVersion(""))
	if err != nil {
		return Kind{}, fmt.Errorf("the hub does not serve %s: %w", name, err)
	}
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case err != nil:
		return Kind{}, err
	case mapping.Resource.GroupResource() != resource:
		return Kind{}, fmt.Errorf("a SharedKind is named after a resource in full, such as %s", mapping.Resource.GroupResource())
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return Kind{}, fmt.Errorf("%s cannot be shared, because they are in no namespace", name)
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return Kind{Resource: name, Name: kind.Kind, Object: object}, nil
}

const (
	// reservedNames matches, as resource/name, what Banyan or Kubernetes puts in a namespace by itself.
	reservedNames   = `/banyan[-:]|^serviceaccounts/default$|^configmaps/kube-root-ca\.crt$`
	reservedMessage = "that name is Banyan's or Kubernetes' own in every namespace; share it under another"
	tokenMessage    = "a copy of a service-account-token Secret would be given a token in every namespace; share the ServiceAccount instead"
)

var reserved = regexp.MustCompile(reservedNames)

// checkObject holds for what was stored while homeGuard was not in force.
func checkObject(kind Kind, object client.Object) error {
	if reserved.MatchString(kind.Resource + "/" + object.GetName()) {
		return errors.New(reservedMessage)
	}
	if secret, ok := object.(*corev1.Secret); ok && secret.Type == corev1.SecretTypeServiceAccountToken {
		return errors.New(tokenMessage)
	}
	return nil
}

// homeGuard refuses the label on what would not be copied.
func homeGuard(t *tree.Tree) []client.Object {
	var resources []string
	for _, kind := range BuiltIn {
		resources = append(resources, kind.Resource)
	}
	resources = append(resources, AddedKinds(t)...)
	labelled := func(object string) string {
		return fmt.Sprintf(`%s.metadata.?labels[?%q].orValue("") == "true"`, object, v1alpha1.ShareLabel)
	}
	because := func(cause string) string {
		return `request.kind.kind + " " + object.metadata.name + " cannot be shared: " + ` + policy.Quote(cause)
	}
	return policy.Validating{
		Name: "banyan-shared",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("*", []string{"*"}, policy.Create, policy.Update)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.Has(v1alpha1.HomeLabel)},
			Objects:    []metav1.LabelSelectorRequirement{policy.Is(v1alpha1.ShareLabel, "true")},
			Conditions: []admissionv1.MatchCondition{{Name: "newly-shared", Expression: `request.operation == "CREATE" || !(` + labelled("oldObject") + ")"}},
		},
		Variables: []admissionv1.Variable{
			{Name: "resource", Expression: `request.resource.resource + (request.resource.group == "" ? "" : "." + request.resource.group)`},
		},
		Validations: []admissionv1.Validation{
			policy.Require("variables.resource in "+policy.List(resources),
				because("only "+strings.Join(resources, ", ")+" are; a platform admin adds a kind with a SharedKind")),
			policy.Require(fmt.Sprintf(`!(variables.resource + "/" + object.metadata.name).matches(%s)`, policy.Quote(reservedNames)), because(reservedMessage)),
			policy.Require(fmt.Sprintf(`variables.resource != "secrets" || object.type != %q`, corev1.SecretTypeServiceAccountToken), because(tokenMessage)),
		},
	}.Deny()
}

// AddedKinds returns the names of the SharedKinds, sorted.
func AddedKinds(t *tree.Tree) []string {
	var names []string
	for kind := range t.In[*v1alpha1.SharedKind]("") {
		names = append(names, kind.Name)
	}
	slices.Sort(names)
	return names
}
