package arrive

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/routing"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

// store puts a peer's objects in a cluster, under CRDs that take anything. The peer's controller does not run.
func store(t *testing.T, cluster *sandbox.Cluster, file, group string) {
	t.Helper()
	var owned []*unstructured.Unstructured
	for _, object := range read(t, file) {
		kind := object.GroupVersionKind()
		if kind.Group == group {
			plural, _ := meta.UnsafeGuessKindToResource(kind)
			crd := &apiextensionsv1.CustomResourceDefinition{
				APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition",
				Name: plural.GroupResource().String(),
				Spec: apiextensionsv1.CustomResourceDefinitionSpec{
					Group: group, Scope: apiextensionsv1.ClusterScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural.Resource},
					Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: kind.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
						OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
					}}},
				},
			}
			if object.GetNamespace() != "" {
				crd.Spec.Scope = apiextensionsv1.NamespaceScoped
			}
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
			h.Must(t, err)
			h.Must(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), &unstructured.Unstructured{Object: content})))
		}
		if len(object.GetOwnerReferences()) > 0 {
			owned = append(owned, object)
			continue
		}
		h.Eventually(t, func() error { return cluster.Client.Create(t.Context(), object) })
	}
	for _, object := range owned {
		references := object.GetOwnerReferences()
		owner := &unstructured.Unstructured{}
		owner.SetKind(references[0].Kind)
		owner.SetAPIVersion(references[0].APIVersion)
		h.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: references[0].Name}, owner))
		references[0].UID = owner.GetUID()
		object.SetOwnerReferences(references)
		h.Create(t, cluster.Client, object)
	}
}

// arrive applies an import's output, labels namespaces for their tenants, and waits until all is in force.
func arrive(t *testing.T, f *h.Fleet, output string, tenantOf map[string]string) {
	t.Helper()
	objects := parse(t, output)
	if err := apply(t, f.Hub.Client, objects); err != nil {
		h.Refused(t, err, "SharedKind")
		h.Eventually(t, func() error { return apply(t, f.Hub.Client, objects) })
	}
	for name, tenant := range tenantOf {
		namespace := namespaceNamed(name)
		h.Must(t, h.Edit(t.Context(), f.East.Client, namespace, func() { namespace.Labels[v1alpha1.TenantLabel] = tenant }))
		opened(t, f.East, name)
	}
	for _, object := range objects {
		if typed, _ := f.Hub.Client.Scheme().New(object.GroupVersionKind()); typed != nil {
			if reporter, ok := typed.(v1alpha1.Reporter); ok {
				reporter.SetNamespace(object.GetNamespace())
				reporter.SetName(object.GetName())
				f.Ready(t, reporter)
			}
		}
	}
}

func namespaceNamed(name string) *corev1.Namespace {
	return &corev1.Namespace{Name: name}
}

func opened(t *testing.T, cluster *sandbox.Cluster, name string) *corev1.Namespace {
	t.Helper()
	namespace := namespaceNamed(name)
	h.Eventually(t, func() error {
		if err := h.Read(t.Context(), cluster.Client, namespace); err != nil || namespace.Labels[v1alpha1.StateLabel] == v1alpha1.StateOpen {
			return err
		}
		return fmt.Errorf("namespace %s is not open", name)
	})
	return namespace
}

func pod(namespace string, change func(*corev1.Container)) *corev1.Pod {
	p := h.Pod(namespace)
	change(&p.Spec.Containers[0])
	return p
}

func omits(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func TestCapsulesOwnersWorkOnAndAreRefusedWhatTheyWere(t *testing.T) {
	f := h.Shared(t)
	t.Parallel()
	admin, ctx := f.CLI(t, nil), t.Context()
	store(t, f.East, "testdata/capsule.yaml", "capsule.clastix.io")
	h.Says(t, admin.Exits(failure, "import", "capsule", "--context", "east").Stderr, "--cluster")
	h.Says(t, f.CLI(t, h.NewUser(t, "nobody")).Exits(failure, "import", "capsule", "--context", "east", "--cluster", "east").Stderr, "forbidden")

	fromEast := []string{"import", "capsule", "--context", "east", "--cluster", "east"}
	cautious := admin.Exits(finding, fromEast...)
	h.Says(t, cautious.Stderr, "Tenant loom: spec.networkPolicies.items[0]", "the Grants of tenant loom are left out", "banyan adopt kiln-live --tenant kiln")
	omits(t, cautious.Stdout, "loom-leads")
	output := admin.OK(append(fromEast, "--allow-looser")...)
	if fromFile := admin.OK("import", "capsule", "-f", "testdata/capsule.yaml", "--cluster", "east", "--allow-looser"); fromFile != output {
		t.Errorf("the cluster gives\n%s\nand its file\n%s", output, fromFile)
	}
	arrive(t, f, output, map[string]string{"kiln-live": "kiln"})

	t.Run("kiln", func(t *testing.T) {
		lead := h.NewUser(t, "lead", "kiln-leads")
		c := lead.In(f.East)
		h.Create(t, c, namespaceNamed("kiln-trial"))
		if got := opened(t, f.East, "kiln-trial").Labels["example.com/cost-centre"]; got != "12" {
			t.Errorf("the new namespace's cost centre is %q", got)
		}
		h.Eventually(t, func() error {
			return lead.Can(f.East, h.Right{Verb: "create", Resource: "pods", Namespace: "kiln-trial"})
		})
		h.Refused(t, c.Create(ctx, namespaceNamed("kiln-third")), "namespaces")
		h.Refused(t, lead.In(f.Hub).Create(ctx, namespaceNamed("kiln-elsewhere")))

		first := h.Pod("kiln-live")
		// Half of the budget may still be on its way to the new namespace.
		h.Eventually(t, func() error { return c.Create(ctx, first) })
		if first.Spec.NodeSelector["pool"] != "kiln" {
			t.Errorf("the pod's nodeSelector is %v", first.Spec.NodeSelector)
		}
		h.Refused(t, c.Create(ctx, pod("kiln-live", func(c *corev1.Container) { c.Image = "other.example.com/app:1" })), "registry.example.com")
		h.Refused(t, c.Create(ctx, pod("kiln-live", func(c *corev1.Container) { c.ImagePullPolicy = corev1.PullAlways })), "imagePullPolicy")
		h.Refused(t, c.Create(ctx, pod("kiln-live", func(c *corev1.Container) {
			c.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("2Gi")}
		})), "maximum memory")
		urgent := h.Pod("kiln-live")
		urgent.Spec.PriorityClassName = "system-node-critical"
		h.Refused(t, c.Create(ctx, urgent), "system-node-critical")
		h.Eventually(t, func() error { return c.Create(ctx, h.Pod("kiln-trial")) })
		h.Refused(t, c.Create(ctx, h.Pod("kiln-live")), "exceeded quota")

		service := h.Service("kiln-live", "web")
		service.Spec.Type = corev1.ServiceTypeNodePort
		h.Refused(t, c.Create(ctx, service), "NodePort")
		claim := func(class string) *corev1.PersistentVolumeClaim {
			return &corev1.PersistentVolumeClaim{Namespace: "kiln-live", Name: class, Spec: corev1.PersistentVolumeClaimSpec{
				StorageClassName: &class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}}
		}
		h.Refused(t, c.Create(ctx, claim("slow")), "kiln-fast")
		h.Create(t, c, h.Service("kiln-live", "web"), claim("kiln-fast"),
			h.Ingress("kiln-live", "edge", "kiln.example.com"), h.Ingress("kiln-live", "edge", "shop.apps.example.com"))
		h.Refused(t, c.Create(ctx, h.Ingress("kiln-live", "edge", "www.kiln.example.com")), "not among the tenant's")
		// In any other class, a cluster that serves Routes refuses a wildcard too, and only one refusal is reported.
		h.Refused(t, c.Create(ctx, h.Ingress("kiln-live", routing.IngressClass, "*.apps.example.com")), "no wildcard host")
		h.Refused(t, c.Create(ctx, h.Route("kiln-live", "www.kiln.example.com", "", "web")), "not among the tenant's")

		// Capsule's owners lift none of their limits, and make no tenants.
		home := metav1.ObjectMeta{Namespace: "banyan-kiln", Name: "imported-hostnames"}
		h.Refused(t, lead.In(f.Hub).Delete(ctx, &v1alpha1.Guardrail{ObjectMeta: home}))
		home.Name = "imported-0"
		h.Refused(t, lead.In(f.Hub).Delete(ctx, &corev1.LimitRange{ObjectMeta: home}))
		h.Refused(t, lead.In(f.Hub).Create(ctx, &v1alpha1.Tenant{Name: "kiln-child", Spec: v1alpha1.TenantSpec{Parent: "kiln"}}))
		h.Refused(t, lead.In(f.Hub).Create(ctx, &v1alpha1.Grant{
			ObjectMeta: home, Spec: v1alpha1.GrantSpec{Role: v1alpha1.RoleOwner, Subjects: []v1alpha1.Subject{lead.Subject()}},
		}))

		create := h.Right{Verb: "create", Resource: "pods", Namespace: "kiln-live"}
		auditor, pipeline := &h.User{Name: "kiln-auditor"}, &h.User{Name: "system:serviceaccount:ci:kiln"}
		h.Must(t, auditor.Can(f.East, h.Right{Verb: "list", Resource: "pods", Namespace: "kiln-live"}))
		h.Must(t, auditor.Cannot(f.East, create))
		h.Must(t, auditor.Cannot(f.East, h.Right{Verb: "create", Resource: "namespaces"}))
		h.Must(t, pipeline.Can(f.East, create))
		h.Must(t, h.NewUser(t, "developer", "kiln-team").Can(f.East, create))
		h.Must(t, h.NewUser(t, "neighbour", "loom-leads").Cannot(f.East, create))
		h.Must(t, c.Delete(ctx, namespaceNamed("kiln-trial")))
	})

	t.Run("loom", func(t *testing.T) {
		lead := h.NewUser(t, "lead", "loom-leads")
		c := lead.In(f.East)
		h.Create(t, c, namespaceNamed("loom-live"))
		quota := &corev1.ResourceQuota{Namespace: "loom-live", Name: "imported-0"}
		h.Eventually(t, func() error {
			if err := h.Read(ctx, c, quota); err != nil || len(quota.Status.Used) > 0 {
				return err
			}
			return fmt.Errorf("the quota has not been counted: %v", quota.Status)
		})
		h.Create(t, c, h.Service("loom-live", "one"), pod("loom-live", func(c *corev1.Container) { c.Image = "mirror-1.example.com/app:1" }))
		h.Refused(t, c.Create(ctx, h.Service("loom-live", "two")), "exceeded quota")
		h.Refused(t, c.Create(ctx, h.Pod("loom-live")), "may not use the registry")

		policy := &networkingv1.NetworkPolicy{Namespace: "loom-live", Name: "imported-0"}
		h.Must(t, h.Read(ctx, c, policy))
		if from := policy.Spec.Ingress[0].From; len(from) != 1 || metav1.FormatLabelSelector(from[0].NamespaceSelector) != "banyan.dev/tenant in (loom)" || len(policy.Spec.Egress) != 1 {
			t.Errorf("the shared policy is %v", policy.Spec)
		}
		h.Refused(t, c.Delete(ctx, policy), "is Banyan's")
	})
}

func TestHNCsPeopleKeepWhatWasHandedDown(t *testing.T) {
	f := h.Shared(t)
	t.Parallel()
	ctx := t.Context()
	store(t, f.East, "testdata/hnc.yaml", "hnc.x-k8s.io")
	outcome := f.CLI(t, nil).Exits(fine, "import", "hnc", "--context", "east", "--cluster", "east")
	h.Says(t, outcome.Stderr, "Secret mill/licence: a Secret is never printed", "RoleBinding mill/interns", "banyan adopt mill-trial --tenant mill-trial")
	omits(t, outcome.Stdout+outcome.Stderr, "not-for-printing", base64.StdEncoding.EncodeToString([]byte("not-for-printing")))
	arrive(t, f, outcome.Stdout, map[string]string{"mill": "mill", "mill-live": "mill-live", "mill-trial": "mill-trial"})

	// No HNC has copied the RoleBindings, so what holds below mill is the Grants'.
	lead, intern := h.NewUser(t, "lead", "mill-leads"), h.NewUser(t, "intern", "mill-interns")
	c := lead.In(f.East)
	for _, namespace := range []string{"mill-live", "mill-trial"} {
		h.Eventually(t, func() error { return c.Create(ctx, h.Pod(namespace)) })
		h.Eventually(t, func() error {
			return c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "region"}, &corev1.ConfigMap{})
		})
	}
	h.Refused(t, c.Create(ctx, h.Pod("mill-live")), "exceeded quota")
	h.Refused(t, c.Delete(ctx, namespaceNamed("mill-live")))
	h.Must(t, intern.Can(f.East, h.Right{Verb: "get", Resource: "pods/log", Namespace: "mill-trial"}))
	h.Must(t, intern.Cannot(f.East, h.Right{Verb: "get", Resource: "pods/log", Namespace: "mill-live"}))
	h.Must(t, intern.Cannot(f.East, h.Right{Verb: "get", Resource: "pods", Namespace: "mill-trial"}))
	if labels := opened(t, f.East, "mill-live").Labels; labels["example.com/stage"] != "live" || labels[v1alpha1.AncestorLabelPrefix+"mill"] != "true" {
		t.Errorf("mill-live has the labels %v", labels)
	}
}
