package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/internal/manifest"
)

// files is the value of -f.
type files []string

func (f *files) addFlag(command *cobra.Command, usage string) {
	command.Flags().StringArrayVarP((*[]string)(f), "filename", "f", nil, usage+": a file, a folder or -; may be repeated")
}

// readsStdinOnce refuses a second -, which would be taken for a file with nothing in it.
func readsStdinOnce(flags ...files) error {
	paths := slices.Concat(flags...)
	if first := slices.Index(paths, manifest.Stdin); first >= 0 && slices.Contains(paths[first+1:], manifest.Stdin) {
		return errors.New("standard input can be read only once")
	}
	return nil
}

func (f *files) read(s *session) ([]manifest.Document, error) { return manifest.Read(*f, s.In) }
