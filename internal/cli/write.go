package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

const pollInterval = 100 * time.Millisecond

// dryRun is the value of --dry-run. It is empty for a real run.
type dryRun string

const (
	dryRunClient dryRun = "client"
	dryRunServer dryRun = "server"
)

func (d *dryRun) String() string { return string(*d) }

func (d *dryRun) Type() string { return "mode" }

func (d *dryRun) Set(value string) error {
	switch mode := dryRun(value); mode {
	case "none":
		*d = ""
	case dryRunClient, dryRunServer:
		*d = mode
	default:
		return errors.New("it is client, server or none")
	}
	return nil
}

// writer gives every command that writes the same --dry-run, -o, --wait and --timeout.
type writer struct {
	*session

	dryRun  dryRun
	output  format
	wait    bool
	timeout time.Duration
}

func (w *writer) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&w.dryRun, "dry-run", "Change nothing: client only prints, and server also has the hub check the change")
	flags.Lookup("dry-run").NoOptDefVal = string(dryRunClient)
	completeFlag(command, "dry-run", oneOf("client", "server", "none"))
	flags.BoolVar(&w.wait, "wait", true, "Return only once the change is in force")
	flags.DurationVar(&w.timeout, "timeout", time.Minute, "How long to wait")
	w.output.addFlag(command)
}

// send makes a change on the hub, as far as --dry-run lets it.
func (w *writer) send(ctx context.Context, change func(hub client.Client) error) error {
	if w.dryRun == dryRunClient {
		return nil
	}
	hub, err := w.hub(ctx)
	if err != nil {
		return err
	}
	if w.dryRun == dryRunServer {
		hub = client.NewDryRunClient(hub)
	}
	return change(hub)
}

// create stores an object, reports it and waits until it is Ready.
func (w *writer) create(ctx context.Context, object v1alpha1.Reporter, what string) error {
	if err := w.send(ctx, func(hub client.Client) error { return hub.Create(ctx, object) }); err != nil {
		return explain(err, object)
	}
	return w.finish(ctx, object, what, "created")
}

// explain says in Banyan's terms why the hub has no home for an object.
func explain(err error, object client.Object) error {
	if tenant := v1alpha1.TenantOf(object); tenant != "" && apierrors.IsNotFound(err) {
		return notSeen("tenant", tenant)
	}
	return err
}

// finish reports that something, such as `tenant "retail"`, was done to an object, and waits until that is Ready.
func (w *writer) finish(ctx context.Context, object v1alpha1.Reporter, what, done string) error {
	if err := w.report(object, "%s %s", what, done); err != nil {
		return err
	}
	return w.awaitReady(ctx, object, what)
}

// report prints an object's manifest for -o, and otherwise a line.
func (w *writer) report(object client.Object, format string, args ...any) error {
	if w.output == "" {
		w.sayf(format, args...)
		return nil
	}
	written, err := manifest.Of(object)
	if err != nil {
		return err
	}
	return w.output.encode(w.Out, written)
}

// sayf tells what was done. With -o it keeps out of the output.
func (w *writer) sayf(format string, args ...any) {
	out := w.Out
	if w.output != "" {
		out = w.ErrOut
	}
	if w.dryRun != "" {
		format += " (dry run)"
	}
	fmt.Fprintln(out, plain(fmt.Sprintf(format, args...)))
}

// lasting are the reasons that stay until somebody changes something, so that there is no use in waiting.
var lasting = []string{
	v1alpha1.ReasonParentMissing, v1alpha1.ReasonTenantMissing, v1alpha1.ReasonInvalid, v1alpha1.ReasonRoleMissing, v1alpha1.ReasonExpired,
	v1alpha1.ReasonNoCluster, v1alpha1.ReasonNameTaken, v1alpha1.ReasonUnsupportedVersion, v1alpha1.ReasonDuplicateCluster, v1alpha1.ReasonPolicyTooWide,
}

// awaitReady waits as --wait asks, and leaves the object as it last read it.
func (w *writer) awaitReady(ctx context.Context, object v1alpha1.Reporter, what string) error {
	err := w.await(ctx, func(ctx context.Context, hub client.Client) (string, error) {
		// The right to read a new Tenant follows its creation by a moment.
		if err := hub.Get(ctx, client.ObjectKeyFromObject(object), object); apierrors.IsForbidden(err) {
			return "you may not read it", nil
		} else if err != nil {
			return "", err
		}
		switch status := readinessOf(object); {
		case status.Ready:
			return "", nil
		case slices.Contains(lasting, status.Reason):
			return "", findingf("%s", status.Message)
		default:
			return status.Message, nil
		}
	})
	if err != nil {
		return fmt.Errorf("%s is stored, but is not Ready: %w", what, err)
	}
	return nil
}

// await asks what is still pending until nothing is. Once the wait is long enough to notice, it says what for.
func (w *writer) await(ctx context.Context, pending func(context.Context, client.Client) (string, error)) error {
	if w.dryRun != "" || !w.wait {
		return nil
	}
	const noticeable = 2 * time.Second
	began, said := time.Now(), ""
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		switch reason, err := pending(ctx, w.hubClient); {
		case err != nil || reason == "":
			return true, err
		case time.Since(began) >= w.timeout:
			return false, findingf("after %s, %s", w.timeout, reason)
		case time.Since(began) >= noticeable && reason != said:
			said = reason
			w.notef("Waiting: %s", reason)
		}
		return false, nil
	})
}
