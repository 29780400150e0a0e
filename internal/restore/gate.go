package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/fleet"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

func (c *controller) installed(ctx context.Context) (crds, error) {
	installed := crds{}
	for _, crd := range c.hub.CRDs() {
		uid, err := c.hub.Installation(ctx, crd)
		if err != nil {
			return nil, err
		}
		installed[crd] = string(uid)
	}
	return installed, nil
}

// checkCRD keeps from the members what a CRD takes with it.
func (c *controller) checkCRD(ctx context.Context, crd string) {
	installation, err := c.hub.Installation(ctx, crd)
	if err != nil {
		// The deletion is most likely meant, and may be a revocation.
		log.FromContext(ctx).Error(err, "Checking whether a CRD is still there failed", "crd", crd)
		return
	}
	if crd == clusterCRD {
		c.roster.setInstallation(string(installation))
	}
	for _, cluster := range c.hub.Read((*tree.Tree).Clusters) {
		// One that has not been let in may be at the gate, and have seen the CRD a moment ago.
		s, differs := c.standing(cluster.Name), installation == ""
		if !s.held && s.seen.crds != nil {
			differs = s.seen.crds[crd] != string(installation)
		}
		if differs {
			c.hub.Fleet.Interrupt(cluster.Name, fmt.Errorf("the hub's CRD %s has been deleted or installed again", crd))
		}
	}
}

// watchCRDs is for a CRD that comes back, or that goes with no object to announce it.
func (c *controller) watchCRDs(ctx context.Context) error {
	watch := &fleet.Mirror[struct{}, struct{}]{
		Object: hub.CRDMetadata(),
		Trim:   func(client.Object) struct{} { return struct{}{} },
		Changed: func(event fleet.Event[struct{}]) {
			if slices.Contains(c.hub.CRDs(), event.Key.Name) {
				c.checkCRD(ctx, event.Key.Name)
			}
		},
	}
	if err := watch.Start(ctx, c.hub.Client); ctx.Err() == nil {
		return err
	}
	return nil
}

func (c *controller) gate(ctx context.Context, member *fleet.Member) (pause string, err error) {
	installed, err := c.installed(ctx)
	if err != nil {
		return "", err
	}
	stored := mark{}.configMap()
	if err := member.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	seen := markOf(stored)
	// The hub's own cluster has to make homes, and to have the door registered, for a whole tree to come back.
	if member.IsHub() && (stored.UID == "" || seen.crds.replaced(clusterCRD, installed[clusterCRD]) || seen.crds.replaced(tenantCRD, installed[tenantCRD])) {
		c.letIn(member, mark{revision: seen.revision, crds: installed}, installed.gone() == "")
		return "", nil
	}
	hold := func(at string) { c.update(member.Name, func(s *standing) { s.held, s.pausedAt = true, at }) }
	if crd := installed.gone(); crd != "" {
		hold("")
		return fmt.Sprintf("paused, because the hub's CRD %s is gone or being deleted; install it again", crd), nil
	}
	cluster, own, err := c.read(ctx, member.Name, installed)
	if err != nil {
		return "", err
	}

	resumed := false
	if because := doubt(seen, own); stored.UID != "" && because != "" {
		// The annotation names the mark, so that one in a backup resumes nothing later.
		if resumed = cluster.Annotations[v1alpha1.ResumeAnnotation] == seen.String(); !resumed {
			hold(seen.String())
			c.roster.paused(member.Name, seen.aheadOf(own))
			return fmt.Sprintf("paused, because %s; when the hub is whole, run `banyan resume %s`, first with --dry-run", because, member.Name), nil
		}
	}
	if resumed || c.standing(member.Name).held {
		if err := c.hub.CatchUpWithAll(ctx); err != nil {
			return "paused for a moment, because " + err.Error(), nil //nolint:nilerr // The member is not at fault.
		}
	}
	if resumed || seen.cluster != own.cluster {
		// No Cluster has been told of this count yet, so none can be behind it.
		own.cluster = ""
	}
	own.revision = seen.revision
	c.letIn(member, own, resumed || !maps.Equal(seen.crds, installed))
	if !member.IsHub() {
		c.roster.confirm(member.Name, own.installation)
	}
	return "", nil
}

// letIn accepts a mark, and has it written if the member's differs.
func (c *controller) letIn(member *fleet.Member, accepted mark, differs bool) {
	// What was written just before the last connection ended has yet to be counted.
	if c.update(member.Name, func(s *standing) { *s = standing{seen: accepted, unmarked: s.unmarked || differs} }).unmarked || differs {
		member.EnqueuePrompt(fleet.Task{Kind: markTask})
	}
}
