package guardrail

import (
	"testing"

	h "banyan.dev/banyan/test/harness"
)

func TestDescribeShowsWhatComesFromAncestorsThatTheCallerCannotRead(t *testing.T) {
	t.Parallel()
	parent := newTeam(t, nil, "allow: {registries: [example.com], runtimeClasses: []}")
	rail := parent.guardrail("max-replicas", "maxReplicas: 5")
	rail.Spec.Clusters = h.Env("prod")
	parent.bind(rail)
	child := newTeam(t, parent, "allow: {registries: [example.com/child]}")
	h.Refused(t, h.Read(t.Context(), child.hub(), rail.DeepCopy()), "cannot get")
	child.f.Listed(t, child.Tenant, child.namespace)

	for _, name := range []string{child.Name, child.namespace} {
		h.Says(t, child.f.CLI(t, child.owner).OK("describe", name),
			"allow.registries example.com/child "+parent.Name+", "+child.Name,
			"allow.runtimeClasses none "+parent.Name,
			rail.Name+" "+parent.Name+` max-replicas Deny {"maxReplicas":5} clusters env=prod`)
	}
}
