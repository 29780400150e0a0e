package policy

import (
	"fmt"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

// MaxExpression is a little under the longest CEL expression that an API server compiles.
const MaxExpression = 90_000

const (
	// IsNew is true for a creation, in a policy that matches no CONNECT. It costs less than reading the request.
	IsNew = `oldObject == null`
	// IsManager is true for the manager's own requests, which so cost no authorizer check.
	IsManager = `request.userInfo.username == "` + v1alpha1.ManagerUser + `"`
	// IsAdmin is true for the manager and for every cluster-admin.
	IsAdmin = `(` + IsManager + ` || authorizer.group("banyan.dev").resource("clusters").check("administer").allowed())`
)

var (
	// NotAdmin keeps a policy from the manager and from cluster-admins.
	NotAdmin = admissionv1.MatchCondition{Name: "not-an-admin", Expression: "!" + IsAdmin}
	// NotManager keeps a policy from the manager alone.
	NotManager = admissionv1.MatchCondition{Name: "not-the-manager", Expression: "!(" + IsManager + ")"}
	// SpecChanged lets by an update of metadata, so that an object that is older than a rule can still lose its finalizers.
	SpecChanged = admissionv1.MatchCondition{Name: "spec-changed", Expression: IsNew + ` || object.?spec != oldObject.?spec`}

	// InTree selects the namespaces of tenants.
	InTree = Has(v1alpha1.TenantLabel)
	// Enforced selects namespaces in which rules refuse and change things.
	Enforced = IsNot(v1alpha1.EnforceLabel, v1alpha1.EnforceWarn)
	// Warned selects namespaces in which rules only warn.
	Warned = Is(v1alpha1.EnforceLabel, v1alpha1.EnforceWarn)
)

// Quote turns any text into a CEL string literal, so that it stays text.
func Quote(text string) string { return strconv.QuoteToASCII(text) }

// List turns texts into a CEL list of string literals.
func List(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// SetLabel is a patch that gives the object's label the value of a CEL expression.
func SetLabel(key, value string) string { return setMetadata("labels", key, value) }

// SetAnnotation is a patch that gives the object's annotation the value of a CEL expression.
func SetAnnotation(key, value string) string { return setMetadata("annotations", key, value) }

func setMetadata(field, key, value string) string {
	return fmt.Sprintf(`(has(object.metadata.%[1]s)
  ? [JSONPatch{op: "add", path: "/metadata/%[1]s/" + jsonpatch.escapeKey(%[2]s), value: %[3]s}]
  : [JSONPatch{op: "add", path: "/metadata/%[1]s", value: {%[2]s: %[3]s}}])`, field, Quote(key), value)
}
