// Package appclaim turns AppClaims into running apps.
package appclaim

import "banyan.dev/banyan/internal/hub"

// Setup plugs the concern into the manager.
func Setup(*hub.Hub) {}
