package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/scheme"
)

// User is someone with a certificate of their own, which every cluster of a fleet accepts.
type User struct {
	Name   string
	Groups []string

	tb      testing.TB
	clients sync.Map
}

// NewUser returns a user whose name no other test has.
func NewUser(tb testing.TB, name string, groups ...string) *User {
	return &User{Name: Name(name), Groups: groups, tb: tb}
}

// Subject names the user in a Grant.
func (u *User) Subject() v1alpha1.Subject {
	return v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: u.Name}
}

// In returns the user's client for a cluster.
func (u *User) In(cluster *sandbox.Cluster) client.WithWatch {
	u.tb.Helper()
	if known, ok := u.clients.Load(cluster); ok {
		return known.(client.WithWatch)
	}
	config, err := cluster.ConfigFor(u.Name, u.Groups...)
	Must(u.tb, err)
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme.Scheme, Mapper: cluster.Client.RESTMapper()})
	Must(u.tb, err)
	u.clients.Store(cluster, c)
	return c
}

// Right is a verb on a resource, such as "deployments.apps" or "pods/log".
type Right struct{ Verb, Resource, Namespace, Name string }

// Allowed asks a cluster whether the user has a right.
func (u *User) Allowed(cluster *sandbox.Cluster, right Right) (bool, error) {
	qualified, subresource, _ := strings.Cut(right.Resource, "/")
	resource := schema.ParseGroupResource(qualified)
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: u.Name, Groups: append([]string{"system:authenticated"}, u.Groups...),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: right.Verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Namespace: right.Namespace, Name: right.Name,
		},
	}}
	err := cluster.Client.Create(context.Background(), review)
	return review.Status.Allowed, err
}

// Can is nil if the user has a right.
func (u *User) Can(cluster *sandbox.Cluster, right Right) error {
	return u.expect(cluster, right, true)
}

// Cannot is nil if the cluster answers that the user lacks a right.
func (u *User) Cannot(cluster *sandbox.Cluster, right Right) error {
	return u.expect(cluster, right, false)
}

func (u *User) expect(cluster *sandbox.Cluster, right Right, want bool) error {
	allowed, err := u.Allowed(cluster, right)
	if err == nil && allowed != want {
		return fmt.Errorf("in %s, %s has %+v: got %t, want %t", cluster.Name, u.Name, right, allowed, want)
	}
	return err
}
