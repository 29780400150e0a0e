// Package confine holds pods to their tenant's nodes and allow-lists.
package confine

import "banyan.dev/banyan/internal/hub"

// Setup plugs the concern into the manager.
func Setup(*hub.Hub) {}
