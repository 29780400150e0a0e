package budget

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// notARollout keeps the webhook from the pods of Deployments, so that a rollout never waits for the manager.
// A ReplicaSet that is refused leaves an event, and is prompted when it has room.
var notARollout = admissionv1.MatchCondition{
	Name:       "not-a-rollout",
	Expression: `request.userInfo.username != "system:serviceaccount:kube-system:replicaset-controller"`,
}

// statusGuard covers what the guard of generated objects does not: the subresource, which holds the limit in force.
// Whoever may write it in every namespace, as the quota controller does, is no tenant.
func statusGuard() []client.Object {
	rule := policy.Namespaced("", []string{"resourcequotas/status"}, policy.Update)
	rule.ResourceNames = []string{QuotaName}
	return policy.Validating{
		Name: "banyan-budget",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{rule},
			Conditions: []admissionv1.MatchCondition{{Name: "not-a-charge", Expression: `request.userInfo.username != "system:apiserver"`}},
		},
		Validations: []admissionv1.Validation{policy.Require(
			policy.IsManager+` || authorizer.group("").resource("resourcequotas").subresource("status").check("update").allowed()`,
			policy.Quote("ResourceQuota "+QuotaName+" is this namespace's part of a budget; change the Tenant's spec.budget or the Space's spec.reserve"))},
	}.Deny()
}

// webhooks returns the fail-open webhooks for what some budget limits, or nothing if there is no budget.
func webhooks(t *tree.Tree, lender admissionv1.WebhookClientConfig) []client.Object {
	names, counted := sets.New[corev1.ResourceName](), sets.New[string]()
	for tenant := range t.In[*v1alpha1.Tenant]("") {
		for name := range tenant.Spec.Budget {
			if names.Insert(name); name == v1alpha1.ResourceNamespaces && !counted.Has(tenant.Name) {
				counted.Insert(t.Subtree(tenant.Name)...)
			}
		}
	}
	webhook := func(name string, rules []admissionv1.RuleWithOperations, namespaces metav1.LabelSelectorRequirement, conditions ...admissionv1.MatchCondition) admissionv1.ValidatingWebhook {
		return admissionv1.ValidatingWebhook{
			Name: name, ClientConfig: lender, Rules: rules, MatchConditions: conditions,
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{namespaces}},
			ObjectSelector:    &metav1.LabelSelector{},
			FailurePolicy:     new(admissionv1.Ignore), TimeoutSeconds: new(int32(lendTimeout / time.Second)),
			MatchPolicy: new(admissionv1.Equivalent), SideEffects: new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}
	}

	configuration := &admissionv1.ValidatingWebhookConfiguration{Name: "banyan-budgets"}
	if rules := lendingRules(names); len(rules) > 0 {
		configuration.Webhooks = append(configuration.Webhooks, webhook("budget.banyan.dev", rules, policy.Has(BoundLabel), notARollout))
	}
	if len(counted) > 0 {
		conditions := []admissionv1.MatchCondition{{Name: "not-the-manager", Expression: "!(" + policy.IsManager + ")"}}
		if under := fmt.Sprintf(`object.metadata.labels[%q] in %s`, v1alpha1.TenantLabel, policy.List(sets.List(counted))); len(under) <= policy.MaxExpression {
			conditions = append(conditions, admissionv1.MatchCondition{Name: "under-a-budget", Expression: under})
		}
		rule := policy.ClusterScoped("", []string{"namespaces"}, policy.Create).RuleWithOperations
		configuration.Webhooks = append(configuration.Webhooks,
			webhook("namespaces.budget.banyan.dev", []admissionv1.RuleWithOperations{rule}, policy.InTree, conditions...))
	}
	if len(configuration.Webhooks) == 0 {
		return nil
	}
	return []client.Object{configuration}
}

func lendingRules(names sets.Set[corev1.ResourceName]) []admissionv1.RuleWithOperations {
	kinds := sets.New[schema.GroupResource]()
	for name := range names {
		if kind, err := chargedFor(name); err == nil && !kind.Empty() {
			kinds.Insert(kind)
		}
	}
	var rules []admissionv1.RuleWithOperations
	match := func(group, resource string, operation admissionv1.OperationType) {
		rules = append(rules, policy.Namespaced(group, []string{resource}, operation).RuleWithOperations)
	}
	for _, kind := range slices.SortedFunc(maps.Keys(kinds), func(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) }) {
		match(kind.Group, kind.Resource, policy.Create)
		switch corev1.ResourceName(kind.String()) {
		case corev1.ResourcePods:
			match("", "pods/resize", policy.Update)
		case corev1.ResourcePersistentVolumeClaims, corev1.ResourceServices:
			match("", kind.Resource, policy.Update)
		}
	}
	return rules
}

// reaches reports whether a member's API server could mean the manager by the webhook's URL. It could not with
// no host, by a Service's name on the hub, nor by a loopback address unless it is on this machine too.
func reaches(server, webhook string) bool {
	host := func(address string) string {
		parsed, err := url.Parse(address)
		if err != nil {
			return ""
		}
		return parsed.Hostname()
	}
	isLoopback := func(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
	manager := host(webhook)
	return manager != "" && !strings.Contains(manager+".", ".svc.") && (!isLoopback(manager) || isLoopback(host(server)))
}
