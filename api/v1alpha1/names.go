package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// HubCluster is the name under which the hub registers itself.
	HubCluster = "hub"
	// SystemNamespace holds Banyan's own objects in every cluster.
	SystemNamespace = "banyan-system"
	// HomePrefix begins the name of every tenant's home.
	HomePrefix = "banyan-"
	// ManagerServiceAccount is the manager's identity, in SystemNamespace.
	ManagerServiceAccount = "banyan-manager"
	// ManagerUser is the name by which an API server knows ManagerServiceAccount.
	ManagerUser = "system:serviceaccount:" + SystemNamespace + ":" + ManagerServiceAccount
)

// Labels and annotations of namespaces.
const (
	// TenantLabel puts a namespace in the tree.
	TenantLabel = "banyan.dev/tenant"
	// AncestorLabelPrefix, followed by a tenant's name, is "true" on every namespace of that tenant's subtree.
	AncestorLabelPrefix = "tree.banyan.dev/"
	// StateLabel is StateOpen once a namespace has its limits. Until then it takes no pods.
	StateLabel = "banyan.dev/state"
	// ClosedReasonAnnotation says why a namespace is closed.
	ClosedReasonAnnotation = "banyan.dev/closed-reason"
	// EnforceLabel, set to EnforceWarn by an admin, turns a namespace's refusals into warnings.
	EnforceLabel = "banyan.dev/enforce"
	// SpaceAnnotation names the tenant whose Space made the namespace.
	SpaceAnnotation = "banyan.dev/space"
	// HomeLabel names the tenant whose home the namespace is.
	HomeLabel = "banyan.dev/home"
	// ParentAnnotation on a home names the parent whose owners may create the home's Tenant.
	ParentAnnotation = "banyan.dev/parent"
)

// Values of StateLabel and EnforceLabel.
const (
	StateOpen   = "open"
	StateClosed = "closed"
	EnforceWarn = "warn"
)

// Labels, annotations and the finalizer of other objects.
const (
	// ClusterLabel carries a Cluster's own name, so that selectors can pick it.
	ClusterLabel = "banyan.dev/cluster"
	// GeneratedLabel marks what the manager writes, and says which part of the tree's output it is.
	GeneratedLabel = "banyan.dev/generated"
	// GeneratedForAnnotation names what an object was generated for, where that is not its own namespace.
	GeneratedForAnnotation = "banyan.dev/generated-for"
	// JoinedLabel marks a credential that `banyan join` made, and that leaving removes.
	JoinedLabel = "banyan.dev/joined"
	// CreatorAnnotation names the provisioner who made a Space. Its namespaces carry it too.
	CreatorAnnotation = "banyan.dev/creator"
	// CreatorGroupsAnnotation lists that provisioner's groups, one on each line.
	CreatorGroupsAnnotation = "banyan.dev/creator-groups"
	// ForceAnnotation, set to "true", lets a platform admin's requests for that object skip the webhook.
	ForceAnnotation = "banyan.dev/force"
	// OriginAnnotation is the name and UID that a root Tenant first had, by which a copy from a backup is known.
	OriginAnnotation = "banyan.dev/origin"
	// ResumeAnnotation, set to a paused Cluster's status.pausedAt, lets the hub take it over.
	// Set to a restored root Tenant's UID, it puts the Grants at and below that in force on the hub.
	ResumeAnnotation = "banyan.dev/resume"
	// Finalizer holds a deleted object until the manager has done what its deletion asks for.
	Finalizer = "banyan.dev/cleanup"
)

// HomeOf returns the name of a tenant's home.
func HomeOf(tenant string) string { return HomePrefix + tenant }

// TenantOfHome returns the tenant whose home has this name.
func TenantOfHome(namespace string) (tenant string, ok bool) {
	tenant, ok = strings.CutPrefix(namespace, HomePrefix)
	if !ok || namespace == SystemNamespace {
		return "", false
	}
	return tenant, true
}

// TenantOf returns the tenant whose home an object is in, or "".
func TenantOf(object metav1.Object) string {
	tenant, _ := TenantOfHome(object.GetNamespace())
	return tenant
}
