package console

import (
	"context"
	"errors"
	"sync"
)

// maxTurns bounds the manager's memory, since each turn takes some in proportion to the fleet.
const maxTurns = 4

var (
	errOwnTurn = errors.New("an earlier plan or question of yours is still at work; try again in a moment")
	errNoTurn  = errors.New("the console is busy with other people's plans and questions; try again in a moment")
)

// turns lets a few plans and questions about access run at a time, and one of each person's. Most of a turn is spent
// waiting for clusters, so one person's slow ones keep nobody else waiting.
type turns struct {
	running chan struct{}
	// ending holds, for each person who has a turn or is next for one, a channel that is closed when that ends.
	ending sync.Map
}

func newTurns() *turns { return &turns{running: make(chan struct{}, maxTurns)} }

// take waits for a turn until ctx ends.
func (t *turns) take(ctx context.Context, person string) (done func(), _ error) {
	ended := make(chan struct{})
	for {
		earlier, busy := t.ending.LoadOrStore(person, ended)
		if !busy {
			break
		}
		select {
		case <-earlier.(chan struct{}):
		case <-ctx.Done():
			return nil, errOwnTurn
		}
	}
	end := func() {
		t.ending.Delete(person)
		close(ended)
	}
	select {
	case t.running <- struct{}{}:
		return func() { <-t.running; end() }, nil
	case <-ctx.Done():
		end()
		return nil, errNoTurn
	}
}
