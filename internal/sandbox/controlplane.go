package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/sandbox/child"
	"banyan.dev/banyan/internal/scheme"
)

const (
	// etcd listens on a socket in the cluster's own folder, so only the folder's owner can reach it.
	etcdURL      = "unix://etcd:0"
	startTimeout = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
	// apiServiceAddress is the first of ServiceRange, where pods find the API server.
	apiServiceAddress = "10.96.0.1"
)

// ServiceRange is where Services get their addresses.
const ServiceRange = "10.96.0.0/16"

// auditPolicy logs the manager's writes.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    users: ["` + v1alpha1.ManagerUser + `"]
    verbs: [create, update, patch, delete, deletecollection]
`

// Cluster is one real control plane, with simulated nodes.
type Cluster struct {
	Name string
	// Config and Client are a cluster-admin's.
	Config *rest.Config
	Client client.WithWatch

	sandbox   *Sandbox
	dir       string
	processes []*child.Process
	stopNodes context.CancelFunc
}

// AuditLog is the file that lists the manager's writes, with Options.Audit.
func (c *Cluster) AuditLog() string { return filepath.Join(c.dir, "audit.log") }

// APIServer returns the process that serves the cluster's API.
func (c *Cluster) APIServer() *child.Process { return c.process(child.APIServer) }

// ControllerManager returns the process that runs Kubernetes' own controllers.
func (c *Cluster) ControllerManager() *child.Process { return c.process(child.ControllerManager) }

func (c *Cluster) process(role string) *child.Process {
	return c.processes[slices.IndexFunc(c.processes, func(p *child.Process) bool { return p.Role == role })]
}

func (c *Cluster) port() string { return strconv.Itoa(c.sandbox.folder.Ports[c.Name]) }

func (c *Cluster) address() string { return cmp.Or(c.sandbox.options.Address, loopback) }

func (c *Cluster) server() string { return "https://" + net.JoinHostPort(c.address(), c.port()) }

func (c *Cluster) hasRealNodes() bool { return c.sandbox.options.Address != "" }

func (c *Cluster) pidFile() string { return c.sandbox.folder.file(c.Name + ".pid") }

// Start returns when the cluster's API server and controllers work.
func (c *Cluster) Start(ctx context.Context) (err error) {
	if err := c.writeFiles(); err != nil {
		return err
	}
	if c.Config, err = c.ConfigFor(adminUser, "system:masters"); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme.Scheme}); err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}

	if err := c.spawn(child.Etcd, "etcd", etcdURL); err != nil {
		return err
	}
	if err := c.spawn(child.APIServer, c.apiServerFlags()...); err != nil {
		return err
	}
	if err := c.await(ctx, "its API server", func() bool { return server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil }); err != nil {
		return err
	}
	controllers := "*"
	if !c.hasRealNodes() {
		// Simulated nodes send no heartbeats.
		controllers += ",-node-lifecycle-controller"
	}
	if err := c.spawn(child.ControllerManager, append(componentFlags(child.ControllerManager),
		"--use-service-account-credentials", "--service-account-private-key-file=service-accounts.key", "--root-ca-file=ca.crt",
		"--controllers="+controllers, "--flex-volume-plugin-dir=plugins")...); err != nil {
		return err
	}
	if err := c.spawn(child.Scheduler, componentFlags(child.Scheduler)...); err != nil {
		return err
	}
	if !c.hasRealNodes() {
		var nodes context.Context
		nodes, c.stopNodes = context.WithCancel(context.WithoutCancel(ctx))
		if err := simulateNodes(nodes, c.Name, c.Config); err != nil {
			return err
		}
	}
	return cmp.Or(
		writeFile(c.pidFile(), fmt.Appendln(nil, c.APIServer().PID())),
		c.await(ctx, "its controllers", func() bool { return c.rolesAggregated(ctx) }))
}

// rolesAggregated is true once admin has what view has, which is two rounds of aggregation.
func (c *Cluster) rolesAggregated(ctx context.Context) bool {
	var admin rbacv1.ClusterRole
	return c.Client.Get(ctx, client.ObjectKey{Name: "admin"}, &admin) == nil &&
		slices.ContainsFunc(admin.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "namespaces") })
}

func (c *Cluster) apiServerFlags() []string {
	flags := []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + c.address(), "--advertise-address=" + c.address(), "--secure-port=" + c.port(),
		"--tls-cert-file=server.crt", "--tls-private-key-file=server.key", "--client-ca-file=ca.crt",
		"--service-account-issuer=https://" + c.Name + ".sandbox.invalid",
		"--service-account-key-file=service-accounts.key", "--service-account-signing-key-file=service-accounts.key",
		"--authorization-mode=Node,RBAC", "--allow-privileged", "--service-cluster-ip-range=" + ServiceRange,
	}
	if !c.hasRealNodes() {
		// A Service cannot lead to loopback.
		flags = append(flags, "--endpoint-reconciler-type=none")
	}
	if c.sandbox.options.Audit {
		flags = append(flags, "--audit-policy-file=audit-policy.yaml", "--audit-log-path="+c.AuditLog())
	}
	return append(flags, c.sandbox.options.APIServerFlags...)
}

func componentFlags(role string) []string {
	return []string{"--kubeconfig=" + role + ".kubeconfig", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000"}
}

func (c *Cluster) writeFiles() error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	if _, _, err := keyutil.LoadOrGenerateKeyFile(filepath.Join(c.dir, "service-accounts.key")); err != nil {
		return err
	}
	certificate, key, err := c.sandbox.authority.Server(c.sandbox.authority.NotAfter(), "localhost", c.address(), apiServiceAddress)
	if err != nil {
		return err
	}
	files := map[string][]byte{"ca.crt": c.sandbox.authority.Certificate, "server.crt": certificate, "server.key": key, "audit-policy.yaml": []byte(auditPolicy)}
	for _, role := range []string{child.ControllerManager, child.Scheduler} {
		if files[role+".kubeconfig"], err = c.KubeconfigFor("system:" + role); err != nil {
			return err
		}
	}
	for name, data := range files {
		if err := writeFile(filepath.Join(c.dir, name), data); err != nil {
			return err
		}
	}
	return nil
}

// ConfigFor returns a client's settings for a user with a certificate of their own.
func (c *Cluster) ConfigFor(user string, groups ...string) (*rest.Config, error) {
	kubeconfig, err := c.KubeconfigFor(user, groups...)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err == nil {
		config.QPS = -1
	}
	return config, err
}

func (c *Cluster) spawn(role string, args ...string) error {
	process, err := child.Start(c.sandbox.options.Servers, role, c.dir, args...)
	if err == nil {
		c.processes = append(c.processes, process)
	}
	return err
}

// await gives up as soon as one of the cluster's processes has exited.
func (c *Cluster) await(ctx context.Context, what string, done func() bool) error {
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		for _, process := range c.processes {
			if err := process.Err(); err != nil {
				return false, err
			}
		}
		return done(), nil
	})
	if err != nil {
		return fmt.Errorf("cluster %s: waiting for %s: %w", c.Name, what, err)
	}
	return nil
}

// Stop ends the cluster's processes, etcd last. Its data stays.
func (c *Cluster) Stop() {
	if c.stopNodes != nil {
		c.stopNodes()
	}
	for _, process := range slices.Backward(c.processes) {
		// Only etcd has anything to put in order.
		if process.Role == child.Etcd {
			process.Stop()
		} else {
			process.Kill()
		}
	}
	c.processes = nil
	_ = os.Remove(c.pidFile())
}

// Erase stops the cluster and deletes its data, so that it starts as a new cluster at the same address.
func (c *Cluster) Erase() error {
	c.Stop()
	return os.RemoveAll(c.dir)
}
