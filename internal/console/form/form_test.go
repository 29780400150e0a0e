package form

import (
	"errors"
	"fmt"
	"net/url"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestARefusalGoesBesideItsField(t *testing.T) {
	kind := schema.GroupKind{Kind: "Tenant"}
	denied := func(message string) error {
		return apierrors.NewBadRequest(`admission webhook "tenants.banyan.dev" denied the request: ` + message)
	}
	tests := []struct {
		err         error
		field, want string
	}{
		{denied(`tenant "a" asks for 9 pods, but has 5`), "pods", `Tenant "a" asks for 9 pods, but has 5.`},
		{denied(`the name "9 pods," is taken`), "name", `The name "9 pods," is taken.`},
		{apierrors.NewInvalid(kind, "A", field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), "A", "it is lower-case")}), "name", "It is lower-case."},
		{denied("dev@example.com is no owner"), "", "dev@example.com is no owner."},
		{errors.New("cluster east is out of reach"), "", "Cluster east is out of reach."},
	}
	for _, test := range tests {
		f := &Form{Fields: []*Field{{Name: "pods", Blame: []string{" pods,"}}, {Name: "name", Blame: []string{"metadata.name", "the name "}}}}
		f.Blame(test.err)
		if got := f.Field(test.field).Error + f.Error; got != test.want || (test.field != "" && f.Error != "") {
			t.Errorf("%v: field %q has %q, want %q", test.err, test.field, got, test.want)
		}
	}
}

func TestWhatCannotBeReadIsRefusedAndKept(t *testing.T) {
	lifetime := func(f *Form) any { return f.Parse("x", Lifetime) }
	amount := func(f *Form) any { return f.Parse("x", Amount) }
	count := func(f *Form) any { return f.Parse("x", Count) }
	tests := []struct {
		parse      func(*Form) any
		text, want string
	}{
		{lifetime, " 7d ", "168h0m0s"}, {lifetime, "90m", "1h30m0s"}, {lifetime, "999999999d", "876000h0m0s"}, {lifetime, "-1h", ""}, {lifetime, "0", ""}, {lifetime, "soon", ""},
		{amount, "1.5Gi", "1536Mi"}, {amount, "500m", "500m"}, {amount, "1e999999999", ""}, {amount, "-1", ""},
		{count, "3", "3"}, {count, "4294967297", ""}, {count, "", ""},
	}
	for _, test := range tests {
		f := &Form{Fields: []*Field{{Name: "x", Required: true}}}
		f.Fill(url.Values{"x": {test.text}})
		got := test.parse(f)
		if f.Refused() != (test.want == "") || (!f.Refused() && fmt.Sprint(got) != test.want) || f.Field("x").Value() != test.text {
			t.Errorf("%q: got %v and %q, want %q", test.text, got, f.Field("x").Error, test.want)
		}
	}
}
