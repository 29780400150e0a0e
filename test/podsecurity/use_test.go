package podsecurity

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	h "banyan.dev/banyan/test/harness"
)

var traefik = all(hostNetwork, adding("NET_BIND_SERVICE"), func(pod *corev1.Pod) {
	for _, port := range []int32{80, 443, 8080} {
		pod.Spec.Containers[0].Ports = append(pod.Spec.Containers[0].Ports, corev1.ContainerPort{ContainerPort: port, HostPort: port})
	}
})

// podOf waits for the pod that a controller makes from a team's deployment.
func (m *team) podOf(deployment client.Object) *corev1.Pod {
	m.Helper()
	var pods corev1.PodList
	h.Eventually(m, func() error {
		if err := m.client.List(m.Context(), &pods, client.InNamespace(m.namespace.Name), client.MatchingLabels{"app": deployment.GetName()}); err != nil || len(pods.Items) > 0 {
			return err
		}
		return errors.New("there is no pod yet")
	})
	return &pods.Items[0]
}

func TestTraefikRunsOnceItsServiceAccountIsGivenAnSCC(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	account := m.account()
	name := m.pod(account).Spec.ServiceAccountName
	m.refuses(all(traefik, account), ".spec.hostNetwork", "hostPort: Invalid value: 80:", "hostPort: Invalid value: 443:", "hostPort: Invalid value: 8080:",
		"It would fit hostnetwork-v2", fmt.Sprintf("system:openshift:scc:hostnetwork-v2 to ServiceAccount %s/%s in tenant %s", m.namespace.Name, name, m.tenant.Name))

	h.Refused(t, m.client.Create(t.Context(), &rbacv1.RoleBinding{
		Namespace: m.namespace.Name, Name: "self-service",
		RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: podsecurity.RoleOf("hostnetwork-v2")},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: name}},
	}), "not currently held")

	m.grant("hostnetwork-v2", v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: m.namespace.Name, Name: name, Cluster: m.cluster.Name})
	m.admits("hostnetwork-v2", traefik, account)
	deployment := m.deployment(traefik, account)
	h.Create(t, m.client, deployment)
	h.Must(t, m.warnings.say())
	same(t, "hostnetwork-v2", sccOf(m.podOf(deployment)))
	m.refuses(traefik, ".spec.hostNetwork")
}

func TestGrantGivesAnSCCToASubtreeAlone(t *testing.T) {
	t.Parallel()
	m, other := newTeam(t), newTeam(t)
	parent := h.Tenant("parent", nil)
	m.fleet.Setup(t, parent, h.Grant(parent, podsecurity.RoleOf("anyuid"), h.Group("system:authenticated")))
	h.Must(t, h.Edit(t.Context(), m.fleet.Hub.Client, m.tenant, func() { m.tenant.Spec.Parent = parent.Name }))

	m.admits("anyuid", uid(0))
	h.Must(t, m.warns(m.deployment(uid(0))))
	other.refuses(uid(0), "anyuid")
}

func TestChoiceIsByPriorityThenRestrictivenessAndCanBePinned(t *testing.T) {
	t.Parallel()
	vendor := custom("vendor")
	vendor.Priority, vendor.AllowHostIPC = ptr.To[int32](20), true
	store(t, vendor)
	m := newTeam(t)
	account := m.account("privileged", "hostaccess", "hostnetwork-v2")
	m.admits("restricted-v2", account)
	m.admits("hostnetwork-v2", account, hostNetwork)
	m.admits("hostaccess", account, hostNetwork, hostPath("/"))
	m.admits("privileged", account, requiring("privileged"))

	m.grant(vendor.Name, h.Group("system:authenticated"))
	m.admits(vendor.Name)
	m.admits("restricted-v2", requiring("restricted-v2"))
	m.refuses(all(requiring("restricted-v2"), uid(101)), "provider restricted-v2", "rules out every other")
	m.refuses(requiring("privileged"), "It would fit privileged, which")
	m.refuses(requiring("misspelt"), "openshift.io/required-scc names misspelt, which does not exist")
}

func TestForgedAnnotationGainsNothing(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	forged := annotated(securityv1.ValidatedSCCAnnotation, "privileged")
	m.admits("restricted-v2", forged)
	m.refuses(all(forged, privileged), "Privileged containers are not allowed")

	// A pod that claims to have its defaults is judged as it stands.
	stamped := func(pod *corev1.Pod) {
		pod.Spec.AutomountServiceAccountToken, pod.Status.Reason = new(false), "defaulted:1"
	}
	m.refuses(all(forged, privileged, stamped), "It would fit privileged, which")
	m.refuses(all(annotated(securityv1.ValidatedSCCAnnotation, "restricted-v2"), stamped))
}

func TestRequesterLendsAnSCCOnlyToPodsOfTheirOwn(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	m.grant("hostnetwork-v2", m.developer.Subject())
	same(t, "user", m.admits("hostnetwork-v2", hostNetwork).Annotations[securityv1.ValidatedSCCSubjectTypeAnnotation])

	h.Create(t, m.client, m.deployment(hostNetwork))
	h.Must(t, m.warnings.say("its pods would be refused", ".spec.hostNetwork"))
	h.Eventually(t, func() error {
		var events corev1.EventList
		err := m.client.List(t.Context(), &events, client.InNamespace(m.namespace.Name), client.MatchingFields{"reason": "FailedCreate"})
		if err == nil && (len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, refusal)) {
			return fmt.Errorf("want a refusal of the controller, got %v", events.Items)
		}
		return err
	})

	// An operator that is a cluster-admin makes pods from what tenants write.
	owned := func(pod *corev1.Pod) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Task", Name: "build", UID: "1"}}
	}
	h.Must(t, m.cluster.Client.Create(t.Context(), m.pod(privileged), client.DryRunAll))
	h.Refused(t, m.cluster.Client.Create(t.Context(), m.pod(privileged, owned), client.DryRunAll), refusal)
	m.admits("hostnetwork-v2", hostNetwork, owned)
}

func TestUsersAndGroupsOfAnSCC(t *testing.T) {
	t.Parallel()
	east := newTeam(t)
	// Another tenant has a namespace of the same name on the hub.
	hub := newTeamIn(t, east.fleet.Hub, &corev1.Namespace{Name: east.namespace.Name})
	byAccount, byGroup, byPerson := custom("account"), custom("group"), custom("person")
	byAccount.Users = []string{"system:serviceaccount:" + hub.namespace.Name + ":default"}
	byGroup.Groups, byGroup.Annotations = []string{"system:serviceaccounts:" + hub.namespace.Name}, map[string]string{podsecurity.ClustersAnnotation: "east, west"}
	byPerson.Users, byPerson.Groups = []string{east.developer.Name}, []string{h.Name("operators")}

	heard := &warnings{}
	h.Must(t, warnedClient(t, hub.cluster, heard, "admin", "system:masters").Create(t.Context(), byAccount.DeepCopy(), client.DryRunAll))
	h.Must(t, heard.say("are those of the hub", podsecurity.ClustersAnnotation))
	store(t, byAccount, byGroup, byPerson)

	hub.admits(byAccount.Name, requiring(byAccount.Name))
	east.admits(byGroup.Name, requiring(byGroup.Name))
	east.admits(byPerson.Name, requiring(byPerson.Name))
	east.refuses(requiring(byAccount.Name), "may not use")
	h.Eventually(t, func() error { _, err := hub.try(requiring(byPerson.Name)); return h.IsRefusal(err, "may not use") })
	hub.refuses(requiring(byGroup.Name), "may not use")
	h.Must(t, warnedClient(t, hub.cluster, heard, hub.developer.Name, byPerson.Groups...).Create(t.Context(), hub.pod(requiring(byPerson.Name)), client.DryRunAll))
}

func TestDescribeListsANamespacesSCCsInOrder(t *testing.T) {
	t.Parallel()
	m := newTeam(t)
	listed := custom("listed")
	listed.Annotations, listed.AllowPrivilegedContainer = map[string]string{podsecurity.ClustersAnnotation: "*"}, true
	listed.Users = []string{"system:serviceaccount:" + m.namespace.Name + ":agent", "system:serviceaccount:elsewhere:agent"}
	store(t, listed)
	m.account("hostnetwork-v2")
	says := func(user *h.User, pattern string) {
		h.Eventually(t, func() error {
			outcome := m.fleet.CLI(t, user).Run("describe", "namespace", m.namespace.Name)
			if !regexp.MustCompile(pattern).MatchString(outcome.Stdout) || strings.Contains(outcome.Stdout, "elsewhere") {
				return fmt.Errorf("want %s, got %+v", pattern, outcome)
			}
			return nil
		})
	}
	const granted = `(?s)restricted-v2 +everyone.*nonroot-v2 +everyone.*hostnetwork-v2 [^\n]*account-\d+[^\n]*Grant grant-.*`
	says(m.developer, granted+"as shipped")
	says(nil, granted+listed.Name+" +"+listed.Users[0])
}

func TestNamespacesOutsideTheTreeAreLeftAlone(t *testing.T) {
	t.Parallel()
	east := h.Shared(t).East.Client
	namespace := h.Namespace(nil, "outside")
	h.Create(t, east, namespace)
	pod := h.Pod(namespace.Name)
	h.Eventually(t, func() error { return east.Create(t.Context(), pod) })
	h.Must(t, h.Read(t.Context(), east, namespace))
	same(t, 0, len(pod.Annotations)+len(namespace.Annotations))
	same(t, nil, pod.Spec.Containers[0].SecurityContext)
}
