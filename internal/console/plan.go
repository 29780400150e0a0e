package console

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/tree"
)

const (
	// maxPlanRead is the most namespaces whose pods and Routes a plan reads. Past it, the plan says what it leaves out.
	maxPlanRead = 200
	maxPlanRows = 50
)

type planData struct {
	// Digest comes back with the confirmation.
	Digest string
	// Reach counts the namespaces, each once for every cluster.
	Reach    int
	Harms    bool
	Warnings []string
	Tables   []planTable
}

type planTable struct {
	plan.Table

	More int
}

// reachOf counts the namespaces that a change can reach.
func (r *request) reachOf(wanted change) int {
	return r.look(func(s sight.Sight) int {
		switch object := cmp.Or(wanted.after, wanted.before).(type) {
		case *v1alpha1.Tenant:
			if wanted.before == nil {
				return 0
			}
			return s.Reach(object.Name, nil, nil)
		case *v1alpha1.Grant:
			return s.Reach(v1alpha1.TenantOf(object), object.Spec.Clusters, object.Spec.Namespaces)
		case *v1alpha1.Guardrail:
			return s.Reach(v1alpha1.TenantOf(object), object.Spec.Clusters, nil)
		case *v1alpha1.Space:
			return s.ReachOfSpace(object)
		default:
			return 1
		}
	})
}

// plan says what a change would do, as `banyan plan` would to the person. Tried is the API server's answer to a dry run.
func (r *request) plan(data *planData, wanted change, tried client.Object) error {
	done, err := r.turns.take(r.Context(), r.person.Name)
	if err != nil {
		return err
	}
	defer done()

	// A plan reads clusters, so it works on a copy, and the tree stays unlocked.
	copied := r.hub.Read(func(t *tree.Tree) *tree.Tree { return t.Snapshot(r.Named) })
	state := plan.State{Tree: copied, Namespaces: r.console}
	if !r.person.SeesAll {
		state.Sees = sets.New(sight.New(copied, r.console, r.census.Load(), r.person.Rights).Tenants()...).Has
	}
	if data.Reach <= maxPlanRead {
		state.Connect = func(cluster string) (client.Client, error) { return r.client(cluster, nil) }
	}
	planned := plan.Change{Put: []client.Object{tried}}
	if wanted.after == nil {
		// A Space goes by the policy that it has when it is deleted.
		copied.Put(tried)
		planned = plan.Change{Delete: planned.Put}
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*readTimeout)
	defer cancel()
	made := plan.Make(ctx, state, planned)
	data.Harms = made.Harms()
	for _, table := range made.Tables() {
		first := sight.First(table.Rows, maxPlanRows)
		table.Rows = first.Items
		data.Tables = append(data.Tables, planTable{table, first.More})
	}
	return nil
}
