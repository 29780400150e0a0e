// Package image writes container images that have no base, with no daemon and no network.
package image

import (
	"archive/tar"
	"bytes"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// File belongs to root, and has no date: the same files give the same image.
type File struct {
	Path string
	Mode int64
	Data []byte
}

// New returns a Linux image of one layer.
func New(architecture string, config v1.Config, files ...File) (v1.Image, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range files {
		if err := writer.WriteHeader(&tar.Header{Name: file.Path, Mode: file.Mode, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.Data); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// Save writes an image under these tags, in the form of `docker save`.
func Save(image v1.Image, path string, tags ...string) error {
	tagged := map[name.Tag]v1.Image{}
	for _, tag := range tags {
		parsed, err := name.NewTag(tag)
		if err != nil {
			return err
		}
		tagged[parsed] = image
	}
	return tarball.MultiWriteToFile(path, tagged)
}
