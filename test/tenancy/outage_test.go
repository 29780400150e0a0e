package tenancy

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

// deploy returns when a user's Deployment is available.
func deploy(t *testing.T, c client.Client, namespace string) *appsv1.Deployment {
	t.Helper()
	labels := map[string]string{"app": h.Name("app")}
	deployment := &appsv1.Deployment{
		Namespace: namespace, Name: labels["app"],
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: h.Pod(namespace).Spec},
		},
	}
	h.Create(t, c, deployment)
	h.Eventually(t, func() error { return isAvailable(t, c, deployment) })
	return deployment
}

func isAvailable(t *testing.T, c client.Client, deployment *appsv1.Deployment) error {
	t.Helper()
	if err := h.Read(t.Context(), c, deployment); err != nil || deployment.Status.AvailableReplicas == 1 {
		return err
	}
	return fmt.Errorf("the Deployment is not available: %v", deployment.Status)
}

func TestWithTheManagerKilled(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	space, doomed := c.space(t), h.Grant(c.team, "view", c.rival.Subject())
	doomed.Spec.Namespaces = []string{"elsewhere"}
	c.Setup(t, doomed)
	restart := c.KillManager(t)

	pending := h.Namespace(nil, "pending")
	for _, cluster := range c.Clusters {
		deploy(t, c.lead.In(cluster), space.Name)
		h.Refused(t, c.rival.In(cluster).Create(t.Context(), h.Pod(space.Name)))
		h.Refused(t, c.rival.In(cluster).Create(t.Context(), h.Namespace(c.team, "crossing")), "may not create")
		own := namespaceNamed(space.Name)
		h.Refused(t, h.Edit(t.Context(), c.lead.In(cluster), own, func() { own.Labels[v1alpha1.TenantLabel] = c.other.Name }), v1alpha1.TenantLabel)
		h.Refused(t, c.lead.In(cluster).Delete(t.Context(), ownerBinding(space.Name)), "is Banyan's")

		unrelated := h.Namespace(nil, "unrelated")
		h.Create(t, cluster.Client, unrelated)
		deploy(t, cluster.Client, unrelated.Name)
	}

	h.Create(t, c.lead.In(c.East), pending)
	h.Eventually(t, func() error { return h.IsRefusal(c.East.Client.Create(t.Context(), h.Pod(pending.Name)), "is closed") })
	if err := c.lead.In(c.Hub).Create(t.Context(), h.Grant(c.team, "view", c.rival.Subject())); !apierrors.IsInternalError(err) {
		t.Errorf("granting with no manager: %v, want the webhook's failure", err)
	}
	h.Must(t, c.Hub.Client.Delete(t.Context(), doomed))

	restart()
	h.Eventually(t, func() error { return c.lead.In(c.East).Create(t.Context(), h.Pod(pending.Name)) })
	h.Eventually(t, func() error {
		return c.rival.Cannot(c.Hub, h.Right{Verb: "get", Resource: "tenants.banyan.dev", Name: c.team.Name})
	})
}

func TestAdminRepairsWhatAnOutageLeftInvalid(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	space := c.space(t, "east")
	restart := c.KillManager(t)
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.root, func() {
		c.root.Annotations, c.root.Spec.Parent = map[string]string{v1alpha1.ForceAnnotation: "true"}, c.team.Name
	}))
	restart()
	c.Reports(t, c.team, v1alpha1.ReasonInvalid, "cycle")
	h.Eventually(t, func() error { return c.lead.Cannot(c.East, readIn(space.Name)) })

	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.root, func() { c.root.Annotations = nil }))
	h.Must(t, c.Hub.Client.Delete(t.Context(), c.other))
	h.Must(t, h.Edit(t.Context(), c.Hub.Client, c.root, func() { c.root.Spec.Parent = "" }))
	c.Ready(t, c.team, space)
	h.Must(t, errors.Join(isAlive(t, c.East, space.Name), c.lead.Can(c.East, readIn(space.Name))))
}

func TestRestartOnASettledFleetWritesNothing(t *testing.T) {
	t.Parallel()
	c := newCompany(t, h.New(t, 1))
	// Each child sorts before its parent, so it is loaded first.
	child := h.Tenant("a-child", c.team)
	role, temporary := roleFor("reader", "widgets"), h.Space(child, "temporary")
	temporary.Spec.TTL = &metav1.Duration{Duration: time.Hour}
	c.Setup(t, child, role, h.Grant(child, role.Name, h.Group("readers")), temporary, h.Space(c.team, "app"))
	waiting := h.Tenant("waiting", h.Tenant("absent", nil))
	h.Create(t, c.Hub.Client, waiting)
	c.Reports(t, waiting, v1alpha1.ReasonParentMissing)
	c.Settle(t)

	writes := c.RecordWrites(t)
	c.KillManager(t)()
	c.Settle(t)
	if got := writes(); len(got) > 0 {
		t.Errorf("the restart wrote %v", got)
	}

	c.Setup(t, h.Grant(child, "view", h.Group("viewers")))
	if got := writes(); !slices.ContainsFunc(got, func(w h.Write) bool { return w.Cluster == "east" && w.Resource == "rolebindings" }) {
		t.Errorf("the audit log misses a change: %v", got)
	}
}

func TestChangeCostsWritesInProportionToWhatItAffects(t *testing.T) {
	c := newCompany(t, h.Shared(t))
	small := c.space(t, "east")
	for range 10 {
		c.Setup(t, h.Space(c.other, "bystander", "east"))
	}
	c.Settle(t)

	writes := c.RecordWrites(t)
	c.Setup(t, h.Grant(c.team, "view", h.Group("viewers")))
	c.Settle(t)
	want := h.Write{Cluster: "east", Verb: "create", Resource: "rolebindings", Namespace: small.Name, Name: "banyan:view"}
	inMembers := slices.DeleteFunc(writes(), func(w h.Write) bool { return w.Cluster == v1alpha1.HubCluster || w.Name == "banyan-revision" })
	if !slices.Equal(inMembers, []h.Write{want}) {
		t.Errorf("the members got %v, want %v", inMembers, want)
	}
}
