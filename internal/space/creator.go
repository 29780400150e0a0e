package space

import (
	"cmp"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/policy"
	"banyan.dev/banyan/internal/tree"
)

// CreatorPolicy records on a provisioner's Space who made it.
func CreatorPolicy() []client.Object {
	return policy.Mutating{
		Name: "banyan-space-creator",
		Match: policy.Match{
			Rules:      []admissionv1.NamedRuleWithOperations{policy.Namespaced(v1alpha1.Group, []string{"spaces"}, policy.Create)},
			Conditions: []admissionv1.MatchCondition{policy.NotAdmin, {Name: "a-provisioner", Expression: access.IsProvisioner}},
		},
		Patches: []string{
			policy.SetAnnotation(v1alpha1.CreatorAnnotation, `request.userInfo.username`),
			policy.SetAnnotation(v1alpha1.CreatorGroupsAnnotation, `request.userInfo.?groups.orValue([]).join("\n")`),
		},
	}.Bound()
}

// Authorize refuses a caller who may not write a tenant's Space, as it was or as it will be. Either may be nil.
func Authorize(t *tree.Tree, caller access.Caller, tenant string, before, after *v1alpha1.Space) (refusal error) {
	if before != nil {
		refusal = caller.MayWriteSpace(t, tenant, before)
	}
	if after != nil {
		refusal = cmp.Or(refusal, checkCreator(caller, before, after), caller.MayWriteSpace(t, tenant, after))
	}
	return refusal
}

// checkCreator refuses a record of the creator that is forged or changed, since it makes that one admin.
func checkCreator(caller access.Caller, before, after *v1alpha1.Space) error {
	recorded := access.CreatorOf(after)
	expected := caller
	if before != nil {
		expected = access.CreatorOf(before)
	} else if recorded.Name == "" {
		return nil
	}
	if recorded.Name != expected.Name || !slices.Equal(recorded.Groups, expected.Groups) {
		return fmt.Errorf("the annotations %s and %s are Banyan's; leave them as they are", v1alpha1.CreatorAnnotation, v1alpha1.CreatorGroupsAnnotation)
	}
	return nil
}
