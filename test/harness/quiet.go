package harness

import "testing"

// RestartWritesNothing restarts the manager on a settled fleet, and fails for each write that this causes.
func (f *Fleet) RestartWritesNothing(tb testing.TB) {
	tb.Helper()
	f.Settle(tb)
	writes := f.RecordWrites(tb)
	f.KillManager(tb)()
	f.Settle(tb)
	for _, write := range writes() {
		tb.Errorf("a restart wrote: %s", write)
	}
}
