package manager

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"banyan.dev/banyan/internal/hub"
)

// Options are the manager's settings. The zero value suits a hub on this machine.
type Options struct {
	WebhookAddress string
	WebhookHost    string
	WebhookService string
	Pod            string
	MetricsAddress string
	HealthAddress  string
	LeaseDuration  time.Duration
	NoRouteAPI     bool
	NoSCCAPI       bool
	Verbosity      int
	LogJSON        bool
	// Console sets up the console. It is nil in a program that leaves out the console and all that its plans link.
	Console func(context.Context, *hub.Hub) error
}

// AddFlags binds the options to the flags of `banyan manager`.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.WebhookAddress, "webhook-address", "", "Where the webhook listens (default: a free port on loopback)")
	flags.StringVar(&o.WebhookHost, "webhook-host", "", "The name or IP by which API servers reach that address")
	flags.StringVar(&o.WebhookService, "webhook-service", "", "The Service in banyan-system by whose port 443 the hub's API server reaches that address")
	flags.StringVar(&o.Pod, "pod", "", "This replica's pod in banyan-system, which is labelled "+LeaderLabel+"=true while it leads")
	flags.StringVar(&o.MetricsAddress, "metrics-address", "", "Where to serve /metrics (default: nowhere)")
	flags.StringVar(&o.HealthAddress, "health-address", "", "Where to serve /healthz and /readyz (default: nowhere)")
	flags.DurationVar(&o.LeaseDuration, "lease-duration", defaultLease, "How long a leader that is lost without a word keeps another from taking over")
	flags.BoolVar(&o.NoRouteAPI, "no-route-api", false, "Do not add route.openshift.io to clusters that lack it")
	flags.BoolVar(&o.NoSCCAPI, "no-scc-api", false, "Do without security.openshift.io if the hub lacks it; the built-in SCCs still hold")
	flags.IntVarP(&o.Verbosity, "verbosity", "v", 0, "How much to log; from 1, every write")
	flags.BoolVar(&o.LogJSON, "log-json", false, "Log one JSON object on each line, in place of key=value pairs")
}
