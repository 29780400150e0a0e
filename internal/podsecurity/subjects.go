package podsecurity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

const (
	// ClustersAnnotation on an SCC lists the clusters, or "*", whose ServiceAccounts its users and groups name.
	// The default is the hub, since a namespace of the same name in another cluster may be another tenant's.
	ClustersAnnotation = "banyan.dev/service-account-clusters"

	rolePrefix = "system:openshift:scc:"
	useVerb    = "use"

	// maxAsked is how many SCCs one mutation or validation may ask the authorizer about. Each takes two checks,
	// a check costs 350,000 of a budget of 10,000,000, and the rest is left for the rules.
	maxAsked = 12
)

// Resource is what a role gives the verb "use" on.
var Resource = securityv1.Resource("securitycontextconstraints")

// RoleOf names the ClusterRole that lets its holder use an SCC.
func RoleOf(scc string) string { return rolePrefix + scc }

// Role returns the ClusterRole that lets its holder use an SCC.
func Role(scc string) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{
		Name: RoleOf(scc),
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{Resource.Group}, Resources: []string{Resource.Resource}, ResourceNames: []string{scc}, Verbs: []string{useVerb},
		}},
	}
}

// ForEveryone reports whether every pod may use an SCC.
func ForEveryone(s *SCC) bool {
	return slices.Contains(s.Groups, user.AllAuthenticated) || slices.Contains(s.Groups, serviceaccount.AllServiceAccountsGroup)
}

// Subjects returns those of an SCC's users and groups that count in a cluster.
func Subjects(s *SCC, cluster string) (users, groups []string) {
	if clusters := serviceAccountClusters(s); slices.Contains(clusters, cluster) || slices.Contains(clusters, wildcard) {
		return s.Users, s.Groups
	}
	return slices.DeleteFunc(slices.Clone(s.Users), namesServiceAccounts), slices.DeleteFunc(slices.Clone(s.Groups), namesServiceAccounts)
}

// SubjectsIn returns an SCC's users and groups in a cluster, less the ServiceAccounts of other namespaces.
func SubjectsIn(s *SCC, cluster, namespace string) []string {
	return slices.DeleteFunc(slices.Concat(Subjects(s, cluster)), func(subject string) bool {
		return namesServiceAccounts(subject) && subject != serviceaccount.MakeNamespaceGroupName(namespace) &&
			!strings.HasPrefix(subject, serviceaccount.MakeUsername(namespace, ""))
	})
}

func serviceAccountClusters(s *SCC) []string {
	return strings.Fields(strings.ReplaceAll(cmp.Or(s.Annotations[ClustersAnnotation], v1alpha1.HubCluster), ",", " "))
}

func namesServiceAccounts(subject string) bool {
	return strings.HasPrefix(subject, serviceaccount.ServiceAccountUsernamePrefix) || strings.HasPrefix(subject, serviceaccount.ServiceAccountGroupPrefix)
}

func onlyServiceAccounts(subjects []string) []string {
	return slices.DeleteFunc(slices.Clone(subjects), func(subject string) bool { return !namesServiceAccounts(subject) })
}

// subjectOf is CEL for who may use the SCC at a position: "serviceaccount", "user", or "" for nobody.
func subjectOf(sccs []*SCC, position int) string {
	if ForEveryone(sccs[position]) {
		return `"serviceaccount"`
	}
	return fmt.Sprint("variables.subject", position)
}

// subjectVariables give each SCC a variable of its own, because one expression can afford only two checks.
// The requester counts for a pod, but not for a template: its pods are a controller's requests.
func subjectVariables(sccs []*SCC, cluster string, requester bool) []admissionv1.Variable {
	onSCCs := fmt.Sprintf(".group(%q).resource(%q).namespace(request.namespace)", Resource.Group, Resource.Resource)
	account := `variables.account`
	if requester {
		account = `object.spec.?serviceAccountName.orValue("default")`
	}
	asAccount, asUser := "authorizer.serviceAccount(request.namespace, "+account+")"+onSCCs, "authorizer"+onSCCs
	variables := []admissionv1.Variable{
		{Name: "account", Expression: `variables.spec.?serviceAccountName.orValue("default")`},
		// A controller that may use every SCC, as a cluster-admin may, would lend them to whoever can write a template.
		{Name: "deputy", Expression: fmt.Sprintf(`%s && has(object.metadata.ownerReferences) && %s.check(%q).allowed()`, creating, asUser, useVerb)},
	}
	for i, s := range sccs {
		if ForEveryone(s) {
			continue
		}
		users, groups := Subjects(s, cluster)
		may := func(name, memberships, asker string, users, groups []string) string {
			check := fmt.Sprintf("%s.name(%s).check(%q).allowed()", asker, policy.Quote(s.Name), useVerb)
			if len(groups) > 0 {
				check = fmt.Sprintf("sets.intersects(%s, %s) || %s", memberships, policy.List(groups), check)
			}
			if len(users) > 0 {
				check = fmt.Sprintf("%s in %s || %s", name, policy.List(users), check)
			}
			return "(" + check + ")"
		}
		subject := may(fmt.Sprintf(`%q + request.namespace + ":" + variables.account`, serviceaccount.ServiceAccountUsernamePrefix),
			fmt.Sprintf("[%q + request.namespace]", serviceaccount.ServiceAccountGroupPrefix), asAccount, onlyServiceAccounts(users), onlyServiceAccounts(groups)) + ` ? "serviceaccount" : `
		if requester {
			subject += may("request.userInfo.username", "request.userInfo.?groups.orValue([])", asUser, users, groups) + ` && !variables.deputy ? "user" : `
		}
		variables = append(variables, admissionv1.Variable{Name: fmt.Sprint("subject", i), Expression: subject + `""`})
	}
	return variables
}
