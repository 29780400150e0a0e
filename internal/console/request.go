package console

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/console/web"
)

const (
	sessionField = "session"
	noticeCookie = "notice"
)

// request is one request of someone who is signed in.
type request struct {
	*http.Request
	*console

	w      http.ResponseWriter
	person *signin.Person
}

// A handler returns no page if it has answered by itself.
type handler func(*request) (*web.Page, error)

// problem is an error that has a page of its own.
type problem struct {
	status        int
	Title, Detail string
}

func (p *problem) Error() string { return p.Detail }

// notFound does not tell what is missing from what is hidden, since the hub does not either.
func notFound(what string) error {
	return &problem{http.StatusNotFound, "Nothing here", "There is no such " + what + " that you may see. If there should be, ask an owner for access."}
}

func problemPage(err error) *web.Page {
	p, ok := errors.AsType[*problem](err)
	if !ok {
		p = &problem{http.StatusBadGateway, "That did not work", form.Reason(err.Error())}
	}
	return &web.Page{Template: "problem", Title: p.Title, Status: p.status, Data: p}
}

// signedIn lets a request through only with a session and, unless it only reads, with that session's mark in its form.
func (c *console) signedIn(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, incoming *http.Request) {
		person, err := c.gate.Person(w, incoming)
		if errors.Is(err, signin.ErrSignedOut) {
			to := signInPath
			if incoming.Method == http.MethodGet {
				to += "?next=" + url.QueryEscape(incoming.URL.RequestURI())
			}
			http.Redirect(w, incoming, to, http.StatusSeeOther)
			return
		} else if err != nil {
			log.FromContext(incoming.Context()).Error(err, "The console could not check a session")
			problemPage(&problem{http.StatusServiceUnavailable, "Your session cannot be checked", "The hub or the sign-in provider does not answer. Try again in a moment."}).Write(w, incoming)
			return
		}
		r := &request{incoming, c, w, person}
		var page *web.Page
		if err = r.checkForm(); err == nil {
			page, err = handle(r)
		}
		if err != nil {
			page = problemPage(err)
		}
		if page != nil {
			r.frame(page)
			page.Write(w, incoming)
		}
	})
}

func (r *request) checkForm() error {
	switch {
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return nil
	case r.ParseForm() != nil:
		return &problem{http.StatusBadRequest, "That form cannot be read", fmt.Sprintf("A form takes at most %d KB.", maxFormSize>>10)}
	case subtle.ConstantTimeCompare([]byte(r.PostForm.Get(sessionField)), []byte(r.person.Session)) != 1:
		return &problem{http.StatusForbidden, "That form is out of date", "It is not from this session, so nothing was changed. Open the page again."}
	default:
		return nil
	}
}

// frame adds what every page has around it.
func (r *request) frame(page *web.Page) {
	page.Person = r.person
	if r.person.IsPersona() {
		page.Personas = r.gate.Demo.Personas
	}
	if page.Template != "activity" && r.gate.Jar.Get(r.Request, noticeCookie, &page.Notice) {
		r.gate.Jar.Drop(r.w, r.Request, noticeCookie)
	}
}

// goTo sends the person to a page, which shows the notice once.
func (r *request) goTo(path string, notice web.Notice) error {
	err := r.gate.Jar.Put(r.w, r.Request, noticeCookie, notice, time.Now().Add(time.Minute))
	if err == nil {
		http.Redirect(r.w, r.Request, path, http.StatusSeeOther)
	}
	return err
}

// client returns the person's own client for a cluster. Warnings may be nil.
func (r *request) client(name string, warnings rest.WarningHandlerWithContext) (client.Client, error) {
	cluster, err := r.cluster(name)
	if err != nil {
		return nil, err
	}
	return r.person.Client(cluster, warnings)
}

// most is how long a page's lists may be.
func (r *request) most() int {
	if r.URL.Query().Has("all") {
		return sight.MaxRows
	}
	return 12
}

func tenantPath(tenant string) string { return "/tenants/" + tenant }

const namespacePattern = "/clusters/{cluster}/namespaces/{namespace}"

func namespacePath(cluster, namespace string) string {
	return "/clusters/" + cluster + "/namespaces/" + namespace
}
