package podsecurity

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

// workloads returns one of each kind that makes such pods.
func (m *team) workloads(changes ...change) []client.Object {
	deployment := m.deployment(changes...)
	meta, selector, template := deployment.ObjectMeta, deployment.Spec.Selector, deployment.Spec.Template
	job := batchv1.JobSpec{Template: *template.DeepCopy()}
	job.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return []client.Object{
		deployment,
		&appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}},
		&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: selector, Template: template}},
		&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}},
		&corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Template: &template}},
		&batchv1.Job{ObjectMeta: meta, Spec: job},
		&batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: job}}},
	}
}

// warns applies an object without storing it, and is nil if the warnings hold these parts or, given none, are none.
func (m *team) warns(object client.Object, parts ...string) error {
	m.warnings.take()
	if err := m.client.Create(m.Context(), object.DeepCopyObject().(client.Object), client.DryRunAll); err != nil {
		return err
	}
	return m.warnings.say(parts...)
}

func TestWorkloadIsWarnedWhenItIsApplied(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	for _, workload := range m.workloads(traefik) {
		h.Must(t, m.warns(workload, "its pods would be refused: "+refusal, ".spec.hostNetwork", "hostPort: Invalid value: 8080", "hostnetwork-v2"))
	}
	for _, workload := range m.workloads(uid(101)) {
		h.Must(t, m.warns(workload))
	}

	deployment := m.deployment()
	h.Create(t, m.client, deployment)
	same(t, nil, deployment.Spec.Template.Spec.Containers[0].SecurityContext)
	h.Must(t, h.Edit(t.Context(), m.client, deployment, func() { deployment.Spec.Template.Spec.HostPID = true }))
	h.Must(t, m.warnings.say(".spec.hostPID"))
}

func TestWarnModeRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	namespace := h.Namespace(nil, "trial")
	namespace.Labels = map[string]string{v1alpha1.EnforceLabel: v1alpha1.EnforceWarn}
	m := newTeamIn(t, h.Shared(t).East, namespace)
	h.Eventually(t, func() error { return m.warns(m.pod()) })

	plain := m.pod()
	h.Create(t, m.client, plain)
	same(t, nil, plain.Annotations)
	same(t, nil, plain.Spec.Containers[0].SecurityContext)
	same(t, &corev1.PodSecurityContext{}, plain.Spec.SecurityContext)
	h.Must(t, m.warns(m.pod(privileged), refusal, "Privileged containers are not allowed"))
	trusted := m.pod(privileged, m.account("privileged"))
	h.Eventually(t, func() error { return m.warns(trusted) })

	h.Must(t, h.Edit(t.Context(), m.cluster.Client, namespace, func() { delete(namespace.Labels, v1alpha1.EnforceLabel) }))
	m.admits("restricted-v2")
	m.refuses(privileged)
}

func TestMountingAnAbsentRuntimesSocketIsWarned(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	account := m.account("hostmount-anyuid")
	docker, containerd := all(account, hostPath("/var/run/docker.sock")), all(account, hostPath("/run/containerd/containerd.sock"))
	m.admits("hostmount-anyuid", containerd)
	h.Must(t, m.warns(m.pod(containerd)))
	h.Must(t, m.warns(m.pod(docker), "/var/run/docker.sock", "the nodes of cluster east run containerd"))

	var nodes corev1.NodeList
	h.Must(t, m.cluster.Client.List(t.Context(), &nodes))
	for _, node := range nodes.Items {
		onCRIO := &corev1.Node{Name: node.Name}
		patch := client.MergeFrom(onCRIO.DeepCopy())
		onCRIO.Status.NodeInfo.ContainerRuntimeVersion = "cri-o://1.37.0"
		h.Must(t, m.cluster.Client.Status().Patch(t.Context(), onCRIO, patch))
	}
	h.Eventually(t, func() error { return m.warns(m.deployment(containerd), "containerd.sock", "run cri-o.") })
	h.Must(t, m.warns(m.pod(account, hostPath("/var/run/crio/crio.sock"))))
}
