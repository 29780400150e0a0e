package webhook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

// ConfigurationName names the ValidatingWebhookConfiguration on the hub.
const ConfigurationName = "banyan-tenancy"

// RestoredLabel is what Velero puts on each object that it restores.
const RestoredLabel = "velero.io/restore-name"

// Configuration registers the server for the kinds that have a validator. It fails closed.
func (s *Server) Configuration() *admissionv1.ValidatingWebhookConfiguration {
	var rules []admissionv1.RuleWithOperations
	for _, r := range slices.SortedFunc(maps.Keys(s.validators), func(a, b resource) int { return cmp.Compare(a.String(), b.String()) }) {
		rules = append(rules, admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{policy.Create, policy.Update, policy.Delete},
			APIGroups:  []string{r.Group}, APIVersions: []string{"*"}, Resources: []string{r.Resource}, Scope: new(admissionv1.AllScopes),
		})
	}
	return &admissionv1.ValidatingWebhookConfiguration{
		Name: ConfigurationName,
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "tenancy.banyan.dev",
			ClientConfig:            s.FromHub(validatePath),
			Rules:                   rules,
			MatchConditions:         exemptions(),
			FailurePolicy:           new(admissionv1.Fail),
			MatchPolicy:             new(admissionv1.Equivalent),
			NamespaceSelector:       &metav1.LabelSelector{},
			ObjectSelector:          &metav1.LabelSelector{},
			SideEffects:             new(admissionv1.SideEffectClassNoneOnDryRun),
			TimeoutSeconds:          ptr.To[int32](20),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// FromHub says how the hub's API server calls the named handler.
func (s *Server) FromHub(name string) admissionv1.WebhookClientConfig {
	if s.service == "" {
		return admissionv1.WebhookClientConfig{URL: new(s.URL(name)), CABundle: s.CertificateAuthority()}
	}
	return admissionv1.WebhookClientConfig{
		Service:  &admissionv1.ServiceReference{Namespace: v1alpha1.SystemNamespace, Name: s.service, Path: new(s.path(name)), Port: ptr.To[int32](443)},
		CABundle: s.CertificateAuthority(),
	}
}

// exemptions are what goes through with the manager down.
func exemptions() []admissionv1.MatchCondition {
	forced := fmt.Sprintf(`(request.operation == "DELETE" ? oldObject : object).metadata.?annotations[?%q].orValue("") == "true"`, v1alpha1.ForceAnnotation)
	// What was valid when it was stored may not be as a new object, such as a child whose parent has narrowed since.
	restored := fmt.Sprintf(`request.operation == "CREATE" && object.metadata.?labels[?%q].hasValue()`, RestoredLabel)
	// The namespace controller deletes what is in a home. The garbage collector also removes its finalizers and references.
	const cleansUp = `(request.operation == "DELETE" ? has(request.namespace) && request.namespace != ""
: request.operation == "UPDATE" && object.metadata.generation == oldObject.metadata.generation
&& object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?annotations == oldObject.metadata.?annotations && !` + policy.IsAdmin + `)`
	const emptiesNamespaces = `authorizer.group("").resource("namespaces").subresource("finalize").check("update").allowed()`
	return []admissionv1.MatchCondition{
		{Name: "not-the-manager", Expression: "!(" + policy.IsManager + ")"},
		{Name: "not-forced-by-an-admin", Expression: "!((" + forced + " || " + restored + ") && " + policy.IsAdmin + ")"},
		{Name: "not-a-clean-up", Expression: "!(" + cleansUp + " && " + emptiesNamespaces + ")"},
	}
}

// registeredPort returns the port that the hub calls, or "0" if it calls none.
func registeredPort(ctx context.Context, hub client.Client) (string, error) {
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := hub.Get(ctx, client.ObjectKey{Name: ConfigurationName}, &configuration); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	for _, webhook := range configuration.Webhooks {
		if address, err := url.Parse(ptr.Deref(webhook.ClientConfig.URL, "")); err == nil && address.Port() != "" {
			return address.Port(), nil
		}
	}
	return "0", nil
}
