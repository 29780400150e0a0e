package access

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// ParseSubjects reads what Subject.String writes, and drops repeats.
func ParseSubjects(words []string) ([]v1alpha1.Subject, error) {
	var subjects []v1alpha1.Subject
	for _, word := range words {
		subject := v1alpha1.Subject{Kind: v1alpha1.UserKind, Name: word}
		switch prefix, rest, found := strings.Cut(word, ":"); {
		case !found:
		case strings.EqualFold(prefix, "user"):
			subject.Name = rest
		case strings.EqualFold(prefix, "group"):
			subject.Kind, subject.Name = v1alpha1.GroupKind, rest
		case strings.EqualFold(prefix, "serviceaccount"):
			subject.Kind = v1alpha1.ServiceAccountKind
			rest, subject.Cluster, _ = strings.Cut(rest, "@")
			if subject.Namespace, subject.Name, _ = strings.Cut(rest, "/"); subject.Namespace == "" {
				subject.Name = ""
			}
		}
		if subject.Name == "" {
			return nil, fmt.Errorf("%q is no subject; write NAME, group:NAME or serviceaccount:NAMESPACE/NAME@CLUSTER", word)
		}
		if !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects, nil
}

// SubjectNames writes subjects as ParseSubjects reads them.
func SubjectNames(subjects []v1alpha1.Subject) []string {
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = subject.String()
	}
	return names
}

// Limits words how a Grant differs from one that holds for good in every namespace of the subtree.
func Limits(spec v1alpha1.GrantSpec) string {
	var limits []string
	if spec.Scope != "" && spec.Scope != v1alpha1.ScopeNamespaces {
		limits = append(limits, "with scope "+string(spec.Scope))
	}
	if len(spec.Namespaces) > 0 {
		limits = append(limits, "in "+prose.Named("namespace", spec.Namespaces))
	}
	if selector := tree.SelectorText(spec.Clusters); selector != "" {
		limits = append(limits, "in clusters with "+selector)
	}
	if spec.ExpiresAt != nil {
		limits = append(limits, "until "+spec.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return strings.Join(limits, ", ")
}
