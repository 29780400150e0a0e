package live

import (
	"context"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/view"
)

// patience is how long a member has for its first answer. One that is down then costs a plan no more.
const patience = 5 * time.Second

// members connects to each cluster once, when it is first needed.
type members struct {
	hub *Hub
	ctx context.Context

	mu        sync.Mutex
	endpoints sync.Map
	known     map[string]func() (client.Client, error)
}

func (m *members) connect(cluster string) (client.Client, error) {
	if cluster == v1alpha1.HubCluster {
		return m.hub.login.Hub, nil
	}
	m.mu.Lock()
	if m.known[cluster] == nil {
		m.known[cluster] = sync.OnceValues(func() (client.Client, error) { return m.dial(cluster) })
	}
	connect := m.known[cluster]
	m.mu.Unlock()
	return connect()
}

func (m *members) dial(cluster string) (client.Client, error) {
	stored, _ := m.endpoints.Load(cluster)
	endpoint, _ := stored.(*v1alpha1.Endpoint)
	config, err := m.hub.login.ConfigFor(m.ctx, m.hub.self, cluster, endpoint)
	if err != nil {
		return nil, err
	}
	c, err := view.Connect(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(m.ctx, patience)
	defer cancel()
	_, err = audit.Login{Hub: c}.Self(ctx)
	return c, err
}
