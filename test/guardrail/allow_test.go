package guardrail

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	h "banyan.dev/banyan/test/harness"
)

const (
	claimKind   = "v1 PersistentVolumeClaim"
	claimSpec   = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}"
	ingressKind = "networking.k8s.io/v1 Ingress"
	ingressSpec = "defaultBackend: {service: {name: web, port: {number: 80}}}"
	serviceKind = "v1 Service"
)

func running(image string) string { return fmt.Sprintf("containers: [{name: app, image: %q}]", image) }

func TestImagesAreComparedAsARuntimeReadsThem(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "allow: {registries: [example.com/team, quay.io, docker.io/library/nginx, index.docker.io/bitnami/, 'localhost:5000']}")
	for image, refusedAs := range map[string]string{
		"example.com/team/app:1": "", "example.com/team:1": "", "example.com/team" + digest: "", "example.com/team/a/b": "",
		"quay.io/any/thing": "", "localhost:5000/app": "", "bitnami/redis:7": "", "docker.io/bitnami/redis": "",
		"nginx": "", "nginx:1.27": "", "library/nginx": "", "docker.io/nginx": "", "index.docker.io/library/nginx" + digest: "",

		"example.com/team-x/app":       "example.com/team-x/app",
		"example.com/team/../x/app":    "example.com/team/../x/app",
		"example.com.evil.test/team":   "example.com.evil.test/team",
		"evil.test/example.com/team":   "evil.test/example.com/team",
		"quay.io:8443/app":             "quay.io:8443/app",
		"quay.io":                      "docker.io/library/quay.io",
		"localhost/app":                "localhost/app",
		"nginx-evil":                   "docker.io/library/nginx-evil",
		"nginx/ingress":                "docker.io/nginx/ingress",
		"Bitnami/redis":                "Bitnami/redis",
		"busybox:example.com":          "docker.io/library/busybox:example.com",
		"localhost:50001/app" + digest: "localhost:50001/app" + digest,
	} {
		if refusedAs != "" {
			refusedAs = "the image " + refusedAs + " is not allowed in tenant " + team.Name
		}
		expect(t, image, team.try(team.pod(running(image))), refusedAs)
	}
}

func TestEveryImageOfAPodIsChecked(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "allow: {registries: [registry.example.com]}")
	h.Refused(t, team.try(team.pod("initContainers: [{name: init, image: evil.test/init}]")), "evil.test/init", "[registry.example.com]")
	// No SecurityContextConstraints that a tenant has by default need admit this kind of volume.
	h.Refused(t, team.f.East.Client.Create(t.Context(), team.pod("volumes: [{name: data, image: {reference: evil.test/data}}]")), "evil.test/data")
	h.Must(t, team.f.East.Client.Create(t.Context(), team.pod("volumes: [{name: data, image: {reference: registry.example.com/data}}]"), client.DryRunAll))

	pod := team.pod("")
	h.Create(t, team.east(), pod)
	h.Refused(t, team.edit(pod, func() { pod.Spec.Containers[0].Image = "evil.test/app" }), "evil.test/app")
	h.Must(t, team.edit(pod, func() { pod.Spec.Containers[0].Image = "registry.example.com/app:2" }))
	h.Refused(t, debug(team, pod, "evil.test/shell"), "evil.test/shell")
	h.Must(t, debug(team, pod, "registry.example.com/shell"))

	team.warnings(team.deployment(1, running("evil.test/web"))).mustSay(t, "the image evil.test/web is not allowed")
	team.warnings(workload(team, "CronJob", running("evil.test/job"))).mustSay(t, "the image evil.test/job is not allowed")
	if got := team.warnings(team.deployment(1, "")); len(got) > 0 {
		t.Errorf("an allowed Deployment got the warnings %q", got)
	}
}

// debug adds an ephemeral container as a cluster's admin, since no built-in role may.
func debug(team *team, pod *corev1.Pod, image string) error {
	patch := fmt.Sprintf(`{"spec": {"ephemeralContainers": [{"name": %q, "image": %q}]}}`, h.Name("debug"), image)
	return team.f.East.Client.SubResource("ephemeralcontainers").Patch(team.t.Context(), pod, client.RawPatch("application/strategic-merge-patch+json", []byte(patch)))
}

func TestClassesAndServices(t *testing.T) {
	t.Parallel()
	normal, urgent, sandboxed := h.Name("normal"), h.Name("urgent"), h.Name("sandboxed")
	team := newTeam(t, nil, fmt.Sprintf(`allow: {storageClasses: [fast], ingressClasses: [public], priorityClasses: [%s], runtimeClasses: [],
  serviceTypes: [ClusterIP], externalIPs: [192.0.2.0/28]}`, normal))
	free := newTeam(t, nil, "")
	h.Create(t, team.f.East.Client,
		&schedulingv1.PriorityClass{Name: normal},
		&schedulingv1.PriorityClass{Name: urgent, Value: 10},
		&nodev1.RuntimeClass{Name: sandboxed, Handler: "runsc"})
	for _, spec := range []string{"priorityClassName: " + urgent, "runtimeClassName: " + sandboxed} {
		h.Eventually(t, func() error { return free.try(free.pod(spec)) })
		h.Refused(t, team.try(team.pod(spec)), strings.Replace(spec, ":", "", 1)+" is not allowed")
	}
	h.Must(t, team.try(team.pod("priorityClassName: "+normal)))
	h.Must(t, team.try(team.pod("")))

	for _, c := range []struct{ kind, body, refusal string }{
		{claimKind, "spec: {storageClassName: fast, " + claimSpec + "}", ""},
		{claimKind, "spec: {storageClassName: slow, " + claimSpec + "}", "the class 'slow' is not allowed"},
		{claimKind, "spec: {storageClassName: '', " + claimSpec + "}", "the class '' is not allowed"},
		{claimKind, "spec: {" + claimSpec + "}", "leaving out spec.storageClassName"},
		{claimKind, "{metadata: {annotations: {volume.beta.kubernetes.io/storage-class: slow}}, spec: {" + claimSpec + "}}", "'slow'"},
		{ingressKind, "spec: {ingressClassName: public, " + ingressSpec + "}", ""},
		{ingressKind, "spec: {ingressClassName: internal, " + ingressSpec + "}", "'internal'"},
		{ingressKind, "spec: {" + ingressSpec + "}", "leaving out spec.ingressClassName"},
		{ingressKind, "{metadata: {annotations: {kubernetes.io/ingress.class: internal}}, spec: {" + ingressSpec + "}}", "'internal'"},
		{serviceKind, "spec: {ports: [{port: 80}], externalIPs: [192.0.2.15]}", ""},
		{serviceKind, "spec: {ports: [{port: 80}], externalIPs: [192.0.2.16]}", "spec.externalIPs 192.0.2.16 is not allowed"},
		{serviceKind, "spec: {ports: [{port: 80}], type: NodePort}", "a Service of type NodePort is not allowed"},
	} {
		expect(t, c.body, team.try(team.object(c.kind, c.body)), c.refusal)
		if !strings.Contains(c.body, "externalIPs") {
			expect(t, c.body+", with no list", free.try(free.object(c.kind, c.body)), "")
		}
	}
	h.Refused(t, free.try(free.object(serviceKind, "spec: {ports: [{port: 80}], externalIPs: [192.0.2.15]}")), "spec.allow.externalIPs comes to []")

	claims := "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: slow, " + claimSpec + "}}]"
	team.warnings(team.object("apps/v1 StatefulSet", "spec: {"+selected+", "+claims+"}")).mustSay(t, "the class 'slow' is not allowed")

	service, ingress := team.object(serviceKind, "spec: {ports: [{port: 80}]}"), team.object(ingressKind, "spec: {ingressClassName: public, "+ingressSpec+"}")
	h.Create(t, team.east(), service, ingress)
	h.Refused(t, team.edit(service, func() { h.Must(t, unstructured.SetNestedField(service.Object, "LoadBalancer", "spec", "type")) }), "LoadBalancer")
	h.Refused(t, team.edit(ingress, func() { ingress.SetAnnotations(map[string]string{"kubernetes.io/ingress.class": "internal"}) }), "'internal'")
	h.Refused(t, team.edit(ingress, func() { unstructured.RemoveNestedField(ingress.Object, "spec", "ingressClassName") }), "leaving out")
}

// It is not parallel, because a default class holds in the whole cluster.
func TestDefaultClassesAreChecked(t *testing.T) {
	east := h.Shared(t).East.Client
	isDefault := func(key string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{key + ".kubernetes.io/is-default-class": "true"}}
	}
	defaults := []client.Object{
		&storagev1.StorageClass{ObjectMeta: isDefault("storageclass"), Provisioner: "example.com/disk"},
		&networkingv1.IngressClass{ObjectMeta: isDefault("ingressclass"), Spec: networkingv1.IngressClassSpec{Controller: "example.com/router"}},
		&schedulingv1.PriorityClass{Name: "standard", GlobalDefault: true},
	}
	h.Create(t, east, defaults...)
	defer func() {
		for _, class := range defaults {
			h.Must(t, east.Delete(t.Context(), class))
		}
	}()
	with := newTeam(t, nil, "allow: {storageClasses: [standard], ingressClasses: [standard], priorityClasses: [standard]}")
	without := newTeam(t, nil, "allow: {storageClasses: [other], ingressClasses: [other], priorityClasses: [other]}")
	for _, object := range []func(*team) client.Object{
		func(tm *team) client.Object { return tm.object(claimKind, "spec: {"+claimSpec+"}") },
		func(tm *team) client.Object { return tm.object(ingressKind, "spec: {"+ingressSpec+"}") },
		func(tm *team) client.Object { return tm.pod("") },
	} {
		h.Eventually(t, func() error { return h.IsRefusal(without.try(object(without)), "standard", "[other]") })
		h.Must(t, with.try(object(with)))
	}
}

func TestWhatPredatesARuleCanStillBeEditedAndDeleted(t *testing.T) {
	t.Parallel()
	team := newTeam(t, nil, "allow: {externalIPs: [192.0.2.0/24]}")
	pod := team.pod("tolerations: [{key: old, operator: Exists}]")
	objects := []client.Object{
		pod,
		team.object(claimKind, "spec: {storageClassName: slow, "+claimSpec+"}"),
		team.object(ingressKind, "spec: {"+ingressSpec+"}"),
		team.object(serviceKind, "spec: {ports: [{port: 80}], type: NodePort, externalIPs: [192.0.2.200]}"),
	}
	h.Create(t, team.east(), objects...)
	team.setRules("{nodes: {selector: {pool: new}}, allow: {registries: [], storageClasses: [], ingressClasses: [], serviceTypes: []}}")

	h.Refused(t, team.try(team.pod("")), "spec.allow.registries comes to []")
	h.Refused(t, debug(team, pod, pod.Spec.Containers[0].Image), "spec.allow.registries")
	for _, object := range objects {
		h.Must(t, team.edit(object, func() { object.SetLabels(map[string]string{"edited": "true"}) }))
		h.Must(t, team.east().Delete(t.Context(), object))
	}
}

func TestAChildOnlyNarrowsAnAllowList(t *testing.T) {
	t.Parallel()
	parent := newTeam(t, nil, "allow: {registries: [example.com/a, example.com/b], serviceTypes: []}")
	for rules, refusal := range map[string]string{
		"allow: {registries: [example.com/a/x], storageClasses: [any]}": "",
		"allow: {registries: [example.com]}":                            fmt.Sprintf("asks for example.com, but tenant %q allows only example.com/a and example.com/b", parent.Name),
		"allow: {registries: [example.com/a-x]}":                        "asks for example.com/a-x",
		"allow: {serviceTypes: [NodePort]}":                             "allows none",
		"allow: {externalIPs: [192.0.2.0/28]}":                          "only a platform admin",
		"allow: {registries: [nginx]}":                                  "a registry is a host",
		"allow: {registries: ['example.com/a,evil.test']}":              "a registry is a host",
		"allow: {storageClasses: ['a,b']}":                              "should match",
		"allow: {externalIPs: [192.0.2.1]}":                             "an entry is a range",
	} {
		expect(t, rules, parent.hub().Create(t.Context(), tenantUnder(t, parent, rules), client.DryRunAll), refusal)
	}

	child := newTeam(t, parent, "allow: {registries: [example.com/a, example.com/b/x], runtimeClasses: []}")
	h.Must(t, child.try(child.pod(running("example.com/a/app"))))
	h.Refused(t, child.try(child.pod(running("example.com/b/app"))), "[example.com/a,example.com/b/x]")
	h.Refused(t, child.try(child.object(serviceKind, "spec: {ports: [{port: 80}]}")), "type ClusterIP")

	// The child's stored list is now wider than its parent's, and its empty one goes through a Go client.
	parent.setRules("allow: {registries: [example.com/b]}")
	h.Must(t, h.Edit(t.Context(), parent.hub(), child.Tenant, func() { child.Spec.DisplayName = "Child" }))
	h.Refused(t, child.try(child.pod(running("example.com/a/app"))), "[example.com/b/x]")
	h.Must(t, child.try(child.object(serviceKind, "spec: {ports: [{port: 80}]}")))
	child.f.Ready(t, child.Tenant)
	want := []v1alpha1.RuleInForce{
		{Field: "allow.registries", Values: []string{"example.com/b/x"}, From: []string{parent.Name, child.Name}},
		{Field: "allow.runtimeClasses", From: []string{child.Name}},
	}
	if !reflect.DeepEqual(child.Status.Rules, want) {
		t.Errorf("the child reports %+v, want %+v", child.Status.Rules, want)
	}
	h.Refused(t, child.relabel(child.east(), "rules.banyan.dev/pods", ""), "only a platform admin")
}

func TestAClassThatIsFilledInLaterIsChecked(t *testing.T) {
	team := newTeam(t, nil, "")
	claim := team.object(claimKind, "spec: {"+claimSpec+"}")
	h.Create(t, team.east(), claim)
	team.setRules("allow: {storageClasses: [fast]}")
	classed := func(class string) error {
		return team.edit(claim, func() { h.Must(t, unstructured.SetNestedField(claim.Object, class, "spec", "storageClassName")) })
	}
	h.Refused(t, classed("slow"), "'slow'")
	h.Must(t, classed("fast"))
}
