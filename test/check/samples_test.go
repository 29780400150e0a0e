//go:build samples

package check

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/check"
	h "banyan.dev/banyan/test/harness"
)

// The server is the judge, also of the policies: it refuses some. Most have no binding that it takes, so each folder
// is tried as it is and with one added.
func TestSamplePoliciesGiveTheServersVerdict(t *testing.T) {
	t.Parallel()
	samples := h.Samples(t)
	folders, err := filepath.Glob(filepath.Join(samples, "vap", "*", "*"))
	h.Must(t, err)
	hub := h.New(t, 0).Hub
	var total tally
	total.expect(t, map[string]int{"admitted": 40, "refused": 20})

	// The folders' values.yaml give these namespaces their labels.
	labelled := func(name string) string {
		return object("v1", "Namespace", "name: "+name+", labels: {environment: "+name+"}", "")
	}
	existing := labelled("staging") + labelled("production") + labelled("testing")
	for _, namespace := range objects(t, existing) {
		h.Create(t, hub.Client, namespace)
	}
	h.Eventually(t, func() error {
		return hub.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})

	const registration = "admissionregistration.k8s.io/v1"
	admin := root.in(t, hub)
	for _, folder := range folders {
		for _, bound := range []bool{false, true} {
			files := []string{"-f", folder}
			var all []*unstructured.Unstructured
			var added string
			for _, o := range read(t, folder) {
				all = append(all, o.(*unstructured.Unstructured))
				if sample := all[len(all)-1]; bound && sample.GetKind() == "ValidatingAdmissionPolicy" {
					added = object(registration, "ValidatingAdmissionPolicyBinding", "name: added", "spec: {policyName: "+sample.GetName()+
						", validationActions: [Deny], paramRef: {name: replica-limits-config, parameterNotFoundAction: Deny}}")
					files = append(files, "-f", write(t, added))
				}
			}
			all = append(all, objects(t, added)...)
			r := report(t, offline(t), slices.Concat(files, root.flags(), []string{"-n", "default", "--existing", write(t, existing)})...)

			var stored, judged []*unstructured.Unstructured
			var results []check.Result
			for i, sample := range all {
				if strings.HasPrefix(sample.GetAPIVersion(), "cli.kyverno.io/") {
					if r.Results[i].Verdict != check.Unchecked {
						t.Errorf("%s: got %s, want it unchecked", r.Results[i].Position, r.Results[i].Verdict)
					}
					continue
				}
				sample.SetNamespace(r.Results[i].Namespace)
				if sample.GetAPIVersion() != registration && sample.GetKind() != "ConfigMap" {
					judged, results = append(judged, sample), append(results, r.Results[i])
					continue
				}
				answers := ask(t, admin, all[i:i+1], false)
				if total.compare(t, &check.Report{Results: r.Results[i : i+1]}, all[i:i+1], answers); answers[0].refusal == nil {
					h.Create(t, admin, sample)
					stored = append(stored, sample)
				}
			}

			// Once this policy is in force, so is all that was written before it.
			mark := h.Name("mark")
			for _, o := range objects(t, object(registration, "ValidatingAdmissionPolicy", "name: "+mark, "spec: {validations: [{expression: 'false'}], matchConstraints: {resourceRules: "+
				"[{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [secrets], resourceNames: ["+mark+"]}]}}")+
				object(registration, "ValidatingAdmissionPolicyBinding", "name: "+mark, "spec: {policyName: "+mark+", validationActions: [Deny]}")) {
				h.Create(t, admin, o)
			}
			h.Eventually(t, func() error {
				return h.IsRefusal(admin.Create(t.Context(), objects(t, object("v1", "Secret", "namespace: default, name: "+mark, ""))[0], client.DryRunAll), mark)
			})
			total.compare(t, &check.Report{Results: results}, judged, ask(t, admin, judged, false))
			for _, sample := range stored {
				h.Must(t, admin.Delete(t.Context(), sample))
			}
		}
	}
}
