package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/tree"
	"banyan.dev/banyan/internal/view"
)

// callCheck is the question that `banyan network check` asks.
type callCheck struct {
	*session

	clusters       []string
	fromPod, toPod string
	port           uint16
	protocol       string
}

func networkCheckCommand(s *session) *cobra.Command {
	c := &callCheck{session: s}
	var output format
	command := &cobra.Command{
		Use:   "check FROM TO",
		Short: "Say whether a call is allowed, by which rule, and what would open it",
		Long: `Say whether a call is allowed, by which rule, and what would open it.

FROM and TO are namespaces, and one may be an IP address. The answer comes from the NetworkPolicies of both,
tenants' own included, in each cluster that has both. Unless pods are named, it is for pods without labels.
Exit status: 0 allowed everywhere, 1 blocked somewhere.`,
		Example: `  banyan network check shop checkout
  banyan network check shop checkout --from-pod web-0 --to-pod api-0 --port 8080 --cluster east
  banyan network check 10.0.4.17 checkout`,
		Args: takes(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if c.protocol = strings.ToUpper(c.protocol); !slices.Contains([]string{"TCP", "UDP", "SCTP"}, c.protocol) {
				return errors.New("--protocol is TCP, UDP or SCTP")
			}
			verdicts, err := c.run(command.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			if err := output.print(s.Out, verdicts); err != nil {
				return err
			}
			if slices.ContainsFunc(verdicts, func(v callVerdict) bool { return !v.Allowed }) {
				return findingf("%s does not reach %s", args[0], args[1])
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&c.fromPod, "from-pod", "", "The pod that calls")
	flags.StringVar(&c.toPod, "to-pod", "", "The pod that is called")
	flags.Uint16Var(&c.port, "port", 0, "The pod's port, which may not be its Service's; any if left out")
	flags.StringVar(&c.protocol, "protocol", "TCP", "TCP, UDP or SCTP")
	s.addClusterFlag(command, &c.clusters)
	output.addFlag(command)
	return command
}

type callVerdict struct {
	network.Verdict `json:",inline"`

	Cluster string `json:"cluster"`
}

type callVerdicts []callVerdict

func (verdicts callVerdicts) print(p *page) {
	for _, v := range verdicts {
		if v.Allowed {
			p.row(v.Cluster+":", "allowed: "+v.Rule)
		} else {
			p.row(v.Cluster+":", "blocked: "+v.Rule)
			p.row("", "to open it: "+v.Remedy)
		}
	}
}

func (c *callCheck) run(ctx context.Context, from, to string) (callVerdicts, error) {
	all, err := c.namespaces(ctx, "", c.clusters)
	if err != nil {
		return nil, err
	}
	// An end that is an address, or outside the tree, is in no index. The other one leads to the clusters.
	places := slices.DeleteFunc(all, func(n view.Namespace) bool { return !isNamed(n, from) && !isNamed(n, to) })
	if len(places) == 0 {
		return nil, failure{fmt.Errorf("neither %s nor %s is a namespace that you may see; `banyan namespaces` lists those", from, to)}
	}
	slices.SortStableFunc(places, func(a, b view.Namespace) int { return strings.Compare(a.Cluster, b.Cluster) })

	var verdicts callVerdicts
	var missing error
	for _, place := range slices.CompactFunc(places, func(a, b view.Namespace) bool { return a.Cluster == b.Cluster }) {
		verdict, err := c.judge(ctx, place, from, to)
		switch {
		case err == nil:
			verdicts = append(verdicts, callVerdict{verdict, place.Cluster})
		case apierrors.IsNotFound(err):
			missing = fmt.Errorf("no cluster has both ends; in %s: %w", place.Cluster, err)
		case apierrors.IsForbidden(err):
			missing = fmt.Errorf("you may not read both ends in cluster %s, so ask someone who may: %w\n"+
				"A call from another tenant is blocked until the receiver's owner runs `banyan network allow %s --from TENANT/NAMESPACE`", place.Cluster, err, to)
		default:
			return nil, failure{fmt.Errorf("in cluster %s: %w", place.Cluster, err)}
		}
	}
	if len(verdicts) == 0 {
		return nil, failure{missing}
	}
	return verdicts, nil
}

func isNamed(namespace view.Namespace, name string) bool {
	return name == namespace.Name || name == namespace.Tenant+"/"+namespace.Name
}

func (c *callCheck) judge(ctx context.Context, place view.Namespace, from, to string) (verdict network.Verdict, err error) {
	cluster, err := c.member(place)
	if err != nil {
		return verdict, err
	}
	call := network.Call{Port: int32(c.port), Protocol: corev1.Protocol(c.protocol)}
	if call.From, err = readEnd(ctx, cluster, from, c.fromPod); err != nil {
		return verdict, err
	}
	if call.To, err = readEnd(ctx, cluster, to, c.toPod); err != nil {
		return verdict, err
	}
	return call.Judge(), nil
}

func readEnd(ctx context.Context, cluster client.Client, name, podName string) (end network.End, err error) {
	if address, err := netip.ParseAddr(name); err == nil {
		return network.End{Address: address}, nil
	}
	name = name[strings.LastIndex(name, "/")+1:]
	var namespace corev1.Namespace
	var policies networkingv1.NetworkPolicyList
	var pod corev1.Pod
	if err := cluster.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return end, err
	}
	if err := cluster.List(ctx, &policies, client.InNamespace(name)); err != nil {
		return end, err
	}
	if podName != "" {
		if err := cluster.Get(ctx, client.ObjectKey{Namespace: name, Name: podName}, &pod); err != nil {
			return end, err
		}
	}

	// A pod has no address until it runs.
	end.Address, _ = netip.ParseAddr(pod.Status.PodIP)
	if pod.Spec.HostNetwork {
		return end, nil
	}
	end.Namespace, end.Policies, end.Labels = tree.NamespaceOf(&namespace), policies.Items, pod.Labels
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		end.Ports = append(end.Ports, container.Ports...)
	}
	return end, nil
}
