package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/manifest"
)

const (
	hncInheritedFrom = hncGroup + "/inherited-from"
	hncDepthSuffix   = ".tree." + hncGroup + "/depth"
	hncPropagate     = "propagate." + hncGroup + "/"
)

var (
	roleKind        = rbacv1.SchemeGroupVersion.WithKind("Role").GroupKind()
	roleBindingKind = rbacv1.SchemeGroupVersion.WithKind("RoleBinding").GroupKind()
)

// An original is an object that HNC hands down.
type original struct {
	source

	from *node
	// reach has its own namespace and those that get a copy.
	reach sets.Set[string]
	// narrowed is true unless every namespace below gets one, also those to come.
	narrowed bool
}

// namespaces is empty for the whole subtree.
func (o original) namespaces() []string {
	if !o.narrowed {
		return nil
	}
	return sets.List(o.reach)
}

// originals returns the objects of a kind that HNC hands down. The others stay where they are, and need no equivalent.
func (f *forest) originals(kind schema.GroupKind, optIn bool) ([]original, error) {
	// Which copies there are tells what HNC's flags and conditions have held back.
	type copied struct{ from, to, name string }
	copies := sets.New[copied]()
	for _, document := range f.input[kind] {
		if from := document.Object.GetLabels()[hncInheritedFrom]; from != "" {
			copies.Insert(copied{from, document.Object.GetNamespace(), document.Object.GetName()})
		}
	}
	var originals []original
	for _, document := range f.input[kind] {
		object := document.Object
		from := f.nodes[object.GetNamespace()]
		if object.GetNamespace() == "" {
			f.at(document, nil).notef(Lost, "metadata", "it has no namespace, so where it was handed down is not known")
		}
		if from == nil || stays(object) {
			continue
		}
		selector, err := hncSelector(object.GetAnnotations())
		if err != nil {
			return nil, document.Errorf("metadata.annotations", "%w", err)
		}
		if all, _ := strconv.ParseBool(object.GetAnnotations()[hncPropagate+"all"]); optIn && !all && selector.Empty() {
			continue
		}
		o := original{f.at(document, from.tenant), from, sets.New(from.name), !selector.Empty()}
		for _, to := range from.below() {
			if f.selects(selector, to) && (len(copies) == 0 || copies.Has(copied{from.name, to.name, object.GetName()})) {
				o.reach.Insert(to.name)
			} else {
				o.narrowed = true
			}
		}
		originals = append(originals, o)
	}
	return originals, nil
}

// stays tells a copy, and what HNC never copies.
func stays(object *unstructured.Unstructured) bool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	none, err := strconv.ParseBool(cmp.Or(annotations[hncPropagate+"none"], "false"))
	_, openShifts := annotations["openshift.io/description"]
	secretType, _, _ := unstructured.NestedString(object.Object, "type")
	return none || err != nil || openShifts || len(object.GetFinalizers()) > 0 ||
		labels[hncInheritedFrom] != "" || labels[v1alpha1.GeneratedLabel] != "" || labels["cattle.io/creator"] == "norman" ||
		slices.Contains([]string{"Secret/helm.sh/release.v1", "Secret/" + string(corev1.SecretTypeServiceAccountToken)}, object.GetKind()+"/"+secretType) ||
		slices.Contains([]string{"ConfigMap/kube-root-ca.crt", "ConfigMap/istio-ca-root-cert", "ResourceQuota/hrq." + hncGroup}, object.GetKind()+"/"+object.GetName())
}

func hncSelector(annotations map[string]string) (labels.Selector, error) {
	var terms []string
	if written := strings.TrimSpace(annotations[hncPropagate+"select"]); written != "" {
		terms = append(terms, written)
	}
	if written := annotations[hncPropagate+"treeSelect"]; written != "" {
		for name := range strings.SplitSeq(written, ",") {
			terms = append(terms, strings.TrimSpace(name)+hncDepthSuffix)
		}
	}
	return labels.Parse(strings.Join(terms, ","))
}

// selects is false where it would take labels that are not in the input.
func (f *forest) selects(selector labels.Selector, n *node) bool {
	set := labels.Set{}
	if namespace := f.stored[n.name]; namespace != nil {
		maps.Copy(set, namespace.GetLabels())
	} else if requirements, _ := selector.Requirements(); slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return !strings.HasSuffix(r.Key(), hncDepthSuffix) }) {
		return false
	}
	set[corev1.LabelMetadataName] = n.name
	for depth, above := 0, n; above != nil; depth, above = depth+1, f.nodes[above.parent] {
		set[above.name+hncDepthSuffix] = strconv.Itoa(depth)
	}
	return selector.Matches(set)
}

// bindings makes Grants of the RoleBindings that are handed down.
func (f *forest) bindings() error {
	handedDown, err := f.originals(roleKind, false)
	if err != nil {
		return err
	}
	roles := map[client.ObjectKey]original{}
	for _, role := range handedDown {
		roles[client.ObjectKeyFromObject(role.document.Object)] = role
	}
	bindings, err := f.originals(roleBindingKind, false)
	if err != nil {
		return err
	}
	bound := sets.New[client.ObjectKey]()
	for _, o := range bindings {
		var binding rbacv1.RoleBinding
		if err := o.decode(&binding, nil); err != nil {
			return err
		}
		name := binding.RoleRef.Name
		if binding.RoleRef.Kind != "ClusterRole" {
			role, found := original{}, false
			for above := o.from; above != nil && !found; above = f.nodes[above.parent] {
				role, found = roles[client.ObjectKey{Namespace: above.name, Name: name}]
			}
			if !found || !role.reach.Has(o.from.name) {
				o.notef(Stricter, "roleRef", "no Role %s that is handed down was read, so it holds only where it is now", name)
				continue
			}
			if name, err = role.clusterRole(); err != nil {
				return err
			}
			bound.Insert(client.ObjectKeyFromObject(role.document.Object))
			o.reach, o.narrowed = o.reach.Intersection(role.reach), o.narrowed || role.narrowed
		}
		o.carryBinding(name, binding.Subjects)
	}
	for _, role := range handedDown {
		if len(role.from.children) > 0 && !bound.Has(client.ObjectKeyFromObject(role.document.Object)) {
			role.notef(Lost, "", "a Role is not copied to new namespaces; make it a ClusterRole")
		}
	}
	return nil
}

func (o original) carryBinding(role string, subjects []rbacv1.Subject) {
	if o.narrowed {
		o.notef(Stricter, "", "a Grant names its namespaces, so it holds in the %d that this is known to reach now", len(o.reach))
	}
	for i, subject := range subjects {
		field := fmt.Sprintf("subjects[%d]", i)
		if subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "" {
			o.notef(Stricter, field, "with no namespace it is each namespace's own ServiceAccount, which no Grant can say; the bindings that exist go on working")
		} else {
			o.bind(field, role, o.namespaces(), subject)
		}
	}
}

// clusterRole adds one with a Role's rules, which mean the same when it is bound in a namespace. It returns its name.
func (o original) clusterRole() (string, error) {
	name := strings.Join([]string{"imported", o.tenant.Name, label(o.document.Object.GetName(), 63)}, ":")
	if o.support["ClusterRole/"+name] != nil {
		return name, nil
	}
	var role rbacv1.Role
	err := o.decode(&role, nil)
	o.support["ClusterRole/"+name] = &rbacv1.ClusterRole{Name: name, Rules: role.Rules}
	return name, err
}

// objects shares what is handed down of the kinds that the HNCConfiguration adds.
func (f *forest) objects() error {
	for _, document := range f.own(hncConfigurationKind) {
		var configuration resource[hncConfiguration]
		s := f.at(document, nil)
		if err := s.decode(&configuration, nil); err != nil {
			return err
		}
		for i, configured := range configuration.Spec.Resources {
			if !configured.propagates() || configured.Group == rbacv1.GroupName {
				continue
			}
			kinds := slices.DeleteFunc(f.kinds(), func(kind schema.GroupKind) bool { return !isKindOf(kind, configured.name()) })
			if len(kinds) == 0 {
				s.notef(Lost, fmt.Sprintf("spec.resources[%d]", i), "no %s were read; from now on, one is handed down by sharing it from a tenant's home", configured.name())
				continue
			}
			originals, err := f.originals(kinds[0], configured.optIn())
			if err != nil {
				return err
			}
			for _, o := range originals {
				if err := o.carryObject(configured.name().String()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// isKindOf has to guess, since files do not say what a kind's plural is.
func isKindOf(kind schema.GroupKind, resource schema.GroupResource) bool {
	plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	return kind.Group == resource.Group && slices.Contains([]string{plural.Resource, singular.Resource + "s", singular.Resource + "es"}, resource.Resource)
}

func (o original) carryObject(resource string) error {
	object := o.document.Object
	// With no children it is handed to nobody, and stays where it is.
	if len(o.from.children) == 0 {
		return nil
	}
	if resource == "secrets" {
		o.notef(Lost, "", "a Secret is never printed; copy it to namespace %s with the label %s=true%s",
			v1alpha1.HomeOf(o.tenant.Name), v1alpha1.ShareLabel, onlyFor(o.namespaces()))
		return nil
	}
	if o.narrowed {
		o.notef(lossOf(resource), "", "it is shared by name with the %d namespaces that it is known to reach now", len(o.reach))
	}
	bare := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	delete(bare.Object, "metadata")
	delete(bare.Object, "status")
	bare.SetName(object.GetName())
	bare.SetLabels(object.GetLabels())
	bare.SetAnnotations(object.GetAnnotations())

	switch resource {
	case "networkpolicies.networking.k8s.io":
		var policy networkingv1.NetworkPolicy
		if err := (manifest.Document{Object: bare, Position: o.document.Position}).Decode(&policy); err != nil {
			return err
		}
		o.sharePolicy("spec", &policy, o.namespaces(), o.respellTree)
		return nil
	case "limitranges":
		var limits corev1.LimitRange
		if err := o.decode(&limits, nil); err != nil {
			return err
		}
		if !o.narrowed {
			o.defaultContainers(limits.Spec)
		}
	}
	o.share("", resource, bare, o.namespaces())
	return nil
}

func onlyFor(namespaces []string) string {
	if len(namespaces) == 0 {
		return ""
	}
	return fmt.Sprintf(", and narrow it to %s with the annotation %s", strings.Join(namespaces, ", "), v1alpha1.ShareNamespacesAnnotation)
}

// respellTree knows "in this subtree" and "not in it". Banyan's labels have no depth.
func (o original) respellTree(requirement metav1.LabelSelectorRequirement) metav1.LabelSelectorRequirement {
	name, isTree := strings.CutSuffix(requirement.Key, hncDepthSuffix)
	key := v1alpha1.AncestorLabelPrefix + o.tenantName(name)
	switch {
	case !isTree:
	case requirement.Operator == metav1.LabelSelectorOpExists:
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}}
	case requirement.Operator == metav1.LabelSelectorOpDoesNotExist:
		requirement.Key = key
	default:
		o.notef(Looser, "spec", "it selects by the depth in %s, a label that new namespaces will lack", requirement.Key)
	}
	return requirement
}
