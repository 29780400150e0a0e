package migrate

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"banyan.dev/banyan/api/v1alpha1"
)

func isScoped(quota corev1.ResourceQuotaSpec) bool {
	return len(quota.Scopes) > 0 || quota.ScopeSelector != nil
}

// numbered names the copy of an item of a list.
func numbered(i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: fmt.Sprint("imported-", i)} }

func (s *capsuleSource) quotas() {
	if most := s.spec.NamespaceOptions.Quota; most != nil {
		s.limit("spec.namespaceOptions.quota", corev1.ResourceList{v1alpha1.ResourceNamespaces: *quantity.NewQuantity(*most, quantity.DecimalSI)})
	}
	each := s.spec.ResourceQuotas.Scope == "Namespace"
	for i, item := range s.spec.ResourceQuotas.Items {
		field := fmt.Sprintf("spec.resourceQuotas.items[%d]", i)
		if !each && !isScoped(item) {
			s.limit(field+".hard", item.Hard)
			continue
		}
		if !each {
			s.notef(Looser, field, "a budget has no scopes, so this limits each namespace, and no longer their sum")
		}
		s.share(field, "resourcequotas", &corev1.ResourceQuota{ObjectMeta: numbered(i), Spec: item}, nil)
	}
}

func (s *capsuleSource) metadata() {
	add := func(field string, metadata capsuleMetadata) {
		for _, key := range slices.Sorted(maps.Keys(metadata.Labels)) {
			s.labelNamespaces(field+".labels["+key+"]", key, metadata.Labels[key])
		}
		for _, key := range slices.Sorted(maps.Keys(metadata.Annotations)) {
			s.annotateNamespaces(field+".annotations["+key+"]", key)
		}
	}
	add("spec.namespaceOptions.additionalMetadata", s.spec.NamespaceOptions.AdditionalMetadata)
	for i, item := range s.spec.NamespaceOptions.AdditionalMetadataList {
		if field := fmt.Sprintf("spec.namespaceOptions.additionalMetadataList[%d]", i); selectsAll(item.NamespaceSelector) {
			add(field, item.capsuleMetadata)
		} else {
			s.notef(Looser, field, "a tenant's labels are for all of its namespaces; make these a child tenant")
		}
	}
}

func selectsAll(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}

func (s *capsuleSource) copies() {
	for i, item := range s.spec.LimitRanges.Items {
		s.defaultContainers(item)
		s.share(fmt.Sprintf("spec.limitRanges.items[%d]", i), "limitranges", &corev1.LimitRange{ObjectMeta: numbered(i), Spec: item}, nil)
	}
	for i, item := range s.spec.NetworkPolicies.Items {
		s.sharePolicy(fmt.Sprintf("spec.networkPolicies.items[%d]", i), &networkingv1.NetworkPolicy{ObjectMeta: numbered(i), Spec: item}, nil, s.respell)
	}
}

func (s *capsuleSource) respell(requirement metav1.LabelSelectorRequirement) metav1.LabelSelectorRequirement {
	if requirement.Key == capsuleTenantLabel || requirement.Key == capsuleNewTenantLabel {
		requirement.Key = v1alpha1.TenantLabel
		for i, name := range requirement.Values {
			requirement.Values[i] = s.tenantName(name)
		}
	}
	return requirement
}

func (s *capsuleSource) allowLists() (err error) {
	spec, allow := &s.spec, &s.tenant.Spec.Allow
	s.tenant.Spec.Nodes.Selector = spec.NodeSelector
	for _, kind := range []struct {
		field, kind string
		written     *capsuleClasses
		into        *[]string
		// noDefault is what it means that objects with no class no longer get the tenant's.
		noDefault Effect
	}{
		{"spec.storageClasses", "StorageClass.storage.k8s.io", spec.StorageClasses, &allow.StorageClasses, Lost},
		{"spec.ingressOptions.allowedClasses", "IngressClass.networking.k8s.io", spec.IngressOptions.AllowedClasses, &allow.IngressClasses, Lost},
		{"spec.priorityClasses", "PriorityClass.scheduling.k8s.io", spec.PriorityClasses, &allow.PriorityClasses, Lost},
		{"spec.runtimeClasses", "RuntimeClass.node.k8s.io", spec.RuntimeClasses, &allow.RuntimeClasses, Looser},
	} {
		if kind.written == nil {
			continue
		}
		if *kind.into, err = s.classes(kind.field, schema.ParseGroupKind(kind.kind), kind.written); err != nil {
			return err
		}
		if kind.written.Default != "" {
			s.notef(kind.noDefault, kind.field+".default", "%s is allowed, but is not filled in; a MutatingAdmissionPolicy can do that", kind.written.Default)
		}
	}
	if spec.DeviceClasses != nil {
		s.notef(needsGuardrail.effect, "spec.deviceClasses", "%s", needsGuardrail.advice)
	}
	if spec.GatewayOptions.AllowedClasses != nil {
		s.notef(needsGuardrail.effect, "spec.gatewayOptions.allowedClasses", "%s", needsGuardrail.advice)
	}
	if len(spec.ImagePullPolicies) > 0 {
		s.guard("imported-pull-policies", listParams{Allowed: spec.ImagePullPolicies})
	}
	if !spec.IngressOptions.AllowWildcardHostnames {
		s.guard("imported-no-wildcard-hosts", nil)
	}
	// A domain would allow the names below it too.
	if hosts := spec.IngressOptions.AllowedHostnames; hosts != nil {
		if err := s.guardList("spec.ingressOptions.allowedHostnames", "imported-hostnames", *hosts); err != nil {
			return err
		}
	}
	s.services()
	return s.registries()
}

// classes resolves a pattern or selector among the classes of the input.
func (s *capsuleSource) classes(field string, kind schema.GroupKind, written *capsuleClasses) ([]string, error) {
	names := sets.New(written.Allowed...).Insert(written.Default)
	if written.AllowedRegex != "" {
		pattern, err := s.pattern(field, written.capsuleList)
		if err != nil {
			return nil, err
		}
		for _, class := range s.input[kind] {
			if pattern.MatchString(class.Object.GetName()) {
				names.Insert(class.Object.GetName())
			}
		}
	}
	if !selectsAll(written.LabelSelector) {
		selector, err := metav1.LabelSelectorAsSelector(&written.LabelSelector)
		if err != nil {
			return nil, s.document.Errorf(field, "%w", err)
		}
		names.Insert(matching(s.input[kind], selector)...)
	}
	if written.AllowedRegex != "" || !selectsAll(written.LabelSelector) {
		s.notef(Stricter, field, "classes are listed by name, so only those that match now are allowed, of the %d that were read", len(s.input[kind]))
	}
	return sets.List(names.Delete("")), nil
}

func (s *capsuleSource) pattern(field string, written capsuleList) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(written.AllowedRegex)
	if err != nil {
		return nil, s.document.Errorf(field+".allowedRegex", "%w", err)
	}
	return pattern, nil
}

// listParams are the params of the policies in policies.yaml.
type listParams struct {
	Allowed []string `json:"allowed"`
	Pattern *string  `json:"pattern,omitempty"`
}

func (s *capsuleSource) guardList(field, policy string, written capsuleList) error {
	_, err := s.pattern(field, written)
	s.guard(policy, listParams{sets.List(sets.New(written.Allowed...)), &written.AllowedRegex})
	return err
}

// registryHost matches what both Capsule and Banyan take for a whole registry.
var registryHost = regexp.MustCompile(`^(localhost|[-a-z0-9]+([.][-a-z0-9]+)+|[-a-z0-9.]+:[0-9]+)$`)

func (s *capsuleSource) registries() error {
	const field = "spec.containerRegistries"
	switch written := s.spec.ContainerRegistries; {
	case written == nil:
	case written.AllowedRegex != "":
		return s.guardList(field, "imported-registries", *written)
	default:
		hosts := sets.New[string]()
		for i, host := range written.Allowed {
			field := fmt.Sprintf("%s.allowed[%d]", field, i)
			switch {
			case registryHost.MatchString(host):
				hosts.Insert(host)
			case strings.Contains(host, "/"):
				s.notef(Lost, field, "Capsule compares only an image's host, so %s admitted nothing; add it to allow.registries if it should", host)
			default:
				s.notef(Stricter, field, "%s is no registry's host", host)
			}
		}
		s.tenant.Spec.Allow.Registries = sets.List(hosts)
	}
	return nil
}

func (s *capsuleSource) services() {
	options, allow := s.spec.ServiceOptions, &s.tenant.Spec.Allow
	optional := map[corev1.ServiceType]*bool{
		corev1.ServiceTypeNodePort:     options.AllowedServices.NodePort,
		corev1.ServiceTypeLoadBalancer: options.AllowedServices.LoadBalancer,
		corev1.ServiceTypeExternalName: options.AllowedServices.ExternalName,
	}
	types := sets.New(string(corev1.ServiceTypeClusterIP))
	for kind, allowed := range optional {
		if ptr.Deref(allowed, true) {
			types.Insert(string(kind))
		}
	}
	if len(types) <= len(optional) {
		allow.ServiceTypes = sets.List(types)
	}

	for i, written := range options.ExternalIPs.Allowed {
		if !strings.Contains(written, "/") {
			written += "/32"
		}
		if prefix, err := netip.ParsePrefix(written); err != nil {
			s.notef(Lost, fmt.Sprintf("spec.serviceOptions.externalIPs.allowed[%d]", i), "%s is no range of addresses", written)
		} else if masked := prefix.Masked().String(); !slices.Contains(allow.ExternalIPs, masked) {
			allow.ExternalIPs = append(allow.ExternalIPs, masked)
		}
	}
}
