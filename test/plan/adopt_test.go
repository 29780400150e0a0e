package plan

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/cli"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/plan"
	h "banyan.dev/banyan/test/harness"
)

func TestAdoptionWarnsFirstAndEnforcesWhatItsPlanSaid(t *testing.T) {
	t.Parallel()
	f, team, lead, legacy := h.Shared(t), h.Tenant("team", nil), h.NewUser(t, "lead"), h.Namespace(nil, "legacy")
	team.Spec.Budget = v1alpha1.AmountsOf(corev1.ResourceList{"count/deployments.apps": resource.MustParse("1")})
	applyAll(t, f, team, h.Grant(team, "owner", lead.Subject()))
	h.Create(t, f.East.Client, legacy)
	deployments := []*appsv1.Deployment{deploy(t, f, legacy.Name, "plain", asItIs), deploy(t, f, legacy.Name, "root", asRoot)}
	banyan, reads := f.CLI(t, nil), h.Right{Verb: "list", Resource: "pods", Namespace: legacy.Name}
	isolated := func() error {
		return f.East.Client.Get(t.Context(), client.ObjectKey{Namespace: legacy.Name, Name: network.PolicyName}, &networkingv1.NetworkPolicy{})
	}

	h.Says(t, f.CLI(t, lead).Exits(cli.ExitFinding, "adopt", legacy.Name, "-t", team.Name).Stderr, "only a platform admin")
	h.Says(t, banyan.Exits(cli.ExitFinding, "adopt", legacy.Name, "--enforce").Stderr, "adopt it without --enforce first")
	var shown struct{ Plan, OnceEnforced plan.Plan }
	banyan.JSON(&shown, "adopt", legacy.Name, "-t", team.Name, "--dry-run=server")
	equal(t, "refused once enforced", refused(shown.OnceEnforced.Pods), []string{"Deployment root"})
	if shown.Plan.Harms() || len(shown.OnceEnforced.Budgets) != 1 || shown.OnceEnforced.Budgets[0].Used.Value() != 2 {
		t.Errorf("got %+v", shown)
	}
	if h.Must(t, h.Read(t.Context(), f.East.Client, legacy)); legacy.Labels[v1alpha1.TenantLabel] != "" {
		t.Fatal("a dry run has labelled it")
	}

	h.Says(t, banyan.OK("adopt", legacy.Name, "-t", team.Name), lead.Name+" gains owner east/"+legacy.Name, "Once enforced:", "Deployment root 2", "rules that only warn")
	h.Eventually(t, func() error { return lead.Can(f.East, reads) })
	reallyRefused(t, f, deployments, nil)
	h.Says(t, banyan.Exits(cli.ExitFinding, "adopt", "-t", team.Name, "--enforce").Stderr, "nothing was changed", "--force")
	if isolated() == nil {
		t.Error("it is isolated while its rules only warn")
	}

	h.Says(t, banyan.OK("adopt", "-t", team.Name, "--enforce", "--force"), "east/"+legacy.Name+" has its rules enforced")
	h.Must(t, isolated())
	reallyRefused(t, f, deployments, refused(shown.OnceEnforced.Pods))
	h.Says(t, banyan.OK("adopt", legacy.Name, "-t", team.Name), "Nothing would change")
	if h.Must(t, h.Read(t.Context(), f.East.Client, legacy)); legacy.Labels[v1alpha1.EnforceLabel] != "" {
		t.Error("adopting it again has lifted its rules")
	}
}

func TestAdoptionTakesNothingThatIsNotFreeToTake(t *testing.T) {
	t.Parallel()
	f, team, other := h.Shared(t), h.Tenant("team", nil), h.Tenant("other", nil)
	team.Spec.Clusters = h.Env("prod")
	applyAll(t, f, team, other)
	free, taken, onHub, banyan := h.Namespace(nil, "free"), h.Namespace(other, "taken"), h.Namespace(nil, "on-hub"), f.CLI(t, nil)
	free.Labels, taken.Labels["of"] = map[string]string{"of": team.Name}, team.Name
	h.Create(t, f.East.Client, free, taken)
	h.Create(t, f.Hub.Client, onHub)

	for want, args := range map[string][]string{
		"is reserved": {free.Name, "kube-system"},
		fmt.Sprintf("belongs to tenant %q", other.Name): {taken.Name},
		"there is no namespace " + onHub.Name:           {onHub.Name},
		"may not use cluster hub":                       {onHub.Name, "--cluster", "hub"},
		"no namespace in cluster east suits":            {"-l", "of=nobody"},
		"nothing was changed":                           {free.Name, "--confirm"},
	} {
		h.Says(t, banyan.Exits(cli.ExitFinding, append([]string{"adopt", "-t", team.Name}, args...)...).Stderr, want)
	}
	banyan.Exits(cli.ExitFailure, "adopt", "-t", team.Name)
	banyan.Exits(cli.ExitFailure, "adopt", "-t", team.Name, "-l", " ")

	var shown struct{ Namespaces []plan.Place }
	banyan.JSON(&shown, "adopt", "-t", team.Name, "-l", "of="+team.Name)
	equal(t, "adopted", []string{fmt.Sprint(shown.Namespaces)}, []string{"[east/" + free.Name + "]"})
	h.Says(t, banyan.OK("adopt", free.Name, "--enforce"), "has its rules enforced")
}
