// Package signin finds out who is behind a request to the console, and gives them their own way to each cluster.
//
// A session is a sealed cookie with a credential in it. Who that is, and in which groups, only the hub's API server
// says. Nothing else in a request counts, and there is no identity to fall back on.
package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	sessionCookie = "session"
	// recheckAfter is how long the hub's word on a session stands, and so how long a revoked token still reads.
	recheckAfter = 10 * time.Second
	// Anyone can send tokens, and each costs the hub a request.
	tokensPerSecond, tokenBurst = 10, 50
)

// ErrSignedOut means that a request has no session, or one that has ended.
var ErrSignedOut = errors.New("not signed in")

// A session has exactly one of Token, User and Persona.
type session struct {
	// ID is no credential. Forms carry it, to show that they came from the console's own pages.
	ID      string    `json:"id"`
	Expires time.Time `json:"expires"`

	Token   string   `json:"token,omitempty"`
	User    string   `json:"user,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	Persona string   `json:"persona,omitempty"`

	// Vouched is when the provider's word runs out, unless Refresh renews it. It is zero without a provider.
	Vouched time.Time `json:"vouched,omitzero"`
	Refresh string    `json:"refresh,omitempty"`
}

// Gate signs people in and out.
type Gate struct {
	Options
	Jar *Jar

	hub Cluster
	// manager is for the console's own Secret, and nothing else.
	manager  client.Client
	provider *provider
	tokens   flowcontrol.PassiveRateLimiter
	// known holds each session's Rights for recheckAfter, and ended the sessions that were signed out.
	known, ended *utilcache.Expiring
}

// New returns a gate for the console at an address, which is nil for loopback. With secure, cookies need HTTPS.
func New(ctx context.Context, options Options, address *url.URL, secure bool, hub Cluster, manager client.Client) (*Gate, error) {
	if err := options.check(address); err != nil {
		return nil, err
	}
	key, err := loadKey(ctx, manager)
	if err != nil {
		return nil, err
	}
	g := &Gate{
		Options: options, hub: hub, manager: manager, known: utilcache.NewExpiring(), ended: utilcache.NewExpiring(),
		tokens: flowcontrol.NewTokenBucketPassiveRateLimiter(tokensPerSecond, tokenBurst),
	}
	if g.Jar, err = newJar(key, secure); err == nil && options.OIDC.IssuerURL != "" {
		g.provider, err = newProvider(options.OIDC, address.JoinPath(CallbackPath).String())
	}
	return g, err
}

// Person returns who is signed in, or ErrSignedOut. Any other error means that the hub or the provider gave no answer.
func (g *Gate) Person(w http.ResponseWriter, r *http.Request) (*Person, error) {
	var s session
	if !g.Jar.Get(r, sessionCookie, &s) {
		return nil, ErrSignedOut
	}
	if _, ended := g.ended.Get(s.ID); ended {
		return nil, ErrSignedOut
	}
	if g.provider != nil && s.needsRenewal() {
		if err := g.provider.renew(r.Context(), &s); err != nil {
			return nil, err
		}
		if err := g.Jar.Put(w, r, sessionCookie, s, s.Expires); err != nil {
			return nil, err
		}
	}
	return g.identify(r.Context(), s)
}

func (g *Gate) identify(ctx context.Context, s session) (*Person, error) {
	person := &Person{Session: s.ID, login: g.loginOf(s)}
	if person.login == nil {
		return nil, ErrSignedOut
	}
	if known, ok := g.known.Get(s.ID); ok {
		person.Rights = known.(Rights)
		return person, nil
	}
	hub, err := person.Client(g.hub, nil)
	if err != nil {
		return nil, err
	}
	if person.Rights, err = askHub(ctx, hub); apierrors.IsUnauthorized(err) {
		return nil, ErrSignedOut
	} else if err != nil {
		return nil, fmt.Errorf("asking the hub who you are: %w", err)
	}
	g.known.Set(s.ID, person.Rights, recheckAfter)
	return person, nil
}

// loginOf returns nil for a session of a kind that has been turned off since it began.
func (g *Gate) loginOf(s session) *login {
	switch fromProvider := !s.Vouched.IsZero(); {
	case fromProvider && g.provider == nil:
	case fromProvider && g.OIDC.Impersonate && s.User != "":
		return &login{impersonate: rest.ImpersonationConfig{UserName: s.User, Groups: s.Groups}}
	case fromProvider && !g.OIDC.Impersonate && s.Token != "":
		return &login{token: s.Token, oidc: &g.OIDC}
	case !fromProvider && g.Tokens && s.Token != "":
		return &login{token: s.Token}
	case g.Demo != nil:
		if i := slices.IndexFunc(g.Demo.Personas, func(p Persona) bool { return p.Name == s.Persona }); i >= 0 {
			return &login{persona: &g.Demo.Personas[i]}
		}
	}
	return nil
}

// begin starts a session once the hub has taken its credential, and ends the one that the browser had.
func (g *Gate) begin(w http.ResponseWriter, r *http.Request, s session) error {
	s.ID, s.Expires = rand.Text(), time.Now().Add(g.Lifetime)
	if _, err := g.identify(r.Context(), s); err != nil {
		return err
	}
	g.end(r)
	return g.Jar.Put(w, r, sessionCookie, s, s.Expires)
}

// SignInWithToken starts a session for whoever a Kubernetes token stands for.
func (g *Gate) SignInWithToken(w http.ResponseWriter, r *http.Request, token string) error {
	switch token = strings.TrimSpace(token); {
	case !g.Tokens:
		return errors.New("this console takes no tokens")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("a token is one line, with no spaces")
	case !g.tokens.TryAccept():
		return fmt.Errorf("more than %d tokens a second are being tried; try again in a moment", tokensPerSecond)
	}
	err := g.begin(w, r, session{Token: token})
	if errors.Is(err, ErrSignedOut) {
		return errors.New("the hub does not take that token; it may have expired")
	}
	return err
}

// SignInAsPersona starts a session for one of a sandbox's people. Outside a sandbox it returns ErrSignedOut.
func (g *Gate) SignInAsPersona(w http.ResponseWriter, r *http.Request, name string) error {
	return g.begin(w, r, session{Persona: name})
}
