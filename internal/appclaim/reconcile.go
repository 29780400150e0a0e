package appclaim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

const (
	deploymentKind = "Deployment"
	serviceKind    = "Service"
	routeKind      = "Route"
)

// A childKind is a kind of object that a claim becomes.
type childKind struct {
	object client.Object
	// needs is the kind without which this one would scale, or expose, somebody else's object.
	needs string
}

var childKinds = []childKind{
	{&appsv1.Deployment{}, ""},
	{&autoscalingv2.HorizontalPodAutoscaler{}, deploymentKind},
	{&policyv1.PodDisruptionBudget{}, deploymentKind},
	{&corev1.Service{}, deploymentKind},
	{&routev1.Route{}, serviceKind},
}

func (k childKind) empty() client.Object { return k.object.DeepCopyObject().(client.Object) }

var (
	errNameTaken = errors.New("the name is taken")
	errClaimGone = errors.New("the claim is being deleted")
	errNoRoutes  = errors.New("the cluster does not serve Routes at the moment")
)

func (c *controller) reconcile(ctx context.Context, key client.ObjectKey) error {
	stored, _ := c.claims.Get(key)
	// The garbage collector removes what a deleted claim has become.
	if stored == nil || stored.DeletionTimestamp != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	claim := stored.DeepCopy()
	tier := c.hub.Read(func(t *tree.Tree) v1alpha1.AppTierSpec { return TierOf(t, claim.Spec.Tier) })

	failedKind, failure := c.writeAll(ctx, claim, Objects(claim, tier))
	switch {
	case errors.Is(failure, errClaimGone) || apierrors.HasStatusCause(failure, corev1.NamespaceTerminatingCause):
		return nil
	case apierrors.IsConflict(failure) || apierrors.IsAlreadyExists(failure):
		return failure
	}
	seen := scene{failure: failureVerdict(claim, failedKind, failure), pods: c.pods.In(key)}
	seen.deployment, _ = c.children[deploymentKind].Get(key)
	seen.service, _ = c.children[serviceKind].Get(key)
	seen.route, _ = c.children[routeKind].Get(key)
	seen.describe(claim)

	if !apiequality.Semantic.DeepEqual(stored.Status, claim.Status) {
		if err := c.client.Status().Update(ctx, claim); err != nil {
			return client.IgnoreNotFound(err)
		}
		c.claims.Wrote(claim)
	}
	return failure
}

// writeAll goes on past a failure, so that nothing keeps an app exposed. It returns the first.
func (c *controller) writeAll(ctx context.Context, claim *platformv1.AppClaim, wanted []client.Object) (failedKind string, failure error) {
	failures := map[string]error{}
	for _, kind := range childKinds {
		name, blocked := kindOf(kind.object), failures[kind.needs]
		i := slices.IndexFunc(wanted, func(object client.Object) bool { return kindOf(object) == name })
		var err error
		if i < 0 || errors.Is(blocked, errNameTaken) {
			err = c.prune(ctx, claim, kind)
		} else if blocked == nil {
			err = c.write(ctx, claim, kind, wanted[i])
		}
		if failures[name] = cmp.Or(blocked, err); failure == nil {
			failedKind, failure = name, err
		}
	}
	return failedKind, failure
}

func (c *controller) write(ctx context.Context, claim *platformv1.AppClaim, kind childKind, want client.Object) error {
	name, fingerprintOf := kindOf(want), fingerprint(want)
	if name == routeKind && !c.routesKnown.Load() {
		return errNoRoutes
	}
	current, exists := c.children[name].Get(client.ObjectKeyFromObject(claim))
	inBounds := name != deploymentKind || (claim.Spec.Replicas <= current.rollout.asked && current.rollout.asked <= claim.Spec.MaxReplicas)
	if exists && inBounds && claim.Status.Written[name] == fingerprintOf(current.digest) {
		return nil
	}

	// A claim that waits for a name to come free only reads, each time that it looks again.
	ready := v1alpha1.Ready(claim)
	stored, err := c.put(ctx, claim, kind, want, exists || (ready != nil && ready.Reason == v1alpha1.ReasonNameTaken))
	if err != nil {
		return err
	}
	c.children[name].Wrote(stored)
	if claim.Status.Written == nil {
		claim.Status.Written = map[string]string{}
	}
	claim.Status.Written[name] = fingerprintOf(storedDigest(stored))
	return nil
}

// put creates or updates an object, and returns the API server's answer.
func (c *controller) put(ctx context.Context, claim *platformv1.AppClaim, kind childKind, want client.Object, expected bool) (client.Object, error) {
	if !expected {
		if err := c.client.Create(ctx, want); !apierrors.IsAlreadyExists(err) {
			return want, err
		}
	}
	live, err := c.readOwn(ctx, claim, kind)
	if err == nil {
		if !mustReplace(live, want) {
			overlay(live, want, claim)
			return live, c.client.Update(ctx, live)
		}
		err = c.client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())})
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return want, c.client.Create(ctx, want)
}

func (c *controller) prune(ctx context.Context, claim *platformv1.AppClaim, kind childKind) error {
	name := kindOf(kind.object)
	if current, _ := c.children[name].Get(client.ObjectKeyFromObject(claim)); current.owner != claim.UID && claim.Status.Written[name] == "" {
		return nil
	}
	live, err := c.readOwn(ctx, claim, kind)
	if err == nil {
		err = c.client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())})
	}
	if client.IgnoreNotFound(err) != nil && !errors.Is(err, errNameTaken) {
		return err
	}
	delete(claim.Status.Written, name)
	return nil
}

// readOwn returns the object of a claim's name, provided that it is the claim's.
func (c *controller) readOwn(ctx context.Context, claim *platformv1.AppClaim, kind childKind) (client.Object, error) {
	key, live := client.ObjectKeyFromObject(claim), kind.empty()
	switch err := c.client.Get(ctx, key, live); {
	case err != nil:
		return nil, err
	case !belongs(live, claim):
		return nil, errNameTaken
	case metav1.IsControlledBy(live, claim):
		return live, nil
	}
	// The garbage collector may have just set the object free, for a deletion that the cache has yet to show.
	var fresh platformv1.AppClaim
	if err := c.client.Get(ctx, key, &fresh); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if fresh.UID != claim.UID || fresh.DeletionTimestamp != nil {
		return nil, errClaimGone
	}
	return live, nil
}

func failureVerdict(claim *platformv1.AppClaim, kind string, err error) hub.Verdict {
	switch {
	case err == nil:
		return hub.Verdict{}
	case errors.Is(err, errNameTaken):
		return hub.Verdict{Reason: v1alpha1.ReasonNameTaken, Message: fmt.Sprintf(
			"%s %s exists and is not this claim's, so it is left alone; delete it, or give the claim another name", kind, claim.Name)}
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		return refusal("the "+kind, err.Error())
	default:
		return hub.Verdict{Reason: v1alpha1.ReasonApplyFailed, Message: fmt.Sprintf("writing the %s: %v", kind, err)}
	}
}
