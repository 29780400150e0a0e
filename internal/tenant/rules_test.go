package tenant

import (
	"strings"
	"testing"
	"time"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/tree"
)

// node reads "child<parent". It is nil for "".
func node(pair string) *v1alpha1.Tenant {
	if pair == "" {
		return nil
	}
	name, parent, _ := strings.Cut(pair, "<")
	return &v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}}
}

// company gives each tenant an owner of its own name, and dedicates a cluster to lab.
func company() *tree.Tree {
	t := tree.New(time.Time{}, &v1alpha1.Cluster{Name: "east", Spec: v1alpha1.ClusterSpec{Tenant: "lab"}})
	for pair := range strings.FieldsSeq("root left<root right<root leaf<left lab<left waiting<absent x<y y<x") {
		tenant := node(pair)
		t.Put(tenant)
		t.Put(&v1alpha1.Grant{
			Namespace: v1alpha1.HomeOf(tenant.Name), Name: "owner",
			Spec: v1alpha1.GrantSpec{Role: v1alpha1.RoleOwner, Subjects: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: tenant.Name}}},
		})
	}
	return t
}

func expect(t *testing.T, test any, err error, refusal string) {
	t.Helper()
	if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
		t.Errorf("%v: got %v", test, err)
	}
}

func TestAuthorize(t *testing.T) {
	for _, test := range []struct{ caller, before, after, refusal string }{
		{"left", "", "new<left", ""},
		{"root", "", "new<leaf", ""},
		{"left", "leaf<left", "", ""},
		{"root", "leaf<left", "leaf<right", ""},
		{"left", "", "new<right", "owners of its parent"},
		{"left", "left<root", "left<root", "owners of its parent"},
		{"waiting", "", "new<waiting", "owners of its parent"},
		{"root", "", "new", "only a platform admin"},
		{"root", "left<root", "left", "only a platform admin"},
		{"left", "leaf<left", "leaf<right", `no owner of "right"`},
		{"right", "leaf<left", "leaf<right", `no owner of "left"`},
		{"root", "left<root", "left<right", "dedicated"},
	} {
		expect(t, test, Authorize(company(), access.Caller{Name: test.caller}, node(test.before), node(test.after)), test.refusal)
	}
}

func TestCheck(t *testing.T) {
	for _, test := range []struct{ before, after, refusal string }{
		{"", "new<absent", ""},
		{"left<root", "left<right", ""},
		{"x<y", "x<y", ""},
		{"x<y", "x<root", ""},
		{"", "new<new", "cycle"},
		{"", "absent<waiting", "cycle"},
		{"root", "root<leaf", "cycle"},
	} {
		expect(t, test, Check(company(), node(test.before), node(test.after)), test.refusal)
	}
}
