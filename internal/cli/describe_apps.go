package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/internal/view"
)

const claimsKey = "appClaims"

func init() {
	registerSection(section{key: claimsKey, order: 70, describe: describeClaims}, kindNamespace)
}

type clusterClaims struct {
	*view.Claims `json:",inline"`

	Cluster string `json:"cluster"`
	// Error says why the cluster told nothing.
	Error string `json:"error,omitempty"`
}

type claimsList []clusterClaims

// describeClaims shows a cluster that does not answer as just that, beside those that do.
func describeClaims(ctx context.Context, t *target) (printable, error) {
	config, err := t.session.config()
	if err != nil {
		return nil, err
	}
	var list claimsList
	var failures []error
	for _, namespace := range t.namespaces {
		if claims, err := view.ReadClaims(ctx, view.MemberConfig(config, namespace), namespace.Name); err != nil {
			list = append(list, clusterClaims{Cluster: namespace.Cluster, Error: err.Error()})
			failures = append(failures, failure{fmt.Errorf("cluster %s: %w", namespace.Cluster, err)})
		} else if claims != nil {
			list = append(list, clusterClaims{Cluster: namespace.Cluster, Claims: claims})
		}
	}
	if len(list) == len(failures) {
		return nil, errors.Join(failures...)
	}
	return list, nil
}

// describeOutside describes the claims of a namespace that the tree does not show, in the cluster of the caller's
// context. Where there is no such namespace that the caller can see, it returns why the tree had none.
func (s *session) describeOutside(ctx context.Context, args []string, notInTree error) (description, error) {
	args = strings.Split(strings.Join(args, "/"), "/")
	asked, _ := parseKind(args[0])
	if (len(args) > 1 && asked != kindNamespace) || (!errors.As(notInTree, &finding{}) && !errors.Is(notInTree, view.ErrNotHub)) {
		return nil, notInTree
	}
	name := args[len(args)-1]
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	c, err := view.Connect(config)
	if err != nil {
		return nil, err
	}
	claims, err := view.ReadClaims(ctx, config, name)
	if err != nil || claims == nil {
		return nil, notInTree
	}
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); err != nil && (!apierrors.IsForbidden(err) || !slices.Contains(claims.Allowed, "list")) {
		return nil, notInTree
	}
	s.notef("Namespace %s is in no tenant that this context shows, so only its AppClaims are described.", name)
	return description{"kind": kindNamespace, "name": name, claimsKey: claimsList{{Cluster: config.Host, Claims: claims}}}, nil
}

func (l claimsList) print(p *page) {
	p.heading("AppClaims")
	p.row("CLUSTER", "STORED VERSION", "CLAIMS", "LIMIT", "YOU MAY", "YOU MAY NOT")
	for _, in := range l {
		if in.Claims == nil {
			p.row(in.Cluster, "unknown: "+in.Error)
			continue
		}
		count, limit := "hidden", "none"
		if in.Count != nil {
			count = strconv.Itoa(*in.Count)
		}
		if in.QuotasHidden {
			limit = "hidden"
		} else if in.Limit != nil {
			limit = fmt.Sprintf("%d (quota %s)", *in.Limit, in.Quota)
		}
		p.row(in.Cluster, cmp.Or(in.StoredVersion, "unknown"), count, limit, cmp.Or(strings.Join(in.Allowed, ", "), "-"), cmp.Or(strings.Join(in.Denied, ", "), "-"))
	}
}
