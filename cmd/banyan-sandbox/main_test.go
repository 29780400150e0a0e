package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadStartIsRefusedAndOverwritesNothing(t *testing.T) {
	tests := []struct{ name, file, content, members, refusal string }{
		{"too many members", "notes", "mine", "99", "from 0 to 8 members"},
		{"someone's kubeconfig", "kubeconfig", "mine", "0", "would be overwritten"},
		{"a newer folder", "sandbox.json", `{"format": 2}`, "0", "use a newer banyan-sandbox"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), test.file)
			if err := os.WriteFile(file, []byte(test.content), 0o600); err != nil {
				t.Fatal(err)
			}
			start := command()
			start.SetOut(io.Discard)
			start.SetArgs([]string{"--dir", filepath.Dir(file), "--members", test.members})

			if err := start.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("got %v, want a refusal that says %q", err, test.refusal)
			}
			if content, err := os.ReadFile(file); err != nil || string(content) != test.content {
				t.Errorf("the file now holds %q, %v", content, err)
			}
		})
	}
}
