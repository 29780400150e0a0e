package check

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
)

func TestWorkloadsAreFollowedToTheirPods(t *testing.T) {
	const container = "containers: [{name: c, image: " + image + "}]"
	tell(t, map[string]story{
		"a plain one": {files: deployment(1, image), verdict: Admitted, says: []string{"SCC restricted-v2: the first", "not anyuid: the pod has no right"}},
		"a UID of its own": {
			files: deployment(1, image, "securityContext: {runAsUser: 1001}"), options: Options{Explain: true}, verdict: Admitted,
			says: []string{"SCC nonroot-v2", "not restricted-v2: .containers[0].runAsUser: Invalid value: 1001: must be in the ranges"},
		},
		"a shared ServiceAccount with a Grant": {
			files: deployment(1, image, "serviceAccountName: legacy", "securityContext: {runAsUser: 0}"), verdict: Admitted,
			says: []string{"SCC anyuid", `ServiceAccount legacy may use it (by RoleBinding "banyan:role:system:openshift:scc:anyuid/shop")`},
		},
		"a required SCC": {
			files:   object("v1", "Pod", "name: p, annotations: {openshift.io/required-scc: nonroot-v2}", "spec: {"+container+"}"),
			verdict: Admitted, says: []string{"SCC nonroot-v2: the annotation openshift.io/required-scc asks for it"},
		},
		"every violation, each at its line": {
			files: deployment(6, "nginx:1", "    securityContext:", "      privileged: true", "hostNetwork: true"), verdict: Refused,
			says: []string{
				"f:5: refusal: ", "[banyan-acme.replicas.guardrail]", "f:12: refusal: its Pod: ", "[banyan-pods]",
				"f:15: refusal: its Pod: unable to validate", "f:14: and here: spec.template.spec.containers[0].securityContext.privileged",
			},
		},
		"a bare pod borrows no admin's SCC": {files: object("v1", "Pod", "name: p", "spec: {hostPID: true, "+container+"}"), verdict: Refused, says: []string{"Host PID"}},
		"a CronJob": {
			files:   object("batch/v1", "CronJob", "name: c", "spec:\n  schedule: '@daily'\n  jobTemplate:\n    spec:\n      template:\n        spec:\n          restartPolicy: Never\n          hostIPC: true\n          "+container),
			verdict: Refused, says: []string{"f:11: refusal: its Pod: ", "Host IPC"},
		},
		"a StatefulSet's claims": {
			files: strings.Replace(deployment(1, image), "Deployment", "StatefulSet", 1) +
				"  volumeClaimTemplates:\n    - metadata: {name: data}\n      spec:\n        storageClassName: slow\n        accessModes: [ReadWriteOnce]\n        resources: {requests: {storage: 1Gi}}",
			verdict: Refused, says: []string{"f:17: refusal: its PersistentVolumeClaim: the class 'slow'"},
		},
		"an AppClaim": {
			files:   object("platform.labhub.io/v1alpha1", "AppClaim", "name: a", "spec:\n  tier: bronze\n  replicas: 1\n  maxReplicas: 2\n  image: nginx:1"),
			verdict: Refused, says: []string{"f:8: refusal: its Pod: "},
		},
		"more than the whole budget": {files: deployment(1, image, "    resources: {requests: {cpu: 11}}"), verdict: Refused, says: []string{`the whole budget of tenant "acme" is 10`}},
		"replicas that pass it":      {files: deployment(4, image, "    resources: {requests: {cpu: 3}}"), verdict: Admitted, says: []string{"warning: its Pod: not all 4 replicas fit: it takes 12 requests.cpu"}},
		"a LimitRange in the files": {
			files:   object("v1", "LimitRange", "name: l", "spec: {limits: [{type: Container, max: {memory: 1Gi}}]}") + deployment(1, image, "    resources: {limits: {memory: 2Gi}}"),
			verdict: Refused, says: []string{"maximum memory usage per Container is 1Gi"},
		},
		"a Pod Security Standard": {
			files:   object("v1", "Namespace", "name: plain, labels: {pod-security.kubernetes.io/enforce: restricted}", "") + deployment(1, image),
			options: Options{Namespace: "plain"}, verdict: Refused, says: []string{`violates PodSecurity "restricted:latest"`},
		},
		"a chart's Namespace leaves a Space's in the tree": {
			files: object("v1", "Namespace", "name: shop", "") + deployment(1, "nginx:1"), verdict: Refused, says: []string{"[banyan-pods]"},
		},
	})
}

func TestSchemas(t *testing.T) {
	widgets := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: widgets.example.com", `spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: 3}}}}}]`)
	shared := func(name string) string { return object("banyan.dev/v1alpha1", "SharedKind", "name: "+name, "") }
	tell(t, map[string]story{
		"a misspelt field":         {files: deployment(1, image, "hostNetwrok: true"), verdict: Refused, says: []string{`f:13: refusal: unknown field "spec.template.spec.hostNetwrok"`}},
		"a value's type":           {files: object("v1", "ConfigMap", "name: c", "data: {a: 1}"), verdict: Refused, says: []string{"f:4: refusal: data"}},
		"a value's type in a list": {files: deployment(1, "7"), verdict: Refused, says: []string{"f:12: refusal: "}},
		"an invalid value":         {files: deployment(-1, image), verdict: Refused, says: []string{"f:5: refusal: spec.replicas: Invalid value: -1"}},
		"a removed version":        {files: object("batch/v1beta1", "CronJob", "name: c", ""), verdict: Refused, says: []string{"use batch/v1"}},
		"the best of two versions": {files: object("platform.labhub.io/v2", "AppClaim", "name: a", ""), verdict: Refused, says: []string{"use platform.labhub.io/v1 "}},
		"a removed kind":           {files: object("policy/v1beta1", "PodSecurityPolicy", "name: c", ""), verdict: Refused, says: []string{"no matches for kind"}},
		"a kind Banyan lacks":      {files: own("Tennant", "name: c", "{}"), verdict: Refused, says: []string{"has no kind Tennant"}},
		"Banyan's own CRD":         {files: own("Grant", "name: g, namespace: banyan-acme", "{role: view, scope: World, subjects: [{kind: User, name: a}]}"), verdict: Refused, says: []string{"spec.scope: Unsupported value"}},
		"a CRD after its first":    {files: object("example.com/v1", "Widget", "name: w", "size: 4") + widgets + object("example.com/v1", "Widget", "name: v", "size: 3"), verdict: Admitted, says: []string{"f:4: refusal: size"}},
		"a SharedKind":             {files: widgets + shared("widgets.example.com"), verdict: Admitted},
		"one of two versions":      {files: shared("horizontalpodautoscalers.autoscaling"), verdict: Admitted},
		"one in no namespace":      {files: shared("priorityclasses.scheduling.k8s.io"), verdict: Refused, says: []string{"they are in no namespace"}},
		"a Route's defaults":       {files: object("route.openshift.io/v1", "Route", "name: r", "spec: {to: {kind: Service, name: s}, tls: {termination: Edge}}"), verdict: Admitted},
		"a headless Service":       {files: object("v1", "Service", "name: s", "spec: {clusterIP: None}"), verdict: Admitted},
	})
}

func TestWhatCannotBeJudgedIsUnchecked(t *testing.T) {
	claim := object("v1", "PersistentVolumeClaim", "name: c", "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	tell(t, map[string]story{
		"an unknown custom resource, and what follows it": {
			files: deployment(1, "nginx:1") + "---\n" + object("example.com/v1", "Widget", "name: w", ""), verdict: Unchecked, says: []string{"add its CRD", "refusal: its Pod"},
		},
		"a namespace": {
			files: deployment(1, image, "hostPID: true"), options: Options{Namespace: "other"}, verdict: Unchecked,
			says: []string{"namespace other is not known", "f:13: warning: its Pod: unable to validate"},
		},
		"no namespace":            {files: deployment(1, image), options: Options{Cluster: "hub"}, verdict: Unchecked, says: []string{"names no namespace"}},
		"but not one of --tenant": {files: deployment(1, "nginx:1"), options: Options{Tenant: "payments"}, verdict: Refused, says: []string{"[banyan-pods]"}},
		"nor a reserved one":      {files: deployment(1, "nginx:1", "hostPID: true"), options: Options{Namespace: "kube-system", Tenant: "payments"}, verdict: Admitted},
		"a parent":                {files: own("Tenant", "name: x", "{parent: nowhere}"), verdict: Unchecked, says: []string{"tenant nowhere is not known"}},
		"a ServiceAccount":        {files: deployment(1, image, "serviceAccountName: who"), verdict: Unchecked, says: []string{"f:13: unchecked: its Pod: ServiceAccount who"}},
		"a PriorityClass":         {files: deployment(1, image, "priorityClassName: high"), verdict: Unchecked, says: []string{"PriorityClass high"}},
		"a default StorageClass":  {files: claim, verdict: Unchecked, says: []string{"unless the cluster has a default StorageClass"}},
		"but not a known one": {
			existing: object("storage.k8s.io/v1", "StorageClass", "name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}", "provisioner: x"),
			files:    claim, verdict: Admitted,
		},
		"a Guardrail's policy": {existing: own("Guardrail", "name: g, namespace: banyan-acme", "{policy: gone}"), files: deployment(1, image), verdict: Unchecked, says: []string{"its policy gone is not known"}},
		"a cluster": {
			existing: own("Space", "name: far, namespace: banyan-acme", "{clusters: {matchLabels: {env: prod}}}"), options: Options{Namespace: "far"},
			files: deployment(1, image), verdict: Unchecked, says: []string{"add the Clusters", "SCC restricted-v2"},
		},
	})
}

func policy(version, validation, spec, binding string) string {
	const api = "admissionregistration.k8s.io/"
	return object(api+version, "ValidatingAdmissionPolicy", "name: p", "spec: {validations: ["+validation+"], "+spec+
		"matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]}}") +
		object(api+version, "ValidatingAdmissionPolicyBinding", "name: b", "spec: {policyName: p, "+binding+"}")
}

func TestPolicies(t *testing.T) {
	const deny = "validationActions: [Deny]"
	bounded := policy("v1", "{expression: 'object.spec.replicas <= int(params.data.max)'}", "paramKind: {apiVersion: v1, kind: ConfigMap}, ",
		deny+", paramRef: {name: limits, parameterNotFoundAction: Deny}")
	tell(t, map[string]story{
		"params, in any order": {
			files: bounded + deployment(3, image) + "---\n" + object("v1", "ConfigMap", "name: limits", "data: {max: '2'}"), verdict: Admitted, says: []string{"f:15: refusal: failed expression"},
		},
		"params, beside those of a policy that exists": {
			existing: bounded,
			files: strings.NewReplacer("name: p}", "name: q}", "name: b}", "name: c}", "policyName: p", "policyName: q", "ConfigMap", "Secret", "params.data", "params.metadata.labels").Replace(bounded) +
				object("v1", "ConfigMap", "name: limits", "data: {max: '5'}") + object("v1", "Secret", "name: limits, labels: {max: '2'}", "") + deployment(3, image),
			verdict: Refused, says: []string{"params.metadata.labels.max) [q]"},
		},
		"a Guardrail for what is in no namespace": {
			files: strings.NewReplacer("[apps]", "[storage.k8s.io]", "deployments", "storageclasses").Replace(policy("v1", "{expression: 'true'}", "", deny)) +
				own("Guardrail", "name: g, namespace: banyan-acme", "{policy: p}"),
			verdict: Refused, says: []string{"only cluster-scoped objects"},
		},
		"a Guardrail's policy is type-checked": {
			files: policy("v1", "{expression: 'variables.n < 2'}", "variables: [{name: 'n', expression: object.spec.replica}], ", "validationActions: [Audit]") +
				own("Guardrail", "name: g, namespace: banyan-acme", "{policy: p}"),
			verdict: Refused, says: []string{"spec.variables[0] has a type error: undefined field 'replica'"},
		},
		"and bound if it is sound": {
			files:   policy("v1", "{expression: 'object.spec.replicas < 2'}", "", "validationActions: [Audit]") + own("Guardrail", "name: g, namespace: banyan-acme", "{policy: p}") + deployment(2, image),
			verdict: Refused, says: []string{"[banyan-acme.g.guardrail]", "note: failed expression"},
		},
		"a binding alone": {
			files:   object("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "name: b", "spec: {policyName: p, "+deny+"}"),
			verdict: Unchecked, says: []string{"policy p is not known"},
		},
		"missing params": {files: bounded + deployment(3, image), verdict: Unchecked, says: []string{"params are not known: ConfigMap limits"}},
		"the server's defaults": {
			files:   policy("v1", "{expression: 'object.spec.revisionHistoryLimit == 10'}, {expression: 'false', message: second}, {expression: 'false', messageExpression: 'string(object.metadata.name)'}", "", deny) + deployment(1, image),
			verdict: Refused, says: []string{"refusal: second [p]", "refusal: web [p]"},
		},
		"a warning": {files: policy("v1", "{expression: 'false', message: hm}", "", "validationActions: [Warn]") + deployment(1, image), verdict: Admitted, says: []string{"warning: hm"}},
		"a failure that is ignored": {
			files: policy("v1", "{expression: 'object.spec.replica < 2'}", "failurePolicy: Ignore, ", deny) + deployment(1, image), verdict: Admitted, says: []string{"lets the request by", "no such key: replica"},
		},
		"v1alpha1":                  {files: policy("v1alpha1", "{expression: 'false'}", "", "") + deployment(1, image), verdict: Refused, says: []string{"f:1: unchecked: v1alpha1 is read as v1", "validationActions: [Deny]"}},
		"v1beta1":                   {files: policy("v1beta1", "{expression: 'false'}", "", deny) + deployment(1, image), verdict: Refused, says: []string{"v1beta1 is read as v1"}},
		"CEL that does not compile": {files: policy("v1", "{expression: '1 +'}", "", deny) + deployment(1, image), verdict: Admitted, says: []string{"f:4: refusal: spec.validations[0].expression", "warning: policy p is refused"}},
		"no binding":                {files: policy("v1", "{expression: 'false'}", "", "") + deployment(1, image), verdict: Admitted, says: []string{"so it judged nothing"}},
		"a mutation that merges": {
			files: object("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", "name: m", `spec:
  reinvocationPolicy: Never
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{spec: Object.spec{containers: [Object.spec.containers{name: "web", image: "`+image+`"}]}}'}}]`) +
				object("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicyBinding", "name: m", "spec: {policyName: m}") + deployment(1, "nginx:1"),
			verdict: Admitted, says: []string{"SCC restricted-v2"},
		},
	})
}

func TestUpdates(t *testing.T) {
	growing := policy("v1", "{expression: 'oldObject == null || object.spec.replicas >= oldObject.spec.replicas', message: shrinks}", "", "validationActions: [Deny]")
	pod := func(labels string) string {
		return object("v1", "Pod", "name: p, labels: {"+labels+"}", "spec: {containers: [{name: c, image: "+image+"}]}")
	}
	tell(t, map[string]story{
		"oldObject":         {existing: growing + deployment(3, image), files: deployment(2, image), verdict: Refused, says: []string{"f:5: refusal: shrinks"}},
		"and its admission": {existing: growing + deployment(3, image), files: deployment(4, image), verdict: Admitted, says: []string{"SCC"}},
		"an immutable field": {
			existing: deployment(1, image), files: strings.ReplaceAll(deployment(1, image), "app: web", "app: new"), verdict: Refused, says: []string{"f:6: refusal: spec.selector", "immutable"},
		},
		"what a server filled in stays": {existing: pod(""), files: pod("a: b"), verdict: Admitted},
		"a field that is taken out": {
			existing: deployment(1, image, "hostPID: true"), files: deployment(1, image), verdict: Admitted, says: []string{"SCC restricted-v2"},
		},
		"a dump of a live object": {
			existing: object("v1", "Service", "name: s, uid: '1', resourceVersion: '7'", "spec: {clusterIP: 10.0.0.9, clusterIPs: [10.0.0.9], ports: [{port: 80}]}"),
			files:    object("v1", "Service", "name: s", "spec: {ports: [{port: 80}], selector: {a: b}}"), verdict: Admitted,
		},
		"a Tenant's label, beside a rule that was forced in": {
			existing: own("Tenant", "name: a", "{nodes: {selector: {'a b': c}}}"), files: own("Tenant", "name: a, labels: {d: e}", "{nodes: {selector: {'a b': c}}}"), verdict: Admitted,
		},
		"a cycle": {files: own("Tenant", "name: acme", "{parent: payments}"), verdict: Refused, says: []string{"cycle"}},
	})
}

func TestUsers(t *testing.T) {
	lead, dev := Options{User: person("lead")}, Options{User: person("dev", "team")}
	binding := func(role string) string {
		return object("rbac.authorization.k8s.io/v1", "RoleBinding", "name: b", "roleRef: {kind: ClusterRole, name: '"+role+"'}\nsubjects: [{kind: ServiceAccount, name: default}]")
	}
	tell(t, map[string]story{
		"a Grant":  {files: object("v1", "ConfigMap", "name: c", ""), options: dev, verdict: Admitted},
		"no Grant": {files: object("v1", "ConfigMap", "name: c", ""), options: Options{User: person("stranger")}, verdict: Refused, says: []string{`User "stranger" cannot create resource "configmaps"`}},
		"with no user, a binding that no tenant could write": {
			files: binding("system:openshift:scc:privileged"), verdict: Admitted, says: []string{"warning: an admin of the namespace may not apply it", "privileged"},
		},
		"a binding":  {files: binding("view"), options: lead, verdict: Admitted},
		"escalation": {files: binding("system:openshift:scc:privileged"), options: lead, verdict: Refused, says: []string{"f:4: refusal: ", "not currently held"}},
		"a child, its Grant and its Space, children first": {
			files: own("Grant", "name: g, namespace: banyan-b", "{role: edit, subjects: [{kind: User, name: a}]}") + own("Space", "name: s, namespace: banyan-b", "{}") +
				own("Tenant", "name: b", "{parent: a}") + own("Tenant", "name: a", "{parent: payments}"), options: lead, verdict: Admitted,
		},
		"another's child":   {files: own("Tenant", "name: a", "{parent: acme}"), options: lead, verdict: Refused, says: []string{"lead is not one"}},
		"more than is held": {files: own("Grant", "name: g, namespace: banyan-payments", "{role: cluster-admin, subjects: [{kind: User, name: a}]}"), options: lead, verdict: Refused, says: []string{"may not grant cluster-admin"}},
		"two widenings": {
			files:   object("banyan.dev/v1alpha1", "Tenant", "name: a", "spec:\n  parent: payments\n  allow: {registries: [docker.io]}\n  domains: [other.example.com]"),
			verdict: Refused, says: []string{"f:6: refusal: spec.allow.registries", `f:7: refusal: tenant "a" asks for the domain`},
		},
		"a namespace whose tenant is inferred": {files: object("v1", "Namespace", "name: fresh", "") + strings.Replace(deployment(1, "nginx:1"), "name: web}", "name: web, namespace: fresh}", 1), options: lead, verdict: Refused, says: []string{"tenant payments"}},
	})
}

func TestEachClusterThatHasTheNamespace(t *testing.T) {
	t.Parallel()
	m := company(t, own("Cluster", "name: east, labels: {env: prod}", "{}")+
		own("Guardrail", "name: prod, namespace: banyan-acme", "{policy: max-replicas, params: {maxReplicas: 1}, clusters: {matchLabels: {env: prod}}}"))
	report, err := m.Check(t.Context(), parse(t, deployment(2, image)), Options{Namespace: "shop"})
	must(t, err)
	if result := report.Results[0]; !slices.Equal(result.Clusters, []string{"east", "hub"}) || len(result.Findings) != 1 || !strings.HasPrefix(result.Findings[0].Text(), "in cluster east: ") {
		t.Errorf("got %+v", result)
	}
	if _, err := m.Check(t.Context(), parse(t, deployment(2, image)), Options{Cluster: "eats"}); err == nil {
		t.Error("a misspelt cluster passed")
	}
}

func TestPod(t *testing.T) {
	t.Parallel()
	cluster := company(t, "").Cluster(v1alpha1.HubCluster)
	namespace := &tree.Namespace{Name: "old", Labels: map[string]string{v1alpha1.TenantLabel: "payments"}, Annotations: map[string]string{"openshift.io/sa.scc.uid-range": "1000/10"}}
	pod := &corev1.Pod{Name: "p", Annotations: map[string]string{"openshift.io/required-scc": "restricted-v2"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "c", Image: image}}, SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(1001))},
	}}
	if findings := cluster.Pod(t.Context(), namespace, pod); len(findings) > 0 {
		t.Errorf("within the namespace's own range: got %+v", findings)
	}
	pod.Spec.HostNetwork = true
	if findings := cluster.Pod(t.Context(), namespace, pod); !findings.Has(admit.Refusal) {
		t.Errorf("on the host's network: got %+v", findings)
	}
}

func TestDecode(t *testing.T) {
	t.Parallel()
	const metadata = "name: g, namespace: banyan-acme"
	documents := parse(t, own("Grant", metadata, "{role: view, subjects: [{kind: User, name: a}]}")+own("Grant", metadata, "{subjects: []}")+deployment(1, image))
	if grant, err := Decode(documents[0]); err != nil || grant.(*v1alpha1.Grant).Spec.Scope != v1alpha1.ScopeNamespaces {
		t.Errorf("a Grant: got %+v, %v", grant, err)
	}
	_, err := Decode(documents[1])
	if mistake, ok := errors.AsType[*manifest.Error](err); !ok || mistake.Position.Line != 9 {
		t.Errorf("a Grant with no role: got %v", err)
	}
	if other, err := Decode(documents[2]); other != nil || err != nil {
		t.Errorf("a Deployment: got %v, %v", other, err)
	}
}

func TestEachConcernHasItsSayOnATenant(t *testing.T) {
	stories := map[string]story{}
	for spec, says := range map[string]string{
		"budget: {requests.cpu: 11}":              "above it has only 10",
		"allow: {storageClasses: [slow]}":         "allows only fast",
		"nodes: {tolerations: [{key: gpu}]}":      "only a platform admin gives that",
		"network: {isolation: Global}":            "only a platform admin makes",
		"network: {allowFrom: [other]}":           "is openable to nobody",
		"domains: [example.org]":                  "outside those of the tenants above it",
		"domains: [pay.acme.example.com]":         "would close it to the rest",
		"namespaceLabels: {banyan.dev/tenant: b}": "spec.namespaceLabels",
	} {
		stories[spec] = story{
			existing: own("Tenant", "name: closed", "{parent: payments, network: {openableTo: []}}"),
			files:    own("Tenant", "name: a", "{parent: closed, "+spec+"}"), options: Options{User: person("lead")}, verdict: Refused, says: []string{says},
		}
	}
	tell(t, stories)
}
