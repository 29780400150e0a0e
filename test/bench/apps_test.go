package bench

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/appclaim"
	"banyan.dev/banyan/internal/scheme"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

// batch is how many claims are made, and how many namespaces a Secret is shared with.
const batch = 1000

// untilSeen times some work, until a watch has told of this kind of event for a batch of different objects.
func untilSeen(b *testing.B, c client.WithWatch, kind schema.GroupVersionKind, event watch.EventType, work func()) time.Duration {
	b.Helper()
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	h.Must(b, c.List(b.Context(), list, client.Limit(1)))
	events, err := c.Watch(b.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	h.Must(b, err)
	defer events.Stop()

	seen, done := sets.New[client.ObjectKey](), make(chan struct{})
	go func() {
		defer close(done)
		for next := range events.ResultChan() {
			if next.Type == event && seen.Insert(client.ObjectKeyFromObject(next.Object.(client.Object))).Len() == batch {
				return
			}
		}
	}()
	took := h.Timed(func() { work(); <-done })
	if seen.Len() != batch {
		b.Fatalf("the watch ended after %d of %d", seen.Len(), batch)
	}
	return took
}

func atOnce(b *testing.B, limit int, request func(ctx context.Context, i int) error) {
	b.Helper()
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(limit)
	for i := range batch {
		group.Go(func() error { return request(ctx, i) })
	}
	h.Must(b, group.Wait())
}

// BenchmarkClaims times claims until each has its four objects and its status. Kubernetes' own controllers are
// stopped, since making the pods would add the same to both sides and hide the difference.
func BenchmarkClaims(b *testing.B) {
	f, tenant := h.New(b, 1), h.Tenant("team", nil)
	space, plain := h.Space(tenant, "apps", f.East.Name), h.Namespace(nil, "bare")
	f.Setup(b, tenant, space)
	east := f.East.Client

	// The bare side writes claims too, of a kind with the same schema and no controller.
	twin := appclaim.Definition()
	twin.SetName("appclaims." + inert.Group)
	h.Must(b, unstructured.SetNestedField(twin.Object, inert.Group, "spec", "group"))
	h.Create(b, east, plain, twin)
	newClaim := func(namespace string) *platformv1.AppClaim {
		return &platformv1.AppClaim{
			Namespace: namespace, Name: h.Name("app"),
			Spec: platformv1.AppClaimSpec{Tier: platformv1.Bronze, Replicas: 1, MaxReplicas: 3, Image: "registry.example.com/app:1"},
		}
	}
	h.Eventually(b, func() error { return east.Create(b.Context(), &inertClaim{*newClaim(plain.Name)}, client.DryRunAll) })
	model := newClaim(space.Name)
	h.Create(b, east, model)
	h.Eventually(b, func() error {
		if err := h.Read(b.Context(), east, model); err != nil || !v1alpha1.IsReady(model) {
			return fmt.Errorf("the first claim has %v: %w", model.Status, err)
		}
		return nil
	})
	h.Must(b, f.East.ControllerManager().Signal(syscall.SIGSTOP))

	tier := appclaim.TierOf(tree.New(time.Now()), platformv1.Bronze)
	byHand := func(ctx context.Context, _ int) error {
		claim := &inertClaim{*newClaim(plain.Name)}
		if err := east.Create(ctx, claim); err != nil {
			return err
		}
		for _, object := range appclaim.Objects(&claim.AppClaim, tier) {
			// With the claim's label, the manager would have the cost of watching it.
			object.SetLabels(map[string]string{"claim": claim.Name})
			if err := east.Create(ctx, object); err != nil {
				return err
			}
		}
		model.Status.DeepCopyInto(&claim.Status)
		return east.Status().Update(ctx, claim)
	}
	h.Compare(b, func() time.Duration {
		// As many requests are in flight as the author and the controller have together.
		return untilSeen(b, east, inert, watch.Modified, func() { atOnce(b, 2*requestsAtATime, byHand) })
	}, func() time.Duration {
		return untilSeen(b, east, platformv1.GroupVersion.WithKind("AppClaim"), watch.Modified, func() {
			atOnce(b, requestsAtATime, func(ctx context.Context, _ int) error { return east.Create(ctx, newClaim(space.Name)) })
		})
	})

	var claims platformv1.AppClaimList
	h.Must(b, east.List(b.Context(), &claims))
	for _, claim := range claims.Items {
		if len(claim.Status.Written) != len(model.Status.Written) {
			b.Fatalf("claim %s has %v", claim.Name, claim.Status)
		}
	}
}

var inert = schema.GroupVersionKind{Group: "bare.example.com", Version: "v1", Kind: "AppClaim"}

func init() {
	scheme.Scheme.AddKnownTypeWithName(inert, &inertClaim{})
	metav1.AddToGroupVersion(scheme.Scheme, inert.GroupVersion())
}

type inertClaim struct {
	platformv1.AppClaim `json:",inline"`
}

func (c *inertClaim) DeepCopyObject() runtime.Object { return &inertClaim{*c.DeepCopy()} }

func BenchmarkSharedSecretOverNamespaces(b *testing.B) {
	f, tenant := h.New(b, 1), h.Tenant("team", nil)
	f.Setup(b, tenant)
	east, namespaces := f.East.Client, make([]string, batch)
	untilSeen(b, east, corev1.SchemeGroupVersion.WithKind("ConfigMap"), watch.Added, func() {
		atOnce(b, requestsAtATime, func(ctx context.Context, i int) error {
			namespace := h.Namespace(tenant, "team")
			namespaces[i] = namespace.Name
			return east.Create(ctx, namespace)
		})
	})
	newSecret := func(namespace, name string) *corev1.Secret {
		return &corev1.Secret{Namespace: namespace, Name: name, Data: map[string][]byte{"token": make([]byte, 1024)}}
	}
	timed := func(work func(name string)) func() time.Duration {
		return func() time.Duration {
			f.Settle(b)
			return untilSeen(b, east, corev1.SchemeGroupVersion.WithKind("Secret"), watch.Added, func() { work(h.Name("secret")) })
		}
	}
	h.Compare(b, timed(func(name string) {
		atOnce(b, requestsAtATime, func(ctx context.Context, i int) error { return east.Create(ctx, newSecret(namespaces[i], name)) })
	}), timed(func(name string) {
		original := newSecret(v1alpha1.HomeOf(tenant.Name), name)
		original.Labels = map[string]string{v1alpha1.ShareLabel: "true"}
		h.Create(b, f.Hub.Client, original)
	}))
}
