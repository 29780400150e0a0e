package routing

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/fleet"
)

type sourceKind int

const (
	serviceSource sourceKind = iota
	secretSource
	routeSource
)

// A source is an object that a task reads, whether or not it exists.
type source struct {
	kind sourceKind
	key  client.ObjectKey
}

// readers remembers what each task read in its last run, so that a change runs those tasks and no others.
type readers struct {
	mu      sync.Mutex
	tasks   map[source]sets.Set[fleet.Task]
	sources map[fleet.Task][]source
}

// add comes before the reading, so that no change falls between the two.
func (r *readers) add(task fleet.Task, read source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks == nil {
		r.tasks, r.sources = map[source]sets.Set[fleet.Task]{}, map[fleet.Task][]source{}
	}
	if r.tasks[read] == nil {
		r.tasks[read] = sets.New[fleet.Task]()
	}
	r.tasks[read].Insert(task)
	r.sources[task] = append(r.sources[task], read)
}

func (r *readers) forget(task fleet.Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, read := range r.sources[task] {
		if r.tasks[read].Delete(task).Len() == 0 {
			delete(r.tasks, read)
		}
	}
	delete(r.sources, task)
}

func (r *readers) of(changed source) []fleet.Task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tasks[changed].UnsortedList()
}

// serviceAt stands for all the Services that share a backend name.
func serviceAt(key client.ObjectKey) source {
	return source{serviceSource, client.ObjectKey{Name: backendName(key)}}
}

func (r *router) readService(task fleet.Task, key client.ObjectKey) *Service {
	r.readers.add(task, serviceAt(key))
	return serviceAmong(key, r.services.In(backendName(key)), r.incumbents)
}

// readSecret returns nil for a Secret that does not exist, or that no Secret could be.
func (r *router) readSecret(ctx context.Context, task fleet.Task, key client.ObjectKey) (*corev1.Secret, error) {
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, nil
	}
	r.readers.add(task, source{secretSource, key})
	secret := &corev1.Secret{}
	if err := r.member.Client.Get(ctx, key, secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}
