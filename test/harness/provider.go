package harness

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

// The console's client at a Provider, and what API servers put before the provider's names.
const (
	ClientID     = "banyan"
	ClientSecret = "the console's secret"
	OIDCPrefix   = "corp:"
)

// Provider is an OpenID Connect provider on loopback. It insists on PKCE and the client's secret, takes each code and
// refresh token once, and believes whatever name and groups are typed into its form.
type Provider struct {
	*httptest.Server

	key *rsa.PrivateKey
	// grants holds the form that was typed, by each code and refresh token that is yet to be used.
	grants   sync.Map
	disabled sync.Map
}

const providerForm = `<!doctype html><title>Provider</title><link rel="icon" href="data:,"><form method="post">
<input id="user" name="user"><input id="groups" name="groups"><button id="login">Log in</button></form>`

func startProvider() (*Provider, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	p, mux := &Provider{key: key}, http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, map[string]any{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
			"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{jose.RS256},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: key.Public(), Algorithm: string(jose.RS256), Use: "sig"}}})
	})
	mux.HandleFunc("GET /authorize", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, providerForm) })
	mux.HandleFunc("POST /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	p.Server = httptest.NewTLSServer(mux)
	return p, nil
}

// Disable has the provider renew no more tokens of a user.
func (p *Provider) Disable(user string) { p.disabled.Store(user, true) }

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("client_id") != ClientID || r.FormValue("response_type") != "code" || r.FormValue("code_challenge_method") != "S256" ||
		!slices.Contains(strings.Fields(r.FormValue("scope")), "openid") {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	p.grants.Store(code, r.Form)
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusSeeOther)
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	stored, _ := p.grants.LoadAndDelete(r.FormValue("code") + r.FormValue("refresh_token"))
	typed, known := stored.(url.Values)
	proven := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == typed.Get("code_challenge") && r.FormValue("redirect_uri") == typed.Get("redirect_uri")
	if _, disabled := p.disabled.Load(typed.Get("user")); !known || disabled || id != ClientID || secret != url.QueryEscape(ClientSecret) || (r.Form.Has("code") && !proven) {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	lifetime, _ := time.ParseDuration(cmp.Or(typed.Get("lifetime"), "1h"))
	claims, _ := json.Marshal(map[string]any{
		"iss": p.URL, "aud": cmp.Or(typed.Get("audience"), ClientID), "exp": time.Now().Add(lifetime).Unix(), "nonce": typed.Get("nonce"),
		"sub": typed.Get("user"), "groups": strings.Fields(typed.Get("groups")),
	})
	token, err := p.sign(claims)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	refresh := rand.Text()
	p.grants.Store(refresh, typed)
	writeJSON(w, map[string]string{"token_type": "Bearer", "access_token": rand.Text(), "id_token": token, "refresh_token": refresh})
}

func (p *Provider) sign(claims []byte) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: p.key}, nil)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(claims)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value)
}
