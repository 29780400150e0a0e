package scheme

import (
	securityv1 "github.com/openshift/api/security/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

func init() { utilruntime.Must(securityv1.Install(Scheme)) }
