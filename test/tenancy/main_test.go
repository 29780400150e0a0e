// Package tenancy tests the tree, access, namespaces and clusters on real API servers, as the users concerned.
package tenancy

import (
	"testing"

	"banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, 2) }
