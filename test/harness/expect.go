package harness

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

const (
	pollInterval = 25 * time.Millisecond
	// patience is long enough for a busy machine. Only a failing test waits that long.
	patience = 90 * time.Second
)

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Eventually tries a check until it passes, and ends the test with its last error if it never does.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	patience := patience
	if !isTest(tb) {
		// A benchmark waits for thousands of objects at a time.
		patience *= 10
	}
	var last error
	if wait.PollUntilContextTimeout(context.Background(), pollInterval, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		tb.Fatalf("after %s: %v", patience, last)
	}
}

// IsRefusal is nil if an API server refused a request with a message that holds all these parts.
// A failed connection or a server's own fault is no refusal.
func IsRefusal(err error, parts ...string) error {
	if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsAlreadyExists(err) && !apierrors.IsBadRequest(err) {
		return fmt.Errorf("want a refusal that says %q, got: %v", parts, err) //nolint:errorlint // It may be nil.
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			return fmt.Errorf("want a refusal that says %q, got: %w", part, err)
		}
	}
	return nil
}

// Refused ends the test unless IsRefusal.
func Refused(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	Must(tb, IsRefusal(err, parts...))
}

// Create creates objects in order.
func Create(tb testing.TB, c client.Client, objects ...client.Object) {
	tb.Helper()
	for _, object := range objects {
		Must(tb, c.Create(tb.Context(), object))
	}
}

// Edit reads an object, changes it and updates it, again if someone else wrote meanwhile.
func Edit(ctx context.Context, c client.Client, object client.Object, change func()) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: pollInterval}, func() error {
		if err := Read(ctx, c, object); err != nil {
			return err
		}
		change()
		return c.Update(ctx, object)
	})
}

// Read fills an object anew from the API server. A plain Get would keep fields that the server no longer has.
func Read(ctx context.Context, c client.Client, object client.Object) error {
	key, kind := client.ObjectKeyFromObject(object), object.GetObjectKind().GroupVersionKind()
	reflect.ValueOf(object).Elem().SetZero()
	object.GetObjectKind().SetGroupVersionKind(kind)
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return c.Get(ctx, key, object)
}

// Gone waits until an object no longer exists.
func Gone(tb testing.TB, c client.Client, object client.Object) {
	tb.Helper()
	Eventually(tb, func() error {
		if err := Read(context.Background(), c, object); !apierrors.IsNotFound(err) {
			return cmp.Or(err, fmt.Errorf("%T %s still exists", object, object.GetName()))
		}
		return nil
	})
}

// Ready waits until objects on the hub are Ready, and leaves them as it read them.
func (f *Fleet) Ready(tb testing.TB, objects ...v1alpha1.Reporter) {
	tb.Helper()
	for _, object := range objects {
		f.Reports(tb, object, v1alpha1.ReasonInForce)
	}
}

// Reports waits until an object's Ready condition has this reason, and a message that holds all these parts.
func (f *Fleet) Reports(tb testing.TB, object v1alpha1.Reporter, reason string, parts ...string) {
	tb.Helper()
	Eventually(tb, func() error {
		if err := Read(context.Background(), f.Hub.Client, object); err != nil {
			return err
		}
		ready := v1alpha1.Ready(object)
		if ready == nil || ready.Reason != reason || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(ready.Message, part) }) {
			return fmt.Errorf("%T %s: want %s %q, got %v", object, object.GetName(), reason, parts, ready)
		}
		return nil
	})
}

// Listed waits until the command finds the namespaces of a tenant's Spaces. Their indexes follow Ready by a moment.
func (f *Fleet) Listed(tb testing.TB, tenant *v1alpha1.Tenant, spaces ...string) {
	tb.Helper()
	home := v1alpha1.HomeOf(tenant.Name)
	for _, name := range spaces {
		space := &v1alpha1.Space{Namespace: home, Name: name}
		f.Ready(tb, space)
		for _, cluster := range space.Status.Clusters {
			Eventually(tb, func() error {
				var index v1alpha1.NamespaceIndex
				err := f.Hub.Client.Get(tb.Context(), client.ObjectKey{Namespace: home, Name: cluster}, &index)
				if err != nil || slices.Contains(index.Namespaces, v1alpha1.IndexedNamespace{Name: name}) {
					return err
				}
				return fmt.Errorf("want %s open in the index of %s, got %+v", name, cluster, index.Namespaces)
			})
		}
	}
}

// Setup creates objects on the hub as its admin, and waits until those that report it are Ready.
func (f *Fleet) Setup(tb testing.TB, objects ...client.Object) {
	tb.Helper()
	Create(tb, f.Hub.Client, objects...)
	for _, object := range objects {
		if reporter, ok := object.(v1alpha1.Reporter); ok {
			f.Ready(tb, reporter)
		}
	}
}
