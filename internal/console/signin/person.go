package signin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/view"
)

// UserAgent names the console in audit logs and managed fields, beside the person's own name.
const UserAgent = "banyan-console"

// Rights is what the hub says of someone: who they are, and what they may do beyond their Grants.
type Rights struct {
	access.Caller

	// Admin is true for a platform admin.
	Admin bool
	// SeesAll is true for someone who may list Tenants, and what is in every home.
	SeesAll                bool
	SeesClusters, SeesSCCs bool
}

// Person is someone who is signed in.
type Person struct {
	Rights

	// Session is what a form of theirs must carry.
	Session string

	login *login
}

// A login has exactly one of a token, someone to impersonate and a persona.
type login struct {
	token       string
	impersonate rest.ImpersonationConfig
	persona     *Persona
	// oidc is set if the token is the provider's.
	oidc *OIDCOptions
}

// Cluster is the manager's way to a cluster.
type Cluster struct {
	Name   string
	Config *rest.Config
	Mapper meta.RESTMapper
}

// IsPersona reports whether they came by a sandbox's link.
func (p *Person) IsPersona() bool { return p.login.persona != nil }

// ShowsToken reports whether each cluster that they ask gets a token that the others take too.
func (p *Person) ShowsToken() bool { return p.login.token != "" }

// Config returns the person's own way to a cluster.
func (p *Person) Config(cluster Cluster) (*rest.Config, error) {
	if cluster.Name != v1alpha1.HubCluster && strings.HasPrefix(p.Name, serviceaccount.ServiceAccountUsernamePrefix) {
		return nil, errors.New("a ServiceAccount exists on the hub alone, so its token is shown to no other cluster")
	}
	config := rest.AnonymousClientConfig(cluster.Config)
	switch login := p.login; {
	case login.impersonate.UserName != "":
		config = rest.CopyConfig(cluster.Config)
		config.Impersonate = login.impersonate
	case login.persona != nil:
		config.CertData, config.KeyData = login.persona.Certificate, login.persona.Key
	default:
		config.BearerToken = login.token
	}
	config.UserAgent, config.QPS = UserAgent, -1
	return config, nil
}

// Client returns a client that acts as the person. Warnings may be nil.
func (p *Person) Client(cluster Cluster, warnings rest.WarningHandlerWithContext) (client.Client, error) {
	config, err := p.Config(cluster)
	if err != nil {
		return nil, err
	}
	config.WarningHandlerWithContext = cmp.Or[rest.WarningHandlerWithContext](warnings, rest.NoWarnings{})
	return client.New(config, client.Options{Scheme: scheme.Scheme, Mapper: cluster.Mapper})
}

// Portable returns the login for a kubeconfig of theirs, and whether that is enough to use it.
// It never has a token, so that a session cannot be traded for a credential that outlasts it.
func (p *Person) Portable() (_ *rest.Config, complete bool) {
	switch login := p.login; {
	case login.persona != nil:
		return &rest.Config{CertData: login.persona.Certificate, KeyData: login.persona.Key}, true
	case login.oidc != nil:
		args := []string{"oidc-login", "get-token", "--oidc-issuer-url=" + login.oidc.IssuerURL, "--oidc-client-id=" + login.oidc.ClientID}
		for _, scope := range login.oidc.extraScopes() {
			args = append(args, "--oidc-extra-scope="+scope)
		}
		return &rest.Config{ExecProvider: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "kubectl", Args: args, InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}}, true
	default:
		return &rest.Config{}, false
	}
}

func askHub(ctx context.Context, hub client.Client) (Rights, error) {
	var self authenticationv1.SelfSubjectReview
	if err := hub.Create(ctx, &self); err != nil {
		return Rights{}, err
	}
	rights := Rights{Name: self.Status.UserInfo.Username, Groups: self.Status.UserInfo.Groups}
	if rights.Name == "" || rights.Name == user.Anonymous {
		return Rights{}, apierrors.NewUnauthorized("nobody is signed in")
	}
	asking, ctx := errgroup.WithContext(ctx)
	ask := func(answer *bool, verb string, resources ...schema.GroupResource) {
		asking.Go(func() (err error) {
			for _, resource := range resources {
				if *answer, err = view.May(ctx, hub, verb, resource, ""); !*answer {
					break
				}
			}
			return err
		})
	}
	of := v1alpha1.Resource
	ask(&rights.Admin, "administer", of("clusters"))
	ask(&rights.SeesAll, "list", of("tenants"), of("grants"), of("spaces"), of("guardrails"), of("namespacenetworks"), of("namespaceindexes"))
	ask(&rights.SeesClusters, "list", of("clusters"))
	ask(&rights.SeesSCCs, "list", podsecurity.Resource)
	err := asking.Wait()
	return rights, err
}
