package signin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

func TestClaimsMapAsTheAPIServersFlagsWould(t *testing.T) {
	const issuer = "https://id.example.com"
	tests := []struct {
		name    string
		mapping Mapping
		claims  string
		// want is the name and the groups, or a part of the refusal.
		want string
	}{
		{"the default", Mapping{}, `{"sub": "u1", "groups": ["a"]}`, issuer + "#u1 []"},
		{"an address has no prefix", Mapping{UsernameClaim: "email"}, `{"email": "a@example.com", "email_verified": true}`, "a@example.com []"},
		{"no prefix", Mapping{UsernamePrefix: "-"}, `{"sub": "u1"}`, "u1 []"},
		{"prefixes", Mapping{"sub", "corp:", "groups", "corp:"}, `{"sub": "u1", "groups": ["a", "system:masters"]}`, "corp:u1 [corp:a corp:system:masters]"},
		{"one group", Mapping{"sub", "-", "team", ""}, `{"sub": "u1", "team": "a"}`, "u1 [a]"},
		{"an address that is not verified", Mapping{UsernameClaim: "email"}, `{"email": "a@example.com", "email_verified": false}`, "has not verified"},
		{"no name", Mapping{UsernamePrefix: "corp:"}, `{"sub": ""}`, "no claim"},
		{"groups that are no names", Mapping{GroupsClaim: "groups"}, `{"sub": "u1", "groups": 7}`, "neither a name nor a list"},
		{"a name of Kubernetes'", Mapping{UsernamePrefix: "-"}, `{"sub": "system:admin"}`, "never acts as"},
		{"a name that the prefix completes", Mapping{UsernamePrefix: "sys"}, `{"sub": "tem:admin"}`, "never acts as"},
		{"a group of Kubernetes'", Mapping{GroupsClaim: "groups"}, `{"sub": "u1", "groups": ["system:masters"]}`, "never acts as"},
		{"a group that a header would trim", Mapping{GroupsClaim: "groups"}, `{"sub": "u1", "groups": [" system:masters"]}`, "a space at an end"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var claims map[string]json.RawMessage
			if err := json.Unmarshal([]byte(test.claims), &claims); err != nil {
				t.Fatal(err)
			}
			name, groups, err := test.mapping.apply(issuer, claims)
			if got := fmt.Sprint(name, " ", groups); got != test.want && (err == nil || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %s, %v; want %s", got, err, test.want)
			}
		})
	}
}

func TestFlagsThatWouldHaveNoEffectAreRefused(t *testing.T) {
	const provider = "--console-oidc-issuer-url=https://id.example.com --console-oidc-client-id=banyan "
	for line, refusal := range map[string]string{
		"": "", provider: "", provider + "--console-impersonate --console-oidc-groups-claim=groups": "",
		provider + "--console-oidc-groups-claim=groups":    "are for --console-impersonate",
		"--console-impersonate":                            "need --console-oidc-issuer-url",
		"--console-oidc-issuer-url=https://id.example.com": "needs --console-oidc-client-id",
		"--console-oidc-issuer-url=http://id.example.com":  "is an https URL",
		"--console-session-lifetime=0":                     "at least 1s",
	} {
		var options Options
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		options.AddFlags(flags)
		err := cmp.Or(flags.Parse(strings.Fields(line)), options.check(&url.URL{}))
		if (err == nil) != (refusal == "") || (err != nil && !strings.Contains(err.Error(), refusal)) {
			t.Errorf("%q: got %v, want %q", line, err, refusal)
		}
	}
}

func TestACookieOpensOnlyWholeInTimeAndUnderItsName(t *testing.T) {
	jar, _ := newJar(bytes.Repeat([]byte{1}, keySize), true)
	other, _ := newJar(bytes.Repeat([]byte{2}, keySize), true)
	long := strings.Repeat("a token with many groups ", 400)
	put := func(lifetime time.Duration, alter func(*http.Cookie)) *http.Request {
		answer, next := httptest.NewRecorder(), &http.Request{Header: http.Header{}}
		if err := jar.Put(answer, next, "session", long, time.Now().Add(lifetime)); err != nil {
			t.Fatal(err)
		}
		for _, line := range answer.Header().Values("Set-Cookie") {
			cookie, _ := http.ParseSetCookie(line)
			if len(line) > 4096 || !cookie.Secure || !cookie.HttpOnly || !strings.HasPrefix(line, "__Host-") || strings.Contains(line, "groups") {
				t.Fatalf("a browser should not be given %s", line)
			}
			alter(cookie)
			next.AddCookie(cookie)
		}
		return next
	}
	var got string
	asIs := func(*http.Cookie) {}
	if !jar.Get(put(time.Hour, asIs), "session", &got) || got != long {
		t.Errorf("got back %d bytes of %d", len(got), len(long))
	}
	for name, opened := range map[string]bool{
		"past its time":      jar.Get(put(-time.Second, asIs), "session", &got),
		"with another key":   other.Get(put(time.Hour, asIs), "session", &got),
		"cut short":          jar.Get(put(time.Hour, func(c *http.Cookie) { c.Value = c.Value[4:] }), "session", &got),
		"under another name": jar.Get(put(time.Hour, func(c *http.Cookie) { c.Name = strings.Replace(c.Name, "session", "notice", 1) }), "notice", &got),
	} {
		if opened {
			t.Errorf("it opened %s", name)
		}
	}
	if err := jar.Put(httptest.NewRecorder(), &http.Request{}, "session", long+long, time.Now()); err == nil {
		t.Error("a value too large for cookies was taken")
	}
}

func TestASessionOfAKindThatIsOffHasNoLogin(t *testing.T) {
	now := time.Now()
	sessions := map[string]session{
		"token": {Token: "t"}, "passed on": {Token: "t", Vouched: now}, "impersonated": {User: "u", Vouched: now}, "persona": {Persona: "admin"}, "empty": {},
	}
	for want, gate := range map[string]*Gate{
		"none":         {},
		"token":        {Options: Options{Tokens: true}},
		"passed on":    {provider: &provider{}},
		"impersonated": {provider: &provider{}, Options: Options{OIDC: OIDCOptions{Impersonate: true}}},
		"persona":      {Options: Options{Demo: &Demo{Personas: []Persona{{Name: "admin"}}}}},
	} {
		for kind, s := range sessions {
			if taken := gate.loginOf(s) != nil; taken != (kind == want) {
				t.Errorf("a console for %s takes a session of kind %s: %t", want, kind, taken)
			}
		}
	}
}

func TestTheSignOutsThatAreStoredAreBounded(t *testing.T) {
	now := time.Now()
	ended := signOuts{"expired": now.Add(-time.Second), "soonest": now.Add(time.Second)}
	if ended.prune(now); len(ended) != 1 || ended["soonest"].IsZero() {
		t.Errorf("got %v, want only the one that has not expired", ended)
	}
	for i := range maxSignOuts {
		ended[fmt.Sprint(i)] = now.Add(time.Hour)
	}
	if ended.prune(now); len(ended) != maxSignOuts || !ended["soonest"].IsZero() {
		t.Errorf("got %d, want the %d that last longest", len(ended), maxSignOuts)
	}
}
