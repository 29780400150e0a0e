package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/sandbox"
	"banyan.dev/banyan/internal/tree"
	h "banyan.dev/banyan/test/harness"
)

// Here Kubernetes' own controllers make the pods, or fail to.
func TestPodsFareAsForetold(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	g := newGenerator("real", 3)
	kinds := []string{"Deployment", "StatefulSet", "ReplicaSet", "Job", "ReplicationController", "DaemonSet"}
	text := times(48, func() string {
		return g.workload(kinds[g.count/2%len(kinds)], "name: "+g.name()+"-x, namespace: "+g.pick("lake", "bench", "outside"))
	})
	r := report(t, offline(t), slices.Concat(w.existing(t, w.East.Name), dev.flags(), []string{"-f", write(t, text)})...)
	c, made := dev.in(t, w.East), map[check.Verdict]int{}
	all := objects(t, text)
	for i, workload := range all {
		if c.Create(t.Context(), workload, client.FieldValidation("Strict")) != nil {
			all[i] = nil
		}
	}
	for i, workload := range all {
		if workload == nil {
			continue
		}
		result, prefix := r.Results[i], workload.GetName()
		h.Eventually(t, func() error {
			var pods corev1.PodList
			var events corev1.EventList
			h.Must(t, w.East.Client.List(t.Context(), &pods, client.InNamespace(workload.GetNamespace())))
			for _, pod := range pods.Items {
				if strings.HasPrefix(pod.Name, prefix) {
					if scc := pod.Annotations[securityv1.ValidatedSCCAnnotation]; result.Verdict != check.Admitted || scc != sccOf(result) {
						t.Errorf("pod %s runs with SCC %q; check said %s", pod.Name, scc, result.Details())
					}
					return nil
				}
			}
			h.Must(t, w.East.Client.List(t.Context(), &events, client.InNamespace(workload.GetNamespace()), client.MatchingFields{"reason": "FailedCreate"}))
			for _, event := range events.Items {
				if strings.HasPrefix(event.InvolvedObject.Name, prefix) {
					if result.Verdict != check.Refused {
						t.Errorf("%s: %s; check said %s", prefix, event.Message, result.Details())
					}
					return nil
				}
			}
			return fmt.Errorf("%s has neither a pod nor a refusal; check said %s", result.Object(), result.Details())
		})
		made[result.Verdict]++
		h.Must(t, c.Delete(t.Context(), workload))
	}
	if made[check.Admitted] < 10 || made[check.Refused] < 10 {
		t.Errorf("too few of one verdict: %v", made)
	}
}

// A concern that adds a policy to the manager must add it to the model too.
func TestTheModelHasTheManagersPolicies(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	documents, err := manifest.Read([]string{write(t, w.clusters), "testdata/hub.yaml"}, nil)
	h.Must(t, err)
	m := check.NewModel(tree.New(time.Now()))
	h.Must(t, m.Load(documents, check.Options{}))
	// These follow a cluster's nodes or Routes, guard a status, or are never bound to a user's request.
	leftOut := regexp.MustCompile(`^banyan-(runtime-sockets|network-balancers|route-claims-.*|budget|probe|types-.*)$`)
	for _, cluster := range []*sandbox.Cluster{w.Hub, w.East} {
		var want, got []string
		for _, kind := range []client.ObjectList{&admissionv1.ValidatingAdmissionPolicyList{}, &admissionv1.MutatingAdmissionPolicyList{}} {
			h.Must(t, cluster.Client.List(t.Context(), kind, client.HasLabels{v1alpha1.GeneratedLabel}))
			h.Must(t, meta.EachListItem(kind, func(policy runtime.Object) error {
				if name := policy.(client.Object).GetName(); !leftOut.MatchString(name) {
					want = append(want, fmt.Sprintf("%T %s", policy, name))
				}
				return nil
			}))
		}
		for _, policy := range m.Cluster(cluster.Name).Policies() {
			if name := fmt.Sprintf("%T %s", policy, policy.GetName()); !strings.Contains(name, "Binding ") {
				got = append(got, name)
			}
		}
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("in %s the model has\n%v\nand the manager\n%v", cluster.Name, got, want)
		}
	}
}

func TestWithTheHubsTree(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	var total tally
	total.expect(t, map[string]int{"admitted": 30, "refused": 30})
	g := newGenerator("live", 11)
	// The cluster's own policy on colours is not the hub's to tell.
	text := strings.ReplaceAll(times(80, func() string { return g.inNamespace(g.pick("checkout", "lake", "bench", "adopted")) }), "colour:", "color:")
	all, file := objects(t, text), write(t, text)
	answers := ask(t, dev.in(t, w.East), all, false)
	total.compare(t, report(t, w.CLI(t, nil), append(dev.flags(), "--hub", "--cluster", w.East.Name, "-f", file)...), all, answers)

	owned := times(60, g.onHub)
	all = objects(t, owned)
	total.compare(t, report(t, w.CLI(t, nil), append(chief.flags(), "--hub", "--cluster", w.Hub.Name, "-f", write(t, owned))...), all, ask(t, chief.in(t, w.Hub), all, false))

	// The owner of payments may not read acme, whose Guardrail would refuse the second.
	deployment := func(name, image string, replicas int) string {
		return object("apps/v1", "Deployment", "name: "+name, fmt.Sprintf(
			"spec: {replicas: %d, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: '%s'}]}}}", replicas, image))
	}
	owner := h.NewUser(t, "owner")
	owner.Name = lead.name
	r := report(t, w.CLI(t, owner), "--hub", "-n", "checkout", "-f", write(t, deployment("a", "nginx:1", 1)+deployment("b", "registry.example.com/payments/a:1", 9)))
	if r.Results[0].Verdict != check.Refused || r.Results[1].Verdict != check.Unchecked || sccOf(r.Results[1]) != "restricted-v2" {
		t.Errorf("as an owner further down: got %+v", r.Results)
	}
	h.Says(t, strings.Join(r.Results[1].Details(), "\n"), "you may not read tenant acme")
}
