package cli

import (
	"github.com/spf13/cobra"

	"banyan.dev/banyan/internal/manifest"
)

// files is the value of -f.
type files []string

func (f *files) addFlag(command *cobra.Command, usage string) {
	command.Flags().StringArrayVarP((*[]string)(f), "filename", "f", nil, usage+": a file, a folder or -; may be repeated")
}

func (f *files) read(s *session) ([]manifest.Document, error) { return manifest.Read(*f, s.In) }
