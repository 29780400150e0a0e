package scheme

import (
	routev1 "github.com/openshift/api/route/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func init() {
	utilruntime.Must(routev1.Install(Scheme))
	utilruntime.Must(gatewayv1.Install(Scheme))
}
