// Package share copies a home's shared objects to its subtree.
package share

import "banyan.dev/banyan/internal/hub"

// Setup plugs the concern into the manager.
func Setup(*hub.Hub) {}
