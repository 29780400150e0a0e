// Command image packs a static build of banyan into the image that the Helm chart runs.
//
//	go run ./tools/image PROGRAM ARCHIVE TAG...
package main

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"encoding/pem"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"

	"banyan.dev/banyan/internal/image"
)

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: go run ./tools/image PROGRAM ARCHIVE TAG...")
		os.Exit(2)
	}
	if err := pack(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func pack(path, archive string, tags []string) error {
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	architecture, err := architectureOf(program)
	if err != nil {
		return fmt.Errorf("%s: %w; build it with CGO_ENABLED=0 GOOS=linux", path, err)
	}
	// The user is a number, by which a kubelet can tell that it is not root.
	packed, err := image.New(architecture, v1.Config{Entrypoint: []string{"/banyan"}, User: "65532:65532"},
		image.File{Path: "banyan", Mode: 0o555, Data: program},
		image.File{Path: "etc/ssl/certs/ca-certificates.crt", Mode: 0o444, Data: publicRoots()})
	if err != nil {
		return err
	}
	return image.Save(packed, archive, tags...)
}

// architectureOf refuses a program that could not start in an image with nothing else in it.
func architectureOf(program []byte) (string, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", fmt.Errorf("this is no program for Linux: %w", err)
	}
	if libraries, err := file.ImportedLibraries(); err != nil {
		return "", err
	} else if len(libraries) > 0 {
		return "", fmt.Errorf("it needs %s, which the image lacks", libraries[0])
	}
	build, err := buildinfo.Read(bytes.NewReader(program))
	if err != nil {
		return "", err
	}
	return build.Settings[slices.IndexFunc(build.Settings, func(s debug.BuildSetting) bool { return s.Key == "GOARCH" })].Value, nil
}

// publicRoots are Mozilla's, for members and identity providers with public certificates. This machine's may be anyone's.
func publicRoots() (roots []byte) {
	for root := range bundle.Roots() {
		// A file cannot say that a root is trusted only in part.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
