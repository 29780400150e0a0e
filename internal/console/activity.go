package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/prose"
)

const (
	// A tenant's activity is that of its home and of this many namespaces.
	namespacesRead = 8
	eventsRead     = 500
	eventsShown    = 6
	refusalsKept   = 256
	// maxMessage keeps what anyone can write in an event from filling a page.
	maxMessage = 400
)

// weight orders happenings by how much a person wants to know of them.
type weight int

const (
	routine weight = iota
	warning
	refused
)

// happening is an event, or a refusal in the console.
type happening struct {
	At                   time.Time
	What, Where, Message string
	// Alike counts the older ones of the same kind, which it stands for.
	Alike int

	weight weight
}

// Tone is empty for a routine one.
func (h happening) Tone() sight.Tone {
	return map[weight]sight.Tone{warning: sight.Warn, refused: sight.Bad}[h.weight]
}

// refusalLog remembers the last changes that were refused in the console. An API server keeps no record of those.
type refusalLog struct {
	mu      sync.Mutex
	entries []refusal
}

type refusal struct {
	happening

	person, tenant string
}

func (l *refusalLog) add(person, tenant, action string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := refusal{happening{At: time.Now(), What: "Refused: " + action, Where: person, Message: clip(form.Reason(err.Error())), weight: refused}, person, tenant}
	l.entries = append(l.entries[max(0, len(l.entries)-refusalsKept+1):], entry)
}

// of shows a refusal only to whoever met it and to platform admins, since it may tell of what others cannot see.
func (l *refusalLog) of(tenant string, reader signin.Rights) (found []happening) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.entries {
		if entry.tenant == tenant && (entry.person == reader.Name || reader.Admin) {
			found = append(found, entry.happening)
		}
	}
	return found
}

func clip(message string) string { return fmt.Sprintf("%.*s", maxMessage, message) }

func readEvents(ctx context.Context, c client.Client, cluster, namespace string) ([]happening, error) {
	var events corev1.EventList
	err := c.List(ctx, &events, client.InNamespace(namespace), client.Limit(eventsRead))
	found := make([]happening, len(events.Items))
	for i, event := range events.Items {
		found[i] = happening{
			At:   cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.CreationTimestamp.Time),
			What: clip(sight.Spaced(event.Reason)), Where: cluster + "/" + namespace, Message: clip(event.Message),
		}
		if event.Reason == "FailedCreate" {
			found[i].weight = refused
		} else if event.Type == corev1.EventTypeWarning {
			found[i].weight = warning
		}
	}
	return found, err
}

// latest returns the newest of each kind, refusals first, so that routine events crowd nothing out.
func latest(all []happening) (shown []happening) {
	slices.SortFunc(all, func(a, b happening) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), b.At.Compare(a.At), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Where, b.Where))
	})
	for _, h := range all {
		if i := slices.IndexFunc(shown, func(s happening) bool { return s.What == h.What && (h.weight != refused || s.Where == h.Where) }); i >= 0 {
			shown[i].Alike++
		} else if len(shown) < eventsShown {
			shown = append(shown, h)
		}
	}
	return shown
}

type activityData struct {
	Happenings []happening
	// Notes say what was not read.
	Notes []string
}

// tenantActivity is a part of the tenant's page that loads by itself, since it waits for clusters.
func tenantActivity(r *request) (*web.Page, error) {
	tenant := r.PathValue("tenant")
	type place struct{ cluster, namespace string }
	var data activityData
	spared := sets.New[string]()
	places := r.look(func(s sight.Sight) []place {
		if !s.Sees(tenant) {
			return nil
		}
		places := []place{{v1alpha1.HubCluster, v1alpha1.HomeOf(tenant)}}
		// A team may run its own cluster, and nobody who opens a tenant's page has chosen to hand them a token.
		outranked := s.Outranked()
		for namespace := range s.Below(tenant) {
			for _, in := range namespace.Places {
				if r.person.ShowsToken() && slices.Contains(outranked, in.Cluster) {
					spared.Insert(in.Cluster)
					continue
				}
				if len(places) > namespacesRead {
					data.Notes = []string{fmt.Sprintf("These are from %d of its namespaces. Each namespace's page has its own.", namespacesRead)}
					return places
				}
				places = append(places, place{in.Cluster, namespace.Name})
			}
		}
		return places
	})
	if places == nil {
		return nil, notFound("tenant")
	}

	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	found, failures := make([][]happening, len(places)), make([]error, len(places))
	var reading sync.WaitGroup
	for i, at := range places {
		reading.Go(func() {
			var c client.Client
			if c, failures[i] = r.client(at.cluster, nil); failures[i] == nil {
				found[i], failures[i] = readEvents(ctx, c, at.cluster, at.namespace)
			}
		})
	}
	reading.Wait()
	unread := sets.New[string]()
	for i, err := range failures {
		if err != nil && !apierrors.IsForbidden(err) {
			unread.Insert(places[i].cluster)
		}
	}
	if len(unread) > 0 {
		data.Notes = append(data.Notes, "The events of "+prose.Named("cluster", sets.List(unread))+" could not be read.")
	}
	if len(spared) > 0 {
		data.Notes = append(data.Notes, "This page does not send your token to the dedicated "+prose.Named("cluster", sets.List(spared))+". Each namespace's page does, and has its events.")
	}
	data.Happenings = latest(slices.Concat(append(found, r.refusals.of(tenant, r.person.Rights))...))
	return &web.Page{Template: "activity", Title: "Activity of " + tenant, Section: "tree", Refresh: 2 * refreshFromCluster, Data: data}, nil
}
