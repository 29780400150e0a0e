// Package admit is an API server's way from a request to its verdict, with no storage and no network. Every step is
// Kubernetes' own code: authorization, defaults, admission plugins, policies and validation. Unlike a server it goes
// on after a refusal, to find them all, and it says so when it lacks what a step would look up.
package admit

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Server judges requests to one cluster. It is safe for concurrent use, while what the cluster holds stays the same.
type Server struct {
	catalog  *Catalog
	policies *policies
	plugins  func() *plugins
	// wideBindings are read for every question to the authorizer.
	wideBindings func() []*rbacv1.ClusterRoleBinding
}

// NewServer returns the server of a cluster that holds these cluster-scoped objects.
func NewServer(catalog *Catalog, compiled *Compiled, cluster State) *Server {
	return &Server{
		catalog:      catalog,
		policies:     newPolicies(compiled, cluster),
		plugins:      sync.OnceValue(func() *plugins { return newPlugins(cluster) }),
		wideBindings: sync.OnceValue(func() []*rbacv1.ClusterRoleBinding { return List[*rbacv1.ClusterRoleBinding](cluster, "") }),
	}
}

// Request is the creation of an object or, if there is an old one, its update. Neither is changed.
type Request struct {
	Kind *Kind
	// Object has its defaults.
	Object, Old client.Object
	User        user.Info
	// Authorized skips the question whether the user may make the request. Policies may still ask theirs.
	Authorized bool
	// State has the object's namespace, and what is in it.
	State State
	// Skip leaves out the validating policies for which it is true, if it is set.
	Skip func(policy string) bool
}

// Response is what becomes of a request.
type Response struct {
	Findings Findings
	// Object is what would be stored. It is nil if it is not valid.
	Object client.Object
}

// passage is one request on its way.
type passage struct {
	*Server
	Request

	findings Findings
	// object and old are in the form that plugins and strategies work on.
	object, old runtime.Object
	namespace   *corev1.Namespace
	matcher     *matching.Matcher
}

// Admit takes a request through the steps that an API server would, in their order.
func (s *Server) Admit(ctx context.Context, r Request) Response {
	p := &passage{Server: s, Request: r}
	if err := p.prepare(); err != nil {
		p.findings.Refuse(RuleSchema, err)
		return Response{Findings: p.findings}
	}
	ctx = p.context(ctx)
	if !r.Authorized {
		p.authorize(ctx)
	}

	attributes := p.attributes()
	p.warmUp(attributes)
	p.mutate(ctx, attributes)
	if again := attributes.GetReinvocationContext(); again.ShouldReinvoke() {
		again.SetIsReinvoke()
		p.mutate(ctx, attributes)
	}

	invalid := p.validate(ctx)
	p.findings.Refuse(RuleSchema, invalid)
	attributes = p.attributes()
	p.validateByPlugins(ctx, attributes)
	p.validateByPolicies(ctx, attributes, invalid == nil)
	if invalid != nil {
		return Response{Findings: p.findings}
	}
	stored, err := r.Kind.external(p.object)
	p.findings.Refuse(RuleSchema, err)
	return Response{Findings: p.findings, Object: stored}
}

func (p *passage) prepare() error {
	if name := p.Object.GetNamespace(); name != "" {
		if p.namespace = Get[*corev1.Namespace](p.State, "", name); p.namespace == nil {
			return fmt.Errorf("namespaces %q not found", name)
		}
	}
	p.matcher = matching.NewMatcher(ownNamespace{p.namespace}, nil)
	return p.convert()
}

func (p *passage) convert() (err error) {
	if p.object, err = p.Kind.internal(p.Object); err != nil {
		return err
	}
	if p.Old == nil {
		rest.WipeObjectMetaSystemFields(p.metadata())
		p.metadata().SetResourceVersion("")
		return nil
	}
	if p.old, err = p.Kind.internal(p.Old); err != nil {
		return err
	}
	old := p.old.(metav1.Object)
	old.SetResourceVersion(cmp.Or(old.GetResourceVersion(), "1"))
	p.metadata().SetResourceVersion(old.GetResourceVersion())
	p.metadata().SetUID(old.GetUID())
	p.metadata().SetCreationTimestamp(old.GetCreationTimestamp())
	return nil
}

func (p *passage) metadata() metav1.Object {
	metadata, _ := meta.Accessor(p.object) // It was made from one.
	return metadata
}

// info describes the request that kubectl apply would make.
func (p *passage) info() *request.RequestInfo {
	resource := p.Kind.Resource
	info := &request.RequestInfo{
		IsResourceRequest: true, Verb: "create", Namespace: p.Object.GetNamespace(),
		APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource,
	}
	if p.Old != nil {
		info.Verb, info.Name, info.Namespace = "patch", p.Object.GetName(), p.requestNamespace()
	}
	return info
}

// requestNamespace counts a Namespace as being in itself.
func (p *passage) requestNamespace() string {
	if _, isNamespace := p.Object.(*corev1.Namespace); isNamespace {
		return p.Object.GetName()
	}
	return p.Object.GetNamespace()
}

func (p *passage) context(ctx context.Context) context.Context {
	ctx = request.WithUser(request.WithNamespace(ctx, p.Object.GetNamespace()), p.User)
	return warning.WithWarningRecorder(request.WithRequestInfo(ctx, p.info()), p)
}

// AddWarning records what a strategy warns of.
func (p *passage) AddWarning(_, text string) { p.findings.Addf(Warning, RuleSchema, "", "%s", text) }

func (p *passage) attributes() admission.Attributes {
	version := metav1.SchemeGroupVersion.String()
	operation, options := admission.Create, runtime.Object(&metav1.CreateOptions{APIVersion: version, Kind: "CreateOptions"})
	if p.Old != nil {
		operation, options = admission.Update, &metav1.UpdateOptions{APIVersion: version, Kind: "UpdateOptions"}
	}
	return admission.NewAttributesRecord(p.object, p.old, p.Kind.GroupVersionKind, p.requestNamespace(), p.metadata().GetName(),
		p.Kind.Resource, "", operation, options, false, p.User)
}

func (p *passage) mutate(ctx context.Context, attributes admission.Attributes) {
	p.mutateByPlugins(ctx, attributes)
	p.mutateByPolicies(ctx, attributes)
}

// validate is the registry's part.
func (p *passage) validate(ctx context.Context) error {
	p.allocate()
	if p.Old != nil {
		return rest.BeforeUpdate(p.Kind.strategy, ctx, p.object, p.old)
	}
	metadata := p.metadata()
	rest.FillObjectMetaSystemFields(metadata)
	if base := metadata.GetGenerateName(); base != "" && metadata.GetName() == "" {
		// The ending is not random, so that the same files give the same report.
		metadata.SetName(base[:min(len(base), names.MaxGeneratedNameLength)] + "xxxxx")
	}
	return rest.BeforeCreate(p.Kind.strategy, ctx, p.object)
}

// Validate says what the kind's own rules refuse in a new object, apart from all admission.
func (k *Kind) Validate(object client.Object) Findings {
	p := &passage{Kind: k, Object: object, User: &user.DefaultInfo{}}
	err := p.convert()
	if err == nil {
		err = p.validate(p.context(context.Background()))
	}
	p.findings.Refuse(RuleSchema, err)
	return p.findings
}
