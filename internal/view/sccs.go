package view

import (
	"context"

	securityv1 "github.com/openshift/api/security/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ReadSCCs adds the SecurityContextConstraints, and reports whether the caller may list them.
func (v *View) ReadSCCs(ctx context.Context) (listed bool, err error) {
	var sccs securityv1.SecurityContextConstraintsList
	if err := v.hub.List(ctx, &sccs); apierrors.IsForbidden(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, v.putAll(&sccs)
}
