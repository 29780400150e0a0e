package appclaim

import (
	routev1 "github.com/openshift/api/route/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
)

const (
	deputyAccount = "banyan-appclaims"
	// DeputyBinding names the deputy's ClusterRole, and the ClusterRoleBinding that gives it.
	DeputyBinding = "banyan:appclaims"
)

// Deputy returns the ServiceAccount that writes what claims become. Unlike the manager it is exempt from no policy,
// so a claim gets nothing that the tenant would be refused.
func Deputy() (namespace, name string) { return v1alpha1.SystemNamespace, deputyAccount }

func deputyRights() []client.Object {
	keep := []string{"get", "list", "watch", "create", "update", "delete"}
	return access.ForOwnAccount(DeputyBinding, deputyAccount,
		rule(platformv1.Group, []string{"appclaims"}, "get", "list", "watch"),
		rule(platformv1.Group, []string{"appclaims/status", "appclaims/finalizers"}, "update"),
		rule("", []string{"pods"}, "list", "watch"),
		rule("", []string{"services"}, keep...),
		rule("apps", []string{"deployments"}, keep...),
		rule("autoscaling", []string{"horizontalpodautoscalers"}, keep...),
		rule("policy", []string{"poddisruptionbudgets"}, keep...),
		rule(routev1.GroupName, []string{"routes"}, keep...),
		rule(routev1.GroupName, []string{"routes/custom-host"}, "create", "update"))
}
