package guardrail

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	h "banyan.dev/banyan/test/harness"
)

// An edit either keeps a pod within its tenant's rules, or breaks the one that its refusal names.
type edit struct {
	apply   func(*corev1.PodSpec)
	refusal string
}

func editsOf(key string) []edit {
	image := func(list func(*corev1.PodSpec) *[]corev1.Container, name string) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) {
			*list(spec) = append(*list(spec), corev1.Container{Name: h.Name("more"), Image: name, SecurityContext: spec.Containers[0].SecurityContext})
		}
	}
	containers := func(spec *corev1.PodSpec) *[]corev1.Container { return &spec.Containers }
	initContainers := func(spec *corev1.PodSpec) *[]corev1.Container { return &spec.InitContainers }
	volume := func(reference string) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) {
			source := corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: reference}}
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: h.Name("data"), VolumeSource: source})
		}
	}
	tolerating := func(toleration corev1.Toleration) func(*corev1.PodSpec) {
		return func(spec *corev1.PodSpec) { spec.Tolerations = append(spec.Tolerations, toleration) }
	}
	return []edit{
		{image(containers, "quay.io/team/app:1"), ""},
		{image(initContainers, "registry.example.com/setup"), ""},
		{image(containers, "quay.io/team:1"), ""},
		{volume("quay.io/team/data"), ""},
		{tolerating(corev1.Toleration{Key: key, Value: "ours", Effect: corev1.TaintEffectNoSchedule}), ""},
		{tolerating(corev1.Toleration{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists}), ""},

		{image(containers, "quay.io/team-x/app"), "the image"},
		{image(containers, "quay.io/team/../x"), "the image"},
		{image(initContainers, "nginx"), "the image"},
		{image(containers, "/app"), "the image"},
		{volume("quay.io/other/data"), "the image"},
		{func(spec *corev1.PodSpec) { spec.NodeSelector = nil }, "run only on nodes with"},
		{func(spec *corev1.PodSpec) { delete(spec.NodeSelector, corev1.LabelOSStable) }, "run only on nodes with"},
		{func(spec *corev1.PodSpec) {
			spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: "zone-1"}
		}, "run only on nodes with"},
		{func(spec *corev1.PodSpec) { spec.NodeName = "east-node-1" }, "nodeName"},
		{tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists}), "the toleration"},
		{tolerating(corev1.Toleration{Key: key, Value: "theirs", Effect: corev1.TaintEffectNoSchedule}), "the toleration"},
		{tolerating(corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}), "the toleration"},
		{tolerating(corev1.Toleration{Key: key, Value: "ours"}), "the toleration"},
	}
}

// The pods bear the stamp of one that has its defaults, so nothing is put right for them, and only the verdict stands in their way.
func TestGeneratedPodsAreAdmittedOnlyWithinEveryRule(t *testing.T) {
	t.Parallel()
	key := h.Name("pool")
	parent := newTeam(t, nil, "{nodes: {selector: {kubernetes.io/os: linux}}, allow: {registries: [registry.example.com, quay.io/team]}}")
	team := newTeam(t, parent, pool(key))
	placed := team.pod("automountServiceAccountToken: false")
	h.Must(t, team.try(placed))

	edits, random := editsOf(key), rand.New(rand.NewPCG(4, 4))
	for round := range 150 {
		pod := team.pod("")
		pod.Spec = *placed.Spec.DeepCopy()
		var refusals []string
		for _, i := range append(random.Perm(len(edits))[:round/len(edits)%3], round%len(edits)) {
			if edits[i].apply(&pod.Spec); edits[i].refusal != "" {
				refusals = append(refusals, edits[i].refusal)
			}
		}
		pod.Status.Reason = fmt.Sprint("defaulted:", len(pod.Spec.Containers)+len(pod.Spec.InitContainers)+len(pod.Spec.Volumes))
		err := team.try(pod)
		if len(refusals) > 0 {
			err = h.IsRefusal(err, refusals...)
		}
		if err != nil {
			t.Errorf("round %d: %v", round, err)
		}
	}
}
