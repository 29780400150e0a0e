package scheme

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	platformv1 "banyan.dev/banyan/api/platform/v1"
)

func init() { utilruntime.Must(platformv1.AddToScheme(Scheme)) }
