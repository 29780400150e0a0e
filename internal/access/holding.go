package access

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

// held returns the live Grants that give the caller something in the path's tenant.
func (c Caller) held(t *tree.Tree, path tree.Path) []v1alpha1.GrantSpec {
	var specs []v1alpha1.GrantSpec
	for grant := range Along(t, path) {
		if c.In(grant) {
			specs = append(specs, grant.Spec)
		}
	}
	return specs
}

// Owns reports whether the caller owns a tenant, or an ancestor, in all clusters and namespaces.
func (c Caller) Owns(t *tree.Tree, tenant string) bool {
	return slices.ContainsFunc(c.held(t, t.Path(tenant)), isFullOwner)
}

// MayWriteSpace refuses a caller who is neither an owner for this Space nor the provisioner who made it.
func (c Caller) MayWriteSpace(t *tree.Tree, tenant string, space *v1alpha1.Space) error {
	path := t.Path(tenant)
	refusal := fmt.Errorf("%s is no owner or provisioner of tenant %q; ask an owner for a Grant", c.Name, tenant)
	for _, spec := range c.held(t, path) {
		switch {
		case spec.Role != v1alpha1.RoleOwner && spec.Role != v1alpha1.RoleProvisioner:
		case !coversNamespace(spec, space.Name):
			refusal = fmt.Errorf("%s is %s in tenant %q only of %s", c.Name, spec.Role, tenant, prose.Named("namespace", spec.Namespaces))
		case !tree.Implies(append(path.Selectors(), space.Spec.Clusters), spec.Clusters):
			refusal = fmt.Errorf("%s is %s in tenant %q only in clusters with %s; narrow spec.clusters to those",
				c.Name, spec.Role, tenant, metav1.FormatLabelSelector(spec.Clusters))
		case spec.Role == v1alpha1.RoleProvisioner && CreatorOf(space).Name != c.Name:
			refusal = fmt.Errorf("%s did not make Space %q, and a provisioner changes only its own; ask an owner of tenant %q", c.Name, space.Name, tenant)
		default:
			return nil
		}
	}
	return refusal
}

// MayWriteGrant refuses a change that gives what the caller does not hold, or takes away what they could not give.
// Before is nil for a creation, and after for a deletion.
func (c Caller) MayWriteGrant(t *tree.Tree, tenant string, before, after *v1alpha1.Grant) error {
	if before != nil && !c.Owns(t, tenant) {
		// To revoke, it is enough to hold the role now.
		revoked := before.Spec
		revoked.ExpiresAt = &metav1.Time{Time: t.Now()}
		if err := c.holds(t, tenant, revoked); err != nil {
			return fmt.Errorf("%s may not change Grant %q of tenant %q: %w", c.Name, before.Name, tenant, err)
		}
	}
	if after == nil || (before != nil && givesNoMore(before.Spec, after.Spec)) {
		return nil
	}
	if err := c.holds(t, tenant, after.Spec); err != nil {
		return fmt.Errorf("%s may not grant %s in tenant %q: %w", c.Name, after.Spec.Role, tenant, err)
	}
	return nil
}

// givesNoMore tells an edit that only drops subjects or brings the end forward.
func givesNoMore(before, after v1alpha1.GrantSpec) bool {
	if !sets.New(before.Subjects...).HasAll(after.Subjects...) || !outlasts(before, after) {
		return false
	}
	before.Subjects, before.ExpiresAt = after.Subjects, after.ExpiresAt
	return apiequality.Semantic.DeepEqual(before, after)
}

func outlasts(held, wanted v1alpha1.GrantSpec) bool {
	return held.ExpiresAt == nil || (wanted.ExpiresAt != nil && !wanted.ExpiresAt.After(held.ExpiresAt.Time))
}

// holds narrows the caller's Grants by one term of the wanted Grant after another, and names the first that leaves too few.
func (c Caller) holds(t *tree.Tree, tenant string, wanted v1alpha1.GrantSpec) error {
	if wanted.Scope == v1alpha1.ScopeFleet {
		return errors.New("only a platform admin gives scope Fleet")
	}
	held := c.held(t, t.Path(tenant))
	if err := coversRole(t, held, wanted.Role); err != nil {
		return err
	}
	terms := []struct {
		met  func(v1alpha1.GrantSpec) bool
		lack func(v1alpha1.GrantSpec) string
	}{{
		func(s v1alpha1.GrantSpec) bool {
			return s.Scope == v1alpha1.ScopeFleet || (isWide(wanted) && isWide(s)) || (!isWide(wanted) && inNamespaces(s))
		},
		func(s v1alpha1.GrantSpec) string { return fmt.Sprintf("with scope %s; ask a platform admin", s.Scope) },
	}, {
		func(s v1alpha1.GrantSpec) bool {
			// The tenant's own selector does not count, because it can be widened later.
			return tree.Implies([]*metav1.LabelSelector{wanted.Clusters}, s.Clusters)
		},
		func(s v1alpha1.GrantSpec) string {
			return fmt.Sprintf("in clusters with %s; narrow spec.clusters to those", metav1.FormatLabelSelector(s.Clusters))
		},
	}, {
		func(s v1alpha1.GrantSpec) bool {
			return len(s.Namespaces) == 0 || (len(wanted.Namespaces) > 0 && sets.New(s.Namespaces...).HasAll(wanted.Namespaces...))
		},
		func(s v1alpha1.GrantSpec) string {
			return fmt.Sprintf("in %s; narrow spec.namespaces to that", prose.Named("namespace", s.Namespaces))
		},
	}, {
		func(s v1alpha1.GrantSpec) bool { return outlasts(s, wanted) },
		func(s v1alpha1.GrantSpec) string {
			return fmt.Sprintf("until %s; set spec.expiresAt no later", s.ExpiresAt.UTC().Format(time.RFC3339))
		},
	}}
	for _, term := range terms {
		var kept []v1alpha1.GrantSpec
		lacks := sets.New[string]()
		for _, spec := range held {
			if term.met(spec) {
				kept = append(kept, spec)
			} else {
				lacks.Insert("you hold " + spec.Role + " only " + term.lack(spec))
			}
		}
		if held = kept; coversRole(t, held, wanted.Role) != nil {
			return errors.New(strings.Join(sets.List(lacks), ". And "))
		}
	}
	return nil
}

// coversRole refuses a role that the held ones do not add up to.
func coversRole(t *tree.Tree, held []v1alpha1.GrantSpec, wanted string) error {
	roles := sets.New[string]()
	for _, spec := range held {
		roles.Insert(spec.Role)
	}
	switch rank := slices.Index(ranked, wanted); {
	case len(roles) == 0:
		return errors.New("you hold no Grant there; ask an owner")
	case roles.Has(wanted), rank >= 0 && roles.HasAny(ranked[rank:]...), wanted == v1alpha1.RoleProvisioner && roles.Has(v1alpha1.RoleOwner):
		return nil
	case wanted == v1alpha1.RoleOwner || wanted == v1alpha1.RoleProvisioner:
		return fmt.Errorf("you hold %s, and it takes an owner", prose.List(sets.List(roles)))
	case !RoleExists(t, wanted):
		return fmt.Errorf("there is no ClusterRole %q on the hub; Banyan's own roles are owner, provisioner, admin, edit and view", wanted)
	}
	var rules []rbacv1.PolicyRule
	for role := range roles {
		rules = append(rules, hubRules(t, role)...)
	}
	if everything, _ := validation.Covers(rules, []rbacv1.PolicyRule{rule("*", "*", "*")}); everything {
		return nil
	}
	covered, lacking := validation.Covers(rules, hubRules(t, wanted))
	switch {
	case !covered:
		return fmt.Errorf("you hold %s, and lack %s; ask someone who holds %s", prose.List(sets.List(roles)), describeRules(lacking), wanted)
	case isBuiltIn(wanted):
		// Each cluster's operators extend these roles, so the hub's rules are not the whole of them.
		return fmt.Errorf("you hold %s, and it takes %s or a role above it", prose.List(sets.List(roles)), wanted)
	default:
		return nil
	}
}

func hubRules(t *tree.Tree, role string) []rbacv1.PolicyRule {
	if role == v1alpha1.RoleProvisioner {
		return nil
	}
	if isBuiltIn(role) {
		return builtInRules(t, role, func(string) ([]rbacv1.PolicyRule, bool) { return nil, false })
	}
	return hubRole(t, role).Rules
}

// describeRules words rules of one verb and resource each, such as "get/list on secrets".
func describeRules(rules []rbacv1.PolicyRule) string {
	verbs := map[string][]string{}
	for _, rule := range rules {
		target := strings.Join(slices.Concat(rule.NonResourceURLs, rule.Resources), "")
		if group := strings.Join(rule.APIGroups, ""); group != "" {
			target += "." + group
		}
		if len(rule.ResourceNames) > 0 {
			target += " " + rule.ResourceNames[0]
		}
		verbs[target] = append(verbs[target], rule.Verbs...)
	}
	var rights []string
	for _, target := range slices.Sorted(maps.Keys(verbs)) {
		rights = append(rights, strings.Join(sets.List(sets.New(verbs[target]...)), "/")+" on "+target)
	}
	return prose.List(rights)
}
