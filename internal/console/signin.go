package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"banyan.dev/banyan/internal/console/form"
	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/console/web"
)

const (
	signInPath = "/sign-in"
	// DemoPath is a sandbox's link, with the key in its query. No other console has it.
	DemoPath = "/demo"
)

type signInData struct {
	// Provider is the issuer's host, if there is one.
	Provider     string
	Tokens, Demo bool
	Next, Error  string
}

func (c *console) addSignIn(mux *http.ServeMux) {
	// enter sends the browser on, or shows why it is not signed in.
	enter := func(pattern string, try func(http.ResponseWriter, *http.Request) (to string, err error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if to, err := try(w, r); err != nil {
				c.signInPage(r, http.StatusUnauthorized, form.Sentence(err.Error())).Write(w, r)
			} else {
				http.Redirect(w, r, to, http.StatusSeeOther)
			}
		})
	}
	mux.HandleFunc("GET "+signInPath, func(w http.ResponseWriter, r *http.Request) { c.signInPage(r, http.StatusOK, "").Write(w, r) })
	enter("POST "+signInPath, func(w http.ResponseWriter, r *http.Request) (string, error) {
		return nextOf(r), c.gate.SignInWithToken(w, r, r.PostFormValue("token"))
	})
	mux.Handle("POST /sign-out", c.signedIn(func(r *request) (*web.Page, error) {
		c.gate.SignOut(r.w, r.Request)
		http.Redirect(r.w, r.Request, signInPath, http.StatusSeeOther)
		return nil, nil
	}))
	if c.gate.OIDC.IssuerURL != "" {
		enter("GET "+signInPath+"/oidc", func(w http.ResponseWriter, r *http.Request) (string, error) { return c.gate.BeginOIDC(w, r, nextOf(r)) })
		enter("GET "+signin.CallbackPath, c.gate.FinishOIDC)
	}
	if demo := c.gate.Demo; demo != nil {
		enter("GET "+DemoPath, func(w http.ResponseWriter, r *http.Request) (string, error) {
			if subtle.ConstantTimeCompare([]byte(r.FormValue("key")), []byte(demo.Key)) != 1 {
				return "", errors.New("that link is not this sandbox's")
			}
			return "/", c.gate.SignInAsPersona(w, r, demo.Personas[0].Name)
		})
		mux.Handle("POST "+DemoPath, c.signedIn(switchPersona))
	}
}

func switchPersona(r *request) (*web.Page, error) {
	// Someone who came with a token has not shown that they have the link.
	if !r.person.IsPersona() || r.gate.SignInAsPersona(r.w, r.Request, r.PostForm.Get("persona")) != nil {
		return nil, notFound("persona")
	}
	http.Redirect(r.w, r.Request, "/", http.StatusSeeOther)
	return nil, nil
}

func (c *console) signInPage(r *http.Request, status int, refusal string) *web.Page {
	data := signInData{Tokens: c.gate.Tokens, Demo: c.gate.Demo != nil, Next: nextOf(r), Error: refusal}
	if issuer, err := url.Parse(c.gate.OIDC.IssuerURL); err == nil {
		data.Provider = issuer.Host
	}
	return &web.Page{Template: "signin", Title: "Sign in", Status: status, Data: data}
}

// nextOf returns the page to go to after signing in, which is always one of the console's own.
func nextOf(r *http.Request) string {
	next := r.FormValue("next")
	// Unlike url.Parse, this refuses a tab after a # too. Browsers drop tabs, and so read "/<tab>/host" as "//host".
	if _, err := url.ParseRequestURI(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}
