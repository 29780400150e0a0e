package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// staticProgram is Go's own formatter, which is built without cgo.
func staticProgram(t *testing.T) string {
	return filepath.Join(strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()))), "bin", "gofmt")
}

func TestAnImageHoldsTheProgramAndTheRootsAndIsReproducible(t *testing.T) {
	program, first, second := staticProgram(t), filepath.Join(t.TempDir(), "1.tar"), filepath.Join(t.TempDir(), "2.tar")
	for _, archive := range []string{first, second} {
		if err := pack(program, archive, []string{"registry.example.com/banyan:1"}); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(must(os.ReadFile(first)), must(os.ReadFile(second))) {
		t.Error("the same program gave two images")
	}

	image := must(tarball.ImageFromPath(first, nil))
	if config := must(image.ConfigFile()); config.Config.User != "65532:65532" || config.Architecture != runtime.GOARCH {
		t.Errorf("it runs as %s on %s", config.Config.User, config.Architecture)
	}
	layers := mutate.Extract(image)
	defer layers.Close()
	files := tar.NewReader(layers)
	if header := must(files.Next()); header.Name != "banyan" || !bytes.Equal(must(io.ReadAll(files)), must(os.ReadFile(program))) {
		t.Errorf("%s is not the program", header.Name)
	}
	if header := must(files.Next()); !x509.NewCertPool().AppendCertsFromPEM(must(io.ReadAll(files))) {
		t.Errorf("%s has no certificate", header.Name)
	}
}

func TestWhatCouldNotRunIsRefused(t *testing.T) {
	for _, test := range []struct{ program, tag, want string }{
		{"main.go", "banyan:1", "no program for Linux"},
		{"/bin/ls", "banyan:1", "which the image lacks"},
		{staticProgram(t), "Banyan!", "repository can only contain"},
	} {
		if err := pack(test.program, filepath.Join(t.TempDir(), "image.tar"), []string{test.tag}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s as %s: want %q, got %v", test.program, test.tag, test.want, err)
		}
	}
}
