package audit

import (
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// CheckOffboard refuses to take all access from the caller or the manager, which nobody may be left to give back.
func CheckOffboard(caller authenticationv1.UserInfo, subjects []v1alpha1.Subject) error {
	manager := Canonical(v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: v1alpha1.ManagerUser})
	for _, subject := range subjects {
		subject = Canonical(subject)
		switch {
		case subject.Namespace == manager.Namespace && subject.Name == manager.Name:
			return fmt.Errorf("%s is Banyan's manager; to take a cluster out of the fleet, use `banyan leave`", subject)
		case subject == Canonical(v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: caller.Username}),
			subject.Kind == v1alpha1.GroupKind && slices.Contains(caller.Groups, subject.Name):
			return fmt.Errorf("you are %s or in it, and would lock yourself out part of the way through; have somebody else do it", subject)
		}
	}
	return nil
}

// Revoked tells the fleet that subjects were taken out of some Grants, so that it no longer traces them to those.
func (f *Fleet) Revoked(subjects []v1alpha1.Subject, from func(tenant, name string) bool) {
	for _, answer := range f.Naming(subjects) {
		if answer.Grant != nil && from(answer.Grant.Tenant, answer.Grant.Name) {
			f.released.Insert(answer.Binding)
		}
	}
	f.tracer.forget(func(grant *v1alpha1.Grant) bool { return from(v1alpha1.TenantOf(grant), grant.Name) })
}

// Lingering returns a binding that the manager has yet to take one of the subjects out of, after Revoked.
func (f *Fleet) Lingering(subjects []v1alpha1.Subject) (Answer, bool) {
	for _, answer := range f.Naming(subjects) {
		if answer.Origin == ByBanyan && f.released.Has(answer.Binding) {
			return answer, true
		}
	}
	return Answer{}, false
}

// Mode says how far Unbind goes.
type Mode int

const (
	// Preview sends nothing.
	Preview Mode = iota
	// Rehearse has each API server check the change and store nothing.
	Rehearse
	// Commit makes the change.
	Commit
)

// Unbinding is the removal of subjects from one binding that was made by hand.
type Unbinding struct {
	Cluster   string             `json:"cluster"`
	Namespace string             `json:"namespace,omitempty"`
	Binding   Ref                `json:"binding"`
	Role      Ref                `json:"role"`
	Subjects  []v1alpha1.Subject `json:"subjects"`
	// Deleted is true if nobody else was in the binding.
	Deleted bool `json:"deleted,omitempty"`
	// ManagedBy names a tool that will put the subjects back, unless they are taken out of its source too.
	ManagedBy string `json:"managedBy,omitempty"`
	// Failure says why the binding is as it was.
	Failure string `json:"failure,omitempty"`
}

// Unbind takes subjects out of the scope's hand-made bindings, and goes on past those that it cannot change.
// A binding for all of a cluster is changed only if all of that cluster is in the scope.
func (f *Fleet) Unbind(ctx context.Context, subjects []v1alpha1.Subject, mode Mode) []Unbinding {
	leaving, unbindings := canonicalSet(subjects), []Unbinding{}
	for _, c := range f.clusters {
		bindings := slices.DeleteFunc(slices.Clone(c.bindings), func(b binding) bool {
			_, named := c.without(b, leaving)
			return len(named) == 0 || (b.Namespace == "" && !c.whole)
		})
		done := make([]Unbinding, len(bindings))
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallelism, len(bindings), func(i int) {
			b := bindings[i]
			kept, named := c.without(b, leaving)
			done[i] = Unbinding{
				Cluster: c.name, Namespace: b.Namespace, Binding: Ref{b.kind(), b.Name}, Role: Ref{b.RoleRef.Kind, b.RoleRef.Name},
				Subjects: named, Deleted: len(kept) == 0, ManagedBy: managerOf(b),
			}
			if err := c.unbind(ctx, mode, b, leaving); err != nil {
				done[i].Deleted, done[i].Failure = false, err.Error()
			}
		})
		unbindings = append(unbindings, done...)
	}
	return unbindings
}

// without splits a binding's subjects into those that stay, and those of the leaving that were put there by hand.
func (c *snapshot) without(b binding, leaving sets.Set[v1alpha1.Subject]) (kept []rbacv1.Subject, named []v1alpha1.Subject) {
	for _, bound := range b.Subjects {
		if subject := c.subjectOf(b, bound); !leaving.Has(subject) || originOf(b, bound) != ByHand {
			kept = append(kept, bound)
		} else if !slices.Contains(named, subject) {
			named = append(named, subject)
		}
	}
	return kept, named
}

// unbind never undoes what somebody else has written meanwhile.
func (c *snapshot) unbind(ctx context.Context, mode Mode, b binding, leaving sets.Set[v1alpha1.Subject]) error {
	writer := c.client
	switch mode {
	case Preview:
		return nil
	case Rehearse:
		writer = client.NewDryRunClient(writer)
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		local, wide := &rbacv1.RoleBinding{}, &rbacv1.ClusterRoleBinding{}
		var stored client.Object = local
		subjects := &local.Subjects
		if b.Namespace == "" {
			stored, subjects = wide, &wide.Subjects
		}
		if err := writer.Get(ctx, client.ObjectKeyFromObject(b), stored); err != nil {
			return err
		}
		current := *b.RoleBinding
		current.Subjects = *subjects
		if *subjects, _ = c.without(binding{&current}, leaving); len(*subjects) > 0 {
			return writer.Update(ctx, stored)
		}
		return writer.Delete(ctx, stored, client.Preconditions{ResourceVersion: new(stored.GetResourceVersion())})
	}))
}

func managerOf(b binding) string {
	switch {
	case len(b.OwnerReferences) > 0:
		return b.OwnerReferences[0].Kind + " " + b.OwnerReferences[0].Name
	case b.Labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case b.Annotations["argocd.argoproj.io/tracking-id"] != "":
		return "Argo CD"
	default:
		return b.Labels["app.kubernetes.io/managed-by"]
	}
}
