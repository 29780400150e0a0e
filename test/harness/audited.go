package harness

import (
	"testing"

	"banyan.dev/banyan/internal/sandbox"
)

// NewAudited starts a fleet for one benchmark that counts the manager's writes.
func NewAudited(b *testing.B, members int) *Fleet {
	b.Helper()
	fleet, err := start(sandbox.Options{Dir: b.TempDir(), Members: members, Manager: true, Audit: true})
	Must(b, err)
	b.Cleanup(fleet.Stop)
	return fleet
}
