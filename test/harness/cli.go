package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"banyan.dev/banyan/internal/cli"
)

// CLI runs the banyan command, in this process, with one kubeconfig.
type CLI struct {
	Kubeconfig string

	tb testing.TB
}

// CLI returns the command as a user runs it, or as the platform admin does if the user is nil.
// The kubeconfig has a context named after each cluster, and the hub's is current.
func (f *Fleet) CLI(tb testing.TB, user *User) CLI {
	tb.Helper()
	if user == nil {
		return NewCLI(tb, f.Kubeconfig())
	}
	kubeconfig, err := f.KubeconfigFor(user.Name, user.Groups...)
	Must(tb, err)
	path := filepath.Join(tb.TempDir(), "kubeconfig")
	Must(tb, os.WriteFile(path, kubeconfig, 0o600))
	return NewCLI(tb, path)
}

// NewCLI returns the command as it runs with this kubeconfig.
func NewCLI(tb testing.TB, kubeconfig string) CLI { return CLI{kubeconfig, tb} }

// Outcome is how one run of the command ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// Run runs the command, however it ends.
func (c CLI) Run(args ...string) Outcome {
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	argv := slices.Concat([]string{"banyan"}, args[:1], []string{"--kubeconfig", c.Kubeconfig}, args[1:])
	status := cli.Run(c.tb.Context(), argv, streams)
	return Outcome{status, stdout.String(), stderr.String()}
}

// OK ends the test unless the command succeeds, and returns its output.
func (c CLI) OK(args ...string) string {
	c.tb.Helper()
	return c.Exits(cli.ExitFine, args...).Stdout
}

// Exits ends the test unless the command ends with this status.
func (c CLI) Exits(status int, args ...string) Outcome {
	c.tb.Helper()
	outcome := c.Run(args...)
	if outcome.Status != status {
		c.tb.Fatalf("banyan %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), outcome.Status, status, outcome.Stdout, outcome.Stderr)
	}
	return outcome
}

// JSON runs the command with -o json, and decodes its output.
func (c CLI) JSON(into any, args ...string) {
	c.tb.Helper()
	Must(c.tb, json.Unmarshal([]byte(c.OK(slices.Concat(args, []string{"-o", "json"})...)), into))
}

// Says fails the test unless a text holds all these parts. A run of spaces in it counts as one, so that a part
// can span a table's columns.
func Says(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	squeezed := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' }), " ")
	for _, part := range parts {
		if !strings.Contains(squeezed, part) {
			tb.Errorf("want %q in:\n%s", part, text)
		}
	}
}
