package roles

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// rules reads "VERBS GROUPS RESOURCES [NAMES]" or "VERBS URLS", with commas in each and core for the core group.
func rules(lines ...string) (rules []rbacv1.PolicyRule) {
	for _, line := range lines {
		var lists [4][]string
		for i, field := range strings.Fields(line) {
			lists[i] = strings.Split(strings.ReplaceAll(field, "core", ""), ",")
		}
		if lists[2] == nil {
			rules = append(rules, rbacv1.PolicyRule{Verbs: lists[0], NonResourceURLs: lists[1]})
		} else {
			rules = append(rules, rbacv1.PolicyRule{Verbs: lists[0], APIGroups: lists[1], Resources: lists[2], ResourceNames: lists[3]})
		}
	}
	return rules
}

func requireSameRights(t *testing.T, before, after []rbacv1.PolicyRule) {
	t.Helper()
	if covered, lost := validation.Covers(after, before); !covered {
		t.Fatalf("lost %v\nfrom %v\nin %v", lost, before, after)
	}
	if covered, gained := validation.Covers(before, after); !covered {
		t.Fatalf("gained %v\nover %v\nin %v", gained, before, after)
	}
}

func TestCompact(t *testing.T) {
	for name, test := range map[string]struct{ given, want []rbacv1.PolicyRule }{
		"one rule per verb": {
			rules("watch core pods", "get core pods", "list core pods", "list core secrets", "get core secrets", "watch core secrets"),
			rules("get,list,watch core pods,secrets")},
		"URLs survive a merge": {
			rules("get /healthz", "get core pods", "get /metrics", "get core nodes"),
			rules("get /healthz,/metrics", "get core nodes,pods")},
		"names never merge with all names": {
			rules("get core secrets a", "get core pods", "get core secrets b"),
			rules("get core secrets a,b", "get core pods")},
		"groups and resources are not crossed": {
			rules("get apps deployments", "get batch jobs"),
			rules("get apps deployments", "get batch jobs")},
		"wildcards absorb": {
			rules("get apps deployments/scale", "get * */scale", "get core pods web", "* core pods", "get /logs/a", "get /logs/*"),
			rules("get * */scale", "* core pods", "get /logs/*")},
		"a name of * is no wildcard": {
			rules("get core pods *", "get,list core pods web"),
			rules("get core pods *", "get,list core pods web")},
		"URLs that cover each other": {rules("get /a*", "get /a**"), rules("get /a*")},
		"overlap saves a rule": {
			rules("get,list core a", "get,list,watch core b", "list,watch core c"),
			rules("get,list core a,b", "list,watch core b,c")},
		"none": {},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Compact(test.given); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func randomRules(random *rand.Rand) []rbacv1.PolicyRule {
	some := func(wide []string, plain ...string) (values []string) {
		for range 1 + random.IntN(3) {
			from := plain
			if random.IntN(12) == 0 {
				from = wide
			}
			values = append(values, from[random.IntN(len(from))])
		}
		return values
	}
	star := []string{"*"}
	generated := make([]rbacv1.PolicyRule, random.IntN(12))
	for i := range generated {
		rule := &generated[i]
		rule.Verbs = some(star, "get", "list", "create", "use")
		kind := random.IntN(5)
		if kind == 0 {
			rule.NonResourceURLs = some([]string{"*", "/*", "/a*", "/a**", "/a/*"}, "/a", "/a/b", "/b")
			continue
		}
		rule.APIGroups = some(star, "", "apps")
		rule.Resources = some([]string{"*", "*/scale", "pods/*", "*/*"}, "pods", "pods/scale", "jobs", "jobs/scale")
		if kind == 1 {
			rule.ResourceNames = some([]string{"*", ""}, "a", "b")
		}
	}
	return generated
}

func TestCompactGainsAndLosesNothing(t *testing.T) {
	random, before, after := rand.New(rand.NewPCG(7, 1)), 0, 0
	for range 500 {
		given := randomRules(random)
		text := fmt.Sprint(given)
		got := Compact(given)

		requireSameRights(t, given, got)
		if _, err := Check(got); err != nil || len(got) > len(given) || fmt.Sprint(given) != text {
			t.Fatalf("%s became %v (%v), and its input %v", text, got, err, given)
		}
		for i := range got {
			if covered, _ := validation.Covers(slices.Delete(slices.Clone(got), i, i+1), got[i:i+1]); covered {
				t.Fatalf("rule %d of %v is redundant", i, got)
			}
		}
		before, after = before+len(given), after+len(got)
	}
	if after >= before {
		t.Errorf("%d rules became %d", before, after)
	}
}

func TestCompactUndoesOneRulePerRight(t *testing.T) {
	admin := Stock().Aggregated()["admin"].Rules
	var spelt []rbacv1.PolicyRule
	for _, rule := range admin {
		spelt = append(spelt, validation.BreakdownRule(rule)...)
	}
	got := Compact(spelt)
	requireSameRights(t, admin, got)
	if len(got) >= len(admin) {
		t.Errorf("%d rules became %d, and Kubernetes writes them in %d", len(spelt), len(got), len(admin))
	}
}

func TestCheck(t *testing.T) {
	many := strings.Repeat("x,", 50) + "x"
	for want, rule := range map[string]rbacv1.PolicyRule{
		"needs verbs":     {APIGroups: []string{""}, Resources: []string{"pods"}},
		"and apiGroups":   {Verbs: []string{"get"}, Resources: []string{"pods"}},
		"not both":        {Verbs: []string{"get"}, Resources: []string{"pods"}, NonResourceURLs: []string{"/a"}},
		"limit of 100000": rules(many + " " + many + " " + many)[0],
	} {
		if i, err := Check(append(rules("get core pods"), rule)); i != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got rule %d: %v; want rule 1: %s", i, err, want)
		}
	}
}
