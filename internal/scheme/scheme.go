// Package scheme holds every Go type that Banyan reads or writes.
package scheme

import (
	routev1 "github.com/openshift/api/route/v1"
	securityv1 "github.com/openshift/api/security/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
)

// Scheme is complete once the program has been initialized, and read-only from then on.
var Scheme = runtime.NewScheme()

func init() {
	groups := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, v1alpha1.AddToScheme, platformv1.AddToScheme, securityv1.Install, routev1.Install, gatewayv1.Install)
	utilruntime.Must(groups.AddToScheme(Scheme))
}
