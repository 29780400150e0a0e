package sandbox

import (
	"slices"

	"banyan.dev/banyan/internal/sandbox/child"
)

// ControllerManager returns the process that runs Kubernetes' own controllers.
func (c *Cluster) ControllerManager() *child.Process {
	return c.processes[slices.IndexFunc(c.processes, func(p *child.Process) bool { return p.Role == child.ControllerManager })]
}
