package view

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/scheme"
)

// ErrNotHub marks a cluster that stores no tree.
var ErrNotHub = errors.New("not a Banyan hub")

// ConnectHub returns a client for the hub. Its one request both tells a hub from a member and finds Banyan's kinds.
func ConnectHub(ctx context.Context, config *rest.Config) (client.Client, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	var served metav1.APIResourceList
	err = server.RESTClient().Get().AbsPath("apis", v1alpha1.GroupVersion.String()).Do(ctx).Into(&served)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("cannot use the hub at %s: %w", config.Host, err)
	}
	if !slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Name == "tenants" }) {
		return nil, fmt.Errorf("the cluster at %s is %w", config.Host, ErrNotHub)
	}
	return connect(config, served.APIResources)
}

// Connect returns a client for any cluster. It discovers the cluster's kinds only once it needs one that is no review.
func Connect(config *rest.Config) (client.Client, error) { return connect(config, nil) }

func connect(config *rest.Config, banyan []metav1.APIResource) (client.Client, error) {
	known := meta.NewDefaultRESTMapper(nil)
	known.Add(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview"), meta.RESTScopeRoot)
	known.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	known.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectRulesReview"), meta.RESTScopeRoot)
	for _, resource := range banyan {
		scope := meta.RESTScopeRoot
		if resource.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		if api := v1alpha1.GroupVersion; !strings.Contains(resource.Name, "/") {
			known.AddSpecific(api.WithKind(resource.Kind), api.WithResource(resource.Name), api.WithResource(resource.SingularName), scope)
		}
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	discovered, err := apiutil.NewDynamicRESTMapper(config, httpClient)
	if err != nil {
		return nil, err
	}
	mapper := meta.FirstHitRESTMapper{MultiRESTMapper: meta.MultiRESTMapper{known, discovered}}
	return client.New(config, client.Options{Scheme: scheme.Scheme, HTTPClient: httpClient, Mapper: mapper})
}

// MemberConfig takes the caller's login from the hub to the cluster that a namespace is in.
func MemberConfig(hub *rest.Config, namespace Namespace) *rest.Config {
	config := rest.CopyConfig(hub)
	// The caller's own address for the hub is known to work, while the manager's may be one inside the cluster.
	if namespace.Cluster != v1alpha1.HubCluster {
		endpoint := namespace.Endpoint
		config.Host, config.ServerName, config.CAData = endpoint.Server, endpoint.TLSServerName, endpoint.CertificateAuthority
		config.CAFile, config.Insecure = "", false
	}
	return config
}
