package podsecurity

import (
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

const (
	refusal = "unable to validate against any security context constraint"
	// maxFaults keeps a refusal within the 4 KB after which an API server cuts a warning short.
	maxFaults = 2800
)

// Policies returns what enforces SCCs, given in the order of InForce, in one cluster. They do not grow with the tree.
func Policies(sccs []*SCC, cluster string) []client.Object {
	return slices.Concat(choice(sccs, cluster).Bound(), podVerdict(sccs, cluster).Enforce(), workloadVerdict(sccs, cluster).Warn())
}

// podVerdict requires that an SCC which may be used accepts a pod as it will be stored. An update is judged only if it
// changes what runs, so a pod that was there before its namespace was adopted can still be labelled, drained and deleted.
func podVerdict(sccs []*SCC, cluster string) policy.Validating {
	images := func(object string) string {
		return "(" + containersOf(object+".spec") + ").map(c, c.?image.orValue(''))"
	}
	keepsRecord := fmt.Sprintf("%s.all(key, object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])",
		policy.List([]string{securityv1.ValidatedSCCAnnotation, securityv1.RequiredSCCAnnotation}))
	// Where rules only warn, no pod has been given its defaults.
	strict := fmt.Sprintf("namespaceObject.metadata.labels[?%q].orValue('') != %q", v1alpha1.EnforceLabel, v1alpha1.EnforceWarn)
	// Another policy refuses these, and says why.
	closed := fmt.Sprintf("namespaceObject.metadata.labels[?%q].orValue('') != %q", v1alpha1.StateLabel, v1alpha1.StateOpen)
	sameImages := images("object") + " == " + images("oldObject")

	// A new pod has the annotation only if it fitted. It also has that SCC's defaults, which would mislead as to what else fits.
	changedLater := fmt.Sprintf("%s && variables.defaulted ? %q : ", creating,
		"The pod fitted until a mutating webhook or policy changed it ('kubectl get mutatingwebhookconfigurations' lists the webhooks). "+
			"Exempt it from that one, or ask a platform admin for an SCC that allows the change")

	// It has one validation and no match condition, because each costs every pod a table of all the variables.
	verdict := accepted(sccs, `"ServiceAccount " + variables.account + " and " + request.userInfo.username`, "", changedLater)
	verdict.Expression = fmt.Sprintf("variables.plain || (%[1]s ? %s : %s && %s) ||\n(%[1]s || %[3]s) && (%[5]s)",
		creating, closed, keepsRecord, sameImages, verdict.Expression)
	verdict.MessageExpression = fmt.Sprintf(`variables.plain ? "" : !(%[1]s || %s) ? %q : !(%[1]s) && %[4]s ? "" : %s`,
		creating, keepsRecord,
		fmt.Sprintf("a pod's annotations %s and %s cannot be changed; make a new pod", securityv1.ValidatedSCCAnnotation, securityv1.RequiredSCCAnnotation),
		sameImages, verdict.MessageExpression)
	return policy.Validating{
		Name: "banyan-scc",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced("", []string{"pods", "pods/ephemeralcontainers"}, policy.Create, policy.Update)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree},
		},
		Variables: slices.Concat(tableVariables(sccs), podVariables("object"), subjectVariables(sccs, cluster, true), verdictVariables(sccs, strict, maxAsked-1),
			[]admissionv1.Variable{{Name: "plain", Expression: plainlyAccepted(sccs)}}),
		Validations: []admissionv1.Validation{verdict},
	}
}

// workloadVerdict tells whoever applies a workload that its pods will be refused.
func workloadVerdict(sccs []*SCC, cluster string) policy.Validating {
	return policy.Validating{
		Name: "banyan-scc-workloads",
		Match: policy.Match{
			Rules: workloadRules(),
			// Nobody reads a warning on a claim's Deployment: the claim reports the refusal itself.
			Objects:    []metav1.LabelSelectorRequirement{policy.Lacks(platformv1.ClaimLabel)},
			Namespaces: []metav1.LabelSelectorRequirement{policy.InTree, policy.Has(v1alpha1.StateLabel)},
			// Nobody reads the warnings of the controllers that make ReplicaSets and Jobs.
			Conditions: []admissionv1.MatchCondition{{
				Name: "not-by-a-controller", Expression: `!request.userInfo.username.matches("^system:(serviceaccount:kube-system:|kube-controller-manager$)")`,
			}},
		},
		Variables:   slices.Concat(tableVariables(sccs), podVariables(podOf), subjectVariables(sccs, cluster, false), verdictVariables(sccs, "false", 2*(maxAsked-1))),
		Validations: []admissionv1.Validation{accepted(sccs, `"ServiceAccount " + variables.account`, "its pods would be refused: ", "")},
	}
}

// verdictVariables find the SCCs that accept a pod: first among the likely ones, and only then among all.
// Unless strict is true, a pod is taken to get its defaults yet.
func verdictVariables(sccs []*SCC, strict string, limit int) []admissionv1.Variable {
	positions, free := make([]string, len(sccs)), policy.List(forEveryone(sccs))
	for i, s := range sccs {
		positions[i] = fmt.Sprintf("%s: %d", policy.Quote(s.Name), i)
	}
	accepting := func(candidates string) string {
		return fmt.Sprintf("%s.map(s, %s && (%s || !variables.strict), s.name)", candidates, fits, complete)
	}
	const named = ".map(name, variables.sccs[variables.positions[name]])"
	return []admissionv1.Variable{
		containerPaths(`".%[1]s[" + string(i) + "]"`),
		{Name: "strict", Expression: strict},
		{Name: "positions", Expression: "{" + strings.Join(positions, ", ") + "}"},
		{Name: "recorded", Expression: annotation(securityv1.ValidatedSCCAnnotation)},
		{Name: "likely", Expression: fmt.Sprintf(
			"(variables.required in variables.positions ? [variables.required] : variables.recorded in variables.positions ? [variables.recorded] : %s)%s",
			free, named)},
		{Name: "likelyAccepting", Expression: accepting("variables.likely")},
		{Name: "accepting", Expression: accepting("variables.sccs")},
		{Name: "asked", Expression: fmt.Sprintf("variables.accepting.transformList(i, name, i < %d || name in %s, name)", limit, free)},
		// A new pod that fits nothing has no defaults either, which is no fault of its own.
		{Name: "defaulted", Expression: fmt.Sprintf(`variables.strict && (variables.recorded != "" || !(%s))`, creating)},
		{Name: "faults", Expression: fmt.Sprintf(`variables.likely.map(s, "provider " + s.name + ": " + [%s +
(variables.defaulted ? %s : [])].map(faults, size(faults) == 0 ? "Forbidden: not usable by user or serviceaccount" : faults.join(", "))[0]).join("; ")`, faults, gaps)},
		{Name: "fitting", Expression: "variables.defaulted || !variables.strict ? variables.accepting : variables.sccs.map(s, " + fits + ", s.name)"},
	}
}

// accepted is the validation over verdictVariables. An API server works out its message for an admitted pod too,
// and without the authorizer: so the message is short if a likely SCC accepts the pod, and never says who may use what.
// It begins with the text of preamble. who is CEL, and so is otherAdvice, which is empty or a condition and its result.
func accepted(sccs []*SCC, who, preamble, otherAdvice string) admissionv1.Validation {
	usable := func(names string) string {
		var free, asked []string
		for i, s := range sccs {
			if among := policy.Quote(s.Name) + " in " + names; ForEveryone(s) {
				free = append(free, among)
			} else {
				asked = append(asked, fmt.Sprintf(`%s && %s != ""`, among, subjectOf(sccs, i)))
			}
		}
		return strings.Join(append(free, asked...), " ||\n")
	}
	wayOut := func(names string) string {
		return fmt.Sprintf(`"It would fit " + %[1]s.transformList(i, name, i < 3, name).join(", ") + ", which " + %s + " may not use. " +
"Ask a platform admin for a Grant of the role %s" + %[1]s[0] + " to ServiceAccount " + request.namespace + "/" + variables.account +
" in tenant " + namespaceObject.metadata.labels[%[4]q]`, names, who, rolePrefix, v1alpha1.TenantLabel)
	}
	validation := policy.Require(
		// A warning that could not ask about every SCC might be a false one.
		usable("variables.likelyAccepting")+" ||\n"+usable("variables.asked")+" ||\n!variables.strict && variables.asked != variables.accepting",
		fmt.Sprintf(`variables.likelyAccepting.exists(name, name in %[1]s) ? "" : %[2]q + (size(variables.likelyAccepting) > 0 ? %[3]s
: variables.required != "" && !(variables.required in variables.positions) ? "%[4]s names " + variables.required + ", which does not exist"
: (size(variables.faults) > %[5]d ? variables.faults.substring(0, %[5]d) + " and more" : variables.faults) + ". " +
(%[7]ssize(variables.fitting) > 0 ? %[6]s : variables.required != "" ? "Its annotation %[4]s rules out every other" : "No other would fit; ask a platform admin for one"))`,
			policy.List(forEveryone(sccs)), preamble+refusal+": ", wayOut("variables.likelyAccepting"), securityv1.RequiredSCCAnnotation, maxFaults, wayOut("variables.fitting"), otherAdvice))
	validation.Message = preamble + refusal
	return validation
}

func forEveryone(sccs []*SCC) (names []string) {
	for _, s := range sccs {
		if ForEveryone(s) {
			names = append(names, s.Name)
		}
	}
	return names
}
