package podsecurity

import (
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/confine"
	"banyan.dev/banyan/internal/policy"
)

// A pod that has its defaults is stamped in its status, which an API server discards before it validates or stores
// the pod. So no copy of a pod brings the stamp along, and when the server invokes the policy again, the policy
// costs nothing unless someone has added containers or volumes.
const (
	stamp = `"defaulted:" + string(size(object.spec.?containers.orValue([])) + size(object.spec.?initContainers.orValue([])) + size(object.spec.?volumes.orValue([])))`
	// unstamped is true if a choice has yet to be made for the pod as it is.
	unstamped = `(!has(object.status.reason) || object.status.reason != ` + stamp + `)`
	// unchanged is a patch whose test fails. Unlike an empty one, it spares the server decoding the pod again.
	unchanged = `[JSONPatch{op: "test", path: "/kind", value: ""}]`
)

// choice is the policy that finds the first SCC that fits a pod and may be used, records it, and gives the pod its
// defaults. It refuses nothing. Each mutation has a budget of its own, so each is one round of maxAsked SCCs.
// The first also places the pod, because an API server encodes and decodes the whole pod for each mutation.
func choice(sccs []*SCC, cluster string) policy.Mutating {
	variables := slices.Concat(tableVariables(sccs), podVariables("object"), subjectVariables(sccs, cluster, true), plainVariables, []admissionv1.Variable{
		containerPaths(`"/spec/%[1]s/" + string(i) + "/securityContext"`),
		{Name: "settled", Expression: fmt.Sprintf("%s ? [] : (%s).map(c, c.name)", creating, containersOf("oldObject.spec"))},
	})

	// Most pods get one of the defaults, and should not pay for trying the SCCs that come after it.
	var rounds [][]string
	from, asked := 0, maxAsked
	for to := 1; to <= len(sccs); to++ {
		if name := sccs[to-1].Name; to < len(sccs) && name != restrictedV2 && name != nonrootV2 {
			continue
		}
		fitting := fmt.Sprint("fitting", from)
		variables = append(variables, admissionv1.Variable{
			Name: fitting, Expression: fmt.Sprintf("variables.sccs.slice(%d, %d).map(s, %s, s.name)", from, to, fits),
		})
		for ; from < to; from++ {
			if asked == maxAsked {
				rounds, asked = append(rounds, nil), 0
			}
			if !ForEveryone(sccs[from]) {
				asked++
			}
			rounds[len(rounds)-1] = append(rounds[len(rounds)-1], fmt.Sprintf(`%s in variables.%s && %[3]s != "" ? [dyn(variables.sccs[%d]), dyn(%[3]s)] : `,
				policy.Quote(sccs[from].Name), fitting, subjectOf(sccs, from), from))
		}
	}

	var patches []string
	for i, round := range rounds {
		chosen := fmt.Sprint("chosen", i)
		variables = append(variables, admissionv1.Variable{Name: chosen, Expression: strings.Join(round, "\n") + "[]"})
		choose := fmt.Sprintf("size(variables.%s) > 0 ? %s : ", chosen, applyChoice("variables."+chosen))
		if i == 0 {
			patches = append(patches, fmt.Sprintf("%s +\n(%s)", confine.Placement(), plainChoice(sccs, choose+forget)))
		} else {
			patches = append(patches, fmt.Sprintf("%s && %s%s", unstamped, choose, unchanged))
		}
	}
	return policy.Mutating{
		Name: "banyan-scc",
		Match: policy.Match{
			Rules: []admissionv1.NamedRuleWithOperations{
				policy.Namespaced("", []string{"pods"}, policy.Create),
				policy.Namespaced("", []string{"pods/ephemeralcontainers"}, policy.Update),
			},
			// A closed namespace may have no ranges yet, and another policy refuses its pods.
			Namespaces: []metav1.LabelSelectorRequirement{policy.Is(v1alpha1.StateLabel, v1alpha1.StateOpen), policy.Enforced},
			Conditions: []admissionv1.MatchCondition{{Name: "has-no-defaults-yet", Expression: unstamped}},
		},
		Variables: variables,
		Patches:   patches,
		Reinvoke:  true,
	}
}

// forget is a patch that takes from a new pod the SCC that it claims, or that no longer fits it.
var forget = fmt.Sprintf(`(%s && %[2]q in variables.annotations ? [JSONPatch{op: "remove", path: "/metadata/annotations/" + jsonpatch.escapeKey(%[2]q)}] : [])`,
	creating, securityv1.ValidatedSCCAnnotation)

// applyChoice is the patch for a pair of an SCC and who may use it. Of a running pod, it changes only new containers.
func applyChoice(chosen string) string {
	record := fmt.Sprintf("{%q: s.name, %q: %s[1]}", securityv1.ValidatedSCCAnnotation, securityv1.ValidatedSCCSubjectTypeAnnotation, chosen)
	return fmt.Sprintf(`[%s[0]].map(s, [JSONPatch{op: "add", path: "/status/reason", value: %s}] +
(%[3]s ? %s : []) +
(variables.windows ? [] : (%[3]s ? %[5]s : []) +
variables.contexts.transformList(i, sc, !(variables.containers[i].name in variables.settled), %s).flatten()))[0]`,
		chosen, stamp, creating,
		addFields(`"/metadata/annotations"`, "variables.annotations", record),
		addFields(`"/spec/securityContext"`, "variables.pod", missingFields(podFallbacks)),
		addFields("variables.paths[i]", "sc", missingFields(containerFallbacks)))
}

// addFields is a patch that adds a map's entries to the object at a path, which is empty if it is absent.
func addFields(path, current, fields string) string {
	return fmt.Sprintf(`[%[3]s].map(fields, %[2]s == {} ? [JSONPatch{op: "add", path: %[1]s, value: fields}]
  : fields.transformList(key, value, JSONPatch{op: "add", path: %[1]s + "/" + jsonpatch.escapeKey(key), value: value}))[0]`, path, current, fields)
}
