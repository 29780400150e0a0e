package appclaim

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	routev1 "github.com/openshift/api/route/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "banyan.dev/banyan/api/platform/v1"
)

const (
	// restartedAnnotation is how kubectl rollout restart works. Taking it off would restart the pods again.
	restartedAnnotation     = "kubectl.kubernetes.io/restartedAt"
	generatedHostAnnotation = "openshift.io/host.generated"
)

func kindOf(object client.Object) string { return reflect.TypeOf(object).Elem().Name() }

func specOf(object client.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Spec")
}

func digest(parts ...any) string {
	hash := sha256.New()
	// API types always encode.
	utilruntime.Must(json.NewEncoder(hash).Encode(parts))
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// storedDigest covers what counts as drift. A Deployment's replicas are the autoscaler's.
func storedDigest(object client.Object) string {
	spec := specOf(object).Interface()
	if scaled, ok := spec.(appsv1.DeploymentSpec); ok {
		scaled.Replicas = nil
		spec = scaled
	}
	return digest(spec, object.GetOwnerReferences())
}

// fingerprint joins what was asked for with what the API server made of it. While both stay the same there is
// nothing to write, whatever defaults and mutating policies have added.
func fingerprint(want client.Object) func(stored string) string {
	asked := digest(specOf(want).Interface(), want.GetLabels())
	return func(stored string) string { return digest(asked, stored) }
}

// belongs reports whether an object is a claim's. One that a claim of this name has left behind, as after a restore, is too.
func belongs(object client.Object, claim *platformv1.AppClaim) bool {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return owner.APIVersion == claimKind.GroupVersion().String() && owner.Kind == claimKind.Kind && owner.Name == claim.Name
	}
	return object.GetLabels()[platformv1.ClaimLabel] == claim.Name
}

// mustReplace is true of a Route that is to go back to a generated host, which no update does.
func mustReplace(live, want client.Object) bool {
	route, ok := live.(*routev1.Route)
	if !ok || route.Spec.Host == "" || want.(*routev1.Route).Spec.Host != "" {
		return false
	}
	return route.Annotations[generatedHostAnnotation] != "true" || !strings.HasPrefix(route.Spec.Host, route.Name+"-"+route.Namespace+".")
}

// overlay turns a live object into the wanted one, but for the parts that are others' to set.
func overlay(live, want client.Object, claim *platformv1.AppClaim) {
	annotations := map[string]string{}
	maps.Copy(annotations, live.GetAnnotations())
	maps.Copy(annotations, want.GetAnnotations())

	switch live := live.(type) {
	case *appsv1.Deployment:
		spec := &want.(*appsv1.Deployment).Spec
		spec.Replicas = new(replicasFor(claim.Spec, *live.Spec.Replicas, live.Annotations[floorAnnotation]))
		if restarted, ok := live.Spec.Template.Annotations[restartedAnnotation]; ok {
			metav1.SetMetaDataAnnotation(&spec.Template.ObjectMeta, restartedAnnotation, restarted)
		}
	case *routev1.Route:
		if spec := &want.(*routev1.Route).Spec; spec.Host == "" {
			spec.Host = live.Spec.Host
		} else {
			delete(annotations, generatedHostAnnotation)
		}
	}
	specOf(live).Set(specOf(want))
	live.SetLabels(want.GetLabels())
	live.SetAnnotations(annotations)
	others := slices.DeleteFunc(live.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Controller != nil && *owner.Controller })
	live.SetOwnerReferences(append(want.GetOwnerReferences(), others...))
}

// replicasFor keeps the autoscaler's choice, within the claim's bounds. A Deployment that still stands at the
// claim's earlier floor follows the new one down, so that scaling in needs no metrics.
func replicasFor(spec platformv1.AppClaimSpec, current int32, floor string) int32 {
	if floor == strconv.Itoa(int(current)) {
		return spec.Replicas
	}
	return min(max(current, spec.Replicas), spec.MaxReplicas)
}
