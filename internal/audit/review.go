package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/util/workqueue"

	"banyan.dev/banyan/api/v1alpha1"
)

// A doubt is a binding whose role the caller may not read.
type doubt struct {
	binding
	question Question
}

// askServer settles doubts as the admin of a namespace can: by asking the API server about each subject there.
// It names only the first binding that allows a request.
func (f *Fleet) askServer(ctx context.Context, c *snapshot, doubts []doubt) (answers []Answer, _ []Gap) {
	type suspect struct {
		namespace string
		subject   v1alpha1.Subject
	}
	type hearing struct {
		suspect
		question Question
		bound    rbacv1.Subject
		bindings []binding
		status   authorizationv1.SubjectAccessReviewStatus
	}
	var hearings []*hearing
	known := map[suspect]*hearing{}
	for _, d := range doubts {
		for _, bound := range d.Subjects {
			s := suspect{d.Namespace, c.subjectOf(d.binding, bound)}
			if known[s] == nil {
				known[s] = &hearing{suspect: s, question: d.question, bound: bound}
				hearings = append(hearings, known[s])
			}
			known[s].bindings = append(known[s].bindings, d.binding)
		}
	}

	namespaces, reasons := make([]string, len(hearings)), make([]string, len(hearings))
	workqueue.ParallelizeUntil(ctx, parallelism, len(hearings), func(i int) {
		h := hearings[i]
		var err error
		if h.status, err = c.review(ctx, h.namespace, h.subject, h.question); err != nil {
			namespaces[i], reasons[i] = cmp.Or(h.namespace, "(cluster-wide)"), "you may not read the roles that are bound, and the API server did not say whom they allow"
		}
	})
	for _, h := range hearings {
		named := slices.IndexFunc(h.bindings, func(b binding) bool {
			return strings.Contains(h.status.Reason, fmt.Sprintf(" %s %q ", b.kind(), strings.TrimSuffix(b.Name+"/"+b.Namespace, "/")))
		})
		switch {
		case !h.status.Allowed:
		case named >= 0:
			answers = append(answers, f.answers(c, h.bindings[named], h.bound, Answer{})...)
		default:
			answers = append(answers, Answer{
				Subject: h.subject, Cluster: c.name, Namespace: h.namespace, Tenant: c.tenants[h.namespace], Origin: ByUnknown, Note: h.status.Reason,
			})
		}
	}
	return answers, gapsOf(c.name, namespaces, reasons)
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
	review := &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: spec}
	err := c.client.Create(ctx, review)
	return review.Status, err
}
