package space

import (
	"fmt"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// standing is how a Space's namespaces compare with what it asks for.
type standing struct {
	// clusters are those that should have the namespace, and cordoned those that would if they took new ones.
	clusters, cordoned []string
	// obstacle says why there is nothing to wait for, or has no reason.
	obstacle hub.Verdict
	// verdict holds once no task is under way.
	verdict hub.Verdict
}

func standingOf(t *tree.Tree, space *v1alpha1.Space, existing Lookup) standing {
	if _, detached := t.Trace(v1alpha1.TenantOf(space)); detached != nil {
		return standing{obstacle: hub.Verdict(*detached)}
	}
	var s standing
	var taken, terminating, missing []string
	closed := ""
	for _, cluster := range t.Clusters() {
		if !selects(t, space, cluster) {
			continue
		}
		namespace := existing(cluster.Name)
		if namespace == nil && cluster.Spec.Cordoned {
			s.cordoned = append(s.cordoned, cluster.Name)
			continue
		}
		s.clusters = append(s.clusters, cluster.Name)
		switch {
		case namespace == nil:
			missing = append(missing, cluster.Name)
		case namespace.Terminating:
			terminating = append(terminating, cluster.Name)
		case !Owns(space, namespace):
			taken = append(taken, cluster.Name)
		case namespace.Annotations[v1alpha1.ClosedReasonAnnotation] != "":
			closed = fmt.Sprintf("the namespace is closed in cluster %s: %s", cluster.Name, namespace.Annotations[v1alpha1.ClosedReasonAnnotation])
		case !namespace.Open():
			missing = append(missing, cluster.Name)
		}
	}

	switch {
	case len(s.clusters) == 0 && len(s.cordoned) > 0:
		s.obstacle = verdict(v1alpha1.ReasonNoCluster, "it selects only cordoned %s", s.cordoned)
	case len(s.clusters) == 0:
		s.obstacle = hub.Verdict{Reason: v1alpha1.ReasonNoCluster, Message: fmt.Sprintf("it selects no cluster that tenant %q may use", v1alpha1.TenantOf(space))}
	case len(taken) > 0:
		s.verdict = verdict(v1alpha1.ReasonNameTaken, "a namespace of this name that this Space did not make exists in %s", taken)
	case closed != "":
		s.verdict = hub.Verdict{Reason: v1alpha1.ReasonNamespaceClosed, Message: closed}
	case len(terminating) > 0:
		s.verdict = verdict(v1alpha1.ReasonNamespaceClosed, "the namespace is being deleted in %s, and will be made again", terminating)
	case len(missing) > 0:
		s.verdict = verdict(v1alpha1.ReasonProgressing, "waiting for %s", missing)
	default:
		s.verdict = verdict(v1alpha1.ReasonInForce, "usable in %s", s.clusters)
	}
	return s
}

func verdict(reason, format string, clusters []string) hub.Verdict {
	return hub.Verdict{Reason: reason, Message: fmt.Sprintf(format, prose.Named("cluster", clusters))}
}
