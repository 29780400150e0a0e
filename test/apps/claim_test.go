package apps

import (
	"errors"
	"fmt"
	"testing"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

func (m *team) pods(t *testing.T, claim *platformv1.AppClaim) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	h.Must(t, m.East.Client.List(t.Context(), &pods, client.InNamespace(claim.Namespace), client.MatchingLabels{platformv1.ClaimLabel: claim.Name}))
	return pods.Items
}

func (m *team) podUIDs(t *testing.T, claim *platformv1.AppClaim) sets.Set[types.UID] {
	t.Helper()
	uids := sets.New[types.UID]()
	for _, pod := range m.pods(t, claim) {
		uids.Insert(pod.UID)
	}
	return uids
}

func (m *team) runs(t *testing.T, claim *platformv1.AppClaim, replicas int32) {
	t.Helper()
	until(t, m.author.In(m.East), claim, func() error {
		return errors.Join(hasVerdict(v1alpha1.Ready(claim), v1alpha1.ReasonInForce), equal("readyReplicas", claim.Status.ReadyReplicas, replicas))
	})
}

// scale does what kubectl scale and the autoscaler do.
func scale(t *testing.T, c client.Client, object client.Object, replicas int) error {
	t.Helper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))
	return c.SubResource("scale").Patch(t.Context(), object, patch, client.WithSubResourceBody(&autoscalingv1.Scale{}))
}

func TestClaimBecomesARunningAppAndGoesWithIt(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	domain := routed(t, m.Fleet)
	claim := newClaim(m.namespace)
	claim.Labels = map[string]string{"team": "shop", "app.kubernetes.io/instance": "argo"}
	claim.Spec.Tier, claim.Spec.Replicas, claim.Spec.Port, claim.Spec.Expose = platformv1.Silver, 2, 9000, &platformv1.Expose{}
	claim.Spec.Env = []corev1.EnvVar{{Name: "MODE", Value: "live"}}
	m.ship(t, claim, v1alpha1.ReasonInForce)

	name := m.named(claim.Name)
	autoscaler, service := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: name}, &corev1.Service{ObjectMeta: name}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: name}
	children := []client.Object{&appsv1.Deployment{ObjectMeta: name}, autoscaler, budget, service, &routev1.Route{ObjectMeta: name}}
	for _, child := range children {
		h.Must(t, h.Read(t.Context(), m.developer.In(m.East), child))
		h.Must(t, errors.Join(
			equal("being the claim's", metav1.IsControlledBy(child, claim), true),
			equal("the labels", fmt.Sprint(child.GetLabels()), fmt.Sprint(map[string]string{"team": "shop", platformv1.ClaimLabel: claim.Name}))))
	}
	pod := m.pods(t, claim)[0]
	h.Must(t, errors.Join(
		equal("the URL", claim.Status.URL, fmt.Sprintf("https://%s-%s.%s", claim.Name, m.namespace, domain)),
		equal("readyReplicas", claim.Status.ReadyReplicas, 2),
		equal("the autoscaler's range", fmt.Sprint(*autoscaler.Spec.MinReplicas, autoscaler.Spec.MaxReplicas), "2 5"),
		equal("the Service's port", service.Spec.Ports[0].Port, 9000),
		equal("the pod's SCC", pod.Annotations["openshift.io/scc"], "restricted-v2"),
		equal("the pod's CPU", pod.Spec.Containers[0].Resources.Requests.Cpu().String(), "250m"),
		equal("the pod's variable", pod.Spec.Containers[0].Env[0].Value, "live"),
		equal("the count of the pod's volumes, such as a token", len(pod.Spec.Volumes), 0)))
	until(t, m.East.Client, budget, func() error { return equal("the disruptions allowed", budget.Status.DisruptionsAllowed, 1) })

	h.Must(t, m.developer.In(m.East).Delete(t.Context(), claim))
	for _, child := range children {
		h.Gone(t, m.East.Client, child)
	}
}

func TestClaimRunsOutsideTheTreeAndOnTheHub(t *testing.T) {
	t.Parallel()
	f := h.Shared(t)
	namespace := h.Namespace(nil, "outside")
	namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	h.Create(t, f.Hub.Client, namespace)
	claim := newClaim(namespace.Name)
	h.Eventually(t, func() error { return f.Hub.Client.Create(t.Context(), claim) })

	says(t, f.Hub.Client, claim, v1alpha1.ReasonInForce)
	h.Must(t, equal("the URL", claim.Status.URL, fmt.Sprintf("http://%s.%s.svc:8080", claim.Name, namespace.Name)))
}

func TestScalingRestartsNoPod(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce)
	first := m.podUIDs(t, claim)

	h.Must(t, scale(t, m.author.In(m.East), claim, 3))
	m.runs(t, claim, 3)
	if now := m.podUIDs(t, claim); !now.IsSuperset(first) {
		t.Errorf("the pods are now %v, without %v", now, first)
	}
	h.Refused(t, scale(t, m.author.In(m.East), claim, 6), "maxReplicas")
	h.Must(t, scale(t, m.author.In(m.East), claim, 2))
	m.runs(t, claim, 2)

	var replicaSets appsv1.ReplicaSetList
	h.Must(t, m.East.Client.List(t.Context(), &replicaSets, client.InNamespace(m.namespace)))
	h.Must(t, equal("the count of ReplicaSets", len(replicaSets.Items), 1))
}

func TestAutoscalersValueStaysWithinTheClaimsBounds(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce)
	h.Must(t, scale(t, m.East.Client, &appsv1.Deployment{ObjectMeta: m.named(claim.Name)}, 4))
	m.runs(t, claim, 4)

	edit(t, m.author.In(m.East), claim, func() { claim.Spec.Replicas, claim.Spec.Image = 2, image+".1" })
	m.runs(t, claim, 4)
	edit(t, m.author.In(m.East), claim, func() { claim.Spec.MaxReplicas = 3 })
	m.runs(t, claim, 3)
}

func TestDriftIsRepaired(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim, developer := m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce), m.developer.In(m.East)
	name := m.named(claim.Name)
	deployment, service := &appsv1.Deployment{ObjectMeta: name}, &corev1.Service{ObjectMeta: name}
	autoscaler, budget := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: name}, &policyv1.PodDisruptionBudget{ObjectMeta: name}

	const restarted = "kubectl.kubernetes.io/restartedAt"
	edit(t, developer, deployment, func() {
		deployment.Spec.Replicas = new(int32(0))
		deployment.Spec.Template.Annotations[restarted] = "now"
		deployment.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "DEBUG", Value: "1"}}
	})
	edit(t, developer, autoscaler, func() { autoscaler.Spec.MaxReplicas, autoscaler.Labels = 50, nil })
	edit(t, developer, service, func() { service.Spec.Ports[0].Port, service.OwnerReferences = 1, nil })
	address := service.Spec.ClusterIP
	h.Must(t, developer.Delete(t.Context(), budget))

	until(t, developer, deployment, func() error {
		return errors.Join(
			equal("replicas", *deployment.Spec.Replicas, 1),
			equal("the count of variables", len(deployment.Spec.Template.Spec.Containers[0].Env), 0),
			equal("the mark of kubectl rollout restart", deployment.Spec.Template.Annotations[restarted], "now"))
	})
	until(t, developer, autoscaler, func() error { return equal("maxReplicas", autoscaler.Spec.MaxReplicas, 5) })
	until(t, developer, service, func() error {
		return errors.Join(equal("the port", service.Spec.Ports[0].Port, 8080), equal("the address", service.Spec.ClusterIP, address),
			equal("being the claim's", metav1.IsControlledBy(service, claim), true))
	})
	until(t, developer, budget, func() error { return equal("being the claim's", metav1.IsControlledBy(budget, claim), true) })
}

func TestObjectOfTheSameNameIsNeverTakenOver(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	routed(t, m.Fleet)
	claim := newClaim(m.namespace)
	claim.Spec.Expose = &platformv1.Expose{}
	database := &corev1.Service{ObjectMeta: m.named(claim.Name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 5432}}}}
	h.Create(t, m.developer.In(m.East), database)
	version := database.ResourceVersion

	m.ship(t, claim, v1alpha1.ReasonNameTaken, "Service "+claim.Name, "left alone")
	h.Must(t, h.Read(t.Context(), m.East.Client, database))
	h.Must(t, errors.Join(equal("the Service's version", database.ResourceVersion, version), equal("the URL", claim.Status.URL, "")))
	// A Route would put somebody else's Service on the internet.
	h.Gone(t, m.East.Client, &routev1.Route{ObjectMeta: m.named(claim.Name)})

	h.Must(t, m.developer.In(m.East).Delete(t.Context(), database))
	m.says(t, claim, v1alpha1.ReasonInForce)
}

func TestRestoredClaimFindsItsAppRunning(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := m.ship(t, newClaim(m.namespace), v1alpha1.ReasonInForce)
	pods := m.podUIDs(t, claim)
	restored := &platformv1.AppClaim{ObjectMeta: m.named(claim.Name), Spec: claim.Spec}
	// The garbage collector sets free only what it knows of, and it discovers a new kind twice a minute.
	h.Must(t, m.developer.In(m.East).Delete(t.Context(), claim, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	h.Gone(t, m.East.Client, claim)

	m.ship(t, restored, v1alpha1.ReasonInForce)
	if now := m.podUIDs(t, restored); !now.Equal(pods) {
		t.Errorf("the pods are %v, want %v", now, pods)
	}
}

// No other test uses gold.
func TestPlatformTeamDefinesATier(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claim := newClaim(m.namespace)
	claim.Spec.Tier = platformv1.Gold
	h.Create(t, m.author.In(m.East), claim)
	deployment := &appsv1.Deployment{ObjectMeta: m.named(claim.Name)}
	has := func(cpu string, spreads int) {
		t.Helper()
		until(t, m.East.Client, deployment, func() error {
			pod := deployment.Spec.Template.Spec
			return errors.Join(equal("the CPU", pod.Containers[0].Resources.Requests.Cpu().String(), cpu), equal("the spreads", len(pod.TopologySpreadConstraints), spreads))
		})
	}
	has("1", 2)

	size := func(cpu string) v1alpha1.PodSize {
		return v1alpha1.PodSize{CPU: resource.MustParse(cpu), Memory: resource.MustParse("1Gi")}
	}
	gold := &v1alpha1.AppTier{Name: "gold", Spec: v1alpha1.AppTierSpec{Requests: size("3"), Limits: size("2")}}
	h.Refused(t, m.Hub.Client.Create(t.Context(), gold), "requests.cpu is above limits.cpu")
	gold.Spec.Limits = size("4")
	h.Refused(t, m.boss.In(m.Hub).Create(t.Context(), gold), "cannot create")
	h.Create(t, m.Hub.Client, gold)
	has("3", 1)
	h.Must(t, m.Hub.Client.Delete(t.Context(), gold))
	has("1", 2)
}
