package roles

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
)

// The problems that Lint looks for.
const (
	RemovedAPI    = "removed-api"
	RedundantRule = "redundant"
	Wildcard      = "wildcard"
	EmptySelector = "empty-selector"
)

// Problems lists them all.
var Problems = []string{RemovedAPI, RedundantRule, Wildcard, EmptySelector}

// Finding is one problem with one field of a role.
type Finding struct {
	manifest.Position `json:",inline"`

	Role    string `json:"role"`
	Field   string `json:"field"`
	Problem string `json:"problem"`
	Message string `json:"message"`
}

// removed holds the resources that Kubernetes once served and no longer does, with what to do about each. A list is
// the only sound test: rules for what discovery lacks, such as signers, users or an optional API, are in use.
var removed = map[schema.GroupResource]string{
	{Group: "batch", Resource: "scheduledjobs"}:                                    "use cronjobs.batch",
	{Group: "extensions", Resource: "daemonsets"}:                                  "use daemonsets.apps",
	{Group: "extensions", Resource: "deployments"}:                                 "use deployments.apps",
	{Group: "extensions", Resource: "horizontalpodautoscalers"}:                    "use horizontalpodautoscalers.autoscaling",
	{Group: "extensions", Resource: "ingresses"}:                                   "use ingresses.networking.k8s.io",
	{Group: "extensions", Resource: "jobs"}:                                        "use jobs.batch",
	{Group: "extensions", Resource: "networkpolicies"}:                             "use networkpolicies.networking.k8s.io",
	{Group: "extensions", Resource: "podsecuritypolicies"}:                         "drop it",
	{Group: "extensions", Resource: "replicasets"}:                                 "use replicasets.apps",
	{Group: "extensions", Resource: "replicationcontrollers"}:                      "use the core group",
	{Group: "extensions", Resource: "thirdpartyresources"}:                         "use customresourcedefinitions.apiextensions.k8s.io",
	{Group: "extensions", Resource: rbacv1.ResourceAll}:                            "name what you need of apps and networking.k8s.io",
	{Group: "policy", Resource: "podsecuritypolicies"}:                             "drop it",
	{Group: "apps", Resource: "petsets"}:                                           "use statefulsets.apps",
	{Group: "settings.k8s.io", Resource: "podpresets"}:                             "drop it",
	{Group: "auditregistration.k8s.io", Resource: "auditsinks"}:                    "drop it",
	{Group: "admissionregistration.k8s.io", Resource: "initializerconfigurations"}: "drop it",
	{Group: "networking.k8s.io", Resource: "clustercidrs"}:                         "drop it",
	{Group: "resource.k8s.io", Resource: "podschedulingcontexts"}:                  "drop it",
	{Group: "resource.k8s.io", Resource: "resourceclasses"}:                        "use deviceclasses.resource.k8s.io",
}

// Lint returns the problems of some roles, in order. The set has the ClusterRoles that they can aggregate.
//
// It leaves out what the user cannot mend there: roles that Banyan writes, rules that Kubernetes itself puts in
// its roles, and rules that come by aggregation from another of the roles.
func Lint(roles []Role, set Set) []Finding {
	findings, linted := []Finding{}, Set{}.With(roles)
	for _, role := range roles {
		if _, generated := role.Labels[v1alpha1.GeneratedLabel]; generated {
			continue
		}
		report := func(field, problem, message string) {
			finding := Finding{Role: role.String(), Field: field, Problem: problem, Message: message}
			if role.Document != nil {
				finding.Position = role.Document.Locate(field)
			}
			findings = append(findings, finding)
		}
		if len(linted.parts(role.ClusterRole)) == 0 {
			lintRules(role, report)
		}
		if role.AggregationRule == nil {
			continue
		}
		for i, selector := range role.AggregationRule.ClusterRoleSelectors {
			if len(set.selected(role.ClusterRole, selector)) == 0 {
				report(fmt.Sprintf("aggregationRule.clusterRoleSelectors[%d]", i), EmptySelector,
					fmt.Sprintf("no ClusterRole matches %s", metav1.FormatLabelSelector(&selector)))
			}
		}
	}
	return findings
}

func lintRules(role Role, report func(field, problem, message string)) {
	if i, err := Check(role.Rules); err != nil {
		report(rulePath(i), RedundantRule, "not checked: "+err.Error())
		return
	}
	own := stockRules(role)
	needless := sets.New(redundant(boxesOf(role.Rules))...)
	for i, rule := range role.Rules {
		if hasRule(own, rule) {
			continue
		}
		if needless.Has(i) {
			report(rulePath(i), RedundantRule, "the other rules give all that this one does")
			continue
		}
		gone := sets.New[string]()
		for r := range boxOf(rule).rights {
			if advice, ok := removed[r.resource()]; ok && !r.coveredBy(own...) {
				gone.Insert(fmt.Sprintf("Kubernetes no longer serves %s; %s", r.resource(), advice))
			}
		}
		for _, message := range sets.List(gone) {
			report(rulePath(i), RemovedAPI, message)
		}
		if fields := wildcards(rule); len(fields) > 0 {
			report(rulePath(i), Wildcard, fmt.Sprintf("* in %s also gives whatever is added later; name what is needed", prose.List(fields)))
		}
		if slices.Contains(rule.ResourceNames, "*") {
			report(rulePath(i), Wildcard, "* in resourceNames is only an object named *; leave the list out to mean all")
		}
	}
}

// stockRules returns the rules that Kubernetes gives its own role of this name.
func stockRules(role Role) []rbacv1.PolicyRule {
	if role.Kind == NamespacedKind {
		for _, original := range bootstrappolicy.NamespaceRoles()[role.Namespace] {
			if original.Name == role.Name {
				return original.Rules
			}
		}
	} else if stock()[role.Name] != nil {
		return stock().rulesOf(role.Name)
	}
	return nil
}

func wildcards(rule rbacv1.PolicyRule) (fields []string) {
	for field, values := range map[string][]string{"apiGroups": rule.APIGroups, "resources": rule.Resources, "verbs": rule.Verbs, "nonResourceURLs": rule.NonResourceURLs} {
		if slices.ContainsFunc(values, func(value string) bool { return value == "*" || strings.HasPrefix(value, "*/") || value == "/*" }) {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}
