package tree

import (
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
)

func TestOnlyARootFromABackupAwaitsItsResume(t *testing.T) {
	restored := func(tenant *v1alpha1.Tenant) { tenant.UID += "-again" }
	resumed := func(tenant *v1alpha1.Tenant) { *tenant = *Resumed(tenant) }
	type steps []func(*v1alpha1.Tenant)
	for name, test := range map[string]struct {
		steps
		awaits bool
	}{
		"the original":        {nil, false},
		"restored":            {steps{restored, StampOrigin}, true},
		"resumed":             {steps{restored, resumed, StampOrigin}, false},
		"restored once more":  {steps{restored, resumed, restored}, true},
		"read from a file":    {steps{func(tenant *v1alpha1.Tenant) { tenant.UID = "" }}, false},
		"used as a template":  {steps{func(tenant *v1alpha1.Tenant) { tenant.Name = "other" }, restored, StampOrigin}, false},
		"moved below another": {steps{func(tenant *v1alpha1.Tenant) { tenant.Spec.Parent = "other" }, restored}, false},
	} {
		tenant := &v1alpha1.Tenant{Name: "acme", UID: "first"}
		StampOrigin(tenant)
		for _, step := range test.steps {
			step(tenant)
		}
		if path := (Path{tenant}); path.WithheldIn(v1alpha1.HubCluster) != test.awaits || path.WithheldIn("east") {
			t.Errorf("%s: want it to await its resume on the hub alone: %t", name, test.awaits)
		}
	}
}
