// Package guardrail tests placement, allow-lists and Guardrails on real API servers, as the users concerned.
package guardrail

import (
	"context"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
	h "banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, 1) }

// A team is a tenant with an owner, and a namespace in every cluster. Its methods act as the owner, in east.
type team struct {
	*v1alpha1.Tenant
	owner     *h.User
	namespace string

	t *testing.T
	f *h.Fleet
}

// newTeam takes the tenant's nodes and allow as YAML. Its parent is nil for a root.
func newTeam(t *testing.T, parent *team, rules string) *team {
	t.Helper()
	tm := &team{Tenant: tenantUnder(t, parent, rules), owner: h.NewUser(t, "owner"), t: t, f: h.Shared(t)}
	space := h.Space(tm.Tenant, "apps")
	tm.namespace = space.Name
	tm.f.Setup(t, tm.Tenant, h.Grant(tm.Tenant, v1alpha1.RoleOwner, tm.owner.Subject()), space)
	for _, cluster := range tm.f.Clusters {
		// Pods need the default ServiceAccount, and the authorizer has a cache.
		h.Eventually(t, func() error {
			return tm.owner.In(cluster).Get(t.Context(), client.ObjectKey{Namespace: tm.namespace, Name: "default"}, &corev1.ServiceAccount{})
		})
	}
	return tm
}

func tenantUnder(t *testing.T, parent *team, rules string) *v1alpha1.Tenant {
	t.Helper()
	tenant := h.Tenant("team", nil)
	if parent != nil {
		tenant.Spec.Parent = parent.Name
	}
	h.Must(t, yaml.UnmarshalStrict([]byte(rules), &tenant.Spec.TenantRules))
	return tenant
}

// setRules replaces the tenant's nodes and allow as a platform admin.
func (tm *team) setRules(rules string) {
	tm.t.Helper()
	h.Must(tm.t, h.Edit(tm.t.Context(), tm.f.Hub.Client, tm.Tenant, func() { tm.Spec.TenantRules = tenantUnder(tm.t, nil, rules).Spec.TenantRules }))
	tm.f.Ready(tm.t, tm.Tenant)
}

func (tm *team) east() client.Client { return tm.owner.In(tm.f.East) }

func (tm *team) hub() client.Client { return tm.owner.In(tm.f.Hub) }

// try stores nothing, and leaves the API server's answer in the object.
func (tm *team) try(object client.Object) error {
	return tm.east().Create(tm.t.Context(), object, client.DryRunAll)
}

func (tm *team) edit(object client.Object, change func()) error {
	return h.Edit(tm.t.Context(), tm.east(), object, change)
}

// pod takes YAML that it lays over the spec of a plain pod.
func (tm *team) pod(spec string) *corev1.Pod {
	tm.t.Helper()
	pod := h.Pod(tm.namespace)
	h.Must(tm.t, yaml.UnmarshalStrict([]byte(spec), &pod.Spec))
	return pod
}

func (tm *team) deployment(replicas int32, podSpec string) *appsv1.Deployment {
	meta := metav1.ObjectMeta{Namespace: tm.namespace, Name: h.Name("web")}
	labels := map[string]string{"app": meta.Name}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Paused: true, Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: tm.pod(podSpec).Spec},
	}}
}

// object takes an apiVersion and kind, such as "batch/v1 Job", and YAML for the rest.
func (tm *team) object(kind, body string) *unstructured.Unstructured {
	tm.t.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{}}
	h.Must(tm.t, yaml.Unmarshal([]byte(body), &object.Object))
	apiVersion, kind, _ := strings.Cut(kind, " ")
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(tm.namespace)
	object.SetName(h.Name("object"))
	return object
}

// guardrail takes its params as YAML.
func (tm *team) guardrail(policy, params string) *v1alpha1.Guardrail {
	tm.t.Helper()
	guardrail := &v1alpha1.Guardrail{ObjectMeta: h.InHome(tm.Tenant, "rail"), Spec: v1alpha1.GuardrailSpec{Policy: policy}}
	if params != "" {
		raw, err := yaml.YAMLToJSON([]byte(params))
		h.Must(tm.t, err)
		guardrail.Spec.Params = &runtime.RawExtension{Raw: raw}
	}
	return guardrail
}

// bind creates Guardrails as the owner, and waits until they are in force.
func (tm *team) bind(guardrails ...*v1alpha1.Guardrail) {
	tm.t.Helper()
	tm.awaitRight()
	for _, guardrail := range guardrails {
		h.Create(tm.t, tm.hub(), guardrail)
	}
	for _, guardrail := range guardrails {
		tm.f.Ready(tm.t, guardrail)
	}
}

// awaitRight is for a hub that has just started, and may have yet to fold Guardrails into admin.
func (tm *team) awaitRight() {
	tm.t.Helper()
	h.Eventually(tm.t, func() error {
		return tm.owner.Can(tm.f.Hub, h.Right{Verb: "create", Resource: "guardrails.banyan.dev", Namespace: v1alpha1.HomeOf(tm.Name)})
	})
}

// relabel sets a label of the namespace in east, or removes it if the value is empty.
func (tm *team) relabel(c client.Client, key, value string) error {
	namespace := &corev1.Namespace{Name: tm.namespace}
	return h.Edit(tm.t.Context(), c, namespace, func() {
		if namespace.Labels[key] = value; value == "" {
			delete(namespace.Labels, key)
		}
	})
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// warningsOf returns what a cluster warns a user of, during requests that must succeed.
func warningsOf(t *testing.T, user *h.User, cluster *sandbox.Cluster, requests func(client.Client) error) warnings {
	t.Helper()
	config, err := cluster.ConfigFor(user.Name, user.Groups...)
	h.Must(t, err)
	var heard warnings
	config.WarningHandlerWithContext = &heard
	c, err := client.New(config, client.Options{Scheme: scheme.Scheme, Mapper: cluster.Client.RESTMapper()})
	h.Must(t, err)
	h.Must(t, requests(c))
	return heard
}

// warnings is try for an object that must be admitted.
func (tm *team) warnings(object client.Object) warnings {
	tm.t.Helper()
	return warningsOf(tm.t, tm.owner, tm.f.East, func(c client.Client) error { return c.Create(tm.t.Context(), object, client.DryRunAll) })
}

func (w warnings) say(part string) bool {
	return slices.ContainsFunc(w, func(warning string) bool { return strings.Contains(warning, part) })
}

func (w warnings) mustSay(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !w.say(part) {
			t.Errorf("want a warning that says %q, got %q", part, w)
		}
	}
}

// expect wants success if the refusal is empty. It goes on after a failure, so a table shows all of them.
func expect(t *testing.T, what string, err error, refusal string) {
	t.Helper()
	if refusal != "" {
		err = h.IsRefusal(err, refusal)
	}
	if err != nil {
		t.Errorf("%s: %v", what, err)
	}
}
