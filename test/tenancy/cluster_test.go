package tenancy

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

func clusterNamed(name string) *v1alpha1.Cluster {
	return &v1alpha1.Cluster{Name: name}
}

// setSpec changes a Cluster until the test ends.
func setSpec(t *testing.T, f *h.Fleet, name string, change func(*v1alpha1.ClusterSpec)) {
	t.Helper()
	object := clusterNamed(name)
	var before v1alpha1.ClusterSpec
	h.Must(t, h.Edit(t.Context(), f.Hub.Client, object, func() { before = *object.Spec.DeepCopy(); change(&object.Spec) }))
	t.Cleanup(func() {
		h.Must(t, h.Edit(context.Background(), f.Hub.Client, object, func() { object.Spec = before }))
		f.Ready(t, object)
	})
	f.Ready(t, object)
}

// stored returns a Cluster with its kubeconfig in a Secret that `banyan join` did not make.
func stored(name, key string, kubeconfig []byte) (*corev1.Secret, *v1alpha1.Cluster) {
	secret := &corev1.Secret{Namespace: "default", Name: name + "-kubeconfig", Data: map[string][]byte{key: kubeconfig}}
	object := clusterNamed(name)
	object.Spec.KubeconfigSecretRef = &v1alpha1.SecretKeyReference{Namespace: secret.Namespace, Name: secret.Name}
	return secret, object
}

func adminKubeconfig(t *testing.T, c *sandbox.Cluster, change func(*clientcmdapi.Config)) []byte {
	t.Helper()
	data, err := c.KubeconfigFor("provider", "system:masters")
	h.Must(t, err)
	config, err := clientcmd.Load(data)
	h.Must(t, err)
	change(config)
	data, err = clientcmd.Write(*config)
	h.Must(t, err)
	return data
}

func unchanged(*clientcmdapi.Config) {}

func TestDedicatedCluster(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	operator := h.NewUser(t, "operator")
	grant := h.Grant(c.team, "admin", operator.Subject())
	grant.Spec.Scope = v1alpha1.ScopeClusters
	c.Setup(t, grant)
	setSpec(t, c.Fleet, "west", func(spec *v1alpha1.ClusterSpec) { spec.Tenant = c.team.Name })

	h.Must(t, errors.Join(operator.Can(c.West, deployIn("default")), operator.Cannot(c.East, readIn("default")), operator.Cannot(c.Hub, readIn("default"))))
	h.Refused(t, c.rival.In(c.West).Create(t.Context(), h.Namespace(c.other, "app")))
	inferred := h.Namespace(nil, "app")
	h.Create(t, c.boss.In(c.West), inferred)
	if got := inferred.Labels[v1alpha1.TenantLabel]; got != c.team.Name {
		t.Errorf("the inferred tenant is %q, want %q", got, c.team.Name)
	}
	space := h.Space(c.other, "app")
	c.Setup(t, space)
	h.Gone(t, c.West.Client, namespaceNamed(space.Name))
}

func TestCordonedClusterTakesNoNewNamespaces(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	before := c.space(t, "west")
	var during *v1alpha1.Space
	t.Run("while cordoned", func(t *testing.T) {
		setSpec(t, c.Fleet, "west", func(spec *v1alpha1.ClusterSpec) { spec.Cordoned = true })
		h.Refused(t, c.lead.In(c.West).Create(t.Context(), h.Namespace(c.team, "app")), "cordoned")
		h.Create(t, c.lead.In(c.West), h.Pod(before.Name))
		during = c.space(t, "east", "west")
		h.Gone(t, c.West.Client, namespaceNamed(during.Name))
	})
	h.Eventually(t, func() error { return c.lead.Can(c.West, deployIn(during.Name)) })
}

func TestRequireTenantBindsAdminsToo(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	setSpec(t, c.Fleet, "hub", func(spec *v1alpha1.ClusterSpec) {
		spec.RequireTenant, spec.ExemptNamespaces = true, []string{"tools-*"}
	})

	h.Refused(t, c.Hub.Client.Create(t.Context(), h.Namespace(nil, "stray")), "requires a tenant")
	h.Create(t, c.Hub.Client, h.Namespace(nil, "tools"), h.Namespace(c.team, "app"), h.Tenant("child", c.team))
	h.Create(t, c.lead.In(c.Hub), h.Namespace(nil, "inferred"))
}

func TestUnusableClustersAreRefusedByName(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"gitVersion": "v1.35.4"}`))
	}))
	t.Cleanup(old.Close)
	// Dedicating them to nobody keeps them from other tests' tenants.
	nobody := h.Name("nobody")
	tests := []struct {
		kubeconfig      []byte
		reason, message string
	}{
		{adminKubeconfig(t, f.East, unchanged), v1alpha1.ReasonDuplicateCluster, `same cluster as "east"`},
		{adminKubeconfig(t, f.Hub, unchanged), v1alpha1.ReasonDuplicateCluster, `same cluster as "hub"`},
		{adminKubeconfig(t, f.East, func(c *clientcmdapi.Config) { c.Clusters["east"] = &clientcmdapi.Cluster{Server: old.URL} }), v1alpha1.ReasonUnsupportedVersion, "v1.35.4"},
	}
	for _, test := range tests {
		secret, object := stored(h.Name("unusable"), "value", test.kubeconfig)
		object.Spec.Tenant = nobody
		h.Create(t, f.Hub.Client, secret, object)
		f.Reports(t, object, test.reason, object.Name, test.message)
		h.Must(t, f.Hub.Client.Delete(t.Context(), object))
		h.Gone(t, f.Hub.Client, object)
	}

	runs := adminKubeconfig(t, f.East, func(c *clientcmdapi.Config) { c.AuthInfos["provider"].Exec = &clientcmdapi.ExecConfig{Command: "true"} })
	secret, object := stored(h.Name("runs"), "value", runs)
	h.Create(t, f.Hub.Client, secret)
	h.Refused(t, f.Hub.Client.Create(t.Context(), object), "would run a program")
	h.Refused(t, f.Hub.Client.Delete(t.Context(), clusterNamed("hub")), "cannot leave")
	if err := cluster.Join(t.Context(), f.Hub.Client, cluster.Joining{Name: "twin", Admin: f.East.Config}); !errors.Is(err, cluster.ErrAlreadyJoined) {
		t.Errorf("joining east again under another name: %v", err)
	}
}

func TestFrozenClusterDelaysNoOther(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	shared, user := c.space(t, "east", "west"), h.NewUser(t, "user")
	grant := h.Grant(c.team, "edit", user.Subject())
	c.Setup(t, grant)
	thaw := h.Freeze(t, c.West)

	h.Must(t, c.lead.In(c.Hub).Delete(t.Context(), grant))
	both := h.Space(c.team, "both", "east", "west")
	h.Create(t, c.lead.In(c.Hub), both)
	c.space(t, "east")
	h.Eventually(t, func() error {
		return errors.Join(user.Cannot(c.East, readIn(shared.Name)), c.lead.Can(c.East, readIn(both.Name)))
	})
	if h.Must(t, h.Read(t.Context(), c.Hub.Client, both)); v1alpha1.IsReady(both) {
		t.Error("a Space is Ready with one of its clusters frozen")
	}
	c.Reports(t, both, v1alpha1.ReasonClusterUnreachable, "west")
	c.Reports(t, shared, v1alpha1.ReasonClusterUnreachable, "west")

	thaw()
	c.Ready(t, both, shared, clusterNamed("west"))
	h.Must(t, errors.Join(user.Cannot(c.West, readIn(shared.Name)), c.lead.Can(c.West, readIn(both.Name))))
}

// TestLifeOfAMember follows one cluster as it leaves, comes back by a provider's Secret, is re-created and dies.
func TestLifeOfAMember(t *testing.T) {
	t.Parallel()
	c := newCompany(t, h.New(t, 1))
	space, east := c.space(t), clusterNamed("east")
	deployment := deploy(t, c.lead.In(c.East), space.Name)

	h.Must(t, c.Hub.Client.Delete(t.Context(), east))
	h.Gone(t, c.Hub.Client, east)
	h.Must(t, errors.Join(isAvailable(t, c.East.Client, deployment),
		c.lead.Cannot(c.East, readIn(space.Name)), c.lead.Cannot(c.East, h.Right{Verb: "create", Resource: "namespaces"})))
	var policies admissionv1.ValidatingAdmissionPolicyList
	if h.Must(t, c.East.Client.List(t.Context(), &policies)); len(policies.Items) > 0 {
		t.Errorf("policy %s stayed behind", policies.Items[0].Name)
	}
	h.Gone(t, c.East.Client, &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: "banyan-manager-token"})

	later := c.space(t)
	secret, east := stored("east", "config", adminKubeconfig(t, c.East, unchanged))
	c.Setup(t, secret, east)
	h.Must(t, errors.Join(c.lead.Can(c.East, deployIn(space.Name)), c.lead.Can(c.East, deployIn(later.Name))))

	rotate := func(change func(*clientcmdapi.Config)) {
		h.Must(t, h.Edit(t.Context(), c.Hub.Client, secret, func() { secret.Data = map[string][]byte{"value": adminKubeconfig(t, c.East, change)} }))
	}
	rotate(func(config *clientcmdapi.Config) { config.AuthInfos["provider"].TokenFile = "token" })
	c.Reports(t, east, v1alpha1.ReasonKubeconfigInvalid, "local file")
	rotate(unchanged)
	c.Ready(t, east)

	firstID := east.Status.ID
	h.Must(t, errors.Join(c.East.Erase(), c.East.Start(t.Context())))
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), c.Hub.Client, east); err != nil || east.Status.ID != firstID {
			return errors.Join(err, c.lead.Can(c.East, deployIn(space.Name)))
		}
		return errors.New("the Cluster still has its first identity")
	})

	c.East.Stop()
	c.Reports(t, east, v1alpha1.ReasonClusterUnreachable, "east")
	h.Must(t, c.Hub.Client.Delete(t.Context(), east))
	c.Reports(t, east, v1alpha1.ReasonClusterUnreachable, "--force")
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, east, func() { east.Finalizers = nil }))
	c.Ready(t, space, c.team)
}

func TestDeletingTheCRDsDeletesNoNamespace(t *testing.T) {
	t.Parallel()
	c := newCompany(t, h.New(t, 0))
	space := h.Space(c.team, "app")
	space.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	c.Setup(t, space)

	for _, name := range []string{"spaces.banyan.dev", "tenants.banyan.dev"} {
		crd := &metav1.PartialObjectMetadata{
			APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: name,
		}
		h.Must(t, c.Hub.Client.Delete(t.Context(), crd))
		h.Gone(t, c.Hub.Client, crd)
	}
	h.Must(t, errors.Join(isAlive(t, c.Hub, space.Name), isAlive(t, c.Hub, space.Namespace)))
}
