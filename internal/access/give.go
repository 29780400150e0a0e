package access

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// Give stores a Grant, and says whether that "created" it, "updated" it or left it "unchanged". One of its name that
// gives the same gets the new end; any other is left alone. Unless the name was chosen, another is then made up.
func Give(ctx context.Context, c client.Client, grant *v1alpha1.Grant, chosenName bool) (done string, err error) {
	stored := &v1alpha1.Grant{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(grant), stored); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return "created", c.Create(ctx, grant)
	} else if err != nil {
		return "", err
	}
	done = "unchanged"
	if !stored.Spec.ExpiresAt.Equal(grant.Spec.ExpiresAt) {
		stored.Spec.ExpiresAt, done = grant.Spec.ExpiresAt, "updated"
	}
	switch {
	case apiequality.Semantic.DeepEqual(stored.Spec, grant.Spec):
		*grant = *stored
		return done, c.Update(ctx, grant)
	case chosenName:
		return "", apierrors.NewBadRequest(fmt.Sprintf("tenant %q has a Grant %q that gives something else; choose another --name, or edit that one", v1alpha1.TenantOf(grant), grant.Name))
	default:
		grant.Name += "-" + utilrand.String(4)
		return "created", c.Create(ctx, grant)
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// GrantName is the same for Grants that give the same. When they end does not count, but whether they do does:
// a few hours' access must not put an end to lasting access.
func GrantName(spec v1alpha1.GrantSpec) string {
	if spec.ExpiresAt != nil {
		spec.ExpiresAt = &metav1.Time{}
	}
	terms, _ := json.Marshal(spec) // It holds only text, so this cannot fail.
	words := notInName.ReplaceAllString(strings.ToLower(spec.Role+"-"+spec.Subjects[0].Name), "-")
	return strings.TrimLeft(fmt.Sprintf("%s-%.3x", strings.Trim(fmt.Sprintf("%.40s", words), "-"), sha256.Sum256(terms)), "-")
}
