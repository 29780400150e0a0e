package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
)

// CallbackPath is where the provider sends people back to.
const CallbackPath = "/sign-in/callback"

const (
	attemptCookie   = "attempt"
	attemptLifetime = 10 * time.Minute
	providerTimeout = 10 * time.Second
	// renewBefore leaves an ID token time to reach an API server.
	renewBefore = 15 * time.Second
)

// An attempt ties the provider's answer to the browser that asked.
type attempt struct{ State, Nonce, Verifier, Next string }

// A provider is looked up on first use, so that the manager starts while it is down.
type provider struct {
	options  OIDCOptions
	redirect string
	secret   string
	http     *http.Client
	found    atomic.Pointer[oidc.Provider]

	// A provider may take a refresh token only once, and a browser sends it with several requests at a time.
	renewing singleflight.Group
	renewed  *utilcache.Expiring
}

func newProvider(options OIDCOptions, redirect string) (*provider, error) {
	p := &provider{options: options, redirect: redirect, renewed: utilcache.NewExpiring()}
	if options.ClientSecretFile != "" {
		secret, err := os.ReadFile(options.ClientSecretFile)
		if err != nil {
			return nil, fmt.Errorf("--console-oidc-client-secret-file: %w", err)
		}
		p.secret = strings.TrimSpace(string(secret))
	}
	var err error
	if p.http, err = rest.HTTPClientFor(&rest.Config{Timeout: providerTimeout, UserAgent: UserAgent, CAFile: options.CAFile}); err != nil {
		return nil, fmt.Errorf("--console-oidc-ca-file: %w", err)
	}
	return p, nil
}

func (o *OIDCOptions) extraScopes() []string {
	return slices.DeleteFunc(slices.Clone(o.Scopes), func(scope string) bool { return scope == oidc.ScopeOpenID })
}

// connect also returns the context that has the libraries trust the provider's authority.
func (p *provider) connect(ctx context.Context) (context.Context, *oauth2.Config, error) {
	if ctx = oidc.ClientContext(ctx, p.http); p.found.Load() == nil {
		found, err := oidc.NewProvider(ctx, p.options.IssuerURL)
		if err != nil {
			return nil, nil, fmt.Errorf("the provider %s does not answer: %w", p.options.IssuerURL, err)
		}
		p.found.Store(found)
	}
	return ctx, &oauth2.Config{
		ClientID: p.options.ClientID, ClientSecret: p.secret, Endpoint: p.found.Load().Endpoint(), RedirectURL: p.redirect,
		Scopes: append([]string{oidc.ScopeOpenID}, p.options.extraScopes()...),
	}, nil
}

// accept checks the provider's answer, and puts in the session what the API servers need of it.
func (p *provider) accept(ctx context.Context, answer *oauth2.Token, s *session) (*oidc.IDToken, error) {
	raw, _ := answer.Extra("id_token").(string)
	token, err := p.found.Load().Verifier(&oidc.Config{ClientID: p.options.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, fmt.Errorf("the provider's ID token is not valid: %w", err)
	}
	s.Vouched, s.Refresh = token.Expiry, answer.RefreshToken
	if !p.options.Impersonate {
		s.Token = raw
		return token, nil
	}
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	s.User, s.Groups, err = p.options.Mapping.apply(p.options.IssuerURL, claims)
	return token, err
}

func (s session) needsRenewal() bool {
	return !s.Vouched.IsZero() && time.Until(s.Vouched) < renewBefore
}

// renew returns ErrSignedOut once the provider no longer vouches for the person.
func (p *provider) renew(ctx context.Context, s *session) error {
	if s.Refresh == "" {
		return ErrSignedOut
	}
	key := s.ID + s.Refresh
	renewed, err, _ := p.renewing.Do(key, func() (any, error) {
		if known, ok := p.renewed.Get(key); ok {
			return known, nil
		}
		// Others wait for this answer, and the refresh token is spent even if this request is given up.
		ctx, config, err := p.connect(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		answer, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: s.Refresh}).Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
			return nil, ErrSignedOut
		} else if err != nil {
			return nil, fmt.Errorf("renewing your session with the provider: %w", err)
		}
		next := *s
		if _, err := p.accept(ctx, answer, &next); err != nil {
			return nil, errors.Join(ErrSignedOut, err)
		}
		p.renewed.Set(key, next, min(time.Until(next.Vouched), time.Minute))
		return next, nil
	})
	if err == nil {
		*s = renewed.(session)
	}
	return err
}

// BeginOIDC returns the provider's page on which to sign in. FinishOIDC gives next back.
func (g *Gate) BeginOIDC(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	_, config, err := g.provider.connect(r.Context())
	if err != nil {
		return "", err
	}
	asked := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: next}
	err = g.Jar.Put(w, r, attemptCookie, asked, time.Now().Add(attemptLifetime))
	return config.AuthCodeURL(asked.State, oidc.Nonce(asked.Nonce), oauth2.S256ChallengeOption(asked.Verifier)), err
}

// FinishOIDC starts a session from the provider's redirect.
func (g *Gate) FinishOIDC(w http.ResponseWriter, r *http.Request) (next string, _ error) {
	var asked attempt
	query := r.URL.Query()
	if !g.Jar.Get(r, attemptCookie, &asked) || query.Get("state") != asked.State {
		return "", errors.New("that sign-in took too long, or began in another browser; try again")
	}
	g.Jar.Drop(w, r, attemptCookie)
	if query.Has("error") {
		return "", fmt.Errorf("the provider refused: %s", cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	ctx, config, err := g.provider.connect(r.Context())
	if err != nil {
		return "", err
	}
	answer, err := config.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(asked.Verifier))
	if err != nil {
		return "", fmt.Errorf("the provider gave no token: %w", err)
	}
	var s session
	if token, err := g.provider.accept(ctx, answer, &s); err != nil {
		return "", err
	} else if token.Nonce != asked.Nonce {
		return "", errors.New("the provider's ID token was made for another sign-in")
	}
	if err = g.begin(w, r, s); errors.Is(err, ErrSignedOut) {
		err = fmt.Errorf("the hub does not take the ID token of %s; its API server must trust that issuer, with %s as an audience", g.OIDC.IssuerURL, g.OIDC.ClientID)
	}
	return asked.Next, err
}
