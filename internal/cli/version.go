package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/api/v1alpha1"
)

func init() { registerCommand(versionCommand) }

type versionInfo struct {
	Version  string `json:"version"`
	API      string `json:"api"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func versionCommand(s *session) *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:   "version",
		Short: "Show this program's version",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			info := versionInfo{"(devel)", v1alpha1.GroupVersion.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
				info.Version = build.Main.Version
			}
			return output.print(s.Out, info)
		},
	}
	output.addFlag(command)
	return command
}

func (v versionInfo) print(p *page) {
	p.field("Version", v.Version)
	p.field("API", v.API)
	p.field("Go", v.Go)
	p.field("Platform", v.Platform)
}
