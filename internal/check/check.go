package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/prose"
)

// Options say how documents would be applied.
type Options struct {
	// User applies them. With none, an admin of each namespace does, and a platform admin outside the tree's namespaces.
	User user.Info
	// Cluster is the one that they go to. With none, each goes to all that have its namespace.
	Cluster string
	// Namespace is for those that name none.
	Namespace string
	// Tenant is taken to hold the namespaces that the model lacks.
	Tenant string
	// Explain adds why a pod does not fit each SCC that it may use and does not get.
	Explain bool
}

var (
	platformAdmin = &user.DefaultInfo{Name: "banyan:check:platform-admin", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
	// anyAdmin is admin in every namespace, and holds nothing else: no SCC, and no exemption from a rule.
	anyAdmin = &user.DefaultInfo{Name: "banyan:check:namespace-admin", Groups: []string{user.AllAuthenticated}}
)

// A run is one check of some documents.
type run struct {
	*Model
	Options

	// clusters are as the model was when the stage began. What a stage stores matters to the next, and to the door.
	clusters map[string]*Cluster
	// budgeted holds the tenants whose budgets would be charged.
	budgeted sync.Map
	// paramKinds are those whose documents the model's params hold.
	paramKinds sets.Set[schema.GroupKind]
}

// Check judges documents, and stores in the model those that are not refused and that others depend on.
func (m *Model) Check(ctx context.Context, documents []manifest.Document, options Options) (*Report, error) {
	r := &run{Model: m, Options: options, paramKinds: sets.New[schema.GroupKind]()}
	results := make([]Result, len(documents))
	for stage, positions := range stages(documents) {
		if len(positions) == 0 {
			continue
		}
		r.expectParams(documents)
		entries := make([]*entry, len(positions))
		for i, position := range positions {
			entries[i] = read(m.catalog, documents[position], options.Namespace)
		}
		r.begin(entries)
		if stage == len(order) {
			workqueue.ParallelizeUntil(ctx, runtime.GOMAXPROCS(0), len(entries), func(i int) { results[positions[i]], _ = r.judge(ctx, entries[i]) })
			continue
		}
		for i, e := range entries {
			if e.fields.GroupVersionKind().GroupKind() == tenantKind {
				r.outline(parentOf(e.fields))
			}
			var admitted map[string]client.Object
			if results[positions[i]], admitted = r.judge(ctx, e); results[positions[i]].Verdict != Refused {
				r.store(e, admitted)
			}
		}
	}
	if name := options.Cluster; name != "" && m.Tree.Cluster(name) == nil {
		return nil, fmt.Errorf("there is no cluster %q here; there is %s", name, prose.List(m.Tree.ClusterNames(func(*v1alpha1.Cluster) bool { return true })))
	}
	r.noteUnbound(documents, results)
	return &Report{Summary: summarize(results), Results: results, Unchecked: r.unchecked()}, ctx.Err()
}

var tenantKind = schema.GroupKind{Group: v1alpha1.Group, Kind: "Tenant"}

// begin outlines the tenants that a stage's documents belong to and that the model lacks.
func (r *run) begin(entries []*entry) {
	for _, e := range entries {
		name := e.fields.GetNamespace()
		if e.fields.GroupVersionKind().GroupKind() == namespaceKind {
			name = e.fields.GetName()
			r.outline(e.fields.GetLabels()[v1alpha1.TenantLabel])
		} else if name == "" {
			continue
		} else if tenant, isHome := v1alpha1.TenantOfHome(name); isHome {
			r.outline(tenant)
		}
		r.outline(r.Tenant)
		for space := range r.Tree.SpacesNamed(name) {
			r.outline(v1alpha1.TenantOf(space))
		}
		for cluster := range r.objects {
			r.outline(r.Named(cluster, name).Tenant())
		}
	}
	r.clusters = map[string]*Cluster{}
	for _, cluster := range r.Tree.Clusters() {
		r.clusters[cluster.Name] = r.Model.Cluster(cluster.Name)
	}
}

// expectParams makes the documents that policies take as params known to them. A stage may add policies and kinds.
func (r *run) expectParams(documents []manifest.Document) {
	kinds := sets.New[schema.GroupKind]()
	expect := func(kind *admissionv1.ParamKind) {
		if kind != nil {
			kinds.Insert(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind).GroupKind())
		}
	}
	stored := r.stored(cmp.Or(r.Options.Cluster, v1alpha1.HubCluster))
	for _, policy := range admit.List[*admissionv1.ValidatingAdmissionPolicy](stored, "") {
		expect(policy.Spec.ParamKind)
	}
	for _, policy := range admit.List[*admissionv1.MutatingAdmissionPolicy](stored, "") {
		expect(policy.Spec.ParamKind)
	}
	kinds = kinds.Difference(r.paramKinds)
	for _, document := range documents {
		if kind := document.Object.GroupVersionKind().GroupKind(); kinds.Has(kind) {
			if object, _ := read(r.catalog, document, r.Namespace).decode(); object != nil {
				r.params.put(object)
				r.paramKinds.Insert(kind)
			}
		}
	}
}

func (r *run) store(e *entry, admitted map[string]client.Object) {
	for cluster, object := range admitted {
		r.applied[object], _ = json.Marshal(e.fields) // It was read from JSON.
		if e.kind.GroupKind() != namespaceKind {
			cluster = everywhere
		}
		r.Put(cluster, unreported(object))
	}
}

// noteUnbound tells of each validating policy in the documents that nothing puts in force, and of each binding whose policy is not known.
func (r *run) noteUnbound(documents []manifest.Document, results []Result) {
	stored := r.stored(cmp.Or(r.Options.Cluster, v1alpha1.HubCluster))
	bound := sync.OnceValue(func() sets.Set[string] {
		names := r.bound.Clone()
		for _, binding := range admit.List[*admissionv1.ValidatingAdmissionPolicyBinding](stored, "") {
			names.Insert(binding.Spec.PolicyName)
		}
		return names
	})
	for i, document := range documents {
		result, kind := &results[i], document.Object.GroupVersionKind().GroupKind()
		if kind.Group != policyKind.Group || !policyKinds.Has(kind.Kind) || result.Verdict == Refused {
			continue
		}
		var findings admit.Findings
		policy, _, _ := unstructured.NestedString(document.Object.Object, "spec", "policyName")
		if of, isBinding := strings.CutSuffix(kind.Kind, "Binding"); isBinding && stored.Get(schema.GroupKind{Group: kind.Group, Kind: of}, "", policy) == nil {
			severity, why := admit.Unchecked, "is not known"
			if slices.ContainsFunc(results, func(other Result) bool { return other.Kind == of && other.Name == policy }) {
				severity, why = admit.Warning, "is refused"
			}
			findings.Addf(severity, policy, "spec.policyName", "policy %s %s, so it judged nothing", policy, why)
		} else if kind == policyKind && !bound().Has(result.Name) {
			findings.Addf(admit.Warning, result.Name, "", "no binding or Guardrail that is in force names this policy, so it judged nothing")
		}
		for _, finding := range findings {
			result.add("", Finding{Finding: finding, Position: document.Locate(finding.Field)})
			result.conclude()
		}
	}
}

func (r *run) unchecked() []string {
	lines := []string{"the clusters' own webhooks, quotas and policies, and the hosts that Routes have claimed there"}
	budgeted := map[string]bool{}
	for tenant := range r.budgeted.Range {
		budgeted[tenant.(string)] = true
	}
	if len(budgeted) > 0 {
		lines = append(lines, "how much room is left in the budget of "+prose.Named("tenant", slices.Sorted(maps.Keys(budgeted))))
	}
	if r.User == nil {
		lines = append(lines, "whether whoever applies the files may write them; name someone with --user")
	}
	return lines
}
