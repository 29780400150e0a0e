package console

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/audit"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/roles"
	"banyan.dev/banyan/internal/view"
)

// maxAudited is the most namespaces that one question may cover. The answer is worked out in the manager's memory.
const maxAudited = 2000

type accessData struct {
	// OfSubject is true for "what can they do", and false for "who can".
	OfSubject bool
	Form      *form.Form
	// Question is empty until one is answered.
	Question string
	Answers  sight.Some[answerRow]
	// Components counts Kubernetes' own programs, which are left out.
	Components int
	Gaps       []audit.Gap
	Grants     sight.Some[sight.Grant]
}

// answerRow folds the answers that differ only in their place.
type answerRow struct {
	audit.Answer

	Where string
	// Paths lead from the Grant's tenant down to those of the namespaces.
	Paths sight.Some[[]string]
}

func accessPage(r *request) (*web.Page, error) {
	query := r.URL.Query()
	data := &accessData{OfSubject: query.Get("ask") == "what", Form: &form.Form{Fields: []*form.Field{
		{Name: "verb", Label: "Verb", Required: true, Values: []string{"get"}, Options: form.Options(roles.Verbs...)},
		{Name: "resource", Label: "Resource", Required: true, Placeholder: "secrets", Options: form.Options("secrets", "pods/exec", "deployments", "appclaims", "namespaces", "grants")},
	}}}
	if data.OfSubject {
		data.Form.Fields = []*form.Field{
			{Name: "subject", Label: "Person or group", Required: true, Placeholder: "name, or group:NAME"},
			{Name: "groups", Label: "Their groups", Placeholder: "separated by ;"},
		}
	}
	data.Form.Fields = append(data.Form.Fields,
		&form.Field{Name: "tenant", Label: "In tenant", Placeholder: "all that you see", Values: query["tenant"], Options: r.tenantOptions(func(sight.Sight, string) bool { return true })},
		&form.Field{Name: "namespace", Label: "In namespace", Placeholder: "any", Values: query["namespace"]})

	page := &web.Page{Template: "access", Title: "Access", Section: "access", Data: data}
	if !query.Has(data.Form.Fields[0].Name) {
		return page, nil
	}
	if data.Form.Fill(query); !data.Form.Refused() {
		if err := data.answer(r); err != nil {
			return nil, err
		}
	}
	if data.Form.Refused() {
		page.Status = http.StatusUnprocessableEntity
	}
	return page, nil
}

// tenantOptions suggests some of the tenants that the person sees.
func (r *request) tenantOptions(suits func(sight.Sight, string) bool) []form.Option {
	return r.look(func(s sight.Sight) (options []form.Option) {
		for _, name := range s.Tenants() {
			if len(options) < sight.MaxRows && suits(s, name) {
				options = append(options, form.Option{Value: name})
			}
		}
		return options
	})
}

func (d *accessData) answer(r *request) error {
	f := d.Form
	scope := audit.Scope{Tenant: f.Text("tenant"), Namespace: f.Text("namespace")}
	subjects := f.Parse("subject", func(text string) ([]v1alpha1.Subject, error) { return access.ParseSubjects([]string{text}) })
	switch size := r.look(func(s sight.Sight) sight.Totals { return s.Totals(scope.Tenant) }); {
	case size.Tenants == 0:
		f.Refuse("tenant", "There is no such tenant that you may see.")
	case size.Namespaces > maxAudited && scope.Namespace == "":
		f.Refuse("tenant", "That covers %d namespaces, and the limit here is %d. Name a smaller tenant or a namespace, or use banyan who-can.", size.Namespaces, maxAudited)
	case scope.Namespace != "" && len(validation.IsDNS1123Label(scope.Namespace)) > 0:
		f.Refuse("namespace", "That is no namespace's name.")
	}
	if f.Refused() {
		return nil
	}

	done, err := r.turns.take(r.Context(), r.person.Name)
	if err != nil {
		return err
	}
	defer done()
	clusters, err := r.readAccess(scope)
	if err != nil {
		return err
	}
	if d.OfSubject {
		groups := strings.FieldsFunc(f.Text("groups"), func(r rune) bool { return r == ';' })
		for i := range groups {
			groups[i] = strings.TrimSpace(groups[i])
		}
		d.Question = fmt.Sprintf("What %s holds", audit.Canonical(subjects[0]))
		d.Grants = r.look(func(s sight.Sight) sight.Some[sight.Grant] { return s.GrantsTo(scope, subjects[0], groups) })
		d.fold(clusters.Access(subjects[0], groups))
	} else if resource := f.Parse("resource", clusters.Resolve); !f.Refused() {
		d.Question = fmt.Sprintf("Who may %s %s", f.Text("verb"), resource)
		question := audit.Question{Verb: f.Text("verb"), Resource: resource}
		d.fold(clusters.WhoCan(r.Context(), question))
		if slices.ContainsFunc(d.Gaps, func(gap audit.Gap) bool { return len(gap.Namespaces) > 0 }) {
			d.Grants = r.look(func(s sight.Sight) sight.Some[sight.Grant] { return s.GrantsAllowing(scope, question) })
		}
	}
	return nil
}

// readAccess reads the clusters' RBAC as `banyan who-can` does: with the person's own login, and no other.
func (r *request) readAccess(scope audit.Scope) (_ *audit.Fleet, err error) {
	// To impersonate, the way to the hub carries the manager's own token, which no member may see.
	login := audit.Login{Member: func(name string) (*rest.Config, error) {
		cluster, err := r.cluster(name)
		if err != nil {
			return nil, err
		}
		config, err := r.person.Config(cluster)
		if err == nil {
			config.Timeout = readTimeout
		}
		return config, err
	}}
	if login.Config, err = login.Member(v1alpha1.HubCluster); err != nil {
		return nil, err
	}
	if login.Hub, err = r.client(v1alpha1.HubCluster, nil); err != nil {
		return nil, err
	}
	seen, err := view.Load(r.Context(), login.Hub)
	if err != nil {
		return nil, err
	}
	return audit.Read(r.Context(), login, seen, scope)
}

func (d *accessData) fold(report audit.Report) {
	const pathsShown = 3
	places, components := map[string][]audit.Answer{}, sets.New[string]()
	for _, answer := range report.Answers {
		if answer.IsComponent() && !d.OfSubject {
			components.Insert(answer.Subject.Name)
			continue
		}
		// Those that a Grant gives come first.
		key := fmt.Sprint(answer.Origin != audit.ByGrant, answer.Subject, answer.Through(), answer.RoleText())
		places[key] = append(places[key], answer)
	}
	var rows []answerRow
	for _, key := range slices.Sorted(maps.Keys(places)) {
		var paths [][]string
		for _, answer := range places[key] {
			if answer.Grant != nil && len(answer.Grant.Path) > 1 {
				paths = append(paths, answer.Grant.Path)
			}
		}
		rows = append(rows, answerRow{places[key][0], audit.Where(places[key]), sight.First(longest(paths), pathsShown)})
	}
	d.Answers, d.Components, d.Gaps = sight.First(rows, sight.MaxRows), len(components), report.Gaps
}

// longest leaves out each path that another continues.
func longest(paths [][]string) (kept [][]string) {
	slices.SortFunc(paths, slices.Compare)
	for i, path := range paths {
		if i+1 == len(paths) || !slices.Equal(path, sight.First(paths[i+1], len(path)).Items) {
			kept = append(kept, path)
		}
	}
	return kept
}
