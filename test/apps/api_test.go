package apps

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/internal/appclaim"
	h "banyan.dev/banyan/test/harness"
)

var versions = []string{"v1alpha1", "v1"}

// rawClaim is a claim as someone typed it, which no Go type has tidied.
func rawClaim(t *testing.T, version, namespace, name, body string) *unstructured.Unstructured {
	t.Helper()
	claim := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("apiVersion: %s/%s\nkind: AppClaim\nmetadata: {namespace: %s, name: %s}\n%s", platformv1.Group, version, namespace, name, body)
	h.Must(t, yaml.Unmarshal([]byte(manifest), &claim.Object))
	return claim
}

func checkVerdict(err error, refusal string) error {
	if refusal == "" {
		return err
	}
	if !apierrors.IsInvalid(err) {
		return fmt.Errorf("want it refused as invalid, got: %v", err) //nolint:errorlint // It may be nil.
	}
	return h.IsRefusal(err, refusal)
}

func TestAPIServerAcceptsAndRefusesAlikeOnBothVersions(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	const base = "tier: gold, replicas: 1, maxReplicas: 2"
	for _, test := range []struct{ body, refusal string }{
		{"spec: {tier: bronze, replicas: 1, maxReplicas: 1}", ""},
		{"spec: {tier: silver, replicas: 2, maxReplicas: 5}", ""},
		{"spec: {tier: gold, replicas: 5, maxReplicas: 5}", ""},
		{"spec: {" + base + ", image: a/b:1, port: 80, env: [{name: A, value: b}], readinessProbe: {httpGet: {port: http}}, expose: {}}", ""},
		{"", "spec: Required value"},
		{"spec: null", "spec: Required value"},
		{"spec: {}", "spec.tier: Required value"},
		{"spec: text", "spec"},
		{"spec: {replicas: 1, maxReplicas: 1}", "spec.tier: Required value"},
		{"spec: {tier: gold, maxReplicas: 1}", "spec.replicas: Required value"},
		{"spec: {tier: gold, replicas: 1}", "spec.maxReplicas: Required value"},
		{"spec: {tier: gold, replicas: null, maxReplicas: 1}", "spec.replicas: Required value"},
		{"spec: {tier: platinum, replicas: 1, maxReplicas: 1}", "spec.tier: Unsupported value"},
		{"spec: {tier: Gold, replicas: 1, maxReplicas: 1}", "spec.tier: Unsupported value"},
		{"spec: {tier: 3, replicas: 1, maxReplicas: 1}", "must be of type string"},
		{"spec: {tier: gold, replicas: '1', maxReplicas: 1}", "must be of type integer"},
		{"spec: {tier: gold, replicas: 1.5, maxReplicas: 2}", "spec.replicas"},
		{"spec: {tier: gold, replicas: 1, maxReplicas: true}", "spec.maxReplicas in body must be of type"},
		{"spec: {tier: gold, replicas: 1, maxReplicas: 4294967297}", "int32"},
		{"spec: {tier: gold, replicas: 0, maxReplicas: 1}", "spec.replicas in body should be greater than or equal to 1"},
		{"spec: {tier: gold, replicas: -1, maxReplicas: 1}", "spec.replicas in body should be greater than or equal to 1"},
		{"spec: {tier: gold, replicas: 1, maxReplicas: 0}", "spec.maxReplicas in body should be greater than or equal to 1"},
		{"spec: {tier: gold, replicas: 1, maxReplicas: -3}", "spec.maxReplicas in body should be greater than or equal to 1"},
		{"spec: {tier: gold, replicas: 3, maxReplicas: 2}", "must not be above maxReplicas"},
		{"spec: {" + base + ", port: 65536}", "spec.port"},
		{"spec: {" + base + ", expose: {host: '*.example.com'}}", "spec.expose.host"},
		{"spec: {" + base + ", livenessProbe: {}}", "exactly one of"},
		{"spec: {" + base + ", livenessProbe: {httpGet: {host: other.example.com, port: 80}}}", "only its own pod"},
		// One stored claim that Go cannot decode would keep all of a cluster's from being listed.
		{"spec: {" + base + ", livenessProbe: {httpGet: {port: 65535}}, startupProbe: {tcpSocket: {port: 1}}}", ""},
		{"spec: {" + base + ", livenessProbe: {httpGet: {port: 4294967297}}}", "from 1 to 65535"},
		{"spec: {" + base + ", startupProbe: {tcpSocket: {port: -4294967297}}}", "from 1 to 65535"},
		{"spec: {" + base + ", readinessProbe: {grpc: {port: 4294967297}}}", "int32"},
		{"spec: {" + base + ", env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1}}}]}", ""},
		{"spec: {" + base + ", env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}]}", ""},
		{"spec: {" + base + ", env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: '1e1.5'}}}]}", "a divisor is 1 of some unit"},
	} {
		for _, version := range versions {
			err := m.author.In(m.East).Create(t.Context(), rawClaim(t, version, m.namespace, "web", test.body), client.DryRunAll, client.FieldValidation("Ignore"))
			if err := checkVerdict(err, test.refusal); err != nil {
				t.Errorf("%s %q: %v", version, test.body, err)
			}
		}
	}
	for _, version := range versions {
		create := func(body string) error {
			return m.author.In(m.East).Create(t.Context(), rawClaim(t, version, m.namespace, "web.v2", body), client.DryRunAll)
		}
		h.Must(t, create("spec: {"+base+"}"))
		h.Refused(t, create("spec: {"+base+", image: a}"), "gives its name to a Service")
	}
}

func TestAPIServerJudgesChangesAlikeOnBothVersions(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := newClaim(m.namespace)
	h.Create(t, m.author.In(m.East), claim)
	for _, test := range []struct{ patch, refusal string }{
		{`{"spec": {"replicas": 5}}`, ""},
		{`{"spec": {"replicas": 9, "maxReplicas": 9}}`, ""},
		{`{"spec": {"tier": "bronze"}}`, ""},
		{`{"spec": {"replicas": 6}}`, "must not be above maxReplicas"},
		{`{"spec": {"replicas": 0}}`, "spec.replicas"},
		{`{"spec": {"tier": "gold"}}`, "tier is immutable"},
		{`{"spec": {"tier": null}}`, "spec.tier: Required value"},
		{`{"spec": null}`, "spec: Required value"},
		{`{"spec": {"image": null}}`, "image cannot be removed"},
	} {
		for _, version := range versions {
			err := m.author.In(m.East).Patch(t.Context(), rawClaim(t, version, m.namespace, claim.Name, ""),
				client.RawPatch("application/merge-patch+json", []byte(test.patch)), client.DryRunAll, client.FieldValidation("Ignore"))
			if err := checkVerdict(err, test.refusal); err != nil {
				t.Errorf("%s %s: %v", version, test.patch, err)
			}
		}
	}
}

func TestEveryClusterServesBothVersionsAndStoresV1(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	for _, cluster := range f.Clusters {
		live := appclaim.Definition()
		until(t, cluster.Client, live, func() error {
			var crd apiextensionsv1.CustomResourceDefinition
			h.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &crd))
			var served []string
			for _, version := range crd.Spec.Versions {
				hasTier := slices.ContainsFunc(version.AdditionalPrinterColumns, func(column apiextensionsv1.CustomResourceColumnDefinition) bool {
					return column.JSONPath == ".spec.tier"
				})
				if version.Served && hasTier && version.Subresources.Status != nil {
					served = append(served, version.Name)
				}
			}
			return errors.Join(
				equal("the versions with a status and a tier column", fmt.Sprint(served), fmt.Sprint(versions)),
				equal("the stored versions", fmt.Sprint(crd.Status.StoredVersions), "[v1]"),
				equal("the conversion", crd.Spec.Conversion.Strategy, apiextensionsv1.NoneConverter))
		})
	}
}

func TestThreeFieldsAreAcceptedAndWaitForAnImage(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	h.Create(t, m.author.In(m.East), rawClaim(t, "v1alpha1", m.namespace, "web", "spec: {tier: silver, replicas: 1, maxReplicas: 2}"))
	claim := &platformv1.AppClaim{ObjectMeta: m.named("web")}
	m.says(t, claim, platformv1.ReasonWaitingForImage, "spec.image")
	var pods corev1.PodList
	h.Must(t, m.East.Client.List(t.Context(), &pods, client.InNamespace(m.namespace)))
	h.Must(t, errors.Join(equal("the count of pods", len(pods.Items), 0), equal("the URL", claim.Status.URL, "")))

	edit(t, m.author.In(m.East), claim, func() { claim.Spec.Image = image })
	m.says(t, claim, "InForce")
}

func TestDeletingTheDefinitionTakesAnAnnotation(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	crd := &metav1.PartialObjectMetadata{}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	crd.Name = platformv1.AppClaims.String()
	annotate := func(value string) {
		h.Must(t, f.Hub.Client.Patch(t.Context(), crd, client.RawPatch("application/merge-patch+json",
			[]byte(`{"metadata": {"annotations": {"banyan.dev/force": `+value+`}}}`))))
	}
	h.Eventually(t, func() error {
		return h.IsRefusal(f.Hub.Client.Delete(t.Context(), crd, client.DryRunAll), "would delete every AppClaim", "banyan.dev/force")
	})
	annotate(`"true"`)
	defer annotate("null")
	h.Must(t, f.Hub.Client.Delete(t.Context(), crd, client.DryRunAll))
}
