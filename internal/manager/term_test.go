package manager

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// lease is a lock in memory, for the manager "me".
type lease struct {
	resourcelock.Interface
	record resourcelock.LeaderElectionRecord
}

func (l *lease) Identity() string { return "me" }

func (l *lease) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &l.record, nil, nil
}

func (l *lease) Update(_ context.Context, record resourcelock.LeaderElectionRecord) error {
	l.record = record
	return nil
}

func TestWritesEndWithTheTerm(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	began := time.Now()
	held := func(by string, since time.Duration) resourcelock.LeaderElectionRecord {
		return resourcelock.LeaderElectionRecord{HolderIdentity: by, RenewTime: metav1.NewTime(began.Add(since))}
	}
	tests := []struct {
		name   string
		leads  bool
		later  time.Duration
		stored resourcelock.LeaderElectionRecord
		over   bool
	}{
		{"it waits for the lease", false, time.Hour, held("other", 0), false},
		{"it has just renewed", true, 20 * time.Second, held("me", 0), false},
		{"a renewal went unanswered", true, 20 * time.Second, held("me", time.Second), false},
		{"it was paused", true, 26 * time.Second, held("me", 0), true},
		{"another has taken a lease that was deleted", true, time.Second, held("other", time.Second), true},
		{"etcd was restored", true, time.Second, held("me", -time.Second), true},
	}
	for _, test := range tests {
		ctx, stop := context.WithCancelCause(t.Context())
		now, lock := began, &lease{}
		term := &term{Interface: lock, lasts: 25 * time.Second, stop: stop, now: func() time.Time { return now }}
		if test.leads {
			_ = term.Update(ctx, held("me", 0))
		}
		now, lock.record = began.Add(test.later), test.stored
		_, _, _ = term.Get(ctx)

		send := func(method string) error {
			request, _ := http.NewRequestWithContext(t.Context(), method, server.URL, nil)
			response, err := term.fence(server.Client().Transport).RoundTrip(request)
			if err != nil {
				return err
			}
			return response.Body.Close()
		}
		for what, err := range map[string]error{"a write": send(http.MethodPost), "a renewal": term.Update(ctx, held("me", test.later)), "the manager": context.Cause(ctx)} {
			if errors.Is(err, errTermOver) != test.over {
				t.Errorf("%s: %s got %v", test.name, what, err)
			}
		}
		if err := send(http.MethodGet); err != nil {
			t.Errorf("%s: a read got %v", test.name, err)
		}
		stop(nil)
	}
}
