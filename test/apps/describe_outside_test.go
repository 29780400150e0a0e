package apps

import (
	"testing"

	"banyan.dev/banyan/internal/cli"
	h "banyan.dev/banyan/test/harness"
)

func TestDescribeReadsClaimsOutsideTheTree(t *testing.T) {
	t.Parallel()
	f, namespace := h.Shared(t), h.Namespace(nil, "outside")
	h.Create(t, f.East.Client, namespace)
	h.Eventually(t, func() error { return f.East.Client.Create(t.Context(), newClaim(namespace.Name)) })

	h.Says(t, f.CLI(t, nil).OK("describe", "namespace", namespace.Name, "--context", "east"), "v1 1 none")
	f.CLI(t, nil).Exits(cli.ExitFinding, "describe", "namespace", namespace.Name)
}
