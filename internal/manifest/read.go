// Package manifest reads the files that users name with -f. Values mean what they mean to
// kubectl, and every document remembers where it was written.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFileBytes is the size of the largest file, or standard input, that is read.
	MaxFileBytes = 64 << 20
	// MaxAliasBytes is how much YAML aliases may add to one file.
	MaxAliasBytes = 8 << 20

	// Stdin is the path that stands for standard input.
	Stdin = "-"
)

// Read returns the documents of files, folders and standard input, in order. A folder gives
// its .yaml, .yml and .json files at any depth, but for hidden ones. A mistake in a file is an *Error.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	var documents []Document
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			documents = append(documents, found...)
		}
	}
	return documents, nil
}

// Parse returns the documents of one stream, which messages call by the given name.
// Empty documents are left out, and a List gives its items.
func Parse(name string, r io.Reader) ([]Document, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(data) > MaxFileBytes {
		return nil, &Error{Position{File: name}, fmt.Errorf("larger than the limit of %d MiB for one file: split it", MaxFileBytes>>20)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Position{File: name}, err}
	}
	return parse(name, text)
}

func readFile(name string, stdin io.Reader) ([]Document, error) {
	if name == Stdin {
		return Parse("<stdin>", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Parse(name, file)
}

// expand returns the files that a path stands for.
func expand(path string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("in %s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = &Error{Position{File: path}, errors.New("the folder has no .yaml, .yml or .json file")}
	}
	return files, err
}
