package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/discovery"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
	h "banyan.dev/banyan/test/harness"
)

var (
	verbs     = []string{"get", "list", "create", "update", "delete"}
	resources = []string{"pods", "pods/log", "pods/exec", "secrets", "deployments.apps", "deployments.apps/scale",
		"rolebindings", "widgets.example.com", "nodes", "namespaces", "tenants", "grants", "/metrics", "/logs/a",
		"routes", "appclaims", "guardrails", "namespacenetworks"}
)

// world is a generated company, with RBAC made by hand beside it.
type world struct {
	*rand.Rand
	subjects            []v1alpha1.Subject
	roles, names        []string
	namespaces          []string
	onHub, onMember     []client.Object
	boundOnMemberByHand v1alpha1.Subject
}

func (w *world) pick[T any](from ...T) T { return from[w.IntN(len(from))] }

func (w *world) rules() (rules []rbacv1.PolicyRule) {
	for range 1 + w.IntN(4) {
		rule := rbacv1.PolicyRule{
			Verbs:     []string{w.pick(verbs...), w.pick("get", "delete", "*")},
			APIGroups: []string{w.pick("", "", "apps"), w.pick("example.com", "banyan.dev", "*")},
			Resources: []string{w.pick("pods", "secrets", "deployments", "widgets", "*"), w.pick("nodes", "namespaces", "tenants", "pods/log", "*/scale", "pods/*")},
		}
		if w.IntN(4) == 0 {
			rule.ResourceNames = []string{"db", w.pick(w.names...)}
		}
		rules = append(rules, rule)
	}
	return rules
}

// byHand returns bindings, and the Roles that they need.
func (w *world) byHand(count int, namespaces []string, subjects ...v1alpha1.Subject) (objects []client.Object) {
	for range count {
		subject, role := w.pick(subjects...), w.pick(append([]string{"view", "admin", "cluster-admin", "missing"}, w.roles...)...)
		b := roleBinding(w.pick(namespaces...), role, rbacv1.Subject{Kind: string(subject.Kind), Namespace: subject.Namespace, Name: subject.Name})
		switch w.IntN(6) {
		case 0:
			objects = append(objects, clusterRoleBinding(w.pick(w.roles...), b.Subjects...))
			continue
		case 1:
			b.RoleRef = rbacv1.RoleRef{Kind: "Role", Name: b.Name}
			objects = append(objects, &rbacv1.Role{ObjectMeta: b.ObjectMeta, Rules: w.rules()})
		case 2:
			if subject.Kind == v1alpha1.ServiceAccountKind {
				b.Subjects[0] = rbacv1.Subject{Kind: rbacv1.UserKind, Name: serviceaccount.MakeUsername(subject.Namespace, subject.Name)}
			}
		}
		objects = append(objects, b)
	}
	return objects
}

func generate(t *testing.T, f *h.Fleet, seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 7)), boundOnMemberByHand: h.NewUser(t, "local").Subject()}
	for _, cluster := range []string{"hub", "east"} {
		w.subjects = append(w.subjects, v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: "default", Name: fmt.Sprint("bot", seed), Cluster: cluster})
	}
	for range 3 {
		w.subjects = append(w.subjects, h.NewUser(t, "user").Subject(), h.Group(h.Name("group")))
	}
	tenants := []*v1alpha1.Tenant{h.Tenant("root", nil)}
	for range 3 {
		tenants = append(tenants, h.Tenant("tenant", w.pick(tenants...)))
	}
	var spaces []string
	for _, tenant := range tenants {
		space := h.Space(tenant, "space", w.pick(nil, nil, []string{"east"}, []string{"hub"})...)
		spaces, w.onHub = append(spaces, space.Name), append(w.onHub, tenant, space)
		w.namespaces, w.names = append(w.namespaces, space.Name, space.Namespace), append(w.names, tenant.Name, space.Name)
	}
	plain := h.Namespace(nil, "plain")
	w.namespaces, w.onHub, w.onMember = append(w.namespaces, plain.Name), append(w.onHub, plain), []client.Object{plain.DeepCopy()}

	label := map[string]string{h.Name("part-of"): "true"}
	for i := range 5 {
		role := clusterRole("role", w.rules()...)
		switch i {
		case 0:
			role.Rules, role.AggregationRule = nil, &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: label}}}
		case 1, 2:
			role.Labels = label
			role.Rules = append(role.Rules, rbacv1.PolicyRule{Verbs: []string{"get"}, NonResourceURLs: []string{w.pick("/metrics", "/logs/*")}})
		case 3:
			w.onMember = append(w.onMember, &rbacv1.ClusterRole{ObjectMeta: role.ObjectMeta, Rules: w.rules()})
		}
		w.roles, w.onHub = append(w.roles, role.Name), append(w.onHub, role)
	}
	h.Create(t, f.East.Client, w.onMember...)
	for range 12 {
		grant := h.Grant(w.pick(tenants...), w.pick(append([]string{"view", "edit", "admin", "owner", "owner"}, w.roles...)...), w.pick(w.subjects...))
		switch w.IntN(8) {
		case 0:
			grant.Spec.Clusters = h.Env("prod")
		case 1:
			grant.Spec.Namespaces = []string{w.pick(spaces...)}
		case 2:
			grant.Spec.Scope = v1alpha1.ScopeFleet
		}
		w.onHub = append(w.onHub, grant)
	}
	f.Setup(t, w.onHub...)

	onHub := w.byHand(10, []string{plain.Name, v1alpha1.HomeOf(tenants[1].Name)}, w.subjects...)
	h.Create(t, f.Hub.Client, onHub...)
	w.onHub = append(w.onHub, onHub...)
	h.Create(t, f.East.Client, w.byHand(3, []string{plain.Name}, w.boundOnMemberByHand)...)
	return w
}

// files returns what was applied to the hub, as read from YAML.
func (w *world) files(t *testing.T) *audit.Fleet {
	east := &v1alpha1.Cluster{Name: "east", Labels: map[string]string{"env": "prod"}}
	var text bytes.Buffer
	printer := printers.NewTypeSetter(scheme.Scheme).ToPrinter(&printers.YAMLPrinter{})
	for _, object := range append(w.onHub, east) {
		h.Must(t, printer.PrintObj(object, &text))
	}
	documents, err := manifest.Parse("generated", &text)
	h.Must(t, err)
	fleet, err := audit.FromFiles(documents, time.Now(), audit.Scope{})
	h.Must(t, err)
	return fleet
}

func readLive(t *testing.T, f *h.Fleet) *audit.Fleet {
	config, err := f.Hub.ConfigFor("auditor", "system:masters")
	h.Must(t, err)
	v, err := view.Load(t.Context(), f.Hub.Client)
	h.Must(t, err)
	fleet, err := audit.Read(t.Context(), audit.Login{Hub: f.Hub.Client, Config: config}, v, audit.Scope{})
	h.Must(t, err)
	return fleet
}

// request is one subject's request to one cluster, in the terms in which the API server would authorize it.
type request struct {
	audit.Question
	subject   v1alpha1.Subject
	cluster   *sandbox.Cluster
	namespace string
}

func (w *world) request(q audit.Question, f *h.Fleet) request {
	r := request{Question: q, subject: w.pick(append(w.subjects, w.boundOnMemberByHand)...), cluster: w.pick(f.Hub, f.East)}
	if r.subject.Kind == v1alpha1.ServiceAccountKind {
		r.subject.Cluster = r.cluster.Name
	}
	if q.Resource.Namespaced {
		r.namespace = w.pick(append(w.namespaces, "")...)
	} else if q.Resource.Resource == "namespaces" {
		r.namespace = q.Name
	}
	return r
}

func (r request) allowedByServer(t *testing.T) bool {
	spec := authorizationv1.SubjectAccessReviewSpec{User: r.subject.Name}
	switch r.subject.Kind {
	case v1alpha1.GroupKind:
		spec.User, spec.Groups = "", []string{r.subject.Name}
	case v1alpha1.ServiceAccountKind:
		spec.User = serviceaccount.MakeUsername(r.subject.Namespace, r.subject.Name)
	}
	if r.Resource.Path != "" {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: r.Verb, Path: r.Resource.Path}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Verb: r.Verb, Group: r.Resource.Group, Resource: r.Resource.Resource, Subresource: r.Resource.Subresource, Namespace: r.namespace, Name: r.Name,
		}
	}
	review := &authorizationv1.SubjectAccessReview{Spec: spec}
	h.Create(t, r.cluster.Client, review)
	return review.Status.Allowed
}

func (r request) allowedBy(report audit.Report) bool {
	return slices.ContainsFunc(report.Answers, func(a audit.Answer) bool {
		return a.Subject == audit.Canonical(r.subject) && a.Cluster == r.cluster.Name && (a.Namespace == "" || a.Namespace == r.namespace) && len(a.Names) == 0
	})
}

// It is not parallel, since it waits for the whole fleet to settle.
func TestWhoCanAgreesWithTheAPIServer(t *testing.T) {
	f := h.Shared(t)
	f.Settle(t)
	for _, cluster := range f.Clusters {
		expectRolesAsFromFiles(t, cluster)
	}
	worlds := []*world{generate(t, f, 1), generate(t, f, 2), generate(t, f, 3)}
	f.Settle(t)
	live, verdicts := readLive(t, f), map[bool]int{}

	for _, w := range worlds {
		files := w.files(t)
		for range 100 {
			q := audit.Question{Verb: w.pick(verbs...)}
			var err error
			q.Resource, err = live.Resolve(w.pick(resources...))
			if h.Must(t, err); q.Verb != "list" && q.Verb != "create" {
				q.Name = w.pick("", "db", w.pick(w.names...))
			}
			fromClusters, fromFiles := live.WhoCan(t.Context(), q), files.WhoCan(t.Context(), q)
			for _, a := range fromClusters.Answers {
				if a.Origin == audit.ByBanyan && strings.HasPrefix(a.Subject.Name, "user-") {
					t.Errorf("no Grant was found behind %+v", a)
				}
			}
			for range 10 {
				r := w.request(q, f)
				want := r.allowedByServer(t)
				verdicts[want]++
				if got := r.allowedBy(fromClusters); got != want {
					t.Errorf("%s, %+v, in %s/%s: live %t, the server %t", r.subject, q, r.cluster.Name, r.namespace, got, want)
				}
				if got := r.allowedBy(fromFiles); got != want && r.subject != w.boundOnMemberByHand {
					t.Errorf("%s, %+v, in %s/%s: on files %t, the server %t", r.subject, q, r.cluster.Name, r.namespace, got, want)
				}
			}
		}
	}
	if t.Logf("allowed %d, refused %d", verdicts[true], verdicts[false]); min(verdicts[true], verdicts[false]) < 200 {
		t.Error("the cases are too one-sided to show agreement")
	}
}

// expectRolesAsFromFiles fails if the manager installs a role that answers from files lack, or the other way round.
func expectRolesAsFromFiles(t *testing.T, cluster *sandbox.Cluster) {
	listed, err := roles.ListClusterRoles(t.Context(), cluster.Client)
	h.Must(t, err)
	live, offline := roles.Set{}.With(listed), audit.ClusterRoles(tree.New(time.Now()), cluster.Name, nil)
	for name := range sets.KeySet(live).Union(sets.KeySet(offline)) {
		role := cmp.Or(live[name], offline[name])
		// Those for Grants are made from the rest, and Kubernetes' own depend on its feature gates.
		if set := role.Labels[v1alpha1.GeneratedLabel]; set == "" || (set == access.RolesSet && offline[name] == nil) {
			continue
		}
		if live[name] == nil || offline[name] == nil || !reflect.DeepEqual(live[name].Rules, offline[name].Rules) {
			t.Errorf("ClusterRole %s of %s is %v, and from files %v", name, cluster.Name, live[name], offline[name])
		}
	}
}

func TestResourcesThatNeedNoClusterAreAsTheAPIServerHasThem(t *testing.T) {
	t.Parallel()
	config, err := h.Shared(t).Hub.ConfigFor("anyone")
	h.Must(t, err)
	lists, err := discovery.NewDiscoveryClientForConfigOrDie(config).ServerPreferredResources()
	h.Must(t, err)
	offline, err := audit.FromFiles(nil, time.Now(), audit.Scope{})
	h.Must(t, err)
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		h.Must(t, err)
		for _, served := range list.APIResources {
			want := version.WithResource(served.Name).GroupResource()
			got, err := offline.Resolve(want.String())
			// Only what a CRD adds may be unknown.
			if err != nil || got.GroupResource != want || (got.Namespaced != served.Namespaced && !got.Assumed) || (got.Assumed && clientgoscheme.Scheme.IsGroupRegistered(want.Group)) {
				t.Errorf("%s, namespaced %t: got %+v, %v", want, served.Namespaced, got, err)
			}
		}
	}
}
