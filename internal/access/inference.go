package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// ChoicesAnnotation carries an owner's tenants from the policy that finds more than one to the policy that refuses.
// It is never stored.
const ChoicesAnnotation = "banyan.dev/tenant-choices"

// Inference returns the policy that labels an owner's new namespace when they own just one tenant in the cluster.
// The label gives no right: the claim on it is checked afterwards.
func Inference(t *tree.Tree, cluster *v1alpha1.Cluster) []client.Object {
	tables := ownerTables(t, cluster)
	if len(tables) == 0 {
		return nil
	}
	variables := []admissionv1.Variable{{
		Name:       "identities",
		Expression: `["u:" + request.userInfo.username] + request.userInfo.?groups.orValue([]).map(group, "g:" + group)`,
	}}
	lookups := make([]string, len(tables))
	for i, table := range tables {
		variables = append(variables, admissionv1.Variable{Name: fmt.Sprint("owners", i), Expression: table})
		lookups[i] = fmt.Sprintf(`variables.identities.map(id, id in variables.owners%[1]d, variables.owners%[1]d[id])`, i)
	}
	variables = append(variables, admissionv1.Variable{
		Name:       "choices",
		Expression: "(" + strings.Join(lookups, " + ") + ").flatten().distinct().sort()",
	})
	return policy.Mutating{
		Name: "banyan-infer-tenant",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.ClusterScoped("", []string{"namespaces"}, policy.Create)},
			Objects:    []metav1.LabelSelectorRequirement{policy.Lacks(v1alpha1.TenantLabel)},
			Conditions: []admissionv1.MatchCondition{policy.NotAdmin, {Name: "an-owner", Expression: IsCreator}},
		},
		Variables: variables,
		Patches: []string{"size(variables.choices) == 1\n? " + policy.SetLabel(v1alpha1.TenantLabel, "variables.choices[0]") +
			"\n: " + policy.SetAnnotation(ChoicesAnnotation, `variables.choices.join(", ")`)},
	}.Bound()
}

// ownerTables returns CEL maps from an identity to its tenants, as many as the limit on an expression's length takes.
func ownerTables(t *tree.Tree, cluster *v1alpha1.Cluster) []string {
	owned := map[string]sets.Set[string]{}
	for path, grant := range ofRole(t, v1alpha1.RoleOwner) {
		entry, ok := ownerEntry(t, path.Tenant().Name, grant, cluster)
		for _, subject := range grant.Spec.Subjects {
			if ok && existsIn(subject, cluster.Name) {
				id := identityOf(subject)
				if owned[id] == nil {
					owned[id] = sets.New[string]()
				}
				owned[id].Insert(entry)
			}
		}
	}

	var tables, rows []string
	length := 0
	for _, id := range slices.Sorted(maps.Keys(owned)) {
		row := policy.Quote(id) + ": " + policy.List(highest(t, owned[id]))
		if length += len(row) + len(",\n"); length > policy.MaxExpression {
			tables, rows, length = append(tables, "{"+strings.Join(rows, ",\n")+"}"), nil, len(row)
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		tables = append(tables, "{"+strings.Join(rows, ",\n")+"}")
	}
	return tables
}

// maxChoices bounds a row of the table, and the message that lists it.
const maxChoices = 16

// highest drops the tenants that are below another of the set, since owning those adds nothing.
func highest(t *tree.Tree, tenants sets.Set[string]) []string {
	names := slices.DeleteFunc(sets.List(tenants), func(name string) bool { return len(tenants) > 1 && tenants.HasAny(t.Lineage(name)[1:]...) })
	return names[:min(len(names), maxChoices)]
}

func identityOf(subject v1alpha1.Subject) string {
	switch subject.Kind {
	case v1alpha1.GroupKind:
		return "g:" + subject.Name
	case v1alpha1.ServiceAccountKind:
		return "u:" + serviceaccount.MakeUsername(subject.Namespace, subject.Name)
	default:
		return "u:" + subject.Name
	}
}
