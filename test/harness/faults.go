package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"banyan.dev/banyan/internal/sandbox"
)

// KillManager ends the manager with SIGKILL. It is started again when the test ends, or by the function returned,
// which returns when the manager answers.
func (f *Fleet) KillManager(tb testing.TB) (restart func()) {
	tb.Helper()
	f.Manager.Kill()
	start := sync.OnceValue(func() error {
		if err := f.StartManager(); err != nil {
			return err
		}
		return f.AwaitWebhook(context.Background())
	})
	restart = func() { Must(tb, start()) }
	tb.Cleanup(restart)
	return restart
}

// Freeze stops a cluster's API server from answering, until the test ends or the function returned is called.
func Freeze(tb testing.TB, cluster *sandbox.Cluster) (thaw func()) {
	tb.Helper()
	server := cluster.APIServer()
	Must(tb, server.Signal(syscall.SIGSTOP))
	thaw = sync.OnceFunc(func() { Must(tb, server.Signal(syscall.SIGCONT)) })
	tb.Cleanup(thaw)
	return thaw
}

// Write is one request by which the manager changed, or tried to change, a cluster.
type Write struct{ Cluster, Verb, Resource, Subresource, Namespace, Name string }

func (w Write) String() string {
	return fmt.Sprintf("%s: %s %s/%s %s/%s", w.Cluster, w.Verb, w.Resource, w.Subresource, w.Namespace, w.Name)
}

// RecordWrites returns a function that gives the manager's writes since this call, from the API servers' audit logs.
// It leaves out the lease, and access reviews, which store nothing.
func (f *Fleet) RecordWrites(tb testing.TB) func() []Write {
	tb.Helper()
	offsets := make([]int64, len(f.Clusters))
	for i, cluster := range f.Clusters {
		if info, err := os.Stat(cluster.AuditLog()); err == nil {
			offsets[i] = info.Size()
		}
	}
	return func() []Write {
		var writes []Write
		for i, cluster := range f.Clusters {
			writes = append(writes, readWrites(tb, cluster, offsets[i])...)
		}
		return writes
	}
}

func readWrites(tb testing.TB, cluster *sandbox.Cluster, offset int64) []Write {
	tb.Helper()
	log, err := os.ReadFile(cluster.AuditLog())
	Must(tb, err)
	// The server may be in the middle of a line, both then and now.
	from, to := bytes.LastIndexByte(log[:offset], '\n')+1, bytes.LastIndexByte(log, '\n')+1

	var writes []Write
	for line := range bytes.Lines(log[from:to]) {
		var event auditv1.Event
		Must(tb, json.Unmarshal(line, &event))
		if ref := event.ObjectRef; ref != nil && ref.Resource != "leases" && ref.APIGroup != "authorization.k8s.io" {
			writes = append(writes, Write{cluster.Name, event.Verb, ref.Resource, ref.Subresource, ref.Namespace, ref.Name})
		}
	}
	return writes
}
