package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var (
	// namespaces are those of east.
	namespaces = []string{"checkout", "lake", "bench", "adopted", "outside"}
	tenants    = []string{"acme", "payments", "data", "labs", "full"}
)

// A generator writes manifests, most of them nearly right. No two depend on each other.
type generator struct {
	*rand.Rand
	prefix string
	count  int
}

func newGenerator(prefix string, seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 7)), prefix: prefix}
}

func (g *generator) name() string {
	g.count++
	return fmt.Sprint(g.prefix, g.count)
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// seldom gives one of the choices once in so many times, and otherwise nothing.
func (g *generator) seldom(times int, choices ...string) string {
	if g.IntN(times) > 0 {
		return ""
	}
	return g.pick(choices...)
}

// fields is a map in flow style, of the fields that are not empty.
func fields(all ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(all, func(field string) bool { return field == "" }), ", ") + "}"
}

func (g *generator) metadata(namespace string) string {
	return "name: " + g.name() + ", namespace: " + namespace + g.seldom(6, ", labels: {colour: red}", ", labels: {colour: pink}", ", labels: {colour: blue}", ", labels: {banyan.dev/generated: x}")
}

func (g *generator) image() string {
	const allowed = "registry.example.com/payments/api"
	return g.pick(allowed+":1", allowed+":1", allowed+":2", allowed+":2", allowed+":3", allowed, "nginx:1", "quay.io/a/b:1")
}

func (g *generator) container(name string) string {
	return fields("name: "+name, "image: '"+g.image()+"'",
		g.seldom(3, "securityContext: "+fields(
			g.seldom(2, "runAsUser: 0", "runAsUser: 1001", "runAsUser: 1001", "runAsNonRoot: true"), g.seldom(8, "privileged: true"),
			g.seldom(4, "capabilities: {add: [NET_ADMIN]}", "capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}"),
			g.seldom(5, "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true"), g.seldom(8, "seccompProfile: {type: Unconfined}"))),
		g.seldom(5, "resources: {requests: {cpu: 10m}}", "resources: {requests: {cpu: 500}}", "resources: {requests: {memory: 512Mi}}", "resources: {limits: {memory: 2Gi}}"),
		g.seldom(8, "ports: [{containerPort: 80}]", "ports: [{containerPort: 80, hostPort: 80}]", "ports: [{containerPort: 0}]"))
}

func (g *generator) podSpec(more ...string) string {
	return fields(append(more, "containers: ["+g.container("a")+g.seldom(6, ", "+g.container("b"))+"]", g.seldom(8, "initContainers: ["+g.container("i")+"]"),
		g.seldom(3, "serviceAccountName: legacy"), g.seldom(10, "hostNetwork: true", "hostPID: true", "hostNetwrok: true"),
		g.seldom(5, "securityContext: {runAsUser: 1001}", "securityContext: {fsGroup: 5}", "securityContext: {runAsUser: 0}"),
		g.seldom(6, "volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, hostPath: {path: /}}]", "volumes: [{name: v, secret: {secretName: s}}]"),
		g.seldom(8, "priorityClassName: normal", "priorityClassName: urgent"), g.seldom(10, "nodeSelector: {pool: other}", "nodeSelector: {disk: ssd}"),
		g.seldom(10, "tolerations: [{key: pool, value: payments, effect: NoSchedule}]", "tolerations: [{operator: Exists}]"))...)
}

func (g *generator) pod(namespace string) string {
	required := g.seldom(8, "restricted-v2", "nonroot-v2", "anyuid", "vendor", "absent")
	if required != "" {
		required = ", annotations: {openshift.io/required-scc: " + required + "}"
	}
	return object("v1", "Pod", g.metadata(namespace)+required, "spec: "+g.podSpec())
}

// workload returns one of a kind that makes pods, with these fields in its spec.
func (g *generator) workload(kind, metadata string, more ...string) string {
	app := "{app: " + g.name() + "}"
	template := func(more ...string) string {
		return "template: {metadata: {labels: " + app + "}, spec: " + g.podSpec(more...) + "}"
	}
	switch kind {
	case "Job":
		return object("batch/v1", kind, metadata, "spec: "+fields(template("restartPolicy: Never")))
	case "CronJob":
		return object("batch/v1", kind, metadata, "spec: "+fields("schedule: "+g.pick("'@daily'", "'0 3 * * *'", "often"), "jobTemplate: {spec: "+fields(template("restartPolicy: Never"))+"}"))
	case "ReplicationController":
		return object("v1", kind, metadata, "spec: "+fields(template()))
	default:
		return object("apps/v1", kind, metadata, "spec: "+fields(append(more, "selector: {matchLabels: "+app+"}", template())...))
	}
}

func (g *generator) host() string {
	return g.name() + g.pick(".pay.acme.example.com", ".acme.example.com", ".example.org")
}

// inNamespace returns what a team applies.
func (g *generator) inNamespace(namespace string) string {
	const rbac = "rbac.authorization.k8s.io/v1"
	metadata := g.metadata(namespace)
	switch g.IntN(20) {
	case 0, 1, 2:
		return g.workload(g.pick("Deployment", "StatefulSet", "ReplicaSet"), metadata, g.seldom(2, "replicas: 2", "replicas: 6", "replicas: -1", "replicas: many"))
	case 3:
		return g.workload(g.pick("DaemonSet", "Job", "CronJob", "ReplicationController"), metadata)
	case 4:
		return object("v1", "Service", metadata, "spec: "+fields("ports: [{port: "+g.pick("80", "443", "70000")+"}]",
			g.seldom(2, "type: NodePort", "type: LoadBalancer, externalTrafficPolicy: Local", "clusterIP: None"), g.seldom(5, "externalIPs: [192.0.2.1]")))
	case 5:
		return object("v1", "PersistentVolumeClaim", metadata, "spec: "+fields("accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}",
			g.seldom(2, "storageClassName: fast", "storageClassName: gold")))
	case 6:
		return object("networking.k8s.io/v1", "Ingress", metadata, "spec: {ingressClassName: nginx, rules: [{host: "+g.host()+"}]}")
	case 7:
		return object("route.openshift.io/v1", "Route", metadata, "spec: "+fields("to: {kind: Service, name: web}", g.seldom(2, "host: "+g.host()),
			g.seldom(2, "tls: {termination: Edge}", "tls: {termination: passthrough}, path: /a", "tls: {termination: none}")))
	case 8:
		return object("networking.k8s.io/v1", "NetworkPolicy", metadata, "spec: {podSelector: {}, ingress: ["+g.pick("{}", "{from: [{podSelector: {}}]}",
			"{from: [{namespaceSelector: {}}]}", "{from: [{namespaceSelector: {matchLabels: {banyan.dev/tenant: data}}}]}", "{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}")+"]}")
	case 9:
		return object("v1", g.pick("ConfigMap", "Secret"), metadata, g.pick("data: {a: YQ==}", "data: {a: YQ==}", "data: {a: 1}", "data: {'a b': YQ==}", "date: {}"))
	case 10:
		return object(rbac, "RoleBinding", metadata, "subjects: [{kind: User, name: nobody}]\nroleRef: {kind: ClusterRole, name: '"+
			g.pick("view", "admin", "cluster-admin", "system:openshift:scc:privileged")+"'}")
	case 11:
		return object(rbac, "Role", metadata, "rules: [{apiGroups: [''], verbs: [get], resources: ["+g.pick("pods", "secrets", "nodes", "'*'")+"]}]")
	case 12:
		return object("platform.labhub.io/"+g.pick("v1", "v1alpha1"), "AppClaim", metadata,
			"spec: "+fields("tier: "+g.pick("bronze", "gold", "tin"), "replicas: 2", "maxReplicas: "+g.pick("1", "3", "3"), "image: '"+g.image()+"'"))
	case 13:
		return object("autoscaling/"+g.pick("v1", "v2", "v2", "v2beta2"), "HorizontalPodAutoscaler", metadata,
			"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: "+g.pick("0", "3", "9")+"}")
	default:
		return g.pod(namespace)
	}
}

func (g *generator) clusters() string {
	return g.seldom(4, "clusters: {matchLabels: {env: prod}}", "clusters: {matchLabels: {env: dev}}", "clusters: {matchLabels: {banyan.dev/cluster: hub}}")
}

func (g *generator) tenantSpec(parent string) string {
	return fields(parent, g.clusters(),
		g.seldom(4, "budget: {requests.cpu: '5'}", "budget: {requests.cpu: '500'}", "budget: {gpus: '1'}", "budget: {pods: '-1'}"),
		g.seldom(4, "allow: {registries: [registry.example.com/payments/a]}", "allow: {registries: [quay.io]}", "allow: {storageClasses: [slow]}", "allow: {externalIPs: [192.0.2.0/24]}"),
		g.seldom(6, "nodes: {selector: {pool: other}}", "nodes: {tolerations: [{key: gpu, operator: Exists}]}"), g.seldom(5, "domains: ["+g.host()+"]"),
		g.seldom(5, "network: {isolation: Global}", "network: {isolation: Tenant}", "network: {allowFrom: [labs]}", "network: {isolation: None}"),
		g.seldom(8, "namespaceLabels: {example.com/company: other}", "namespaceLabels: {team: a}", "namespaceLabels: {pod-security.kubernetes.io/enforce: privileged}"))
}

// onHub returns what an owner applies.
func (g *generator) onHub() string {
	tenant := g.pick(tenants...)
	metadata := "name: " + g.name() + ", namespace: banyan-" + tenant
	switch g.IntN(12) {
	case 0, 1, 2:
		return own("Tenant", "name: "+g.name(), g.tenantSpec(g.pick("parent: "+tenant, "parent: "+tenant, "parent: payments", "")))
	case 3, 4:
		return own("Grant", metadata, fields("role: '"+g.pick("owner", "admin", "view", "provisioner", "cluster-admin", "config-writer", "system:openshift:scc:anyuid")+"'",
			"subjects: ["+g.pick("{kind: User, name: nobody}", "{kind: Group, name: nobody}", "{kind: ServiceAccount, name: nobody}")+"]",
			g.seldom(5, "scope: Fleet", "scope: Clusters"), g.clusters()))
	case 5, 6:
		return own("Space", "name: "+g.seldom(10, "kube-")+g.name()+", namespace: banyan-"+tenant,
			fields(g.clusters(), g.seldom(4, "reserve: {requests.cpu: 10m}", "reserve: {requests.cpu: '101'}", "deletionPolicy: Never", "ttl: 8h")))
	case 7:
		return own("Guardrail", metadata, fields(g.clusters(), g.pick("policy: no-latest-tag", "policy: max-replicas", "policy: max-replicas, params: {maxReplicas: 3}",
			"policy: max-replicas, params: {maxReplica: 3}", "policy: jobs-expire, action: Block")))
	case 8:
		return own("NamespaceNetwork", metadata, fields(g.seldom(2, "isolation: Global", "isolation: Tenant", "isolation: Namespace"), g.seldom(2, "allowFrom: [labs]", "defaultDeny: true")))
	case 9:
		return object("security.openshift.io/v1", "SecurityContextConstraints", "name: "+g.name(), "seLinuxContext: {type: MustRunAs}\nrunAsUser: "+
			g.pick("{type: RunAsAny}", "{type: MustRunAs}", "{type: MustRunAsRange, uidRangeMin: 9, uidRangeMax: 1}")+g.seldom(3, "\nseccompProfiles: [none]"))
	case 10:
		return object("v1", "Namespace", "name: "+g.seldom(10, "kube-")+g.name()+", labels: "+
			fields(g.pick("banyan.dev/tenant: "+tenant, "banyan.dev/tenant: data", ""), g.seldom(5, "pod-security.kubernetes.io/enforce: privileged", "banyan.dev/enforce: warn")), "")
	default:
		return g.pick(object("v1", "Service", metadata, "spec: {clusterIP: None}"), object("v1", g.pick("ConfigMap", "ResourceQuota"), metadata+", labels: {banyan.dev/share: 'true'}", ""))
	}
}
