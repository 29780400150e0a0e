// Package examples holds manifests to learn from. banyan-sandbox loads those in demo.
package examples

import "embed"

// Demo is the demo company.
//
//go:embed demo/*.yaml
var Demo embed.FS
