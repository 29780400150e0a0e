package fleet

import "sigs.k8s.io/controller-runtime/pkg/client"

// Lasts reports whether a generated object is of a LastingPart.
func Lasts(object client.Object) bool { return setOf(object).Part == LastingPart }
