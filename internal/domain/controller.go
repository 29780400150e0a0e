package domain

import "banyan.dev/banyan/internal/hub"

// Setup plugs the concern into the manager.
func Setup(*hub.Hub) {}
