package signin

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	// signOutsField lies beside the key, in its Secret.
	signOutsField = "signed-out"
	maxSignOuts   = 2000
)

// signOuts gives, for each session that was signed out, when it would have expired.
type signOuts map[string]time.Time

// prune forgets the sessions that have expired and, past maxSignOuts, those that soon will.
func (s signOuts) prune(now time.Time) {
	ids := slices.SortedFunc(maps.Keys(s), func(a, b string) int { return s[b].Compare(s[a]) })
	for i, id := range ids {
		if i >= maxSignOuts || s[id].Before(now) {
			delete(s, id)
		}
	}
}

// end has this replica refuse the request's session.
func (g *Gate) end(r *http.Request) (s session, found bool) {
	if found = g.Jar.Get(r, sessionCookie, &s); found {
		g.ended.Set(s.ID, nil, time.Until(s.Expires))
	}
	return s, found
}

// SignOut ends the request's session, also for the replicas that lead after this one.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) {
	g.Jar.Drop(w, r, sessionCookie)
	if s, found := g.end(r); found {
		// People close the tab as they sign out.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), providerTimeout)
		defer cancel()
		if err := g.storeSignOut(ctx, s); err != nil {
			log.FromContext(ctx).Error(err, "The next leader will not know of a session that was signed out")
		}
	}
}

func (g *Gate) storeSignOut(ctx context.Context, s session) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		secret, ended, err := g.readSignOuts(ctx)
		if err != nil {
			return err
		}
		ended[s.ID] = s.Expires
		ended.prune(time.Now())
		text, err := json.Marshal(ended)
		if err != nil {
			return err
		}
		secret.StringData = map[string]string{signOutsField: string(text)}
		return g.manager.Update(ctx, secret)
	})
}

// RecallSignOuts learns what earlier leaders have stored. A replica does so before it serves anyone.
func (g *Gate) RecallSignOuts(ctx context.Context) error {
	_, ended, err := g.readSignOuts(ctx)
	for id, expires := range ended {
		g.ended.Set(id, nil, time.Until(expires))
	}
	return client.IgnoreNotFound(err)
}

func (g *Gate) readSignOuts(ctx context.Context) (*corev1.Secret, signOuts, error) {
	secret, ended := &corev1.Secret{}, signOuts{}
	err := g.manager.Get(ctx, client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: keySecret}, secret)
	if text := secret.Data[signOutsField]; err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &ended)
	}
	return secret, ended, err
}
