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
	logWith(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.Level(-verbosity)}))
}

// StartLog is LogTo in the form and at the verbosity that the options ask for.
func (o *Options) StartLog(out io.Writer) {
	if !o.LogJSON {
		LogTo(out, o.Verbosity)
		return
	}
	handler := slog.NewJSONHandler(out, &slog.HandlerOptions{Level: slog.Level(-o.Verbosity)})
	logWith(handler)
	// net/http reports failed handshakes through the standard logger.
	slog.SetDefault(slog.New(handler))
}

func logWith(handler slog.Handler) {
	logger := logr.FromSlogHandler(handler)
	log.SetLogger(logger)
	klog.SetLogger(logger)
}
