package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/prose"
)

// offboarding is `revoke --all`. Its fields are the record that -o prints.
type offboarding struct {
	Grants   []revokedGrant    `json:"grants"`
	Bindings []audit.Unbinding `json:"bindings"`
	// Remaining is what still names the subjects afterwards. A dry run does not know.
	Remaining []audit.Answer `json:"remaining,omitempty"`
	Gaps      []audit.Gap    `json:"gaps"`
}

type revokedGrant struct {
	Tenant   string             `json:"tenant"`
	Name     string             `json:"name"`
	Role     string             `json:"role"`
	Subjects []v1alpha1.Subject `json:"subjects"`
	Deleted  bool               `json:"deleted,omitempty"`
	Failure  string             `json:"failure,omitempty"`
}

func (r *revocation) addAllFlag(command *cobra.Command) {
	var all bool
	var contexts memberContexts
	command.Flags().BoolVar(&all, "all", false, "Offboard: every Grant, and every binding made by hand, in the fleet or in the subtree of --tenant")
	contexts.addFlag(command)
	command.MarkFlagsMutuallyExclusive("all", "role")
	command.Example += "\n  banyan revoke leaver@example.com --all --dry-run"

	inOneTenant := command.RunE
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if !all {
			return inOneTenant(command, args)
		}
		if r.subjects, err = access.ParseSubjects(args); err != nil {
			return err
		}
		for i, subject := range r.subjects {
			r.subjects[i] = audit.Canonical(subject)
		}
		return r.offboard(command.Context(), contexts)
	}
}

func (r *revocation) offboard(ctx context.Context, contexts memberContexts) error {
	login, err := r.login(ctx, contexts)
	if err != nil {
		return err
	}
	self, err := login.Self(ctx)
	if err != nil {
		return err
	}
	if err := audit.CheckOffboard(self, r.subjects); err != nil {
		return finding{err}
	}
	fleet, err := r.readFleet(ctx, login, audit.Scope{Tenant: r.tenant})
	if err != nil {
		return err
	}

	var done offboarding
	if done.Grants, err = r.takeOutEverywhere(ctx); err != nil {
		return err
	}
	fleet.Revoked(r.subjects, func(tenant, name string) bool {
		return slices.ContainsFunc(done.Grants, func(g revokedGrant) bool { return g.Tenant == tenant && g.Name == name && g.Failure == "" })
	})
	// Grants go first, so that the subjects cannot use one to bind themselves again.
	waited := r.awaitUnbound(ctx, fleet)
	mode := map[dryRun]audit.Mode{"": audit.Commit, dryRunClient: audit.Preview, dryRunServer: audit.Rehearse}[r.dryRun]
	done.Bindings = fleet.Unbind(ctx, r.subjects, mode)
	if waited == nil && len(done.Bindings) > 0 {
		waited = r.awaitUnbound(ctx, fleet)
	}
	if r.dryRun == "" && r.wait && waited == nil {
		done.Remaining = fleet.Naming(r.subjects)
	}
	done.Gaps = fleet.Gaps()
	return errors.Join(r.reportOffboarding(done), waited)
}

// takeOutEverywhere includes expired Grants, and goes on past those that it may not change.
func (r *revocation) takeOutEverywhere(ctx context.Context) ([]revokedGrant, error) {
	v, tenants, err := r.subtree(ctx, r.tenant)
	if err != nil {
		return nil, err
	}
	var grants []*v1alpha1.Grant
	if r.tenant == "" && v.SeesAll() {
		// This finds those in a home whose Tenant is gone, which would hold again if it came back.
		var all v1alpha1.GrantList
		err = r.hubClient.List(ctx, &all)
		for i := range all.Items {
			grants = append(grants, &all.Items[i])
		}
	} else {
		grants, err = v.Grants(ctx, tenants...)
	}
	if err != nil {
		return nil, err
	}

	revoked := []revokedGrant{}
	for _, grant := range grants {
		named := r.namedIn(grant)
		if len(named) == 0 {
			continue
		}
		change, edited := revokedGrant{Tenant: v1alpha1.TenantOf(grant), Name: grant.Name, Role: grant.Spec.Role, Subjects: named}, grant.DeepCopy()
		if err := r.takeOut(ctx, edited); client.IgnoreNotFound(err) != nil {
			change.Failure = err.Error()
		} else {
			change.Deleted = len(edited.Spec.Subjects) == 0
		}
		revoked = append(revoked, change)
	}
	return revoked, nil
}

// awaitUnbound reads the clusters until the manager has followed.
func (r *revocation) awaitUnbound(ctx context.Context, fleet *audit.Fleet) error {
	// A Grant that the caller may not read can keep a subject in the same binding for good.
	const patienceIfUnsure = 5 * time.Second
	began := time.Now()
	unsure := slices.ContainsFunc(r.seen.Tops(), func(top string) bool { return len(r.seen.Hidden(top)) > 0 })
	return r.await(ctx, func(ctx context.Context, _ client.Client) (string, error) {
		if err := fleet.Reread(ctx); err != nil {
			return "", err
		}
		if answer, lingers := fleet.Lingering(r.subjects); lingers && (!unsure || time.Since(began) < patienceIfUnsure) {
			return fmt.Sprintf("%s is still in %s in cluster %s", answer.Subject, answer.Binding, answer.Cluster), nil
		}
		return "", nil
	})
}

func (r *revocation) reportOffboarding(done offboarding) error {
	var findings []string
	tell := func(subjects []v1alpha1.Subject, from string, deleted bool, failure string) {
		switch who := prose.List(access.SubjectNames(subjects)); {
		case failure != "":
			findings = append(findings, fmt.Sprintf("%s could not be taken out of %s: %s", who, from, failure))
		case deleted:
			r.sayf("%s taken out of %s, which is deleted", who, from)
		default:
			r.sayf("%s taken out of %s", who, from)
		}
	}
	for _, g := range done.Grants {
		tell(g.Subjects, fmt.Sprintf("Grant %q (%s) of tenant %q", g.Name, g.Role, g.Tenant), g.Deleted, g.Failure)
	}
	for _, u := range done.Bindings {
		from := fmt.Sprintf("%s %q (%s) in %s", u.Binding.Kind, u.Binding.Name, u.Role, strings.TrimSuffix(u.Cluster+"/"+u.Namespace, "/"))
		if tell(u.Subjects, from, u.Deleted, u.Failure); u.ManagedBy != "" {
			r.notef("Note: %s is managed by %s; change it there too, or it comes back", from, u.ManagedBy)
		}
	}
	if len(done.Grants)+len(done.Bindings)+len(done.Remaining) == 0 {
		findings = append(findings, fmt.Sprintf("no Grant or binding was found for %s; check the spelling", prose.List(access.SubjectNames(r.subjects))))
	}
	remaining := map[string][]audit.Answer{}
	for _, answer := range done.Remaining {
		still := fmt.Sprintf("%s still has %s through %s", answer.Subject, answer.Role.Name, answer.Through())
		remaining[still] = append(remaining[still], answer)
	}
	for _, still := range slices.Sorted(maps.Keys(remaining)) {
		findings = append(findings, still+", in "+audit.Where(remaining[still]))
	}
	if len(done.Gaps) > 0 {
		findings = slices.Concat(findings, []string{"bindings may remain where they could not be read:"}, gapLines(done.Gaps))
	}
	r.notef("Note: access through a group stays, and a login stays valid; end those at your identity provider")

	if r.output != "" {
		if err := r.output.encode(r.Out, done); err != nil {
			return err
		}
	}
	if len(findings) > 0 {
		return findingf("%s", strings.Join(findings, "\n"))
	}
	return nil
}
