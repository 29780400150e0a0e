package guardrail

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
	h "banyan.dev/banyan/test/harness"
)

var workloadKinds = []string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"}

// workload returns an object that makes pods of this spec. It and they have the label app.
func workload(team *team, kind, podSpec string) client.Object {
	team.t.Helper()
	pod := team.pod(podSpec)
	if pod.Labels = map[string]string{"app": "web"}; kind == "Pod" {
		return pod
	}
	apiVersion, spec, path := "apps/v1", "selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}", []string{"spec", "template", "spec"}
	switch kind {
	case "Job":
		apiVersion, spec, pod.Spec.RestartPolicy = "batch/v1", "template: {metadata: {labels: {app: web}}}", "Never"
	case "CronJob":
		apiVersion, spec, pod.Spec.RestartPolicy = "batch/v1", "schedule: '@daily', jobTemplate: {spec: {template: {metadata: {labels: {app: web}}}}}", "Never"
		path = append([]string{"spec", "jobTemplate"}, path...)
	}
	object := team.object(apiVersion+" "+kind, "{metadata: {labels: {app: web}}, spec: {"+spec+"}}")
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&pod.Spec)
	h.Must(team.t, err)
	h.Must(team.t, unstructured.SetNestedMap(object.Object, fields, path...))
	return object
}

// An example is admitted if its refusal is empty. With no kind its body is a pod's spec, and is tried as each of workloadKinds.
type example struct{ kind, body, refusal string }

func container(fields string) string {
	return "containers: [{name: app, image: 'app:1', " + fields + "}]"
}

const (
	budgetKind = "policy/v1 PodDisruptionBudget"
	roleKind   = "rbac.authorization.k8s.io/v1 Role"
	scalerKind = "autoscaling/v2 HorizontalPodAutoscaler"
	probe      = "{tcpSocket: {port: 80}}"
	template   = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}"
	selected   = "selector: {matchLabels: {app: web}}, " + template
	oneShot    = "template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}"
	scaleOf    = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"
)

var digest = "@sha256:" + strings.Repeat("0", 64)

var library = map[string]struct {
	params   string
	examples []example
}{
	"no-latest-tag": {"", []example{
		{"", running("localhost:5000/app:1"), ""},
		{"", running("app:latest" + digest), ""},
		{"", running("localhost:5000/app"), "other than latest for localhost:5000/app"},
		{"", "initContainers: [{name: init, image: 'init:latest'}]", "init:latest"},
	}},
	"require-image-digest": {"", []example{{"", running("app" + digest), ""}, {"", running("app:1"), "add a digest"}}},
	"require-requests": {"", []example{
		{"", container("resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}"), ""},
		{"", "resources: {requests: {cpu: 1, memory: 1Gi}}", ""},
		{"", container("resources: {requests: {cpu: 1}}"), "requests of memory for app"},
		{"", "", "cpu for app, memory for app"},
	}},
	"require-limits": {"resources: [cpu]", []example{{"", container("resources: {limits: {cpu: 1}}"), ""}, {"", "", "limits of cpu for app"}}},
	"require-probes": {"", []example{
		{"", container("readinessProbe: " + probe + ", livenessProbe: " + probe), ""},
		{"batch/v1 Job", "spec: {" + oneShot + "}", ""},
		{"v1 Pod", "spec: {" + container("readinessProbe: "+probe) + "}", "add a livenessProbe to app"},
		{"apps/v1 Deployment", "spec: {" + selected + "}", "add a readinessProbe to app"},
		{"apps/v1 StatefulSet", "spec: {" + selected + "}", "add a readinessProbe to app"},
		{"apps/v1 DaemonSet", "spec: {" + selected + "}", "add a readinessProbe to app"},
	}},
	"read-only-root-filesystem": {"", []example{{"", container("securityContext: {readOnlyRootFilesystem: true}"), ""}, {"", "", "to true for app"}}},
	"no-secrets-in-env": {"", []example{
		{"", container("env: [{name: A, value: b}], envFrom: [{configMapRef: {name: c}}]"), ""},
		{"", container("env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]"), "A of app"},
		{"", container("envFrom: [{secretRef: {name: s}}]"), "envFrom of app"},
	}},
	"bounded-empty-dirs": {"", []example{
		{"", "", ""}, {"", "volumes: [{name: tmp, emptyDir: {sizeLimit: 1Gi}}]", ""}, {"", "volumes: [{name: tmp, emptyDir: {}}]", "for volume tmp"},
	}},
	"required-labels": {"labels: [app]", []example{
		{"", "", ""},
		{"v1 Pod", "spec: {" + running("app") + "}", "add the label app"},
		{"apps/v1 Deployment", "spec: {" + selected + "}", "add the label app"},
		{"apps/v1 StatefulSet", "spec: {" + selected + "}", "add the label app"},
		{"apps/v1 DaemonSet", "spec: {" + selected + "}", "add the label app"},
		{"batch/v1 Job", "spec: {" + oneShot + "}", "app in the pod template"},
		{"batch/v1 CronJob", "spec: {schedule: '@daily', jobTemplate: {spec: {" + oneShot + "}}}", "app, app in the pod template"},
	}},
	"max-replicas": {"maxReplicas: 2", []example{
		{"apps/v1 Deployment", "spec: {" + selected + "}", ""},
		{"apps/v1 Deployment", "spec: {replicas: 3, " + selected + "}", "3 replicas, and the limit is 2"},
		{"apps/v1 StatefulSet", "spec: {replicas: 0, " + selected + "}", ""},
		{"apps/v1 StatefulSet", "spec: {replicas: 3, " + selected + "}", "3 replicas"},
		{"apps/v1 ReplicaSet", "spec: {replicas: 2, " + selected + "}", ""},
		{"apps/v1 ReplicaSet", "spec: {replicas: 3, " + selected + "}", "3 replicas"},
		{"v1 ReplicationController", "spec: {replicas: 2, " + template + "}", ""},
		{"v1 ReplicationController", "spec: {replicas: 3, " + template + "}", "3 replicas"},
		{scalerKind, "spec: {maxReplicas: 2, " + scaleOf + "}", ""},
		{scalerKind, "spec: {maxReplicas: 3, " + scaleOf + "}", "3 replicas"},
	}},
	"max-volume-size": {"maxSize: 1000Mi", []example{
		{claimKind, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1G}}}", ""},
		{claimKind, "spec: {" + claimSpec + "}", "a volume of 1Gi, and the limit is 1000Mi"},
		{"apps/v1 StatefulSet", "spec: {" + selected + "}", ""},
		{"apps/v1 StatefulSet", "spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {" + claimSpec + "}}], " + selected + "}", "a volume of 1Gi"},
	}},
	"ingress-requires-tls": {"", []example{
		{ingressKind, "spec: {rules: [{host: a.example.test}], tls: [{hosts: ['*.example.test']}]}", ""},
		{ingressKind, "spec: {rules: [{host: a.example.test}, {host: b.example.test}], tls: [{hosts: [a.example.test]}]}", "for host b.example.test"},
		{ingressKind, "spec: {" + ingressSpec + "}", "for host *"},
	}},
	"jobs-expire": {"", []example{
		{"batch/v1 Job", "spec: {ttlSecondsAfterFinished: 0, " + oneShot + "}", ""},
		{"batch/v1 Job", "{metadata: {ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: a, uid: b}]}, spec: {" + oneShot + "}}", ""},
		{"batch/v1 Job", "spec: {" + oneShot + "}", "ttlSecondsAfterFinished"},
	}},
	"drainable-disruption-budgets": {"", []example{
		{budgetKind, "spec: {maxUnavailable: 10%}", ""}, {budgetKind, "spec: {minAvailable: 1}", ""},
		{budgetKind, "spec: {maxUnavailable: 0}", "this maxUnavailable"}, {budgetKind, "spec: {minAvailable: 100%}", "this minAvailable"},
	}},
	"no-wildcard-roles": {"", []example{
		{roleKind, "{}", ""},
		{roleKind, "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]", ""},
		{roleKind, "rules: [{apiGroups: [''], resources: ['*'], verbs: ['*']}]", "list the resources, verbs"},
	}},
	// TestNoExec has its examples.
	"no-exec": {},
}

func installedLibrary(t *testing.T) []admissionv1.ValidatingAdmissionPolicy {
	t.Helper()
	var installed admissionv1.ValidatingAdmissionPolicyList
	h.Must(t, h.Shared(t).Hub.Client.List(t.Context(), &installed, client.HasLabels{"banyan.dev/library"}))
	return installed.Items
}

func TestLibrary(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	var names []string
	var rails []*v1alpha1.Guardrail
	for _, stored := range installedLibrary(t) {
		rail := team.guardrail(stored.Name, library[stored.Name].params)
		rail.Spec.ObjectSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"policy": stored.Name}}
		names, rails = append(names, stored.Name), append(rails, rail)
	}
	if want := slices.Sorted(maps.Keys(library)); !slices.Equal(names, want) {
		t.Fatalf("the hub has the policies %v, and there are examples for %v", names, want)
	}
	team.bind(rails...)

	for name, entry := range library {
		for _, e := range entry.examples {
			var objects []client.Object
			if e.kind != "" {
				objects = append(objects, team.object(e.kind, e.body))
			} else {
				for _, kind := range workloadKinds {
					objects = append(objects, workload(team, kind, e.body))
				}
			}
			for _, object := range objects {
				object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"policy": name}))
				c := team.east()
				if e.kind == roleKind {
					// RBAC itself keeps an owner from writing a wildcard.
					c = team.f.East.Client
				}
				what := fmt.Sprintf("%s on %s %s", name, object.GetObjectKind().GroupVersionKind().Kind, e.body)
				expect(t, what, c.Create(t.Context(), object, client.DryRunAll), e.refusal)
			}
		}
	}
}

// Kubernetes checks neither a policy's variables nor a wildcard version. So each variable is made a validation, for one kind.
func TestLibraryTypeChecks(t *testing.T) {
	t.Parallel()
	for _, stored := range installedLibrary(t) {
		rule := stored.Spec.MatchConstraints.ResourceRules[0]
		rule.APIVersions, rule.Resources = []string{"v1"}, rule.Resources[:1]
		checked := &admissionv1.ValidatingAdmissionPolicy{Name: h.Name("typed"), Spec: stored.Spec}
		checked.Spec.MatchConstraints.ResourceRules = []admissionv1.NamedRuleWithOperations{rule}
		for i, variable := range checked.Spec.Variables {
			if variable.Name == "pods" {
				checked.Spec.Variables[i].Expression = "[object.spec]"
			} else {
				checked.Spec.Validations = append(checked.Spec.Validations, policy.Require("size(["+variable.Expression+"]) > 0", ""))
			}
		}
		hub := h.Shared(t).Hub.Client
		h.Create(t, hub, checked)
		h.Eventually(t, func() error {
			if err := h.Read(t.Context(), hub, checked); err != nil || checked.Status.ObservedGeneration > 0 {
				return err
			}
			return fmt.Errorf("%s is not yet checked", checked.Name)
		})
		for _, warning := range ptr.Deref(checked.Status.TypeChecking, admissionv1.TypeChecking{}).ExpressionWarnings {
			for _, match := range typeFinding.FindAllStringSubmatch(warning.Warning, -1) {
				if !slices.Contains(unknownToTheChecker, match[1]) {
					t.Errorf("%s: %s", stored.Name, match[1])
				}
			}
		}
	}
}

var (
	typeFinding = regexp.MustCompile(`ERROR: <input>:\d+:\d+: (?:undefined field )?(.*)`)
	// These are quantities, or belong to another of the kinds that a policy matches.
	unknownToTheChecker = []string{"'requests'", "'limits'", "'sizeLimit'", "'maxReplicas'", "'jobTemplate'", "'template'", "'volumeClaimTemplates'"}
)

func TestMaxReplicasHoldsForScalingAndLetsALargeWorkloadShrink(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	web := team.deployment(9, "")
	h.Create(t, team.east(), web)
	team.bind(team.guardrail("max-replicas", "maxReplicas: 5"), team.guardrail("require-probes", ""))
	scale := func(replicas int32) error {
		to := &autoscalingv1.Scale{Namespace: web.Namespace, Name: web.Name, Spec: autoscalingv1.ScaleSpec{Replicas: replicas}}
		return team.east().SubResource("scale").Update(t.Context(), web, client.WithSubResourceBody(to))
	}
	h.Refused(t, scale(10), "10 replicas")
	h.Must(t, team.edit(web, func() { *web.Spec.Replicas = 8 }))
	h.Must(t, scale(0))
	h.Refused(t, scale(6), "6 replicas")
	h.Must(t, scale(5))
	h.Refused(t, team.edit(web, func() { web.Spec.Template.Spec.Containers[0].Name = "other" }), "Probe to other")
}

func TestNoExec(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "")
	pod := team.pod("schedulerName: none")
	h.Create(t, team.east(), pod)
	config, err := team.f.East.ConfigFor(team.owner.Name)
	h.Must(t, err)
	connect := func(subresource string) error {
		return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().
			Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource(subresource).Param("stdout", "true").Do(t.Context()).Error()
	}
	// It gets past admission, to find that the pod has no node.
	h.Refused(t, connect("exec"), "does not have a host assigned")
	team.bind(team.guardrail("no-exec", ""))
	h.Refused(t, connect("exec"), "turned off here")
	h.Refused(t, connect("attach"), "turned off here")
	h.Refused(t, debug(team, pod, "shell:1"), "turned off here")
}
