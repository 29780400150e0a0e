package view

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
)

// Claims is what one cluster tells the caller of a namespace's AppClaims.
type Claims struct {
	// StoredVersion is empty if the cluster does not say.
	StoredVersion string `json:"storedVersion,omitempty"`
	// Count is nil if the caller may not list claims.
	Count *int `json:"count,omitempty"`
	// Limit is the lowest that a ResourceQuota sets, and Quota that one's name. It is nil if there is none, or QuotasHidden.
	Limit        *int64 `json:"limit,omitempty"`
	Quota        string `json:"quota,omitempty"`
	QuotasHidden bool   `json:"quotasHidden,omitempty"`
	// Allowed and Denied are the verbs that the caller has and lacks on claims.
	Allowed []string `json:"allowed"`
	Denied  []string `json:"denied"`
}

// ReadClaims returns nil for a cluster that serves no AppClaims. A question that got no answer is an error, never a no.
func ReadClaims(ctx context.Context, config *rest.Config, namespace string) (*Claims, error) {
	stored, err := storedVersion(ctx, config)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	c, err := Connect(config)
	if err != nil {
		return nil, err
	}
	claims := &Claims{StoredVersion: stored, Allowed: []string{}, Denied: []string{}}
	for _, verb := range []string{"get", "list", "watch", "create", "update", "patch", "delete"} {
		switch allowed, err := May(ctx, c, verb, platformv1.AppClaims, namespace); {
		case err != nil:
			return nil, fmt.Errorf("asking whether you may %s claims: %w", verb, err)
		case allowed:
			claims.Allowed = append(claims.Allowed, verb)
		default:
			claims.Denied = append(claims.Denied, verb)
		}
	}

	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(platformv1.GroupVersion.WithKind("AppClaimList"))
	if err := c.List(ctx, list, client.InNamespace(namespace)); err == nil {
		claims.Count = new(len(list.Items))
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	return claims, claims.readLimit(ctx, c, namespace)
}

func (claims *Claims) readLimit(ctx context.Context, c client.Client, namespace string) error {
	var quotas corev1.ResourceQuotaList
	err := c.List(ctx, &quotas, client.InNamespace(namespace))
	if claims.QuotasHidden = apierrors.IsForbidden(err); claims.QuotasHidden {
		return nil
	}
	for _, quota := range quotas.Items {
		// Admission goes by the status.
		hard, set := quota.Status.Hard[corev1.ResourceName("count/"+platformv1.AppClaims.String())]
		if set && (claims.Limit == nil || hard.Value() < *claims.Limit) {
			claims.Limit, claims.Quota = new(hard.Value()), quota.Name
		}
	}
	return err
}

// storedVersion goes by discovery, which everyone may read, where the CRD is for admins. It gives a hash of the version.
func storedVersion(ctx context.Context, config *rest.Config) (string, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", err
	}
	var group metav1.APIGroup
	if err := server.RESTClient().Get().AbsPath("apis", platformv1.Group).Do(ctx).Into(&group); err != nil {
		return "", err
	}
	var served metav1.APIResourceList
	if err := server.RESTClient().Get().AbsPath("apis", platformv1.GroupVersion.String()).Do(ctx).Into(&served); err != nil {
		return "", err
	}
	for _, resource := range served.APIResources {
		for _, version := range group.Versions {
			hash := sha256.Sum256([]byte(version.GroupVersion + "/" + resource.Kind))
			if resource.Name == platformv1.AppClaims.Resource && resource.StorageVersionHash == base64.StdEncoding.EncodeToString(hash[:8]) {
				return version.Version, nil
			}
		}
	}
	return "", nil
}
