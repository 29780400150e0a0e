package plan

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/podsecurity"
	h "banyan.dev/banyan/test/harness"
)

// deploy returns when a Deployment of two pods has them in the member.
func deploy(t *testing.T, f *h.Fleet, namespace, name string, change func(*corev1.PodSpec)) *appsv1.Deployment {
	t.Helper()
	labels := map[string]string{"app": name}
	deployment := &appsv1.Deployment{Namespace: namespace, Name: name, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: h.Pod(namespace).Spec},
	}}
	change(&deployment.Spec.Template.Spec)
	h.Create(t, f.East.Client, deployment)
	h.Eventually(t, func() error {
		var pods corev1.PodList
		if err := f.East.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels(labels)); err != nil || len(pods.Items) == 2 {
			return err
		}
		return fmt.Errorf("%s has %d pods", name, len(pods.Items))
	})
	return deployment
}

func asItIs(*corev1.PodSpec) {}

func asRoot(spec *corev1.PodSpec) {
	spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(0))}
}

func running(image string) func(*corev1.PodSpec) {
	return func(spec *corev1.PodSpec) { spec.Containers[0].Image = image }
}

// reallyRefused asks the member for one more pod of each Deployment, as a ReplicaSet would, until just these are refused.
func reallyRefused(t *testing.T, f *h.Fleet, deployments []*appsv1.Deployment, want []string) {
	t.Helper()
	config, err := f.East.ConfigFor("system:serviceaccount:kube-system:replicaset-controller")
	h.Must(t, err)
	c, err := client.New(config, client.Options{Mapper: f.East.Client.RESTMapper()})
	h.Must(t, err)
	h.Eventually(t, func() error {
		var got []string
		for _, deployment := range deployments {
			pod := h.Pod(deployment.Namespace)
			if pod.Spec = *deployment.Spec.Template.Spec.DeepCopy(); h.IsRefusal(c.Create(t.Context(), pod, client.DryRunAll), "denied request") == nil {
				got = append(got, "Deployment "+deployment.Name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("the member refuses %q, and the plan said %q", got, want)
		}
		return nil
	})
}

func TestThePodsThatAPlanNamesAreThoseThatAreThenRefused(t *testing.T) {
	t.Parallel()
	f, team, owner := h.Shared(t), h.Tenant("team", nil), h.NewUser(t, "owner")
	team.Spec.Nodes.Selector = map[string]string{"pool": "old"}
	space := h.Space(team, "shop", "east")
	anyUID := h.Grant(team, podsecurity.RoleOf("anyuid"), v1alpha1.Subject{Kind: v1alpha1.ServiceAccountKind, Namespace: space.Name, Name: "granted", Cluster: "east"})
	applyAll(t, f, team, space, anyUID, h.Grant(team, "owner", owner.Subject()))
	rootAs := func(account string) func(*corev1.PodSpec) {
		h.Create(t, f.East.Client, &corev1.ServiceAccount{Namespace: space.Name, Name: account})
		return func(spec *corev1.PodSpec) { asRoot(spec); spec.ServiceAccountName = account }
	}
	h.Create(t, f.East.Client, &rbacv1.RoleBinding{
		Namespace: space.Name, Name: "by-hand",
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: anyUID.Spec.Role}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "bound"}},
	})
	deployments := []*appsv1.Deployment{
		deploy(t, f, space.Name, "plain", asItIs),
		deploy(t, f, space.Name, "foreign", running("other.example.com/app:1")),
		deploy(t, f, space.Name, "latest", running("registry.example.com/app:latest")),
		deploy(t, f, space.Name, "pinned", func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{"pool": "old"} }),
		deploy(t, f, space.Name, "granted", rootAs("granted")),
		deploy(t, f, space.Name, "bound", rootAs("bound")),
	}
	h.Create(t, f.East.Client, h.Pod(space.Name))

	narrowed, repooled := team.DeepCopy(), team.DeepCopy()
	narrowed.Spec.Allow.Registries = []string{"registry.example.com"}
	repooled.Spec.Allow, repooled.Spec.Nodes.Selector = narrowed.Spec.Allow, map[string]string{"pool": "new"}
	revoked := anyUID.DeepCopy()
	revoked.Spec.Subjects[0].Name = "other"
	var soFar []string
	for _, step := range []struct {
		object   client.Object
		workload string
		owners   bool
	}{
		{narrowed, "foreign", true}, {repooled, "pinned", true}, {revoked, "granted", true},
		{&v1alpha1.Guardrail{ObjectMeta: h.InHome(team, "tags"), Spec: v1alpha1.GuardrailSpec{Policy: "no-latest-tag"}}, "latest", false},
	} {
		want := []string{"Deployment " + step.workload}
		made := planOf(t, f.CLI(t, nil), "-f", file(t, step.object))
		if equal(t, "refused", refused(made.Pods), want); len(made.Unchecked) > 0 || len(made.Pods[0].Pods) != 2 {
			t.Errorf("got %+v", made)
		}
		owners := planOf(t, f.CLI(t, owner), "-f", file(t, step.object))
		if equal(t, "refused, for an owner", refused(owners.Pods), want); step.owners != (len(owners.Unchecked) == 0) {
			t.Errorf("an owner could not check %q", owners.Unchecked)
		}
		applyAll(t, f, step.object)
		soFar = append(soFar, want...)
		reallyRefused(t, f, deployments, soFar)
	}
}

func TestABudgetThatAPlanSaysIsPassedIsThenReportedSo(t *testing.T) {
	t.Parallel()
	f, root := h.Shared(t), h.Tenant("company", nil)
	amounts := func(pairs ...string) v1alpha1.Amounts {
		list := corev1.ResourceList{}
		for pair := range slices.Chunk(pairs, 2) {
			list[corev1.ResourceName(pair[0])] = resource.MustParse(pair[1])
		}
		return v1alpha1.AmountsOf(list)
	}
	small, team := h.Tenant("small", root), h.Tenant("team", root)
	small.Spec.Budget = amounts("pods", "3", "cpu", "1", "count/deployments.apps", "1", "services", "5")
	near, far := h.Space(small, "near", "east"), h.Space(team, "far", "east")
	applyAll(t, f, root, small, team, near, far)
	deploy(t, f, near.Name, "near", asItIs)
	deploy(t, f, far.Name, "far", func(spec *corev1.PodSpec) {
		spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("450m")}
	})
	reports := func(parts ...string) {
		h.Eventually(t, func() error {
			stored := small.DeepCopy()
			h.Must(t, h.Read(t.Context(), f.Hub.Client, stored))
			var uses []string
			for _, use := range stored.Status.Budget {
				uses = append(uses, fmt.Sprint(use.Resource, " ", use.Used.String()))
			}
			if uses = append(uses, fmt.Sprint(meta.IsStatusConditionTrue(stored.Status.Conditions, v1alpha1.ConditionOverBudget))); slices.ContainsFunc(parts, func(part string) bool {
				return !slices.Contains(uses, part)
			}) {
				return fmt.Errorf("it reports %q, want %q", uses, parts)
			}
			return nil
		})
	}
	reports("pods 2", "requests.cpu 200m", "count/deployments.apps 1", "false")

	team.Spec.Parent = small.Name
	var passed []string
	for _, budget := range planOf(t, f.CLI(t, nil), "-f", file(t, team)).Budgets {
		passed = append(passed, fmt.Sprint(budget.Resource, " ", budget.Used.String()))
	}
	equal(t, "passed", passed, []string{"pods 4", "requests.cpu 1100m", "count/deployments.apps 2"})
	applyAll(t, f, team)
	reports(append(passed, "true")...)
}

func TestHostsAndSharedObjectsThatAMoveTakesAway(t *testing.T) {
	t.Parallel()
	f, root := h.Shared(t), h.Tenant("company", nil)
	left, right := h.Tenant("left", root), h.Tenant("right", root)
	team, site := h.Tenant("team", left), root.Name+".example.com"
	root.Spec.Domains, left.Spec.Domains = []string{site}, []string{"left." + site}
	space, other := h.Space(team, "shop", "east"), h.Space(right, "blog", "east")
	shared := func(tenant *v1alpha1.Tenant, name string) *corev1.Secret {
		return &corev1.Secret{Namespace: v1alpha1.HomeOf(tenant.Name), Name: name, Labels: map[string]string{v1alpha1.ShareLabel: "true"}}
	}
	applyAll(t, f, root, left, right, team, shared(left, "lost"), shared(left, "replaced"), shared(right, "replaced"), space, other)
	ingress := func(namespace, name, host string) *networkingv1.Ingress {
		return &networkingv1.Ingress{Namespace: namespace, Name: name, Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: host}}}}
	}
	h.Create(t, f.East.Client, ingress(space.Name, "shop", "shop.left."+site), ingress(other.Name, "news", "news."+site), ingress(other.Name, "blog", "blog."+site))

	taker := h.Tenant("taker", root)
	taker.Spec.Domains, team.Spec.Parent = []string{"news." + site}, right.Name
	made := planOf(t, f.CLI(t, nil), "-f", file(t, team, taker))
	equal(t, "hosts", refused(made.Hosts), []string{"Ingress news", "Ingress shop"})
	equal(t, "pruned", []string{fmt.Sprint(made.Pruned)}, []string{fmt.Sprintf("[{Secret lost [east/%s]}]", space.Name)})

	applyAll(t, f, team, taker)
	h.Gone(t, f.East.Client, &corev1.Secret{Namespace: space.Name, Name: "lost"})
	h.Must(t, f.East.Client.Get(t.Context(), client.ObjectKey{Namespace: space.Name, Name: "replaced"}, &corev1.Secret{}))
	h.Must(t, f.East.Client.Create(t.Context(), ingress(other.Name, "again", "blog."+site), client.DryRunAll))
	for namespace, host := range map[string]string{space.Name: "shop.left." + site, other.Name: "news." + site} {
		h.Eventually(t, func() error {
			return h.IsRefusal(f.East.Client.Create(t.Context(), ingress(namespace, "again", host), client.DryRunAll), host)
		})
	}
}
