package tenancy

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

func isAlive(t *testing.T, cluster *sandbox.Cluster, name string) error {
	t.Helper()
	namespace := namespaceNamed(name)
	if err := h.Read(t.Context(), cluster.Client, namespace); err != nil {
		return err
	}
	if namespace.DeletionTimestamp != nil || len(namespace.OwnerReferences) > 0 {
		return fmt.Errorf("namespace %s in %s is being deleted or has an owner", name, cluster.Name)
	}
	return nil
}

// older returns when an object has reached an age. Timestamps have whole seconds.
func older(t *testing.T, object metav1.Object, age time.Duration) {
	t.Helper()
	h.Eventually(t, func() error {
		if now := time.Since(object.GetCreationTimestamp().Time); now < age {
			return fmt.Errorf("it is only %s old", now)
		}
		return nil
	})
}

func TestReadySpaceIsUsableAtTheFirstTry(t *testing.T) {
	c := parallelCompany(t)
	for range 5 {
		space := c.space(t, "east", "west")
		h.Create(t, c.lead.In(c.East), h.Pod(space.Name))
		h.Create(t, c.lead.In(c.West), h.Pod(space.Name))
		if !slices.Equal(space.Status.Clusters, []string{"east", "west"}) {
			t.Fatalf("the Space reports the clusters %v", space.Status.Clusters)
		}
		h.Gone(t, c.Hub.Client, namespaceNamed(space.Name))
	}
}

func TestDeletionPolicy(t *testing.T) {
	c := parallelCompany(t)
	retained, deleted := h.Space(c.team, "retained", "east", "west"), h.Space(c.team, "deleted", "east", "west")
	deleted.Spec.DeletionPolicy = v1alpha1.DeletionDelete
	again := retained.DeepCopy()
	c.Setup(t, retained, deleted)

	h.Must(t, h.Edit(t.Context(), c.lead.In(c.Hub), deleted, func() { deleted.Spec.Clusters = h.Only("east") }))
	c.Ready(t, deleted)

	h.Must(t, errors.Join(c.lead.In(c.Hub).Delete(t.Context(), retained), c.lead.In(c.Hub).Delete(t.Context(), deleted)))
	h.Gone(t, c.Hub.Client, deleted)
	h.Gone(t, c.East.Client, namespaceNamed(deleted.Name))
	h.Must(t, errors.Join(isAlive(t, c.West, deleted.Name), isAlive(t, c.East, retained.Name), c.lead.Can(c.East, deployIn(retained.Name))))

	h.Gone(t, c.Hub.Client, retained)
	temporary := again.DeepCopy()
	temporary.Spec.TTL = &metav1.Duration{Duration: time.Hour}
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), temporary), "would be deleted when the time is up")
	h.Create(t, c.lead.In(c.Hub), again)
	c.Ready(t, again)
}

func TestTTLIsExtendedAndRunsOut(t *testing.T) {
	c := parallelCompany(t)
	space := h.Space(c.team, "preview", "east")
	space.Spec.TTL = &metav1.Duration{Duration: time.Hour}
	c.Setup(t, space)
	setTTL := func(ttl func() time.Duration) error {
		return h.Edit(t.Context(), c.lead.In(c.Hub), space, func() { space.Spec.TTL.Duration = ttl() })
	}

	h.Must(t, setTTL(func() time.Duration { return 8 * time.Hour }))
	c.Ready(t, space)
	if got := space.Status.ExpiresAt.Sub(space.CreationTimestamp.Time); got != 8*time.Hour {
		t.Errorf("it expires %s after its creation, want 8h", got)
	}
	older(t, space, time.Second)
	h.Refused(t, setTTL(func() time.Duration { return time.Second }), "at once")

	h.Eventually(t, func() error {
		return setTTL(func() time.Duration {
			return time.Since(space.CreationTimestamp.Time).Round(time.Second) + 2*time.Second
		})
	})
	h.Gone(t, c.Hub.Client, space)
	h.Gone(t, c.East.Client, namespaceNamed(space.Name))
}

func TestSpaceNeverTakesOverANamespace(t *testing.T) {
	c := parallelCompany(t)
	outside, direct := h.Namespace(nil, "outside"), h.Namespace(c.team, "direct")
	h.Create(t, c.East.Client, outside, direct)
	for _, name := range []string{outside.Name, direct.Name} {
		space := h.Space(c.team, "")
		space.Name = name
		h.Eventually(t, func() error {
			return h.IsRefusal(c.lead.In(c.Hub).Create(t.Context(), space.DeepCopy(), client.DryRunAll), "already exists in cluster east")
		})
	}
	reserved := h.Space(c.team, "kube")
	h.Refused(t, c.lead.In(c.Hub).Create(t.Context(), reserved), "reserved")
}

func TestLoserOfANameLeavesTheWinnersNamespaceAlone(t *testing.T) {
	c := parallelCompany(t)
	winner, loser := c.space(t, "east"), h.Space(c.other, "", "east")
	loser.Name, loser.Spec.DeletionPolicy = winner.Name, v1alpha1.DeletionDelete
	h.Refused(t, c.rival.In(c.Hub).Create(t.Context(), loser), "is taken")

	// Forcing stores it, as when both pass the door at the same moment.
	loser.Annotations = map[string]string{v1alpha1.ForceAnnotation: "true"}
	h.Create(t, c.Hub.Client, loser)
	c.Reports(t, loser, v1alpha1.ReasonNameTaken, "east")
	h.Must(t, c.rival.Cannot(c.East, readIn(winner.Name)))

	h.Must(t, c.rival.In(c.Hub).Delete(t.Context(), loser))
	h.Gone(t, c.Hub.Client, loser)
	h.Must(t, errors.Join(isAlive(t, c.East, winner.Name), c.lead.Can(c.East, deployIn(winner.Name))))
}

func TestProvisionerIsAdminOfWhatItMade(t *testing.T) {
	c := parallelCompany(t)
	pipelines := h.Name("pipelines")
	first, second := h.NewUser(t, "first", pipelines), h.NewUser(t, "second", pipelines)
	grant, leads := h.Grant(c.team, "provisioner", h.Group(pipelines)), c.space(t, "east")
	c.Setup(t, grant)

	made := h.Space(c.team, "preview", "east")
	again := made.DeepCopy()
	h.Create(t, first.In(c.Hub), made)
	c.Ready(t, made)
	h.Must(t, errors.Join(first.Can(c.East, deployIn(made.Name)), second.Cannot(c.East, readIn(made.Name)), first.Cannot(c.East, readIn(leads.Name))))

	h.Refused(t, second.In(c.Hub).Delete(t.Context(), made), "did not make")
	h.Refused(t, first.In(c.Hub).Delete(t.Context(), leads), "did not make")
	h.Refused(t, h.Edit(t.Context(), first.In(c.Hub), leads, func() { leads.Annotations = made.Annotations }))
	h.Refused(t, first.In(c.Hub).Create(t.Context(), h.Grant(c.team, "view", second.Subject())))
	h.Refused(t, first.In(c.East).Create(t.Context(), h.Namespace(c.team, "direct")))

	h.Must(t, first.In(c.Hub).Delete(t.Context(), made))
	h.Refused(t, second.In(c.Hub).Create(t.Context(), again.DeepCopy()), "never takes one over")
	h.Create(t, first.In(c.Hub), again)
	c.Ready(t, again)
	h.Must(t, first.Can(c.East, deployIn(made.Name)))

	h.Must(t, c.lead.In(c.Hub).Delete(t.Context(), grant))
	h.Eventually(t, func() error { return first.Cannot(c.East, readIn(made.Name)) })
}
