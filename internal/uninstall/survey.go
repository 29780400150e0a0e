// Package uninstall takes Banyan out of a cluster whose manager has stopped. It deletes no workload.
//
// What goes is what goes when a cluster leaves. Beyond that, nothing may stay that only a manager would put right.
package uninstall

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/view"
)

// Options keeps what would otherwise go.
type Options struct {
	// KeepAccess keeps the RoleBindings in tenants' namespaces, and their roles.
	KeepAccess bool
	// KeepQuotas keeps each namespace's present share of its budgets.
	KeepQuotas bool
}

// A stage is a point in the order of removal.
type stage int

const (
	// People go first, so that nobody is left with access that no policy bounds.
	people stage = iota
	// A policy goes after its bindings.
	enforcement
	policies
	// managers are the bindings of Banyan's own accounts. Objects are released just before, while those hold and no policy does.
	managers
	last
)

// generated are the kinds that Banyan writes, but for its own and those that a SharedKind adds.
var generated = map[string]stage{
	"RoleBinding.v1.rbac.authorization.k8s.io":                         people,
	"ClusterRoleBinding.v1.rbac.authorization.k8s.io":                  people,
	"ValidatingWebhookConfiguration.v1.admissionregistration.k8s.io":   enforcement,
	"ValidatingAdmissionPolicyBinding.v1.admissionregistration.k8s.io": enforcement,
	"MutatingAdmissionPolicyBinding.v1.admissionregistration.k8s.io":   enforcement,
	"ValidatingAdmissionPolicy.v1.admissionregistration.k8s.io":        policies,
	"MutatingAdmissionPolicy.v1.admissionregistration.k8s.io":          policies,
	"Role.v1.rbac.authorization.k8s.io":                                last,
	"ClusterRole.v1.rbac.authorization.k8s.io":                         last,
	"ResourceQuota.v1.":                             last,
	"LimitRange.v1.":                                last,
	"ConfigMap.v1.":                                 last,
	"Secret.v1.":                                    last,
	"Service.v1.":                                   last,
	"ServiceAccount.v1.":                            last,
	"NetworkPolicy.v1.networking.k8s.io":            last,
	"IngressClass.v1.networking.k8s.io":             last,
	"Route.v1.route.openshift.io":                   last,
	"Gateway.v1.gateway.networking.k8s.io":          last,
	"HTTPRoute.v1.gateway.networking.k8s.io":        last,
	"TLSRoute.v1.gateway.networking.k8s.io":         last,
	"BackendTLSPolicy.v1.gateway.networking.k8s.io": last,
}

// apps are the kinds that an AppClaim becomes.
var apps = []string{"Deployment.v1.apps", "HorizontalPodAutoscaler.v2.autoscaling", "PodDisruptionBudget.v1.policy", "Service.v1.", "Route.v1.route.openshift.io"}

// Survey is what Banyan has in one cluster, and what is to become of it.
type Survey struct {
	// Goes, Stays and Released count objects by kind. Those that are released stay, and lose their ownerReference to
	// an AppClaim or Route, so that deleting either CRD later takes no app and no traffic with it.
	Goes     map[string]int `json:"goes,omitempty"`
	Stays    map[string]int `json:"stays,omitempty"`
	Released map[string]int `json:"released,omitempty"`
	// Accounts are the ServiceAccounts that lose rights, as namespace/name.
	Accounts []string `json:"serviceAccountsLosingAccess,omitempty"`

	client  client.Client
	doomed  [last + 1][]client.Object
	orphans []orphan
}

// An orphan is an object to release, with a client that may.
type orphan struct {
	client client.Client
	object client.Object
}

// Look changes nothing. AsManager says that the credential is the manager's, which reaches apps only through its deputy.
func Look(ctx context.Context, config *rest.Config, asManager bool, options Options) (_ *Survey, err error) {
	s := &Survey{Goes: map[string]int{}, Stays: map[string]int{}, Released: map[string]int{}}
	if s.client, err = view.Connect(config); err != nil {
		return nil, err
	}
	found := map[string][]client.Object{}
	for kind := range generated {
		if found[kind], err = list(ctx, s.client, kind, v1alpha1.GeneratedLabel); err != nil {
			return nil, err
		}
	}
	kept := keptAccess(found["RoleBinding.v1.rbac.authorization.k8s.io"], options)
	hasDeputy := false
	for kind, when := range generated {
		for _, object := range found[kind] {
			hasDeputy = hasDeputy || identityOf(object) == identity{kind: "ClusterRoleBinding", name: appclaim.DeputyBinding}
			if stays(object, options) || kept[identityOf(object)] {
				s.keep(s.client, object)
			} else {
				s.remove(object, when)
			}
		}
	}
	// Left on a hub, it would have a later installation hold its budgets for members that never come.
	roster := &metav1.PartialObjectMetadata{APIVersion: "v1", Kind: "ConfigMap"}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: restore.RosterName}, roster); err == nil {
		s.remove(roster, last)
	} else if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	slices.Sort(s.Accounts)
	s.Accounts = slices.Compact(s.Accounts)

	// The deputy's binding outlasts the release. A cluster's own claims are left to its own controller.
	ours, err := appclaim.AreOurs(ctx, s.client)
	if err != nil || !ours || (asManager && !hasDeputy) {
		return s, err
	}
	forApps := s.client
	if asManager {
		config = rest.CopyConfig(config)
		config.Impersonate = rest.ImpersonationConfig{UserName: serviceaccount.MakeUsername(appclaim.Deputy())}
		if forApps, err = view.Connect(config); err != nil {
			return nil, err
		}
	}
	for _, kind := range apps {
		objects, err := list(ctx, forApps, kind, platformv1.ClaimLabel)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			s.keep(forApps, object)
		}
	}
	return s, nil
}

// stays differs from leaving in one thing. A quota is a share of a budget that the manager moves as it is needed,
// so left alone it may have no room for the next rollout.
func stays(object client.Object, options Options) bool {
	isShare := kindOf(object) == "ResourceQuota" && object.GetLabels()[v1alpha1.SharedByLabel] == ""
	return fleet.Lasts(object) && (!isShare || options.KeepQuotas)
}

func (s *Survey) keep(c client.Client, object client.Object) {
	if slices.ContainsFunc(object.GetOwnerReferences(), goesWithCRD) {
		s.Released[kindOf(object)]++
		s.orphans = append(s.orphans, orphan{c, object})
	} else {
		s.Stays[kindOf(object)]++
	}
}

func goesWithCRD(owner metav1.OwnerReference) bool {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind().String()
	return kind == "AppClaim."+platformv1.Group || kind == "Route.route.openshift.io"
}

func (s *Survey) remove(object client.Object, when stage) {
	if when == people {
		subjects := bindingOf(object).Subjects
		if len(subjects) == 1 && subjects[0].Namespace == v1alpha1.SystemNamespace {
			when = managers
		}
		for _, subject := range subjects {
			if subject.Namespace != "" && subject.Namespace != v1alpha1.SystemNamespace {
				s.Accounts = append(s.Accounts, subject.Namespace+"/"+subject.Name)
			}
		}
	}
	s.Goes[kindOf(object)]++
	s.doomed[when] = append(s.doomed[when], object)
}

func kindOf(object client.Object) string { return object.GetObjectKind().GroupVersionKind().Kind }

// list returns the objects of a kind that have a label: whole if they are RBAC's bindings, and otherwise their metadata.
func list(ctx context.Context, c client.Client, name, label string) (objects []client.Object, _ error) {
	kind, _ := schema.ParseKindArg(name)
	err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		var page client.ObjectList = &metav1.PartialObjectMetadataList{}
		if strings.HasSuffix(kind.Kind, "RoleBinding") {
			page = &unstructured.UnstructuredList{}
		}
		page.GetObjectKind().SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		return page, c.List(ctx, page, client.HasLabels{label}, client.Limit(options.Limit), client.Continue(options.Continue))
	}).EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(client.Object)
		object.GetObjectKind().SetGroupVersionKind(*kind)
		object.SetManagedFields(nil)
		objects = append(objects, object)
		return nil
	})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
	}
	return objects, nil
}
