// Package charts holds the Helm chart. Helm reads no file outside a chart, so the manifests are copied into it.
package charts

//go:generate rm -rf banyan/generated
//go:generate mkdir -p banyan/generated/console
//go:generate sh -c "cp ../manifests/*.yaml ../manifests/crds/*.yaml banyan/generated"
//go:generate cp ../examples/console/impersonation.yaml banyan/generated/console
