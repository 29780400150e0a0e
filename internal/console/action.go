package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/web"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/tree"
)

const (
	// A write's notice waits this long for the manager to hear of it, so that the next page shows it.
	catchUpInterval = 10 * time.Millisecond
	catchUpTimeout  = 3 * time.Second
	conflictRetries = 5
	maxWarnings     = 5
)

// An action is a form, and the change that it makes.
type action struct {
	Title, About, Submit string
	// Danger marks one that takes something away.
	Danger bool
	Path   []sight.Crumb
	// Back is the page that it was reached from.
	Back string
	Form *form.Form

	// offered is false if the person is not expected to have the right. The API server still has the last word.
	offered bool
	// build refuses in the form what it cannot read.
	build func(*form.Form) (change, error)
}

// A change is one object's creation, update or deletion. Before is nil for the first, and after for the last.
type change struct {
	// cluster is empty for the hub.
	cluster       string
	before, after client.Object
	// write replaces the plain request. It gets a copy of after or, for a deletion, of before.
	write func(context.Context, client.Client, client.Object) error
	// done is the notice, and next the page to show it on if that is not the action's Back.
	done, next string
}

// A preparer returns the action for a request's path.
type preparer func(*request) (*action, error)

func actions() map[string]preparer {
	const tenant, app = "/tenants/{tenant}", namespacePattern + "/apps/{app}"
	return map[string]preparer{
		"/new-tenant":                             createRoot,
		tenant + "/new-tenant":                    onTenant(createTenant),
		tenant + "/budget":                        onTenant(setBudget),
		tenant + "/move":                          onTenant(moveTenant),
		tenant + "/delete":                        onTenant(deleteTenant),
		tenant + "/new-namespace":                 onTenant(createNamespace),
		tenant + "/spaces/{space}/delete":         onTenant(deleteSpace),
		tenant + "/grant":                         onTenant(grantAccess),
		tenant + "/grants/{grant}/revoke":         onTenant(revokeAccess),
		tenant + "/new-guardrail":                 onTenant(bindGuardrail),
		tenant + "/guardrails/{guardrail}/delete": onTenant(deleteGuardrail),

		namespacePattern + "/delete":                  inNamespace(deleteNamespace),
		namespacePattern + "/new-app":                 inNamespace(createApp),
		namespacePattern + "/deployments/{app}/scale": inNamespace(scaleDeployment),

		app + "/scale":  inNamespace(scaleApp),
		app + "/delete": inNamespace(deleteApp),
	}
}

type actionData struct {
	*action

	YAML string
	// Plan is set once the API server would take the change, and it waits to be confirmed.
	Plan *planData
}

func (prepare preparer) serve(r *request) (*web.Page, error) { return prepare.try(r, conflictRetries) }

// try begins again if the object was written between reading and changing it, as its status often is.
func (prepare preparer) try(r *request, retries int) (*web.Page, error) {
	a, err := prepare(r)
	if err != nil {
		return nil, err
	}
	data := &actionData{action: a}
	page := &web.Page{Template: "action", Title: a.Title, Section: "tree", Data: data}
	if r.Method != http.MethodPost {
		if !a.offered {
			return nil, &problem{http.StatusForbidden, "That is not yours to do", "Your access does not include this. An owner can do it, or grant you more."}
		}
		return page, nil
	}

	a.Form.Fill(r.PostForm)
	wanted, err := a.build(a.Form)
	switch {
	case err != nil || a.Form.Refused():
	case r.PostForm.Has("yaml"):
		data.YAML, err = wanted.yaml()
	default:
		var notice web.Notice
		if data.Plan, notice, err = r.carryOut(wanted); err == nil && data.Plan == nil {
			return nil, r.goTo(cmp.Or(wanted.next, a.Back), notice)
		} else if apierrors.IsConflict(err) && retries > 0 {
			return prepare.try(r, retries-1)
		} else if err != nil && len(a.Path) > 0 {
			r.refusals.add(r.person.Name, a.Path[len(a.Path)-1].Name, a.Title, err)
		}
	}
	if err != nil {
		a.Form.Blame(err)
	}
	if a.Form.Refused() {
		page.Status = http.StatusUnprocessableEntity
	}
	return page, nil
}

// carryOut makes a change as the person, or returns the plan that they have yet to confirm.
func (r *request) carryOut(wanted change) (*planData, web.Notice, error) {
	warned := &warnings{}
	c, err := r.client(cmp.Or(wanted.cluster, v1alpha1.HubCluster), warned)
	if err != nil {
		return nil, web.Notice{}, err
	}
	if reach := r.reachOf(wanted); reach > 1 {
		if digest := r.digest(reach); r.PostForm.Get("confirmed") != digest {
			// Only someone who may make a change is told what it would do.
			tried, err := wanted.send(r.Context(), client.NewDryRunClient(c))
			if err != nil {
				return nil, web.Notice{}, err
			}
			planned := &planData{Digest: digest, Reach: reach, Warnings: warned.texts}
			if err := r.plan(planned, wanted, tried); err != nil {
				return nil, web.Notice{}, err
			}
			return planned, web.Notice{}, nil
		}
	}
	stored, err := wanted.send(r.Context(), c)
	if err == nil && wanted.cluster == "" && wanted.after != nil {
		r.awaitInTree(stored)
	}
	return nil, web.Notice{Text: wanted.done, Warnings: warned.texts}, err
}

// digest ties a confirmation to what was typed and to how far it reached, so that any other change shows its own plan.
func (r *request) digest(reach int) string {
	typed := maps.Clone(r.PostForm)
	typed.Del("confirmed")
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, r.URL.Path, "?", typed.Encode(), reach)))
}

// send returns the object as the API server answered.
func (c change) send(ctx context.Context, server client.Client) (client.Object, error) {
	object := cmp.Or(c.after, c.before).DeepCopyObject().(client.Object)
	switch {
	case c.write != nil:
		return object, c.write(ctx, server, object)
	case c.before == nil:
		return object, server.Create(ctx, object)
	case c.after == nil:
		return object, server.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())})
	default:
		return object, server.Patch(ctx, object, client.MergeFrom(c.before))
	}
}

func (c change) yaml() (string, error) {
	object, err := manifest.Of(cmp.Or(c.after, c.before))
	if err != nil {
		return "", err
	}
	text, err := yaml.Marshal(object)
	if c.after == nil {
		text = append([]byte("# This is deleted. Take it out of git.\n"), text...)
	}
	return string(text), err
}

func (r *request) awaitInTree(stored client.Object) {
	_ = wait.PollUntilContextTimeout(r.Context(), catchUpInterval, catchUpTimeout, true, func(context.Context) (bool, error) {
		return r.hub.Read(func(t *tree.Tree) bool {
			known := plan.Stored(t, stored)
			return known != nil && known.GetUID() == stored.GetUID() && known.GetGeneration() >= stored.GetGeneration()
		}), nil
	})
}

// warnings gathers what an API server or Banyan's webhook warns of.
type warnings struct{ texts []string }

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if text = form.Sentence(clip(text)); len(w.texts) < maxWarnings && !slices.Contains(w.texts, text) {
		w.texts = append(w.texts, text)
	}
}

// read gets an object as the person. One that they may not read is not found.
func (r *request) read(cluster, what string, key client.ObjectKey, object client.Object) error {
	c, err := r.client(cluster, nil)
	if err == nil && len(validation.IsDNS1123Subdomain(key.Name)) == 0 {
		err = c.Get(r.Context(), key, object)
	}
	if object.GetUID() == "" && (err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
		return notFound(what)
	}
	return err
}

// deletion returns an action that asks for a name, and then makes a change.
func deletion(what, name, about string, offered bool, wanted change) *action {
	return &action{
		Title: "Delete " + what + " " + name, About: about, Submit: "Delete " + what, Danger: true, offered: offered,
		Form: &form.Form{Fields: []*form.Field{{Name: "confirm", Label: "Type " + name + " to confirm", Required: true}}},
		build: func(f *form.Form) (change, error) {
			if f.Text("confirm") != name {
				f.Refuse("confirm", "That is not its name, so nothing was deleted.")
			}
			return wanted, nil
		},
	}
}

// nameField is the name of a new object.
func nameField(placeholder, help string, blame ...string) *form.Field {
	return &form.Field{
		Name: "name", Label: "Name", Required: true, Placeholder: placeholder, Help: help,
		Blame: append(blame, "metadata.name", "the name ", "'s name is", "already exists"),
	}
}

// clustersField offers some clusters by name. With fewer than two there is nothing to choose.
func clustersField(clusters []string, help string) []*form.Field {
	if len(clusters) < 2 {
		return nil
	}
	return []*form.Field{{Name: "clusters", Label: "Clusters", Kind: form.Checks, Options: form.Options(clusters...), Help: help, Blame: []string{"spec.clusters"}}}
}
