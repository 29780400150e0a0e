package apps

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/appclaim"
	h "banyan.dev/banyan/test/harness"
)

const claimCount corev1.ResourceName = "count/appclaims.platform.labhub.io"

// Can and Cannot both fail unless the API server has answered.
func TestAuthorWritesClaimsAndNothingElse(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	claims := platformv1.AppClaims.String()
	for _, verb := range []string{"get", "list", "watch", "create", "update", "patch"} {
		h.Must(t, m.author.Can(m.East, m.right(verb, claims)))
	}
	for _, right := range []h.Right{
		m.right("delete", claims), m.right("deletecollection", claims), m.right("update", claims+"/status"), m.right("patch", claims+"/status"),
		m.right("get", "secrets"), m.right("list", "secrets"), m.right("create", "resourcequotas"), m.right("create", "pods"),
		m.right("create", "roles.rbac.authorization.k8s.io"), m.right("create", "rolebindings.rbac.authorization.k8s.io"),
		{Verb: "list", Resource: claims, Namespace: metav1.NamespaceSystem}, {Verb: "list", Resource: claims},
	} {
		h.Must(t, m.author.Cannot(m.East, right))
	}
	h.Must(t, m.developer.Cannot(m.East, m.right("update", claims+"/status")))

	for _, cluster := range m.Clusters {
		role := &rbacv1.ClusterRole{Name: appclaim.AuthorRole}
		h.Must(t, h.Read(t.Context(), cluster.Client, role))
		for _, rule := range role.Rules {
			h.Must(t, equal("having a wildcard", slices.Contains(slices.Concat(rule.APIGroups, rule.Resources, rule.Verbs), "*"), false))
		}
	}
}

func TestAuthorCannotHaveAClaimCollectedAsGarbage(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	author, claim, owner := m.author.In(m.East), newClaim(m.namespace), &corev1.ConfigMap{ObjectMeta: m.named("owner")}
	claim.Spec.Image = ""
	h.Create(t, m.developer.In(m.East), claim, owner)
	own := func() {
		claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}
	}
	h.Refused(t, h.Edit(t.Context(), author, claim, own), m.author.Name, "may not delete it")
	edit(t, m.developer.In(m.East), claim, own)
	edit(t, author, claim, func() { claim.Spec.Replicas = 2 })
}

// takesTwoClaims expects the namespace to have one ResourceQuota, which allows two.
func (m *team) takesTwoClaims(t *testing.T) {
	t.Helper()
	author := m.author.In(m.East)
	waiting := func() *platformv1.AppClaim {
		claim := newClaim(m.namespace)
		claim.Spec.Image = ""
		return claim
	}
	reads := func(want string) {
		h.Eventually(t, func() error {
			var quotas corev1.ResourceQuotaList
			if err := m.East.Client.List(t.Context(), &quotas, client.InNamespace(m.namespace)); err != nil || len(quotas.Items) != 1 {
				return fmt.Errorf("there are %d quotas: %w", len(quotas.Items), err)
			}
			quota := &quotas.Items[0]
			used, counted := quota.Status.Used[claimCount]
			if counted && used.String() != want && quota.Labels[v1alpha1.GeneratedLabel] == "" {
				// Kubernetes may count from a cache that lags, and then not again for minutes unless the limits change.
				quota.Spec.Hard["count/podtemplates"] = resource.MustParse(quota.ResourceVersion)
				return errors.Join(equal("the use", used.String(), want), m.East.Client.Update(t.Context(), quota))
			}
			return errors.Join(equal("being counted", counted, true), equal("the use", used.String(), want))
		})
	}
	reads("0")
	for range 2 {
		h.Eventually(t, func() error { return author.Create(t.Context(), waiting()) })
	}
	reads("2")
	h.Refused(t, author.Create(t.Context(), waiting()), string(claimCount))
}

func TestThirdClaimIsRefusedByAPlainQuota(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	m.awaitQuotaDiscovery(t)
	h.Create(t, m.East.Client, &corev1.ResourceQuota{
		ObjectMeta: m.named("claims"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{claimCount: resource.MustParse("2")}},
	})
	m.takesTwoClaims(t)
}

// awaitQuotaDiscovery returns once the quota controller counts claims. It looks for new kinds twice a minute,
// and does not go back to a quota that it has seen before then.
func (m *team) awaitQuotaDiscovery(t *testing.T) {
	t.Helper()
	namespace := h.Namespace(nil, "probe")
	probe := &corev1.ResourceQuota{Namespace: namespace.Name, Name: "probe"}
	h.Create(t, m.East.Client, namespace, probe)
	var limit int64
	h.Eventually(t, func() error {
		limit++
		edit(t, m.East.Client, probe, func() {
			probe.Spec.Hard = corev1.ResourceList{claimCount: *resource.NewQuantity(limit, resource.DecimalSI)}
		})
		_, counted := probe.Status.Used[claimCount]
		return equal("being counted", counted, true)
	})
}

func TestClaimGivesItsAuthorNoSecretOrServiceAccount(t *testing.T) {
	t.Parallel()
	m := newTeam(t, h.Shared(t))
	author, developer := m.author.In(m.East), m.developer.In(m.East)
	ref := corev1.LocalObjectReference{Name: "vault"}
	uses := map[string]platformv1.AppClaimSpec{
		"a Secret's key":    {Env: []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: ref, Key: "a"}}}}},
		"a ConfigMap's key": {Env: []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: ref, Key: "a"}}}}},
		"a Secret":          {EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: ref}}}},
		"a ConfigMap":       {EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: ref}}}},
		"a pull Secret":     {ImagePullSecrets: []corev1.LocalObjectReference{ref}},
		"a ServiceAccount":  {ServiceAccountName: ref.Name},
	}
	try := func(c client.Client, spec platformv1.AppClaimSpec) error {
		spec.Tier, spec.Replicas, spec.MaxReplicas = platformv1.Bronze, 1, 1
		return c.Create(t.Context(), &platformv1.AppClaim{ObjectMeta: m.named("trial"), Spec: spec}, client.DryRunAll)
	}
	for what, spec := range uses {
		if err := errors.Join(h.IsRefusal(try(author, spec), "/vault", m.author.Name), try(developer, spec)); err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}

	// Another image would read what the developer's claim was given.
	claim := newClaim(m.namespace)
	claim.Spec.EnvFrom = uses["a Secret"].EnvFrom
	h.Create(t, developer, claim)
	h.Refused(t, h.Edit(t.Context(), author, claim, func() { claim.Spec.Image = image + "-mine" }), "secrets/vault")
	h.Refused(t, h.Edit(t.Context(), author, claim, func() { claim.Spec.Args = []string{"env"} }), "secrets/vault")
	edit(t, author, claim, func() { claim.Spec.Replicas = 2 })

	many := platformv1.AppClaimSpec{}
	names := []string{ref.Name}
	for i := range 21 {
		names = append(names, fmt.Sprint("key-", i))
		many.EnvFrom = append(many.EnvFrom, corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{Name: names[i+1]}})
	}
	h.Create(t, m.lead.In(m.East),
		&rbacv1.Role{ObjectMeta: m.named("vault"), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"secrets", "configmaps"}, ResourceNames: names, Verbs: []string{"get"}},
			{APIGroups: []string{""}, Resources: []string{"serviceaccounts/token"}, ResourceNames: names, Verbs: []string{"create"}},
		}},
		&rbacv1.RoleBinding{
			ObjectMeta: m.named("vault"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "vault"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: m.author.Name}},
		})
	for _, spec := range uses {
		h.Eventually(t, func() error { return try(author, spec) })
	}
	h.Refused(t, try(author, many), "names 21 Secrets", "the most is 20")
	many.EnvFrom = many.EnvFrom[:20]
	h.Must(t, try(author, many))
	many.EnvFrom[19].SecretRef.Name = "other"
	h.Refused(t, try(author, many), "secrets/other")
}
