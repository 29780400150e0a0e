package examples

import "embed"

// DemoApps are the demo company's AppClaims. They go to the members, where its namespaces are.
//
//go:embed demo/apps/*.yaml
var DemoApps embed.FS
