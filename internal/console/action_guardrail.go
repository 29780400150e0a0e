package console

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/guardrail"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

const descriptionAnnotation = "kubernetes.io/description"

func bindGuardrail(r *request, tenant subject) (*action, error) {
	var policies []form.Option
	// The hub tells any owner which policies there are, when they name one that is not.
	if tenant.can.Own {
		policies = r.hub.Read(policyOptions)
	}
	return &action{
		Title: "Bind a guardrail to " + tenant.Name, Submit: "Bind guardrail", offered: tenant.can.Own,
		About: "It holds for this tenant and all below it, in every cluster. What runs already is not stopped.",
		Form: &form.Form{Fields: slices.Concat(
			[]*form.Field{
				{Name: "policy", Label: "Policy", Kind: form.Cards, Required: true, Options: policies, Blame: []string{"spec.policy", "It has: "}},
				{Name: "params", Label: "Parameters", Kind: form.Lines, Placeholder: "maxReplicas: 5", Help: "In YAML, for a policy that takes some.", Blame: []string{"params"}},
				{Name: "action", Label: "When something fails it", Kind: form.Select, Half: true, Values: []string{string(v1alpha1.ActionDeny)}, Blame: []string{"spec.action"}, Options: []form.Option{
					{Value: string(v1alpha1.ActionDeny), Label: "Refuse it"}, {Value: string(v1alpha1.ActionWarn), Label: "Warn its sender"}, {Value: string(v1alpha1.ActionAudit), Label: "Note it in the audit log"},
				}},
				{Name: "name", Label: "Name", Half: true, Placeholder: "the policy's", Blame: nameField("", "").Blame},
			},
			clustersField(tenant.Status.Clusters, "Tick none for all of them, now and later."))},
		build: func(f *form.Form) (change, error) {
			bound := &v1alpha1.Guardrail{
				Namespace: v1alpha1.HomeOf(tenant.Name), Name: cmp.Or(f.Text("name"), f.Text("policy")),
				Spec: v1alpha1.GuardrailSpec{
					Policy: f.Text("policy"), Action: v1alpha1.GuardrailAction(f.Text("action")),
					Params: f.Parse("params", parseParams), Clusters: f.Parse("clusters", tree.ParseClusters),
				},
			}
			return change{after: bound, done: "Guardrail " + bound.Name + " is bound to " + tenant.Name + "."}, nil
		},
	}, nil
}

func policyOptions(t *tree.Tree) (options []form.Option) {
	for _, name := range guardrail.Policies(t) {
		annotations := t.Get[*guardrail.Stored]("", name).Annotations
		option := form.Option{Value: name, Label: name, Help: clip(annotations[descriptionAnnotation])}
		var schema apiextensionsv1.JSONSchemaProps
		if yaml.Unmarshal([]byte(annotations[v1alpha1.ParamsSchemaAnnotation]), &schema) == nil && len(schema.Required) > 0 {
			option.Help += " Needs " + prose.List(schema.Required) + "."
		}
		options = append(options, option)
	}
	return options
}

func parseParams(text string) (*runtime.RawExtension, error) {
	params, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil || !bytes.HasPrefix(params, []byte("{")) {
		return nil, errors.New("they are names and values in YAML, such as maxReplicas: 5")
	}
	return &runtime.RawExtension{Raw: params}, nil
}

func deleteGuardrail(r *request, tenant subject) (*action, error) {
	bound := &v1alpha1.Guardrail{}
	if err := r.read(v1alpha1.HubCluster, "Guardrail", client.ObjectKey{Namespace: v1alpha1.HomeOf(tenant.Name), Name: r.PathValue("guardrail")}, bound); err != nil {
		return nil, err
	}
	return deletion("guardrail", bound.Name, "Policy "+bound.Spec.Policy+" stops holding here, unless a tenant above binds it too.",
		tenant.can.Own, change{before: bound, done: "Guardrail " + bound.Name + " is deleted."}), nil
}
