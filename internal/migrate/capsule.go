package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

const (
	capsuleGroup   = "capsule.clastix.io"
	capsuleDeleter = "capsule-namespace-deleter"
	// Capsule has two labels that name a tenant.
	capsuleTenantLabel    = capsuleGroup + "/tenant"
	capsuleNewTenantLabel = "projectcapsule.dev/tenant"
	capsuleCordonedLabel  = "projectcapsule.dev/cordoned"
)

// Capsule makes a Tenant of each of Capsule's.
var Capsule = Peer{
	Name: "Capsule", Group: capsuleGroup, convert: convertCapsule,
	Needs: func([]manifest.Document) []schema.GroupResource {
		return []schema.GroupResource{
			{Resource: "namespaces"}, {Group: "storage.k8s.io", Resource: "storageclasses"}, {Group: "networking.k8s.io", Resource: "ingressclasses"},
			{Group: "scheduling.k8s.io", Resource: "priorityclasses"}, {Group: "node.k8s.io", Resource: "runtimeclasses"},
		}
	},
}

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace").GroupKind()

// labelledOwner is a TenantOwner.
type labelledOwner struct {
	capsuleOwner

	labels labels.Set
}

func convertCapsule(c *converter) error {
	var owners []labelledOwner
	for _, document := range c.own("TenantOwner") {
		var owner resource[capsuleTenantOwner]
		if err := c.at(document, nil).decode(&owner, nil); err != nil {
			return err
		}
		owners = append(owners, labelledOwner{owner.Spec.capsuleOwner, owner.Metadata.Labels})
	}
	namespaces := map[string][]manifest.Document{}
	for _, document := range c.input[namespaceKind] {
		name := capsuleTenantOf(document.Object)
		namespaces[name] = append(namespaces[name], document)
	}
	for _, document := range c.own("Tenant") {
		s, err := c.addTenant(document, document.Object.GetName(), nil)
		if err != nil {
			return err
		}
		if err := (&capsuleSource{source: s, members: namespaces[document.Object.GetName()]}).convert(owners); err != nil {
			return err
		}
	}
	for _, document := range c.own("CapsuleConfiguration") {
		if err := c.at(document, nil).decode(&resource[struct{}]{}, capsuleConfigurationGaps); err != nil {
			return err
		}
	}
	// The last two are Capsule's own bookkeeping.
	c.noteOtherKinds(capsuleKindGaps, "Tenant", "TenantOwner", "CapsuleConfiguration", "RuleStatus", "QuantityLedger")
	return nil
}

// capsuleTenantOf goes by the reference, as Capsule does. A namespace that has yet to be stored has only the label.
func capsuleTenantOf(namespace *unstructured.Unstructured) string {
	for _, owner := range namespace.GetOwnerReferences() {
		if owner.Kind == "Tenant" && strings.HasPrefix(owner.APIVersion, capsuleGroup+"/") {
			return owner.Name
		}
	}
	if namespace.GetUID() != "" {
		return ""
	}
	return namespace.GetLabels()[capsuleTenantLabel]
}

// capsuleSource is one of Capsule's Tenants.
type capsuleSource struct {
	source

	spec capsuleTenant
	// members are those of its namespaces that are in the input.
	members []manifest.Document
}

func (s *capsuleSource) convert(owners []labelledOwner) error {
	if version := s.document.Object.GroupVersionKind().Version; version != "v1beta1" && version != "v1beta2" {
		return s.document.Errorf("apiVersion", "only v1beta1 and v1beta2 are read; import from the cluster, which converts it")
	}
	var stored resource[capsuleTenant]
	if err := s.decode(&stored, capsuleTenantGaps); err != nil {
		return err
	}
	s.spec = stored.Spec
	for _, step := range []func() error{s.annotations, func() error { return s.people(owners) }, s.rules, s.allowLists} {
		if err := step(); err != nil {
			return err
		}
	}
	s.quotas()
	s.metadata()
	s.copies()

	names, _, _ := unstructured.NestedStringSlice(s.document.Object.Object, "status", "namespaces")
	for _, member := range s.members {
		names = append(names, member.Object.GetName())
		if member.Object.GetLabels()[capsuleCordonedLabel] == "true" {
			s.at(member, s.tenant).notef(Looser, "metadata.labels["+capsuleCordonedLabel+"]", "a namespace cannot be frozen; narrow the Grants to the others")
		}
	}
	return s.holds(names...)
}

// annotations hold the settings that a version of the API had no field for.
func (s *capsuleSource) annotations() error {
	annotations := s.document.Object.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		field := "metadata.annotations[" + key + "]"
		switch domain, name, _ := strings.Cut(key, "/"); {
		case domain == "clusterrolenames."+capsuleGroup:
			return s.document.Errorf(field, "owners' roles in annotations are not read; import from the cluster, which converts them")
		case domain == "quota.resources."+capsuleGroup:
			resource, _, _ := strings.Cut(name, "_")
			var amount v1alpha1.Amount
			if err := amount.UnmarshalJSON([]byte(annotations[key])); err != nil {
				return s.document.Errorf(field, "%w", err)
			}
			s.limit(field, corev1.ResourceList{corev1.ResourceName("count/" + resource): amount.Quantity})
		case key == capsuleGroup+"/deny-wildcard" && strings.HasSuffix(s.document.Object.GetAPIVersion(), "/v1beta1"):
			s.spec.IngressOptions.AllowWildcardHostnames = annotations[key] == "false"
		case domain == "used.resources."+capsuleGroup:
		case strings.HasSuffix(domain, capsuleGroup):
			s.notef(needsGuardrail.effect, field, "a setting in an annotation is not carried over")
		}
	}
	return nil
}

func (s *capsuleSource) people(candidates []labelledOwner) error {
	for i, owner := range s.spec.Owners {
		s.owner(fmt.Sprintf("spec.owners[%d]", i), owner)
	}
	selectors := []labels.Selector{labels.SelectorFromSet(labels.Set{capsuleNewTenantLabel: s.document.Object.GetName()})}
	for i, written := range s.spec.Permissions.MatchOwners {
		field := fmt.Sprintf("spec.permissions.matchOwners[%d]", i)
		selector, err := metav1.LabelSelectorAsSelector(written)
		if err != nil {
			return s.document.Errorf(field, "%w", err)
		}
		s.notef(Stricter, field, "only the TenantOwners that were read, and match now, are carried over")
		selectors = append(selectors, selector)
	}
	for _, candidate := range candidates {
		if slices.ContainsFunc(selectors, func(selector labels.Selector) bool { return selector.Matches(candidate.labels) }) {
			s.owner("spec.permissions", candidate.capsuleOwner)
		}
	}
	for i, binding := range s.spec.AdditionalRoleBindings {
		s.bind(fmt.Sprintf("spec.additionalRoleBindings[%d]", i), binding.ClusterRoleName, nil, binding.Subjects...)
	}
	return nil
}

// owner gives Banyan's role of that name only to someone who had all that it holds.
func (s *capsuleSource) owner(field string, owner capsuleOwner) {
	subject, roles := rbacv1.Subject{Kind: owner.Kind, Name: owner.Name}, owner.ClusterRoles
	if roles == nil {
		roles = []string{v1alpha1.RoleAdmin, capsuleDeleter}
	}
	full := slices.Contains(roles, capsuleDeleter) && (slices.Contains(roles, v1alpha1.RoleAdmin) || slices.Contains(roles, "cluster-admin"))
	if full {
		s.grant(field, v1alpha1.RoleOwner, nil, subject)
	} else {
		s.notef(Stricter, field, "%s keeps the roles but can no longer create or delete namespaces, since Banyan's owner holds both admin and %s", owner.Name, capsuleDeleter)
	}
	for _, role := range roles {
		if role != capsuleDeleter && (!full || role != v1alpha1.RoleAdmin) {
			s.bind(field, role, nil, subject)
		}
	}
}

func (s *capsuleSource) rules() error {
	for i, rule := range s.spec.Rules {
		field := fmt.Sprintf("spec.rules[%d]", i)
		selector, err := metav1.LabelSelectorAsSelector(&rule.NamespaceSelector)
		if err != nil {
			return s.document.Errorf(field+".namespaceSelector", "%w", err)
		}
		var namespaces []string
		if !selector.Empty() {
			namespaces = matching(s.members, selector)
		}
		for j, binding := range rule.Permissions.Bindings {
			field := fmt.Sprintf("%s.permissions.bindings[%d]", field, j)
			if !selector.Empty() {
				s.notef(Stricter, field, "a Grant names its namespaces, so it holds in the %d that were read and match now", len(namespaces))
			}
			if selector.Empty() || len(namespaces) > 0 {
				s.bind(field, binding.ClusterRoleName, namespaces, binding.Subjects...)
			}
		}
		for j, quota := range rule.Quota {
			if field := fmt.Sprintf("%s.quota[%d]", field, j); selector.Empty() && !isScoped(quota.ResourceQuotaSpec) {
				s.limit(field+".hard", quota.Hard)
			} else {
				s.notef(Looser, field, "a budget takes no selector or scopes; make these namespaces a child tenant with a budget of its own")
			}
		}
	}
	return nil
}

// matching returns the names of the objects that a selector picks.
func matching(documents []manifest.Document, selector labels.Selector) (names []string) {
	for _, document := range documents {
		if selector.Matches(labels.Set(document.Object.GetLabels())) {
			names = append(names, document.Object.GetName())
		}
	}
	return slices.Compact(names)
}
