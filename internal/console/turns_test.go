package console

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnePersonsSlowPlansKeepNobodyElseWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := newTurns()
		take := func(person string, want error) func() {
			t.Helper()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			done, err := turns.take(ctx, person)
			if !errors.Is(err, want) {
				t.Fatalf("%s: got %v, want %v", person, err, want)
			}
			return done
		}

		endSlow, queued := take("slow", nil), make(chan func(), 2*maxTurns)
		for range cap(queued) {
			go func() {
				done, _ := turns.take(t.Context(), "slow")
				queued <- done
			}()
		}
		take("slow", errOwnTurn)
		for i := range maxTurns - 1 {
			take(fmt.Sprint("other ", i), nil)
		}
		take("late", errNoTurn)

		for range cap(queued) {
			endSlow()
			if synctest.Wait(); len(queued) != 1 {
				t.Fatalf("%d of one person's requests have a turn, want 1", len(queued))
			}
			endSlow = <-queued
		}
		endSlow()
		take("late", nil)
	})
}
