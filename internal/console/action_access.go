package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/prose"
	"banyan.dev/banyan/internal/tree"
)

var roleOptions = []form.Option{
	{Value: v1alpha1.RoleView, Label: "View", Help: "Reads what runs, but no Secrets."},
	{Value: v1alpha1.RoleEdit, Label: "Edit", Help: "Deploys and changes apps."},
	{Value: v1alpha1.RoleAdmin, Label: "Admin", Help: "Also manages roles inside namespaces."},
	{Value: v1alpha1.RoleOwner, Label: "Owner", Help: "Also makes namespaces and tenants, and grants access."},
	{Value: v1alpha1.RoleProvisioner, Label: "Provisioner", Help: "For CI: makes namespaces, and is admin of those."},
}

func grantAccess(_ *request, tenant subject) (*action, error) {
	return &action{
		Title: "Grant access to " + tenant.Name, Submit: "Grant access", offered: tenant.can.Grant,
		About: "The role holds in this tenant and all below it, in every cluster, also in what is made later.",
		Form: &form.Form{Fields: slices.Concat(
			[]*form.Field{
				{
					Name: "subjects", Label: "Who", Kind: form.Lines, Required: true, Placeholder: "dev@example.com\ngroup:payments-team", Blame: []string{"spec.subjects", "ServiceAccount"},
					Help: "One on each line: a user's name, group:NAME, or serviceaccount:NAMESPACE/NAME@CLUSTER.",
				},
				{Name: "role", Label: "Role", Kind: form.Cards, Required: true, Options: roleOptions, Values: []string{v1alpha1.RoleEdit}, Blame: []string{"spec.role", "it takes ", "and lack "}},
				{Name: "lifetime", Label: "Expires after", Half: true, Placeholder: "never", Options: form.Options("1h", "8h", "7d", "30d", "90d"), Help: "Such as 8h or 30d.", Blame: []string{"spec.expiresAt"}},
				{Name: "namespaces", Label: "Only in namespaces", Half: true, Placeholder: "all", Help: "Separated by commas.", Blame: []string{"spec.namespaces"}},
			},
			clustersField(tenant.Status.Clusters, "Tick none for all of them, now and later."))},
		build: func(f *form.Form) (change, error) {
			grant := &v1alpha1.Grant{Namespace: v1alpha1.HomeOf(tenant.Name), Spec: v1alpha1.GrantSpec{
				Role: f.Text("role"), Scope: v1alpha1.ScopeNamespaces, Clusters: f.Parse("clusters", tree.ParseClusters),
				Subjects:   f.Parse("subjects", func(string) ([]v1alpha1.Subject, error) { return access.ParseSubjects(f.Lines("subjects")) }),
				Namespaces: f.Parse("namespaces", parseNames),
			}}
			if lifetime := f.Parse("lifetime", form.Lifetime); lifetime > 0 {
				grant.Spec.ExpiresAt = new(metav1.NewTime(time.Now().Add(lifetime)).Rfc3339Copy())
			}
			if f.Refused() {
				return change{}, nil
			}
			grant.Name = access.GrantName(grant.Spec)
			return change{
				after: grant, done: fmt.Sprintf("Granted %s in %s to %s.", grant.Spec.Role, tenant.Name, clip(prose.List(access.SubjectNames(grant.Spec.Subjects)))),
				write: func(ctx context.Context, c client.Client, object client.Object) error {
					_, err := access.Give(ctx, c, object.(*v1alpha1.Grant), false)
					return err
				},
			}, nil
		},
	}, nil
}

// parseNames refuses a list of no names, which would come to mean all.
func parseNames(text string) ([]string, error) {
	names := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(names) == 0 {
		return nil, errors.New("it names nothing; leave it empty for all")
	}
	return names, nil
}

func revokeAccess(r *request, tenant subject) (*action, error) {
	grant := &v1alpha1.Grant{}
	if err := r.read(v1alpha1.HubCluster, "Grant", client.ObjectKey{Namespace: v1alpha1.HomeOf(tenant.Name), Name: r.PathValue("grant")}, grant); err != nil {
		return nil, err
	}
	field := &form.Field{
		Name: "subjects", Label: "Take out", Kind: form.Checks, Required: true, Options: form.Options(access.SubjectNames(grant.Spec.Subjects)...),
		Help: "They keep what other Grants give them, here or above.",
	}
	if len(field.Options) == 1 {
		field.Values = []string{field.Options[0].Value}
	}
	return &action{
		Title: "Revoke " + grant.Spec.Role + " in " + tenant.Name, Submit: "Revoke access", Danger: true,
		About:   "Others in Grant " + grant.Name + " keep it. If nobody is left, it is deleted.",
		offered: r.look(func(s sight.Sight) bool { return s.MayRevoke(grant) }),
		Form:    &form.Form{Fields: []*form.Field{field}},
		build: func(f *form.Form) (change, error) {
			kept := grant.DeepCopy()
			kept.Spec.Subjects = slices.DeleteFunc(kept.Spec.Subjects, func(s v1alpha1.Subject) bool { return field.Has(s.String()) })
			if len(kept.Spec.Subjects) == len(grant.Spec.Subjects) {
				f.Refuse("subjects", "Nobody of that name is in the Grant any more.")
			}
			// Neither write undoes what somebody else has written meanwhile.
			wanted := change{
				before: grant, after: kept, done: fmt.Sprintf("Revoked %s in %s from %s.", grant.Spec.Role, tenant.Name, clip(prose.List(field.Values))),
				write: func(ctx context.Context, c client.Client, object client.Object) error { return c.Update(ctx, object) },
			}
			if len(kept.Spec.Subjects) == 0 {
				wanted.after, wanted.write = nil, func(ctx context.Context, c client.Client, object client.Object) error {
					return c.Delete(ctx, object, client.Preconditions{ResourceVersion: &grant.ResourceVersion})
				}
			}
			return wanted, nil
		},
	}, nil
}
