package budget

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	builtin "k8s.io/client-go/kubernetes/scheme"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	requestsPrefix     = corev1.DefaultResourceRequestsPrefix
	limitsPrefix       = "limits."
	countPrefix        = "count/"
	storageClassSuffix = ".storageclass.storage.k8s.io/"

	// maxUnits is 1Ei, which leaves room for sums.
	maxUnits = 1 << 60
)

// compute are the resources that containers have both requests and limits of.
var compute = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

// countedByName are the core resources whose own name is a name in a quota.
var countedByName = []corev1.ResourceName{
	corev1.ResourcePods, corev1.ResourceServices, corev1.ResourceConfigMaps, corev1.ResourceSecrets,
	corev1.ResourcePersistentVolumeClaims, corev1.ResourceReplicationControllers, corev1.ResourceQuotas,
}

// Canonical returns the one name for a resource that a quota has two for: cpu is requests.cpu.
func Canonical(name corev1.ResourceName) corev1.ResourceName {
	if slices.Contains(compute, name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
		return requestsPrefix + name
	}
	return name
}

// chargedFor returns the kind of object that the webhook lends a resource to, if there is one,
// or an error if no quota would ever count the resource.
func chargedFor(name corev1.ResourceName) (kind schema.GroupResource, err error) {
	if problems := validation.IsQualifiedName(string(name)); len(problems) > 0 {
		return kind, errors.New(problems[0])
	}
	name = Canonical(name)
	requested, isRequest := strings.CutPrefix(string(name), requestsPrefix)
	limited, isLimit := strings.CutPrefix(string(name), limitsPrefix)
	pageSize, isPages := strings.CutPrefix(requested, corev1.ResourceHugePagesPrefix)
	_, ofClass, isClass := strings.Cut(string(name), storageClassSuffix)
	counted, isCount := strings.CutPrefix(string(name), countPrefix)

	switch {
	case name == v1alpha1.ResourceNamespaces || strings.HasSuffix(string(name), corev1.ResourceClaimsPerClass):
		return kind, nil
	case slices.Contains(countedByName, name):
		return corev1.Resource(string(name)), nil
	case name == corev1.ResourceServicesNodePorts || name == corev1.ResourceServicesLoadBalancers:
		return corev1.Resource("services"), nil
	case name == corev1.ResourceRequestsStorage || (isClass && (ofClass == "requests.storage" || ofClass == "persistentvolumeclaims")):
		return corev1.Resource("persistentvolumeclaims"), nil
	case isCount:
		kind = schema.ParseGroupResource(counted)
		return kind, checkCounted(kind)
	case isRequest && slices.Contains(compute, corev1.ResourceName(requested)), isLimit && slices.Contains(compute, corev1.ResourceName(limited)),
		isRequest && isPages && isPageSize(pageSize), isRequest && isExtended(requested):
		return corev1.Resource("pods"), nil
	case isExtended(limited) && !isClass:
		return kind, fmt.Errorf("a quota counts an extended resource as %s%s", requestsPrefix, limited)
	default:
		return kind, errors.New("no ResourceQuota counts it; use a name such as requests.cpu, limits.memory, pods, requests.storage, " +
			"requests.nvidia.com/gpu, count/deployments.apps or namespaces")
	}
}

func isExtended(name string) bool {
	return strings.Contains(name, "/") &&
		(!strings.Contains(name, corev1.ResourceDefaultNamespacePrefix) || strings.HasPrefix(name, resourcev1.ResourceDeviceClassPrefix))
}

func isPageSize(size string) bool {
	digits := strings.TrimRight(size, "KMGik")
	return digits != "" && digits != size && strings.Trim(digits, "0123456789") == ""
}

// checkCounted lets by whatever a CRD could bring later, which takes a group with a dot.
func checkCounted(kind schema.GroupResource) error {
	if len(validation.IsDNS1123Subdomain(kind.String())) > 0 || (!strings.Contains(kind.Group, ".") && !builtinResources().Has(kind)) {
		return errors.New("there is no such resource; write count/<plural>.<group>, such as count/deployments.apps")
	}
	return nil
}

var builtinResources = sync.OnceValue(func() sets.Set[schema.GroupResource] {
	resources := sets.New[schema.GroupResource]()
	for kind := range builtin.Scheme.AllKnownTypes() {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		resources.Insert(plural.GroupResource())
	}
	return resources
})

// A unit says how amounts of a resource are held as integers.
type unit struct {
	scale  resource.Scale
	format resource.Format
	grain  int64
}

func unitOf(name corev1.ResourceName) unit {
	switch name {
	case corev1.ResourceRequestsCPU, corev1.ResourceLimitsCPU:
		return unit{resource.Milli, resource.DecimalSI, 100}
	case corev1.ResourceRequestsMemory, corev1.ResourceLimitsMemory, corev1.ResourceRequestsEphemeralStorage, corev1.ResourceLimitsEphemeralStorage:
		return unit{0, resource.BinarySI, 128 << 20}
	}
	if strings.HasSuffix(string(name), string(corev1.ResourceRequestsStorage)) || strings.HasPrefix(string(name), corev1.ResourceRequestsHugePagesPrefix) {
		return unit{0, resource.BinarySI, 1 << 30}
	}
	return unit{0, resource.DecimalSI, 1}
}

// count rounds up.
func (u unit) count(quantity resource.Quantity) int64 {
	if quantity.AsApproximateFloat64() > maxUnits*math.Pow10(int(u.scale)) {
		return maxUnits
	}
	return max(quantity.ScaledValue(u.scale), 0)
}

func (u unit) quantity(count int64) resource.Quantity {
	quantity := resource.NewScaledQuantity(count, u.scale)
	quantity.Format = u.format
	return *quantity
}

func show(name corev1.ResourceName, count int64) string {
	quantity := unitOf(name).quantity(count)
	return quantity.String()
}

// amounts are quantities in their units, by their canonical names.
type amounts map[corev1.ResourceName]int64

func amountsOf(list corev1.ResourceList) amounts {
	counts := make(amounts, len(list))
	for name, quantity := range list {
		counts[name] = unitOf(name).count(quantity)
	}
	return counts
}

// specified reads what a user wrote. Of two names for one resource, the lower amount holds.
func specified(written v1alpha1.Amounts) amounts {
	if len(written) == 0 {
		return nil
	}
	counts := make(amounts, len(written))
	for name, amount := range written {
		name = Canonical(name)
		count := unitOf(name).count(amount.Quantity)
		if other, ok := counts[name]; !ok || count < other {
			counts[name] = count
		}
	}
	return counts
}

func (a amounts) list() corev1.ResourceList {
	list := make(corev1.ResourceList, len(a))
	for name, count := range a {
		list[name] = unitOf(name).quantity(count)
	}
	return list
}

func (a amounts) has(name corev1.ResourceName) bool {
	_, ok := a[name]
	return ok
}

// exceeds reports whether a has more of anything than b.
func (a amounts) exceeds(b amounts) bool {
	for name, count := range a {
		if count > b[name] {
			return true
		}
	}
	return false
}

func (a amounts) add(b amounts) {
	for name, count := range b {
		a[name] = add(a[name], count)
	}
}
