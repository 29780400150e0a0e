package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
)

// A digest is zero for an object that does not exist. It is never stored.
type digest [16]byte

// digestOf covers what Banyan decides of an object: its content, its labels and Banyan's annotations.
func digestOf(object client.Object) digest {
	decided := metav1.ObjectMeta{Labels: object.GetLabels(), Annotations: maps.Clone(object.GetAnnotations())}
	maps.DeleteFunc(decided.Annotations, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.Group+"/") })
	encoded, err := encode(contentOf(object, decided))
	// API types always encode.
	utilruntime.Must(err)
	sum := sha256.Sum256(encoded)
	return digest(sum[:])
}

// contentOf is a shallow copy of an object, with this metadata and no status.
func contentOf(object client.Object, metadata metav1.ObjectMeta) any {
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		content := maps.Clone(untyped.Object)
		content["metadata"] = metadata
		delete(content, "status")
		return content
	}
	content := reflect.New(reflect.TypeOf(object).Elem()).Elem()
	content.Set(reflect.ValueOf(object).Elem())
	content.FieldByName("TypeMeta").SetZero()
	content.FieldByName("ObjectMeta").Set(reflect.ValueOf(metadata))
	if status := content.FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	return content.Addr().Interface()
}

// encode takes protobuf where a kind has it, as Kubernetes' own do: it is as stable as JSON, and several times as fast.
func encode(content any) ([]byte, error) {
	if message, ok := content.(interface{ Marshal() ([]byte, error) }); ok {
		return message.Marshal()
	}
	return json.Marshal(content)
}
