package cluster

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
)

// credentials watches the one Secret that each Cluster names, and no other.
type credentials struct {
	client  client.WithWatch
	changed func(cluster string)

	mu      sync.Mutex
	watches map[string]*secretWatch
}

type secretWatch struct {
	key    client.ObjectKey
	mirror *fleet.Mirror[*corev1.Secret, struct{}]
	stop   context.CancelFunc
}

// secret returns a cluster's Secret, or nil if there is none, and watches it from then until ctx ends.
func (c *credentials) secret(ctx context.Context, cluster string, key client.ObjectKey) (*corev1.Secret, error) {
	c.mu.Lock()
	watch := c.watches[cluster]
	c.mu.Unlock()

	if watch == nil || watch.key != key {
		c.forget(cluster)
		ctx, stop := context.WithCancel(ctx)
		watch = &secretWatch{key: key, stop: stop, mirror: &fleet.Mirror[*corev1.Secret, struct{}]{
			Object:    &corev1.Secret{},
			Namespace: key.Namespace,
			Fields:    fields.OneTermEqualSelector("metadata.name", key.Name).String(),
			Trim:      func(object client.Object) *corev1.Secret { return object.(*corev1.Secret) },
			Changed:   func(fleet.Event[*corev1.Secret]) { c.changed(cluster) },
		}}
		if err := watch.mirror.Start(ctx, c.client); err != nil {
			stop()
			return nil, err
		}
		c.mu.Lock()
		c.watches[cluster] = watch
		c.mu.Unlock()
	}
	secret, _ := watch.mirror.Get(key)
	return secret, nil
}

func (c *credentials) forget(cluster string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if watch := c.watches[cluster]; watch != nil {
		watch.stop()
		delete(c.watches, cluster)
	}
}
