package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	registerInterval = time.Second
	// leaveTimeout bounds one try at leaving, which goes on in the next where it stopped.
	leaveTimeout = 20 * time.Second
)

var resource = v1alpha1.Resource("clusters")

type controller struct {
	hub         *hub.Hub
	hubConfig   *rest.Config
	hubID       string
	credentials *credentials
}

// Setup connects to every Cluster, the hub's own among them.
func Setup(h *hub.Hub, hubConfig *rest.Config, hubID string) {
	c := &controller{hub: h, hubConfig: hubConfig, hubID: hubID}
	c.credentials = &credentials{client: h.Client, changed: c.touch, watches: map[string]*secretWatch{}}
	h.Go(c.registerHub)
	h.OnChange(c.changed)
	h.OnOutcome(func(member *fleet.Member, _ fleet.Task) { c.touch(member.Name) })
	h.Reconcile(c.reconcile)
	h.Webhook.Validate(resource, c.review)
}

func (c *controller) touch(cluster string) {
	c.hub.Touch[*v1alpha1.Cluster](client.ObjectKey{Name: cluster})
}

// registerHub makes the hub's Cluster whenever the tree has none.
func (c *controller) registerHub(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if c.hub.Read(func(t *tree.Tree) bool { return t.Cluster(v1alpha1.HubCluster) != nil }) {
			return
		}
		cluster := &v1alpha1.Cluster{Name: v1alpha1.HubCluster}
		if err := c.hub.Client.Create(ctx, cluster); client.IgnoreAlreadyExists(err) != nil {
			log.FromContext(ctx).Error(err, "Registering the hub failed")
		}
	}, registerInterval)
	return nil
}

func (c *controller) changed(change *hub.Change, before, after *v1alpha1.Cluster) {
	name := cmp.Or(after, before).Name
	if after == nil || (before != nil && before.UID != after.UID) {
		c.hub.Fleet.Disconnect(name)
		c.credentials.forget(name)
	} else if member, _ := c.hub.Fleet.Member(name); member != nil {
		change.Cluster(member)
	}
	change.TouchAll()
}

func (c *controller) reconcile(ctx context.Context, pass *hub.Pass, cluster *v1alpha1.Cluster) error {
	target, secret, err := c.target(ctx, cluster)
	if err != nil {
		return err
	}
	// Under the tree's lock, so that a Cluster that has just been removed is not connected again.
	c.hub.Read(func(t *tree.Tree) bool {
		known := t.Cluster(cluster.Name) != nil
		if known {
			c.hub.Fleet.Connect(ctx, cluster.Name, target)
		}
		return known
	})
	member, health := c.hub.Fleet.Member(cluster.Name)

	if cluster.DeletionTimestamp != nil {
		return c.leave(ctx, pass, cluster, secret)
	}
	metav1.SetMetaDataLabel(&cluster.ObjectMeta, v1alpha1.ClusterLabel, cluster.Name)
	if cluster.Name != v1alpha1.HubCluster {
		controllerutil.AddFinalizer(cluster, v1alpha1.Finalizer)
	}

	verdict := hub.Verdict(health)
	if health.Connected() {
		cluster.Status.ID, cluster.Status.Version, cluster.Status.Server = member.ID, member.Version, cmp.Or(cluster.Spec.Server, member.Config.Host)
		verdict = pass.Progress([]string{cluster.Name}, func(_ *tree.Tree, member *fleet.Member) []fleet.Task { return member.Unsettled() })
	} else if !health.Connecting() {
		verdict.Message = fmt.Sprintf("cannot use cluster %s: %s", cluster.Name, health.Message)
	}
	pass.SetReady(cluster, verdict)
	return nil
}

// target also returns the Secret that it comes from, if there is one.
func (c *controller) target(ctx context.Context, cluster *v1alpha1.Cluster) (fleet.Target, *corev1.Secret, error) {
	ref := cluster.Spec.KubeconfigSecretRef
	if ref == nil {
		return fleet.Target{Config: c.hubConfig, Claim: func(string) error { return nil }}, nil, nil
	}
	secret, err := c.credentials.secret(ctx, cluster.Name, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
	if err != nil {
		return fleet.Target{}, nil, err
	}
	if secret == nil {
		return unusable(fmt.Errorf("there is no Secret %s/%s", ref.Namespace, ref.Name)), nil, nil
	}
	config, err := configFrom(cluster.Spec, secret)
	if err != nil {
		return unusable(err), secret, nil
	}
	config.UserAgent = c.hubConfig.UserAgent
	name := cluster.Name
	return fleet.Target{
		Config:   config,
		Revision: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, secret.Data, ref.Key, cluster.Spec.Server))),
		Claim:    func(id string) error { return c.claim(name, id) },
	}, secret, nil
}

func unusable(err error) fleet.Target {
	return fleet.Target{Problem: fleet.Health{Reason: v1alpha1.ReasonKubeconfigInvalid, Message: err.Error()}, Revision: err.Error()}
}

// claim refuses an identity that the hub or another Cluster has, since two would undo each other's work.
func (c *controller) claim(name, id string) error {
	if id == c.hubID {
		return fmt.Errorf("it is the same cluster as %q", v1alpha1.HubCluster)
	}
	return c.hub.Read(func(t *tree.Tree) error {
		if own := t.Cluster(name); own != nil && own.Status.ID == id {
			return nil
		}
		for other := range t.In[*v1alpha1.Cluster]("") {
			if other.Status.ID == id {
				return fmt.Errorf("it is the same cluster as %q", other.Name)
			}
		}
		return nil
	})
}

// leave takes Banyan's people and policies out of a cluster. Namespaces keep their limits and workloads.
func (c *controller) leave(ctx context.Context, pass *hub.Pass, cluster *v1alpha1.Cluster, secret *corev1.Secret) error {
	if !controllerutil.ContainsFinalizer(cluster, v1alpha1.Finalizer) {
		return nil
	}
	deliberate, err := c.hub.Deliberate(ctx, resource, cluster)
	if err != nil {
		return err
	}
	// A Cluster that never connected has put nothing anywhere.
	member, health := c.hub.Fleet.Member(cluster.Name)
	if !deliberate || (member == nil && cluster.Status.ID == "" && !health.Connecting()) {
		controllerutil.RemoveFinalizer(cluster, v1alpha1.Finalizer)
		return nil
	}
	if !health.Connected() {
		if !health.Connecting() {
			health.Message = fmt.Sprintf("cannot clean up cluster %s: %s; if it is gone for good, run `banyan leave %[1]s --force`", cluster.Name, health.Message)
		}
		pass.SetReady(cluster, hub.Verdict(health))
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	if err := member.Retire(ctx); err != nil {
		return err
	}
	if err := Revoke(ctx, member.Client, secret); err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(cluster, v1alpha1.Finalizer)
	return nil
}
