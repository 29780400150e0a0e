package appclaim

import (
	"k8s.io/apimachinery/pkg/api/resource"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/tree"
)

// builtInTiers limit CPU too, so that their pods fit under a quota on limits.
var builtInTiers = map[platformv1.Tier]v1alpha1.AppTierSpec{
	platformv1.Bronze: {Requests: size("100m", "128Mi"), Limits: size("500m", "256Mi"), Spread: v1alpha1.SpreadNone, TargetCPUPercent: 80},
	platformv1.Silver: {Requests: size("250m", "512Mi"), Limits: size("1", "512Mi"), Spread: v1alpha1.SpreadNodes, TargetCPUPercent: 75},
	platformv1.Gold:   {Requests: size("1", "2Gi"), Limits: size("2", "2Gi"), Spread: v1alpha1.SpreadZones, TargetCPUPercent: 60},
}

func size(cpu, memory string) v1alpha1.PodSize {
	return v1alpha1.PodSize{CPU: resource.MustParse(cpu), Memory: resource.MustParse(memory)}
}

// TierOf returns what the platform team has defined for a tier, or else the built-in one.
func TierOf(t *tree.Tree, tier platformv1.Tier) v1alpha1.AppTierSpec {
	if defined := t.Get[*v1alpha1.AppTier]("", string(tier)); defined != nil {
		return defined.Spec
	}
	return builtInTiers[tier]
}
