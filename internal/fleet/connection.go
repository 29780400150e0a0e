package fleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/scheme"
)

const (
	heartbeatInterval = 4 * time.Second
	heartbeatTimeout  = 5 * time.Second
	// One missed heartbeat may be a busy server, and a new connection lists everything again.
	heartbeatMisses = 2
	retryInterval   = 2 * time.Second
	// refusedInterval spares a cluster that refuses Banyan's policies from being listed again and again.
	refusedInterval = 15 * time.Second
)

// MinVersion is the first Kubernetes release with MutatingAdmissionPolicy in its stable API.
var MinVersion = version.MajorMinor(1, 36)

// ErrUnsupportedVersion marks a cluster that is older than MinVersion.
var ErrUnsupportedVersion = fmt.Errorf("needs Kubernetes %s or newer", MinVersion)

var errRecreated = errors.New("it has been re-created")

// Identity is what a cluster says of itself.
type Identity struct {
	// ID is the UID of kube-system.
	ID      string
	Version string
}

// Identify asks a cluster who it is, and refuses one that is too old.
func Identify(ctx context.Context, config *rest.Config) (Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*heartbeatTimeout)
	defer cancel()
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Identity{}, err
	}
	info, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return Identity{}, err
	}
	running, err := version.ParseGeneric(info.GitVersion)
	if err != nil {
		return Identity{}, err
	}
	if !running.AtLeast(MinVersion) {
		return Identity{}, fmt.Errorf("it runs Kubernetes %s, and Banyan %w", info.GitVersion, ErrUnsupportedVersion)
	}
	var system corev1.Namespace
	err = server.RESTClient().Get().AbsPath("/api/v1/namespaces", metav1.NamespaceSystem).Do(ctx).Into(&system)
	return Identity{ID: string(system.UID), Version: info.GitVersion}, err
}

// maintain connects to a cluster again and again, until ctx ends.
func (f *Fleet) maintain(ctx context.Context, cluster string, l *link) {
	if l.target.Config == nil {
		f.setHealth(cluster, l, l.target.Problem)
		return
	}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("cluster", cluster))
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		reason, err := f.session(ctx, cluster, l)
		if ctx.Err() != nil {
			return
		}
		if apierrors.IsUnauthorized(err) && cluster != v1alpha1.HubCluster {
			err = fmt.Errorf("it refuses the manager's credential, which has expired or been revoked; run `banyan join %s` again, or renew its kubeconfig Secret", cluster)
		}
		f.setHealth(cluster, l, Health{Reason: reason, Message: steadyMessage(err)})
		if reason == v1alpha1.ReasonApplyFailed {
			select {
			case <-ctx.Done():
			case <-time.After(refusedInterval):
			}
		}
	}, retryInterval)
}

// session is one connection from start to end. It returns why it ended.
func (f *Fleet) session(ctx context.Context, cluster string, l *link) (reason string, err error) {
	identity, err := Identify(ctx, l.target.Config)
	if errors.Is(err, ErrUnsupportedVersion) {
		return v1alpha1.ReasonUnsupportedVersion, err
	} else if err != nil {
		return v1alpha1.ReasonClusterUnreachable, err
	}
	if err := l.target.Claim(identity.ID); err != nil {
		return v1alpha1.ReasonDuplicateCluster, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	f.mu.Lock()
	l.interrupt = cancel
	f.mu.Unlock()
	config := rest.CopyConfig(l.target.Config)
	// The count of workers bounds the load, and API Priority and Fairness does the rest.
	config.QPS = -1
	// A compressed watch costs both ends a compressor, and each event a flush.
	config.DisableCompression = true
	config.Wrap(f.wrap)
	direct, err := client.NewWithWatch(config, client.Options{Scheme: scheme.Scheme})
	if err != nil {
		return v1alpha1.ReasonClusterUnreachable, err
	}
	member := newMember(ctx, f, cluster, identity, config, direct)
	go func() { cancel(member.heartbeat(ctx)) }()

	if pause, err := f.gate(ctx, member); err != nil {
		return v1alpha1.ReasonClusterUnreachable, err
	} else if pause != "" {
		return v1alpha1.ReasonPaused, errors.New(pause)
	}
	if err := member.fillCaches(ctx); err != nil {
		return v1alpha1.ReasonClusterUnreachable, err
	}
	if err := f.publish(l, member); err != nil {
		return v1alpha1.ReasonDuplicateCluster, err
	}
	f.observer.Connected(ctx, member)
	if err := member.prepare(ctx); ctx.Err() != nil {
		return v1alpha1.ReasonClusterUnreachable, context.Cause(ctx)
	} else if err != nil {
		return v1alpha1.ReasonApplyFailed, err
	}
	log.FromContext(ctx).Info("Connected", "id", identity.ID, "version", identity.Version)
	f.setHealth(cluster, l, Health{Reason: v1alpha1.ReasonInForce})
	member.startWorkers(ctx)

	<-ctx.Done()
	log.FromContext(ctx).Info("Disconnected", "cause", context.Cause(ctx).Error())
	return v1alpha1.ReasonClusterUnreachable, context.Cause(ctx)
}

// heartbeat returns when the cluster stops answering, or answers as another.
func (m *Member) heartbeat(ctx context.Context) error {
	misses := 0
	return wait.PollUntilContextCancel(ctx, heartbeatInterval, false, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		defer cancel()
		var system corev1.Namespace
		if err := m.Client.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
			if misses++; misses < heartbeatMisses {
				return false, nil
			}
			return false, err
		}
		if misses = 0; string(system.UID) != m.ID {
			return false, errRecreated
		}
		return false, nil
	})
}

// steadyMessage leaves out what differs from one try to the next, such as ports and paths,
// so that a cluster that stays down causes no more status writes.
func steadyMessage(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "no answer"
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err.Error()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
