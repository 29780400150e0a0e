// Package budget holds a subtree to one limit across clusters.
package budget

import "banyan.dev/banyan/internal/hub"

// Setup plugs the concern into the manager.
func Setup(*hub.Hub) {}
