package manager

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var errTermOver = errors.New("this manager no longer leads")

// A term is one manager's time as the leader. Leader election alone lets a process that was paused go on for a while
// after it wakes, undoing its successor's work from old caches. So each write asks whether the lease is still fresh.
type term struct {
	resourcelock.Interface
	// lasts is how long a renewal is good for. It is less than a successor waits.
	lasts time.Duration
	stop  context.CancelCauseFunc
	now   func() time.Time

	mu sync.Mutex
	// renewed is zero until the term begins.
	renewed time.Time
	// vacant is how long the lease had not been renewed when it was last read before the term.
	vacant time.Duration
	// over says why the term has ended, which is for good.
	over error
}

func (t *term) check() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended.
	now := t.now()
	if age := max(now.Sub(t.renewed), now.Round(0).Sub(t.renewed)); !t.renewed.IsZero() && age > t.lasts {
		t.end(fmt.Sprintf("it last renewed its lease %s ago", age.Round(time.Second)))
	}
	return t.over
}

func (t *term) end(because string) {
	if t.over == nil {
		t.over = fmt.Errorf("%w, because %s", errTermOver, because)
		t.stop(t.over)
	}
}

// vacancy returns how long no manager had led when the term began.
func (t *term) vacancy() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.vacant
}

// Get is called by a leader only when a renewal has failed.
func (t *term) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := t.Interface.Get(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err != nil:
	case t.renewed.IsZero():
		t.vacant = t.now().Sub(record.RenewTime.Time)
	case record.HolderIdentity != t.Identity():
		t.end(fmt.Sprintf("the lease has gone to %q", record.HolderIdentity))
	case record.RenewTime.Time.Before(t.renewed.Truncate(time.Microsecond)):
		t.end("the hub has gone back in time, as after a restore of etcd")
	}
	return record, raw, err
}

func (t *term) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(ctx, record, t.Interface.Create)
}

func (t *term) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return t.renew(ctx, record, t.Interface.Update)
}

func (t *term) renew(ctx context.Context, record resourcelock.LeaderElectionRecord, write func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	if err := t.check(); err != nil {
		return err
	}
	if err := write(ctx, record); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.renewed = record.RenewTime.Time
	return nil
}

// fence wraps a transport, so that it only reads once the term is over.
func (t *term) fence(next http.RoundTripper) http.RoundTripper { return fenced{t, next} }

type fenced struct {
	term *term
	next http.RoundTripper
}

func (f fenced) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		if err := f.term.check(); err != nil {
			return nil, err
		}
	}
	return f.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the connections below.
func (f fenced) WrappedRoundTripper() http.RoundTripper { return f.next }
