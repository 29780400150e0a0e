package manager

import (
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// LogTo sends the log of this process, its libraries' included, to one writer. From verbosity 1 it lists every write.
func LogTo(out io.Writer, verbosity int) {
	logger := logr.FromSlogHandler(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.Level(-verbosity)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
}
