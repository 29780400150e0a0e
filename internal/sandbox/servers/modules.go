//go:build modules

package servers

// k8s.io/kubernetes requires these modules at v0.0.0. Importing them keeps `go mod tidy` from dropping
// the real versions, without which `go list -m all` fails.
import (
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
