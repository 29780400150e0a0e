package manifests

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// HubRights returns the manager's identity and all its rights on the hub.
func HubRights() ([]*unstructured.Unstructured, error) { return Read(files, "[12]*.yaml") }

// Library returns the policies that a Guardrail can bind on a new hub.
func Library() ([]*unstructured.Unstructured, error) { return Read(files, "*-library-*.yaml") }

// Definitions returns the CRD of one of the hub's kinds, or none, without reading the others.
func Definitions(kind schema.GroupKind) ([]*unstructured.Unstructured, error) {
	return Read(files, fmt.Sprintf("crds/%s_%s*.yaml", kind.Group, strings.ToLower(kind.Kind)))
}
