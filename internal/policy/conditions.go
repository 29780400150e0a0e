package policy

import admissionv1 "k8s.io/api/admissionregistration/v1"

var (
	// NotManager keeps a policy from the manager alone.
	NotManager = admissionv1.MatchCondition{Name: "not-the-manager", Expression: "!(" + IsManager + ")"}
	// SpecChanged lets by an update of metadata, so that an object that is older than a rule can still lose its finalizers.
	SpecChanged = admissionv1.MatchCondition{Name: "spec-changed", Expression: `request.operation == "CREATE" || object.?spec != oldObject.?spec`}
)
