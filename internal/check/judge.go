package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/budget"
)

// ruleTree marks what is not known of the tree.
const ruleTree = "Tree"

// judge returns the result of one document, and by cluster the object that would be stored.
func (r *run) judge(ctx context.Context, e *entry) (Result, map[string]client.Object) {
	result := Result{
		Position: e.Position, Template: e.Source(), APIVersion: e.Object.GetAPIVersion(), Kind: e.Object.GetKind(),
		Namespace: e.fields.GetNamespace(), Name: cmp.Or(e.fields.GetName(), e.fields.GetGenerateName()),
	}
	for _, finding := range e.findings {
		result.add("", e.locate(finding, origin{templated: true}))
	}
	admitted := map[string]client.Object{}
	for _, cluster := range r.clustersFor(e) {
		result.Clusters = append(result.Clusters, cluster.spec.Name)
		h := &hearing{run: r, entry: e, result: &result, in: state{Cluster: cluster}}
		if object := h.hear(ctx); object != nil {
			admitted[cluster.keptIn()] = object
		}
	}
	result.conclude()
	return result, admitted
}

// A hearing is one document's way through one cluster.
type hearing struct {
	run    *run
	entry  *entry
	result *Result
	in     state
}

func (h *hearing) report(from origin, findings admit.Findings) {
	for _, finding := range findings {
		h.result.add(h.in.spec.Name, h.entry.locate(finding, from))
	}
}

func (h *hearing) hear(ctx context.Context) client.Object {
	e, own := h.entry, origin{templated: true}
	var findings admit.Findings
	doubts := h.situate()
	request := admit.Request{Kind: e.kind, State: h.in, User: h.user()}
	// What a binding gives decides which SCC a pod gets, so it is worth a warning if only a platform admin could apply it.
	request.Authorized = len(doubts) > 0 || (h.run.User == nil && (request.User != anyAdmin || e.kind.Group != rbacv1.GroupName))
	if request.Object, findings = e.kind.Decode(e.fields.Object); request.Object != nil {
		findings = append(findings, h.applyOver(ctx, &request)...)
	}
	if h.report(own, findings); request.Object == nil {
		return nil
	}
	h.result.Update = h.result.Update || request.Old != nil

	stored := h.submit(ctx, request, own)
	if stored != nil {
		var before client.Object
		if request.Old != nil {
			before, _ = typed(request.Old) // It was stored.
		}
		h.report(own, h.run.review(h.caller(ctx, request), before, stored))
	}
	for _, doubt := range doubts {
		h.result.add(h.in.spec.Name, Finding{Severity: admit.Unchecked, Rule: ruleTree, Message: doubt, Position: e.Position})
	}
	return stored
}

// situate finds the document's namespace, and says what is not known of the rules that hold for the document.
func (h *hearing) situate() (doubts []string) {
	fields := h.entry.fields
	switch kind := h.entry.kind.GroupKind(); {
	case h.entry.kind.Namespaced():
		h.in.site = h.in.Cluster.site(siteKey{fields.GetNamespace(), h.run.Tenant, h.entry.guessed})
		return h.in.site.doubts
	case kind == tenantKind:
		return h.run.doubtsOn(parentOf(fields))
	case kind == namespaceKind:
		return h.run.doubtsOn(fields.GetLabels()[v1alpha1.TenantLabel])
	default:
		return nil
	}
}

func (h *hearing) user() user.Info {
	switch {
	case h.run.User != nil:
		return h.run.User
	case h.in.site != nil && h.in.site.Labels[v1alpha1.TenantLabel] != "":
		return anyAdmin
	default:
		return platformAdmin
	}
}

// caller returns who the hub's webhook would hold to their Grants, or nil.
func (h *hearing) caller(ctx context.Context, request admit.Request) *access.Caller {
	if request.Authorized || !ofHub(request.Kind.GroupKind()) {
		return nil
	}
	admin, _, _ := h.in.server.Authorizer(h.in).Authorize(ctx, authorizer.AttributesRecord{
		User: request.User, ResourceRequest: true, Verb: "administer", APIGroup: v1alpha1.Group, Resource: "clusters",
	})
	if admin == authorizer.DecisionAllow {
		return nil
	}
	return &access.Caller{Name: request.User.GetName(), Groups: request.User.GetGroups()}
}

// applyOver turns the request into the update that kubectl apply would make, if the object exists.
func (h *hearing) applyOver(ctx context.Context, request *admit.Request) (findings admit.Findings) {
	kind, object := request.Kind, request.Object
	old := h.run.stored(h.in.keptIn()).Get(kind.GroupKind(), object.GetNamespace(), object.GetName())
	lastApplied, byManifest := h.run.applied[old]
	if kind.GroupKind() == namespaceKind {
		// The manager has added to it, or made it. A home may be made beforehand.
		if site := h.in.compileSite(object.GetName(), h.run.Named(h.in.keptIn(), object.GetName())); old != nil || (site.exists && site.Labels[v1alpha1.HomeLabel] == "") {
			old, byManifest = site.Namespace, false
		}
	}
	if old == nil {
		return nil
	}
	if byManifest && !ofTree(kind.GroupKind()) {
		// What was stored had been through admission.
		created := admit.Request{Kind: kind, Object: old, User: request.User, Authorized: true, State: h.in}
		old = cmp.Or(h.in.server.Admit(ctx, created).Object, old)
		if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(old); err == nil {
			old, _ = kind.Decode(fields) // And through storage, which keeps no empty list.
		}
	} else if lastApplied == nil {
		lastApplied = []byte(old.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	}
	merged, err := kind.Apply(old, lastApplied, h.entry.fields.Object)
	if findings.Refuse(admit.RuleSchema, err); err != nil {
		request.Object = nil
		return findings
	}
	request.Old = old
	request.Object, findings = kind.Decode(merged)
	return findings
}

// submit puts an object to the API server, and then what controllers would make of it. It returns what would be stored.
func (h *hearing) submit(ctx context.Context, request admit.Request, from origin) client.Object {
	request.Skip = foretells
	response := h.in.server.Admit(ctx, request)
	h.report(from, h.soften(request.Object, response.Findings))
	if response.Object == nil {
		return nil
	}
	stored, err := typed(response.Object)
	if err != nil {
		h.report(from, admit.Findings{{Severity: admit.Refusal, Rule: admit.RuleSchema, Message: err.Error()}})
		return nil
	}
	if choice := h.in.choice(ctx, response, request.User); choice != nil && request.Old == nil {
		h.recordChoice(ctx, choice, request, from)
	}
	if request.Old == nil {
		h.charge(request.Kind, stored, from)
		h.report(from, h.in.exceedsQuota(request.Kind, stored))
	}
	for _, made := range productsOf(h.run.Tree, stored) {
		kind, err := h.run.catalog.Kind(admit.KindOf(made.Object))
		if err == nil {
			made.Object, err = asRequested(kind, made.Object)
		}
		if err != nil {
			h.report(from.below(stored, made), admit.Findings{{Severity: admit.Unchecked, Rule: admit.RuleSchema, Message: err.Error()}})
			continue
		}
		h.submit(ctx, admit.Request{Kind: kind, Object: made.Object, User: made.by, Authorized: true, State: h.in}, from.below(stored, made))
	}
	return stored
}

// asRequested gives a controller's object the form and the defaults that it has once an API server has read it.
func asRequested(kind *admit.Kind, object client.Object) (client.Object, error) {
	if kind.GroupKind() == routeKind {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		object = &unstructured.Unstructured{Object: fields}
	}
	kind.Default(object)
	return object, nil
}

// foretells is true for the policies that only warn of what would become of a workload's pods and claims.
// Those are judged here themselves.
func foretells(policy string) bool {
	return slices.Contains([]string{"banyan-scc-workloads", "banyan-workloads", "banyan-claim-templates"}, policy)
}

func (h *hearing) recordChoice(ctx context.Context, choice *Choice, request admit.Request, from origin) {
	switch {
	case h.result.SCC == nil:
		if h.result.SCC = choice; h.run.Explain {
			h.in.explain(ctx, choice, request)
		}
	case h.result.SCC.Name != choice.Name:
		h.report(from, admit.Findings{{Severity: admit.Note, Rule: "banyan-scc", Message: "it gets SCC " + choice.Name + ": " + choice.Why}})
	}
}

// charge refuses what is larger by itself than a budget. Whether there is room for anything less is not known.
func (h *hearing) charge(kind *admit.Kind, object client.Object, from origin) {
	if site := h.in.site; site != nil && site.Labels[budget.BoundLabel] != "" && site.Labels[v1alpha1.EnforceLabel] != v1alpha1.EnforceWarn {
		resource := kind.Resource.GroupResource()
		limiting, err := budget.CheckObject(site.path, resource, object, 1)
		for _, tenant := range limiting {
			h.run.budgeted.Store(tenant, nil)
		}
		var findings admit.Findings
		if findings.Refuse(budget.QuotaName, err); err == nil && from.replicas > 1 {
			if _, err := budget.CheckObject(site.path, resource, object, int64(from.replicas)); err != nil {
				findings.Addf(admit.Warning, budget.QuotaName, "", "not all %d replicas fit: %v", from.replicas, err)
			}
		}
		h.report(from, findings)
	}
}

// soften lowers a refusal that something unknown could lift: a default class, the address of a node, or who applies it.
func (h *hearing) soften(object client.Object, findings admit.Findings) admit.Findings {
	var phrase, unless string
	switch object := object.(type) {
	case *corev1.PersistentVolumeClaim:
		if object.Spec.StorageClassName == nil && len(admit.List[*storagev1.StorageClass](h.in, "")) == 0 {
			phrase, unless = "leaving out spec.storageClassName", "the cluster has a default StorageClass that is allowed"
		}
	case *networkingv1.Ingress:
		if object.Spec.IngressClassName == nil && len(admit.List[*networkingv1.IngressClass](h.in, "")) == 0 {
			phrase, unless = "leaving out spec.ingressClassName", "the cluster has a default IngressClass that is allowed"
		}
	case *networkingv1.NetworkPolicy:
		if ptr.Deref(h.in.spec.Spec.Network.TrustNodes, true) {
			phrase, unless = "/32 may hold", "that is the address of a node"
		}
	}
	for i, finding := range findings {
		if finding.Rule == admit.RuleRBAC && finding.Severity == admit.Refusal && h.run.User == nil {
			_, lacking, _ := strings.Cut(finding.Message, "\n")
			findings[i].Severity, findings[i].Message = admit.Warning, "an admin of the namespace may not apply it, for lack of "+lacking
		}
		if phrase != "" && finding.Severity == admit.Refusal && strings.Contains(finding.Message, phrase) {
			findings[i].Severity, findings[i].Message = admit.Unchecked, "it is refused unless "+unless+": "+finding.Message
		}
	}
	return findings
}
