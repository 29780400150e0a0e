package audit

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"banyan.dev/banyan/api/v1alpha1"
)

// Access returns every role that a subject holds: by name, through the given groups, and through those that
// Kubernetes puts it in. Clusters do not know who is in any other group.
func (f *Fleet) Access(subject v1alpha1.Subject, groups []string) Report {
	subject = Canonical(subject)
	report := Report{Answers: []Answer{}, Gaps: f.Gaps()}
	for _, c := range f.clusters {
		identities := sets.New(subject)
		for _, group := range groupsIn(c.name, subject, groups) {
			identities.Insert(v1alpha1.Subject{Kind: v1alpha1.GroupKind, Name: group})
		}
		report.Answers = append(report.Answers, f.heldBy(c, identities)...)
	}
	return report
}

// Naming returns the roles that are bound to these very subjects, and not to groups that they are in.
func (f *Fleet) Naming(subjects []v1alpha1.Subject) (answers []Answer) {
	for _, c := range f.clusters {
		answers = append(answers, f.heldBy(c, canonicalSet(subjects))...)
	}
	return answers
}

func canonicalSet(subjects []v1alpha1.Subject) sets.Set[v1alpha1.Subject] {
	set := sets.New[v1alpha1.Subject]()
	for _, subject := range subjects {
		set.Insert(Canonical(subject))
	}
	return set
}

func groupsIn(cluster string, subject v1alpha1.Subject, given []string) []string {
	switch {
	case subject.Kind == v1alpha1.GroupKind:
		return given
	case subject.Kind == v1alpha1.UserKind && subject.Name == user.Anonymous:
		return []string{user.AllUnauthenticated}
	case subject.Kind == v1alpha1.UserKind:
		return append([]string{user.AllAuthenticated}, given...)
	case cmp.Or(subject.Cluster, v1alpha1.HubCluster) == cluster:
		return slices.Concat([]string{user.AllAuthenticated}, serviceaccount.MakeGroupNames(subject.Namespace), given)
	default:
		return nil
	}
}

func (f *Fleet) heldBy(c *snapshot, identities sets.Set[v1alpha1.Subject]) (answers []Answer) {
	sources := perRole(func(b binding) []string {
		return f.sourcesOf(c, b, func(rules []rbacv1.PolicyRule) bool { return len(rules) > 0 })
	})
	for _, b := range c.bindings {
		for _, bound := range b.Subjects {
			if !identities.Has(c.subjectOf(b, bound)) {
				continue
			}
			answer := Answer{Sources: sources(b)}
			if _, found := c.rulesOf(b); !found && !c.hidesRole(b) {
				answer.Note = "gives nothing until the role exists"
			}
			answers = append(answers, f.answers(c, b, bound, answer)...)
		}
	}
	return answers
}
