package share

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// annotationsDigest on a copy changes with its other annotations, which a sync would not notice.
const annotationsDigest = "banyan.dev/shared-annotations"

// boundKeys matches the labels and annotations that tie an object to Banyan, or to the tool that applied it.
// Such a tool would take a copy for its own, and prune it.
var boundKeys = regexp.MustCompile(`^app\.kubernetes\.io/(instance|managed-by)$|^([^/]+\.)?(` + strings.ReplaceAll(strings.Join([]string{
	v1alpha1.Group, "argocd.argoproj.io", "fluxcd.io", "helm.sh", "k14s.io", "objectset.rio.cattle.io",
	"kubectl.kubernetes.io", "applyset.kubernetes.io", "config.kubernetes.io", "config.k8s.io", "configmanagement.gke.io", "configsync.gke.io",
}, "|"), ".", `\.`) + `)/`)

// Portable returns the labels or annotations that may be handed on from one object to another. It is never nil.
func Portable(metadata map[string]string) map[string]string {
	portable := map[string]string{}
	maps.Copy(portable, metadata)
	maps.DeleteFunc(portable, func(key, _ string) bool { return boundKeys.MatchString(key) })
	return portable
}

// Original is a shared object in a tenant's home.
type Original struct {
	Tenant string
	Kind   Kind
	Name   string
	// Invalid says why nothing is copied. Copies that exist are then left as they are, so that a typo takes none away.
	Invalid error

	created              time.Time
	namespaces, clusters labels.Selector
	template             client.Object
}

// OriginalOf returns nil for an object that is not shared from a home.
func OriginalOf(kind Kind, object client.Object) *Original {
	tenant, inHome := v1alpha1.TenantOfHome(object.GetNamespace())
	if !inHome || object.GetLabels()[v1alpha1.ShareLabel] != "true" {
		return nil
	}
	namespaces, badNamespaces := selectorIn(object, v1alpha1.ShareNamespacesAnnotation)
	clusters, badClusters := selectorIn(object, v1alpha1.ShareClustersAnnotation)
	return &Original{
		Tenant: tenant, Kind: kind, Name: object.GetName(), Invalid: errors.Join(checkObject(kind, object), badNamespaces, badClusters),
		created: object.GetCreationTimestamp().Time, namespaces: namespaces, clusters: clusters, template: templateOf(tenant, object),
	}
}

func (o *Original) String() string { return o.Kind.Name + " " + o.Name }

// In returns the copy for a namespace.
func (o *Original) In(namespace string) client.Object {
	object := o.template.DeepCopyObject().(client.Object)
	object.SetNamespace(namespace)
	return object
}

func selectorIn(object client.Object, annotation string) (labels.Selector, error) {
	selector, err := labels.Parse(object.GetAnnotations()[annotation])
	if err != nil {
		return nil, fmt.Errorf("its annotation %s is no label selector: %w", annotation, err)
	}
	return selector, nil
}

// templateOf leaves out all that belongs to the one object in the one cluster.
func templateOf(tenant string, original client.Object) client.Object {
	template := original.DeepCopyObject().(client.Object)
	if untyped, ok := template.(*unstructured.Unstructured); ok {
		delete(untyped.Object, "metadata")
		delete(untyped.Object, "status")
	} else {
		reflect.ValueOf(template).Elem().FieldByName("ObjectMeta").Set(reflect.ValueOf(metav1.ObjectMeta{}))
	}
	if account, ok := template.(*corev1.ServiceAccount); ok {
		account.Secrets = nil
	}

	labels, annotations := Portable(original.GetLabels()), Portable(original.GetAnnotations())
	labels[v1alpha1.SharedByLabel] = tenant
	if len(annotations) > 0 {
		// Maps print sorted by key.
		annotations[annotationsDigest] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", annotations)))
	}
	template.SetName(original.GetName())
	template.SetLabels(labels)
	template.SetAnnotations(annotations)
	return template
}
