// Package bench does the same work through Banyan and through the bare API server in one run, and reports the ratio.
package bench

import (
	"testing"

	"banyan.dev/banyan/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m, 1) }
