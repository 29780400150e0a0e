package appclaim

import "banyan.dev/banyan/api/v1alpha1"

// Deputy returns the ServiceAccount that writes what claims become.
func Deputy() (namespace, name string) { return v1alpha1.SystemNamespace, deputyAccount }
