// Package manager starts the hub's one process: the tree, every concern's controller, and the webhook.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/budget"
	"banyan.dev/banyan/internal/cluster"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/domain"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/namespace"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/podsecurity"
	"banyan.dev/banyan/internal/restore"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/share"
	"banyan.dev/banyan/internal/space"
	"banyan.dev/banyan/internal/tenant"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/webhook"
)

// UserAgent names the manager in audit logs and managed fields.
const UserAgent = "banyan-manager"

const (
	defaultLease  = 30 * time.Second
	shortestLease = 5 * time.Second
	// retryPeriod bounds how long a lease that was given up stays free, and so how long the webhook is shut.
	retryPeriod = time.Second
	// gcPercent is half of Go's default. Most of the heap is caches that live long, and the manager is seldom short of processor time.
	gcPercent = 50
)

// Run runs the manager until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if options.LeaseDuration = cmp.Or(options.LeaseDuration, defaultLease); options.LeaseDuration < shortestLease {
		return fmt.Errorf("a lease of %s would be lost at the hub's first hiccup; give it %s or more", options.LeaseDuration, shortestLease)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	// The manager serves no profiles, so their samples would only take memory.
	runtime.MemProfileRate = 0
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS = UserAgent, -1
	// A timeout would cut every watch short, and warnings belong in the log.
	config.Timeout, config.WarningHandlerWithContext = 0, nil
	// A compressed watch costs both ends a compressor, and each event a flush.
	config.DisableCompression = true
	identity, err := fleet.Identify(ctx, config)
	if err != nil {
		return fmt.Errorf("the hub: %w", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	term := &term{lasts: options.LeaseDuration * 5 / 6, stop: stop, now: time.Now}
	fenced := rest.CopyConfig(config)
	fenced.Wrap(term.fence)
	direct, err := client.NewWithWatch(fenced, client.Options{Scheme: scheme.Scheme})
	if err != nil {
		return err
	}
	if err := direct.List(ctx, &v1alpha1.TenantList{}, client.Limit(1)); meta.IsNoMatchError(err) {
		return fmt.Errorf("the hub lacks Banyan's CRDs; install its manifests first: %w", err)
	} else if err != nil {
		return err
	}
	hasSCCs, err := servesSCCs(ctx, direct, options.NoSCCAPI)
	if err != nil {
		return err
	}
	door, err := webhook.Listen(ctx, direct, webhook.Options{
		Address: cmp.Or(options.WebhookAddress, "127.0.0.1:0"), Host: options.WebhookHost, Service: options.WebhookService,
	})
	if err != nil {
		return err
	}
	mgr, err := newManager(config, direct.RESTMapper(), term, door.Address(), options)
	if err != nil {
		return err
	}
	h, err := hub.New(mgr, direct, door)
	if err != nil {
		return err
	}
	h.Fleet.Wrap(term.fence)

	// Indexes hand the hub's authority on to users, so it must not be a file's name.
	hubConfig := rest.CopyConfig(config)
	if err := rest.LoadTLSFiles(hubConfig); err != nil {
		return err
	}
	cluster.Setup(h, hubConfig, identity.ID)
	roster := restore.Setup(h, term.vacancy)
	tenant.Setup(h)
	access.Setup(h)
	space.Setup(h)
	namespace.Setup(h)
	budget.Setup(h, roster)
	podsecurity.Setup(h)
	if hasSCCs {
		podsecurity.SetupAPI(h)
	}
	confine.Setup(h)
	guardrail.Setup(h)
	network.Setup(h)
	domain.Setup(h)
	routing.Setup(h)
	if options.NoRouteAPI {
		h.Withhold(routing.CRDName)
	}
	appclaim.Setup(h)
	share.Setup(h)
	setupWebhook(h)
	if options.Console != nil {
		if err := options.Console(ctx, h); err != nil {
			return err
		}
	}
	if options.Pod != "" {
		// The pod may have led before its container restarted.
		if err := unlabel(ctx, direct, options.Pod); err != nil {
			return err
		}
		h.Go(func(ctx context.Context) error { return labelLeader(ctx, direct, options.Pod) })
	}
	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("webhook", served(direct, options.Pod != "")), registerMetrics(h))
	if err != nil {
		return err
	}
	err = mgr.Start(ctx)
	if over := context.Cause(ctx); errors.Is(over, errTermOver) {
		return over
	}
	return err
}

// servesSCCs takes their absence for a fault unless it is meant, since the built-in ones may allow more than the hub's did.
func servesSCCs(ctx context.Context, c client.Client, optional bool) (bool, error) {
	err := c.List(ctx, &securityv1.SecurityContextConstraintsList{}, client.Limit(1))
	switch {
	case !meta.IsNoMatchError(err):
		return err == nil, err
	case optional:
		return false, nil
	default:
		return false, fmt.Errorf("the hub lacks the CRD of SecurityContextConstraints; install it, or pass --no-scc-api: %w", err)
	}
}

func newManager(config *rest.Config, mapper meta.RESTMapper, term *term, address string, options Options) (ctrlmanager.Manager, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	renewDeadline := options.LeaseDuration * 2 / 3
	// Only one process on a host can hold the address. So whoever finds this identity in the lease knows that
	// its holder is dead, and takes over at once.
	term.Interface, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, v1alpha1.SystemNamespace, v1alpha1.ManagerServiceAccount,
		resourcelock.ResourceLockConfig{Identity: host + "_" + address}, config, renewDeadline)
	if err != nil {
		return nil, err
	}
	stored, err := labels.Parse("!" + v1alpha1.GeneratedLabel)
	if err != nil {
		return nil, err
	}
	caching := cache.Options{
		DefaultTransform: trim,
		NewInformer:      hub.NewInformer,
		ByObject:         map[client.Object]cache.ByObject{&admissionv1.ValidatingAdmissionPolicy{}: {Label: stored}},
	}
	return ctrlmanager.New(config, ctrlmanager.Options{
		Scheme:                              scheme.Scheme,
		Cache:                               caching,
		MapperProvider:                      func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil },
		Metrics:                             server.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")},
		HealthProbeBindAddress:              options.HealthAddress,
		LeaderElection:                      true,
		LeaderElectionID:                    v1alpha1.ManagerServiceAccount,
		LeaderElectionResourceLockInterface: term,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       new(options.LeaseDuration),
		RenewDeadline:                       new(renewDeadline),
		RetryPeriod:                         new(retryPeriod),
	})
}

// trim drops the two parts of an object that are about as large as all the rest.
func trim(cached any) (any, error) {
	if object, ok := cached.(client.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return cached, nil
}

// setupWebhook registers the webhook before any tenant is given access to what it guards.
func setupWebhook(h *hub.Hub) {
	h.Go(h.Webhook.Run)
	h.Webhook.ReportIdle(h.Idle)
	h.Fleet.Generates(fleet.Kind{Object: &admissionv1.ValidatingWebhookConfiguration{}})
	register := h.Compiler(func(_ *tree.Tree, _ *v1alpha1.Cluster, member *fleet.Member, _ string) []client.Object {
		if !member.IsHub() {
			return nil
		}
		return []client.Object{h.Webhook.Configuration().DeepCopy()}
	})
	register.First = true
	h.Handle("webhook", hub.PerCluster, register)
}
