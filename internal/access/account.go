package access

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// ForOwnAccount returns a ClusterRole and its binding to one of Banyan's own ServiceAccounts.
func ForOwnAccount(role, account string, rules ...rbacv1.PolicyRule) []client.Object {
	holders := newHolders(v1alpha1.HubCluster)
	holders.add(role, v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: v1alpha1.SystemNamespace, Name: account})
	return holders.boundClusterRole(role, rules...)
}
