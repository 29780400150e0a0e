package budget

import (
	"banyan.dev/banyan/internal/desired"
	"banyan.dev/banyan/internal/tree"
)

// Govern adds this concern's part to a governed namespace.
func Govern(*tree.Tree, *desired.Namespace) {}
