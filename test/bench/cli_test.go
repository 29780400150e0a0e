package bench

import (
	"testing"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

// timeCommand times a command that must end with this status, and say this.
func timeCommand(b *testing.B, banyan h.CLI, status int, says string, args ...string) func() time.Duration {
	return func() time.Duration {
		var outcome h.Outcome
		took := h.Timed(func() { outcome = banyan.Exits(status, args...) })
		h.Says(b, outcome.Stdout, says)
		return took
	}
}

// BenchmarkCLI times the commands that read, for callers who see from one tenant to all 2,000, beside an admin's bare
// lists of the same Tenants and indexes.
func BenchmarkCLI(b *testing.B) {
	company := auditedCompany()
	f, team := &h.Fleet{Sandbox: company.store(b)}, company.tenants[1111].Name
	bare := timeListing(b, f.Sandbox.Hub().Client, &v1alpha1.TenantList{}, &v1alpha1.NamespaceIndexList{})
	for _, caller := range []struct {
		name string
		user *h.User
	}{
		{"admin", nil}, {"developer", h.NewUser(b, "developer", "team-1111")},
		{"lead", h.NewUser(b, "lead", "team-11")}, {"auditor", h.NewUser(b, "auditor", "team-0")},
	} {
		for _, args := range [][]string{{"tree"}, {"describe", team}, {"namespaces"}} {
			b.Run(caller.name+"/"+args[0], func(b *testing.B) {
				h.Compare(b, bare, timeCommand(b, f.CLI(b, caller.user), cli.ExitFine, team, args...))
			})
		}
	}
}
