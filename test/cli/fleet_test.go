package cli

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// It takes west out of the shared fleet, so it is not parallel.
func TestLeaveAndJoin(t *testing.T) {
	c := newCompany(t)
	admin, namespace := c.CLI(t, nil), c.namespace(t, c.payments)
	pod := h.Pod(namespace)
	h.Create(t, c.lead.In(c.West), pod)
	west := &v1alpha1.Cluster{Name: "west"}
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: "west"}

	c.CLI(t, c.chief).Exits(finding, "leave", "west")
	h.Says(t, admin.Exits(finding, "leave", "hub").Stderr, "cannot leave")
	h.Says(t, admin.Exits(finding, "join", "again", "--member-context", "west").Stderr, `already in the fleet as "west"`)
	h.Says(t, admin.Exits(failure, "join", "north").Stderr, "--member-context")
	admin.OK("leave", "west", "--dry-run=server")
	c.Ready(t, west)

	admin.OK("leave", "west")
	h.Gone(t, c.Hub.Client, west)
	h.Gone(t, c.Hub.Client, secret)
	h.Must(t, c.lead.Cannot(c.West, createPods(namespace)))
	h.Must(t, h.Read(t.Context(), c.West.Client, pod))

	h.Says(t, admin.OK("join", "west", "--labels", "env=dev", "--dry-run=server", "-o", "yaml"), "kind: Cluster", "env: dev")
	h.Gone(t, c.Hub.Client, secret)
	admin.OK("join", "west", "--labels", "env=dev")
	h.Must(t, c.lead.Can(c.West, createPods(namespace)))
}

func TestADeadClusterIsLeftOutAndLeavesByForce(t *testing.T) {
	t.Parallel()
	f, tenant, namespace := h.New(t, 1), h.Name("tenant"), h.Name("app")
	admin := f.CLI(t, nil)
	admin.OK("create", "tenant", tenant)
	admin.OK("create", "namespace", namespace)
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: "east"}
	h.Freeze(t, f.East)

	partial := admin.Exits(finding, "kubeconfig", "--request-timeout", "5s")
	h.Says(t, partial.Stderr, "cluster east is left out")
	wantContexts(t, partial.Stdout, "hub", "hub/"+namespace)

	h.Says(t, admin.Exits(finding, "leave", "east", "--timeout", "1s").Stderr, "has yet to leave")
	h.Must(t, h.Read(t.Context(), f.Hub.Client, secret))
	h.Says(t, admin.Exits(0, "leave", "east", "--force", "--timeout", "6s").Stderr, "was not cleaned")
	h.Gone(t, f.Hub.Client, &v1alpha1.Cluster{Name: "east"})
	h.Gone(t, f.Hub.Client, secret)
}

func TestLeaveSparesASecretThatJoinDidNotMake(t *testing.T) {
	f := h.Shared(t)
	cluster := &v1alpha1.Cluster{Name: h.Name("foreign")}
	cluster.Spec.KubeconfigSecretRef = &v1alpha1.SecretKeyReference{Name: cluster.Name}
	secret := &corev1.Secret{Namespace: v1alpha1.SystemNamespace, Name: cluster.Name}
	h.Create(t, f.Hub.Client, cluster, secret)

	f.CLI(t, nil).OK("leave", cluster.Name)
	h.Gone(t, f.Hub.Client, cluster)
	h.Must(t, h.Read(t.Context(), f.Hub.Client, secret))
}

// It stands in for the shared fleet's manager, so it is not parallel.
func TestManagerNeedsOnlyAKubeconfig(t *testing.T) {
	f := h.Shared(t)
	f.Manager.Stop()
	f.KillManager(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	status := make(chan int, 1)
	go func() {
		status <- cli.Run(ctx, []string{"banyan", "manager", "--kubeconfig", f.ManagerKubeconfig()}, genericiooptions.NewTestIOStreamsDiscard())
	}()
	h.Eventually(t, func() error { return f.AwaitWebhook(ctx) })
	f.CLI(t, nil).OK("create", "tenant", h.Name("tenant"))

	stop()
	if got := <-status; got != cli.ExitFine {
		t.Errorf("a manager that is told to stop exits with %d, want 0", got)
	}
}
