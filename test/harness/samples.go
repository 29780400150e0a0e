package harness

import (
	"os"
	"testing"
)

// Samples returns the folder of public manifests, which the tests behind the build tag samples read.
func Samples(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("BANYAN_SAMPLES")
	if dir == "" {
		tb.Fatal("set BANYAN_SAMPLES to the folder of samples")
	}
	return dir
}
