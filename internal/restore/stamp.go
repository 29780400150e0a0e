package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

// StampPrefix and a member's name make an annotation of a Tenant that has a budget and none above it. Its stamps are
// the roster's entries for the members that its subtree may use. Nothing can be lent before the Tenant is restored,
// so they are back in time whenever the roster is, or if it never is.
const StampPrefix = "members.banyan.dev/"

func stampsOf(tenant *v1alpha1.Tenant) map[string]string {
	stamps := map[string]string{}
	for key, entry := range tenant.Annotations {
		if member, ok := strings.CutPrefix(key, StampPrefix); ok {
			stamps[member] = entry
		}
	}
	return stamps
}

// ofStamps leaves out a doubt of the hub's etcd. The roster is restored with that, and one write records it there.
func (k knowledge) ofStamps() knowledge {
	return knowledge{installation: k.installation, confirmed: k.confirmed}
}

// Awaited returns the members, sorted, that may hold more of the budgets at and below a Tenant than is on record.
// The tree may lack them.
func (r *Roster) Awaited(t *tree.Tree, top *v1alpha1.Tenant) []string {
	names := slices.DeleteFunc(r.unconfirmedIn(t), func(name string) bool {
		return t.Cluster(name) != nil && !t.Reaches(top.Name, t.Cluster(name))
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	names = append(names, r.ofStamps().unconfirmed(stampsOf(top), existsIn(t))...)
	slices.Sort(names)
	return slices.Compact(names)
}

// stamp keeps a Tenant's stamps, and has it say whom its budget waits for.
func (r *Roster) stamp(ctx context.Context, _ *hub.Pass, tenant *v1alpha1.Tenant) error {
	if err := r.awaitLoaded(ctx); err != nil || tenant.DeletionTimestamp != nil {
		return err
	}
	awaited := r.hub.Read(func(t *tree.Tree) []string {
		path, had := t.Path(tenant.Name), stampsOf(tenant)
		if path == nil {
			return nil
		}
		maps.DeleteFunc(tenant.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, StampPrefix) })
		if slices.IndexFunc(path, func(above *v1alpha1.Tenant) bool { return len(above.Spec.Budget) > 0 }) != len(path)-1 {
			return nil
		}
		r.mu.Lock()
		stamps := r.ofStamps().entries(had, existsIn(t))
		r.mu.Unlock()
		for member, entry := range stamps {
			// A member that the subtree may no longer use keeps the quotas that it has.
			if _, stays := had[member]; stays || t.Reaches(tenant.Name, t.Cluster(member)) {
				metav1.SetMetaDataAnnotation(&tenant.ObjectMeta, StampPrefix+member, entry)
			}
		}
		return r.Awaited(t, tenant)
	})
	setHeld(tenant, awaited, fmt.Sprintf("remove the annotation %sNAME here and NAME from ConfigMap %s/%s", StampPrefix, v1alpha1.SystemNamespace, RosterName))
	return nil
}

// touchAboveDedicated is for a Tenant through which its ancestors' budgets may have come to reach a dedicated cluster.
func touchAboveDedicated(change *hub.Change, _, after *v1alpha1.Tenant) {
	if after == nil {
		return
	}
	for cluster := range change.Tree.In[*v1alpha1.Cluster]("") {
		if path := change.Tree.Path(cluster.Spec.Tenant); path.Contains(after.Name) {
			for _, above := range path {
				change.Touch(above)
			}
		}
	}
}
