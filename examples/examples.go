// Package examples holds manifests to learn from. banyan-sandbox loads those in demo.
package examples

import "embed"

// Demo is the demo company. The AppClaims in demo/apps go to the members, and the rest to the hub.
//
//go:embed demo/*.yaml demo/apps/*.yaml
var Demo embed.FS
