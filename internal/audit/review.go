package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/util/workqueue"

	"banyan.dev/banyan/api/v1alpha1"
)

// A doubt is a binding whose role the caller may not read.
type doubt struct {
	binding
	question Question
}

// A hearing is the question whether one subject's doubtful bindings in one namespace allow something.
type hearing struct {
	namespace string
	subject   v1alpha1.Subject
	bound     rbacv1.Subject
	question  Question
	bindings  []binding

	// These are the API server's answer. Through indexes the binding that it names, or is negative.
	status  authorizationv1.SubjectAccessReviewStatus
	through int
	err     error
}

// askServer settles doubts as the admin of a namespace can: by asking the API server about each subject there.
// It names only one binding that allows a request.
func (f *Fleet) askServer(ctx context.Context, c *snapshot, doubts []doubt) (answers []Answer, _ []Gap) {
	hearings := c.hearingsOf(doubts)
	c.hear(ctx, hearings)
	namespaces, reasons := make([]string, len(hearings)), make([]string, len(hearings))
	for i, h := range hearings {
		switch {
		case h.err != nil:
			namespaces[i], reasons[i] = cmp.Or(h.namespace, "(cluster-wide)"), "you may not read the roles that are bound, and the API server did not say whom they allow"
		case !h.status.Allowed:
		case h.through >= 0:
			answers = append(answers, f.answers(c, h.bindings[h.through], h.bound, Answer{})...)
		case strings.Contains(h.status.Reason, `/`+h.namespace+`" of Role "`):
			// That Role was read, so its binding is among the answers already.
		default:
			answers = append(answers, Answer{
				Subject: h.subject, Cluster: c.name, Namespace: h.namespace, Tenant: c.tenants[h.namespace], Origin: ByUnknown, Note: h.status.Reason,
			})
		}
	}
	return answers, gapsOf(c.name, namespaces, reasons)
}

func (c *snapshot) hearingsOf(doubts []doubt) (hearings []*hearing) {
	type suspect struct {
		namespace string
		subject   v1alpha1.Subject
	}
	known := map[suspect]*hearing{}
	for _, d := range doubts {
		for _, bound := range d.Subjects {
			s := suspect{d.Namespace, c.subjectOf(d.binding, bound)}
			if known[s] == nil {
				known[s] = &hearing{namespace: s.namespace, subject: s.subject, bound: bound, question: d.question}
				hearings = append(hearings, known[s])
			}
			known[s].bindings = append(known[s].bindings, d.binding)
		}
	}
	return hearings
}

// hear answers every hearing. A ClusterRole allows the same wherever it is bound, so one answer often serves many.
func (c *snapshot) hear(ctx context.Context, hearings []*hearing) {
	// A role that allows one subject allows all.
	hearings = c.hearAlike(ctx, hearings, (*hearing).roles, func(h *hearing) bool { return h.status.Allowed && h.through >= 0 })
	// A refusal says nothing of other subjects, who may be bound cluster-wide too.
	hearings = c.hearAlike(ctx, hearings, func(h *hearing) string { return h.roles() + h.subject.String() },
		func(h *hearing) bool { return !h.status.Allowed || h.through >= 0 })
	c.ask(ctx, hearings)
}

// roles is the same for hearings that put one question to the same roles.
func (h *hearing) roles() string {
	names := []string{h.question.Name, h.bindings[0].kind()}
	for _, b := range h.bindings {
		names = append(names, b.RoleRef.Name)
	}
	return fmt.Sprintf("%q", names)
}

// hearAlike asks the first hearing of each likeness. The others take its answer if that carries over, or else are returned.
func (c *snapshot) hearAlike(ctx context.Context, hearings []*hearing, likeness func(*hearing) string, carries func(*hearing) bool) (open []*hearing) {
	first := map[string]*hearing{}
	for _, h := range slices.Backward(hearings) {
		first[likeness(h)] = h
	}
	c.ask(ctx, slices.Collect(maps.Values(first)))
	for _, h := range hearings {
		if asked := first[likeness(h)]; asked.err == nil && carries(asked) {
			h.status, h.through = asked.status, asked.through
		} else if h != asked {
			open = append(open, h)
		}
	}
	return open
}

func (c *snapshot) ask(ctx context.Context, hearings []*hearing) {
	workqueue.ParallelizeUntil(ctx, parallelism, len(hearings), func(i int) {
		h := hearings[i]
		h.status, h.err = c.review(ctx, h.namespace, h.subject, h.question)
		h.through = slices.IndexFunc(h.bindings, func(b binding) bool {
			return strings.Contains(h.status.Reason, fmt.Sprintf(" %s %q ", b.kind(), strings.TrimSuffix(b.Name+"/"+b.Namespace, "/")))
		})
	})
}

// review asks about a subject alone, without the groups that a user would bring.
func (c *snapshot) review(ctx context.Context, namespace string, subject v1alpha1.Subject, q Question) (authorizationv1.SubjectAccessReviewStatus, error) {
	var spec authorizationv1.SubjectAccessReviewSpec
	switch subject.Kind {
	case v1alpha1.GroupKind:
		spec.Groups = []string{subject.Name}
	case v1alpha1.ServiceAccountKind:
		spec.User = serviceaccount.MakeUsername(subject.Namespace, subject.Name)
	default:
		spec.User = subject.Name
	}
	if q.Resource.Path != "" {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: q.Verb, Path: q.Resource.Path}
	} else {
		spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: q.Verb, Group: q.Resource.Group, Resource: q.Resource.Resource, Subresource: q.Resource.Subresource, Name: q.Name,
		}
	}
	if namespace == "" {
		review := &authorizationv1.SubjectAccessReview{Spec: spec}
		err := c.client.Create(ctx, review)
		return review.Status, err
	}
	review := &authorizationv1.LocalSubjectAccessReview{Namespace: namespace, Spec: spec}
	err := c.client.Create(ctx, review)
	return review.Status, err
}
