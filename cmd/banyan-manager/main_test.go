package main

import (
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestWhatOnlyBanyanDoesIsRefusedByName(t *testing.T) {
	for args, want := range map[string]string{
		"manager --log-json --console-address=:8443": "has no console; run `banyan manager`",
		"tree":                         `has no command "tree"`,
		"--webhook-port=9443":          "unknown flag: --webhook-port",
		"manager --kubeconfig=missing": "missing: no such file",
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", args, want, err)
		}
	}
}

// Kubernetes' own admission and RBAC would triple the program, and with it the manager's resident memory.
func TestItLinksNoneOfKubernetesItself(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.Lines(string(packages)) {
		if strings.HasPrefix(name, "k8s.io/kubernetes/") {
			t.Fatalf("it links %s", name)
		}
	}
}
