//go:build samples

package guardrail

import (
	"os"
	"path"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"banyan.dev/banyan/manifests"
	h "banyan.dev/banyan/test/harness"
)

func TestSamplePoliciesWorkUnchanged(t *testing.T) {
	t.Parallel()
	root := h.Samples(t)
	for folder, c := range map[string]struct{ params, admitted, refused, refusal string }{
		"with-params":               {`data: {maxReplicas: "5"}`, "deployment1.yaml", "deployment2.yaml", "Replicas must be less than or equal 5"},
		"check-deployments-replica": {"", "deployment1.yaml", "deployment2.yaml", "denied request"},
		"check-deployment-labels":   {"", "deployment1.yaml", "deployment2.yaml", "denied request"},
		"check-user-info":           {"", "deployment.yaml", "", ""},
	} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			team := newTeam(t, nil, "")
			read := func(file string) *unstructured.Unstructured {
				objects, err := manifests.Read(os.DirFS(root), path.Join("vap/kyverno-cli", folder, file))
				h.Must(t, err)
				objects[0].SetName(h.Name("sample"))
				objects[0].SetNamespace(team.namespace)
				return objects[0]
			}
			stored := read("policy.yaml")
			h.Create(t, team.f.Hub.Client, stored)
			team.bind(team.guardrail(stored.GetName(), c.params))
			h.Must(t, team.try(read(c.admitted)))
			if c.refused != "" {
				h.Refused(t, team.try(read(c.refused)), team.Name, c.refusal)
			}
		})
	}
}
