package apps

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// shared is the metadata of an original, with annotations as key and value by turns.
func shared(tenant *v1alpha1.Tenant, name string, annotations ...string) metav1.ObjectMeta {
	object := metav1.ObjectMeta{Namespace: v1alpha1.HomeOf(tenant.Name), Name: name, Labels: map[string]string{v1alpha1.ShareLabel: "true"}}
	for i := 0; i < len(annotations); i += 2 {
		metav1.SetMetaDataAnnotation(&object, annotations[i], annotations[i+1])
	}
	return object
}

func secret(object metav1.ObjectMeta, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: object, Data: map[string][]byte{"key": []byte(value)}}
}

func in(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// holds waits until a Secret has this value.
func holds(t *testing.T, cluster *sandbox.Cluster, at metav1.ObjectMeta, value string) *corev1.Secret {
	t.Helper()
	found := &corev1.Secret{ObjectMeta: at}
	until(t, cluster.Client, found, func() error { return equal("the value", string(found.Data["key"]), value) })
	return found
}

// lacks looks once.
func lacks(t *testing.T, cluster *sandbox.Cluster, object client.Object) {
	t.Helper()
	if err := h.Read(t.Context(), cluster.Client, object); !apierrors.IsNotFound(err) {
		t.Fatalf("want no %T %s/%s in %s, got: %v", object, object.GetNamespace(), object.GetName(), cluster.Name, err)
	}
}

// sharing waits until the lead reads this reason in the team's Shared condition.
func (m *team) sharing(t *testing.T, reason string, parts ...string) {
	t.Helper()
	until(t, m.lead.In(m.Hub), m.tenant, func() error {
		return hasVerdict(meta.FindStatusCondition(m.tenant.Status.Conditions, v1alpha1.ConditionShared), reason, parts...)
	})
}

func TestSharedObjectsReachEveryNamespaceOfTheSubtreeAndNoOther(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	child, sibling := h.Tenant("child", m.tenant), h.Tenant("sibling", m.company)
	below, beside := h.Space(child, "below"), h.Space(sibling, "beside")
	m.Setup(t, child, sibling, below, beside)
	objects := func(at metav1.ObjectMeta) []client.Object {
		return []client.Object{
			secret(at, "1"), &corev1.ConfigMap{ObjectMeta: at}, &corev1.ServiceAccount{ObjectMeta: at},
			&corev1.LimitRange{ObjectMeta: at, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
				{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}},
			}}},
			&networkingv1.NetworkPolicy{ObjectMeta: at, Spec: networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeEgress}}},
		}
	}
	h.Refused(t, m.developer.In(m.Hub).Create(t.Context(), secret(shared(m.tenant, "common"), "1")), "cannot create")
	h.Create(t, m.lead.In(m.Hub), objects(shared(m.tenant, "common"))...)
	h.Create(t, m.lead.In(m.Hub), secret(in(v1alpha1.HomeOf(m.tenant.Name), "private"), "1"))
	m.sharing(t, v1alpha1.ReasonInForce, "shared objects: 5")

	// Ready is true: a new namespace has its copies by then.
	later := h.Space(child, "later")
	m.Setup(t, later)
	for _, cluster := range m.Clusters {
		for _, object := range append(objects(in(later.Name, "common")), objects(in(below.Name, "common"))...) {
			h.Must(t, h.Read(t.Context(), cluster.Client, object))
			h.Must(t, equal("who shares it", object.GetLabels()[v1alpha1.SharedByLabel], m.tenant.Name))
		}
		lacks(t, cluster, secret(in(below.Name, "private"), ""))
		lacks(t, cluster, secret(in(beside.Name, "common"), ""))
	}
	lacks(t, m.Hub, secret(in(v1alpha1.HomeOf(child.Name), "common"), ""))
}

func TestChangesAndRemovalFollowForImmutableObjectsToo(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	lead, original := m.lead.In(m.Hub), secret(shared(m.tenant, "token"), "1")
	h.Create(t, lead, original)
	holds(t, m.East, m.named("token"), "1")

	edit(t, lead, original, func() { original.Data["key"], original.Immutable = []byte("2"), new(true) })
	copied := holds(t, m.East, m.named("token"), "2")
	edit(t, lead, original, func() { metav1.SetMetaDataAnnotation(&original.ObjectMeta, "note", "rotated") })
	until(t, m.East.Client, copied, func() error { return equal("the note", copied.Annotations["note"], "rotated") })

	// An ancestor's takes its place in one step, with another type.
	replacement := secret(shared(m.company, "token"), "3")
	replacement.Type, replacement.Immutable = "example.com/token", new(true)
	h.Create(t, m.boss.In(m.Hub), replacement)
	h.Must(t, equal("the type", holds(t, m.East, m.named("token"), "3").Type, replacement.Type))
	m.sharing(t, v1alpha1.ReasonInvalid, "Secret token", fmt.Sprintf("tenant %q shares one of that name", m.company.Name))

	h.Must(t, m.boss.In(m.Hub).Delete(t.Context(), replacement))
	holds(t, m.East, m.named("token"), "2")
	edit(t, lead, original, func() { original.Labels = nil })
	h.Gone(t, m.East.Client, copied)
	until(t, lead, m.tenant, func() error {
		return equal("the Shared condition", meta.FindStatusCondition(m.tenant.Status.Conditions, v1alpha1.ConditionShared), nil)
	})
}

func TestCopiesAndLabelsFollowAMove(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	buyer := h.Tenant("buyer", nil)
	buyer.Spec.NamespaceLabels = map[string]string{"owner": "buyer"}
	m.Setup(t, buyer, secret(shared(buyer, "new"), "b"), secret(shared(m.company, "old"), "a"))
	edit(t, m.Hub.Client, m.company, func() { m.company.Spec.NamespaceLabels = map[string]string{"seller": "yes"} })
	old := holds(t, m.East, m.named("old"), "a")
	m.labelled(t, "seller", "yes")

	edit(t, m.Hub.Client, m.tenant, func() { m.tenant.Spec.Parent = buyer.Name })
	m.Ready(t, m.tenant)
	lacks(t, m.East, old)
	holds(t, m.East, m.named("new"), "b")
	m.labelled(t, "owner", "buyer")
	m.labelled(t, "seller", "")

	leaving := h.Namespace(m.tenant, "leaving")
	h.Create(t, m.East.Client, leaving)
	copied := holds(t, m.East, in(leaving.Name, "new"), "b")
	until(t, m.East.Client, leaving, func() error { return equal("the label", leaving.Labels["owner"], "buyer") })
	edit(t, m.East.Client, leaving, func() { delete(leaving.Labels, v1alpha1.TenantLabel) })
	h.Gone(t, m.East.Client, copied)
	until(t, m.East.Client, leaving, func() error { return equal("the label", leaving.Labels["owner"], "") })
}

func TestSelectorsNarrowWhereCopiesGo(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	everywhere := h.Space(m.tenant, "everywhere")
	m.Setup(t, everywhere)
	lead := m.lead.In(m.Hub)
	picky := secret(shared(m.tenant, "picky", v1alpha1.ShareNamespacesAnnotation, "stage in (live, canary)"), "1")
	h.Create(t, lead, picky, secret(shared(m.tenant, "prod", v1alpha1.ShareClustersAnnotation, "env=prod"), "1"))
	m.sharing(t, v1alpha1.ReasonInForce, "shared objects: 2")
	holds(t, m.East, in(everywhere.Name, "prod"), "1")
	lacks(t, m.Hub, secret(in(everywhere.Name, "prod"), ""))
	lacks(t, m.East, secret(m.named("picky"), ""))

	namespace := &corev1.Namespace{ObjectMeta: in("", m.namespace)}
	edit(t, m.lead.In(m.East), namespace, func() { namespace.Labels["stage"] = "live" })
	copied := holds(t, m.East, m.named("picky"), "1")

	edit(t, lead, picky, func() { picky.Annotations[v1alpha1.ShareNamespacesAnnotation] = "stage in (live" })
	m.sharing(t, v1alpha1.ReasonInvalid, "Secret picky", "no label selector")
	h.Must(t, h.Read(t.Context(), m.East.Client, copied))
	lacks(t, m.East, secret(in(everywhere.Name, "picky"), ""))

	edit(t, lead, picky, func() { picky.Annotations[v1alpha1.ShareNamespacesAnnotation] = "stage=canary" })
	h.Gone(t, m.East.Client, copied)
}

func TestMalformedOriginalKeepsNoSecretThatAnAncestorWithdraws(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	withdrawn := secret(shared(m.company, "token"), "1")
	h.Create(t, m.boss.In(m.Hub), withdrawn)
	copied := holds(t, m.East, m.named("token"), "1")
	h.Create(t, m.lead.In(m.Hub), secret(shared(m.tenant, "token", v1alpha1.ShareNamespacesAnnotation, "("), "2"))
	m.sharing(t, v1alpha1.ReasonInvalid, "no label selector")

	h.Must(t, m.boss.In(m.Hub).Delete(t.Context(), withdrawn))
	h.Gone(t, m.East.Client, copied)
}

func TestTenantsCannotAlterCopiesAndDriftIsRepaired(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	h.Create(t, m.boss.In(m.Hub), secret(shared(m.company, "token"), "1"))
	copied, lead := holds(t, m.East, m.named("token"), "1"), m.lead.In(m.East)

	h.Refused(t, h.Edit(t.Context(), lead, copied, func() { copied.Data["key"] = []byte("mine") }), "is Banyan's")
	h.Refused(t, h.Edit(t.Context(), lead, copied, func() { copied.Labels = nil }), "is Banyan's")
	h.Refused(t, lead.Delete(t.Context(), copied), "is Banyan's")

	edit(t, m.East.Client, copied, func() { copied.Data["key"] = []byte("an admin's") })
	holds(t, m.East, m.named("token"), "1")
	h.Must(t, m.East.Client.Delete(t.Context(), copied))
	holds(t, m.East, m.named("token"), "1")
}

func TestOwnObjectIsKeptAndTheConflictReported(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	own, original := secret(m.named("token"), "mine"), secret(shared(m.tenant, "token"), "shared")
	h.Create(t, m.developer.In(m.East), own)
	h.Create(t, m.lead.In(m.Hub), original)

	m.sharing(t, v1alpha1.ReasonNameTaken, "Secret token", "east/"+m.namespace, "left alone")
	m.Ready(t, m.tenant)
	h.Must(t, m.lead.In(m.Hub).Delete(t.Context(), original))
	h.Create(t, m.lead.In(m.Hub), secret(shared(m.tenant, "other"), "1"))
	m.sharing(t, v1alpha1.ReasonInForce)
	h.Must(t, equal("the version of the namespace's own", holds(t, m.East, m.named("token"), "mine").ResourceVersion, own.ResourceVersion))

	h.Create(t, m.lead.In(m.Hub), secret(shared(m.tenant, "token"), "shared"))
	m.sharing(t, v1alpha1.ReasonNameTaken)
	h.Must(t, m.developer.In(m.East).Delete(t.Context(), own))
	holds(t, m.East, m.named("token"), "shared")
	m.sharing(t, v1alpha1.ReasonInForce)
}

func TestRefusedCopyKeepsNoNamespaceClosed(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	h.Create(t, m.lead.In(m.Hub), secret(shared(m.tenant, "token"), "1"))
	namespace := h.Namespace(nil, "full")
	quota := &corev1.ResourceQuota{ObjectMeta: in(namespace.Name, "none"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceSecrets: {}}}}
	h.Create(t, m.East.Client, namespace, quota)
	h.Eventually(t, func() error {
		return h.IsRefusal(m.East.Client.Create(t.Context(), secret(in(namespace.Name, "trial"), ""), client.DryRunAll), "exceeded quota")
	})

	edit(t, m.East.Client, namespace, func() { namespace.Labels[v1alpha1.TenantLabel] = m.tenant.Name })
	h.Eventually(t, func() error { return m.developer.In(m.East).Create(t.Context(), h.Pod(namespace.Name)) })
	m.sharing(t, v1alpha1.ReasonApplyFailed, "Secret token", "east/"+namespace.Name, "exceeded quota")
	h.Must(t, m.East.Client.Delete(t.Context(), namespace))
	m.sharing(t, v1alpha1.ReasonInForce)
}

func TestTrackingMetadataIsLeftOff(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	original := secret(shared(m.tenant, "token",
		"argocd.argoproj.io/tracking-id", "app:/Secret:a/b", "meta.helm.sh/release-name", "base", corev1.LastAppliedConfigAnnotation, "{}"), "1")
	original.Finalizers = []string{"example.com/hold"}
	for _, key := range []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "kustomize.toolkit.fluxcd.io/name", "purpose"} {
		original.Labels[key] = "x"
	}
	h.Create(t, m.lead.In(m.Hub), original)

	copied := holds(t, m.East, m.named("token"), "1")
	delete(copied.Labels, v1alpha1.GeneratedLabel)
	h.Must(t, errors.Join(
		equal("the labels", fmt.Sprint(copied.Labels), fmt.Sprint(map[string]string{"purpose": "x", v1alpha1.SharedByLabel: m.tenant.Name})),
		equal("the count of annotations and finalizers", len(copied.Annotations)+len(copied.Finalizers), 0)))
}

func TestWhatWouldGiveMoreCannotBeShared(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	token := &corev1.Secret{ObjectMeta: shared(m.tenant, "token", corev1.ServiceAccountNameKey, "default"), Type: corev1.SecretTypeServiceAccountToken}
	for refusal, object := range map[string]client.Object{
		"would be given a token": token,
		"adds a kind":            &rbacv1.RoleBinding{ObjectMeta: shared(m.tenant, "mine"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"}},
		"share it under another": &networkingv1.NetworkPolicy{ObjectMeta: shared(m.tenant, "banyan-isolation")},
	} {
		h.Refused(t, m.lead.In(m.Hub).Create(t.Context(), object), "cannot be shared", refusal)
	}
	for name, refusal := range map[string]string{
		"clusterroles.rbac.authorization.k8s.io": "a Grant gives a role",
		"rolebindings.rbac.authorization.k8s.io": "a Grant gives a role",
		"grants.banyan.dev":                      "a Grant gives a role",
		"roles":                                  "in full",
		"storageclasses.storage.k8s.io":          "in no namespace",
	} {
		h.Refused(t, m.Hub.Client.Create(t.Context(), &v1alpha1.SharedKind{ObjectMeta: in("", name)}), refusal)
	}
	h.Refused(t, m.boss.In(m.Hub).Create(t.Context(), &v1alpha1.SharedKind{ObjectMeta: in("", "podtemplates")}), "cannot create")
}

func TestSharedNetworkPolicyOpensNoMoreThanIsolationAllows(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t), func(spec *v1alpha1.TenantSpec) { spec.Network.Isolation = v1alpha1.IsolationNamespace })
	from := func(at metav1.ObjectMeta, peer networkingv1.NetworkPolicyPeer) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: at, Spec: networkingv1.NetworkPolicySpec{
			Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{peer}}},
		}}
	}
	everyone, neighbours := networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{}}, networkingv1.NetworkPolicyPeer{PodSelector: &metav1.LabelSelector{}}
	h.Refused(t, m.lead.In(m.East).Create(t.Context(), from(m.named("wide"), everyone)))
	h.Create(t, m.lead.In(m.Hub), from(shared(m.tenant, "narrow"), neighbours), from(shared(m.tenant, "wide"), everyone))

	m.sharing(t, v1alpha1.ReasonInvalid, "NetworkPolicy wide", "east/"+m.namespace)
	h.Must(t, h.Read(t.Context(), m.East.Client, from(m.named("narrow"), neighbours)))
	lacks(t, m.East, from(m.named("wide"), everyone))
}

func TestAdminAddsAKind(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	template := func(at metav1.ObjectMeta) *corev1.PodTemplate {
		return &corev1.PodTemplate{ObjectMeta: at, Template: corev1.PodTemplateSpec{Spec: h.Pod("").Spec}}
	}
	original, copied := template(shared(m.tenant, "base")), template(m.named("base"))
	h.Refused(t, m.Hub.Client.Create(t.Context(), original), "adds a kind with a SharedKind")

	kind := &v1alpha1.SharedKind{ObjectMeta: in("", "podtemplates")}
	m.Setup(t, kind)
	h.Create(t, m.Hub.Client, original, template(shared(m.tenant, "spare")))
	m.sharing(t, v1alpha1.ReasonInForce, "shared objects: 2")
	edit(t, m.Hub.Client, original, func() { original.Template.Spec.Containers[0].Image = image })
	until(t, m.East.Client, copied, func() error { return equal("the image", copied.Template.Spec.Containers[0].Image, image) })
	h.Must(t, m.Hub.Client.Delete(t.Context(), original))
	h.Gone(t, m.East.Client, copied)

	h.Must(t, m.Hub.Client.Delete(t.Context(), kind))
	h.Gone(t, m.East.Client, &rbacv1.ClusterRole{ObjectMeta: in("", "banyan:manager-shares:podtemplates")})
	h.Must(t, h.Read(t.Context(), m.East.Client, template(m.named("spare"))))
}
