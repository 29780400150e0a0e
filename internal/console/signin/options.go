package signin

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/spf13/pflag"
)

// Options say who may sign in. With the zero value, nobody may.
type Options struct {
	// Tokens lets people sign in with any bearer token that the hub takes.
	Tokens bool
	// Lifetime is the longest that a session lasts.
	Lifetime time.Duration
	OIDC     OIDCOptions
	// Demo is set by the sandbox. No flag sets it.
	Demo *Demo
}

// OIDCOptions name an OpenID Connect provider, and say how its users reach the API servers.
type OIDCOptions struct {
	IssuerURL, ClientID, ClientSecretFile, CAFile string
	Scopes                                        []string
	// Impersonate has the manager vouch for people by Mapping. Otherwise the API servers get their ID tokens.
	Impersonate bool
	Mapping     Mapping
}

// Demo lets whoever has a sandbox's link be any of its people.
type Demo struct {
	Key string
	// Personas begins with the one whom the link signs in.
	Personas []Persona
}

// Persona is someone with a client certificate that every cluster of a sandbox takes.
type Persona struct {
	Name, About      string
	Certificate, Key []byte
}

// AddFlags binds the options to the flags of `banyan manager`.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.Tokens, "console-token-sign-in", false, "Let people sign in with a Kubernetes token")
	flags.DurationVar(&o.Lifetime, "console-session-lifetime", 8*time.Hour, "The longest that someone stays signed in")
	flags.StringVar(&o.OIDC.IssuerURL, "console-oidc-issuer-url", "", "Let people sign in with this OpenID Connect provider")
	flags.StringVar(&o.OIDC.ClientID, "console-oidc-client-id", "", "The console's client there, which the API servers take as an audience")
	flags.StringVar(&o.OIDC.ClientSecretFile, "console-oidc-client-secret-file", "", "The file with that client's secret, if it has one")
	flags.StringVar(&o.OIDC.CAFile, "console-oidc-ca-file", "", "The authorities that sign the provider's certificate (default: the system's)")
	flags.StringSliceVar(&o.OIDC.Scopes, "console-oidc-scopes", []string{"email", "profile"}, "The scopes to ask for beside openid, such as groups and offline_access")
	flags.BoolVar(&o.OIDC.Impersonate, "console-impersonate", false, "Impersonate the provider's users, for API servers that do not trust it")
	mapping := &o.OIDC.Mapping
	flags.StringVar(&mapping.UsernameClaim, "console-oidc-username-claim", "", "With --console-impersonate: the claim with a user's name (default: sub)")
	flags.StringVar(&mapping.UsernamePrefix, "console-oidc-username-prefix", "", "With --console-impersonate: put before that name, or - for nothing (default: ISSUER#, unless the claim is email)")
	flags.StringVar(&mapping.GroupsClaim, "console-oidc-groups-claim", "", "With --console-impersonate: the claim with a user's groups")
	flags.StringVar(&mapping.GroupsPrefix, "console-oidc-groups-prefix", "", "With --console-impersonate: put before each group")
}

// check refuses flags that would have no effect, since whoever set them expects one.
func (o *Options) check(address *url.URL) error {
	provider := o.OIDC
	issuer, err := url.Parse(provider.IssuerURL)
	switch {
	case o.Lifetime < time.Second:
		return errors.New("--console-session-lifetime is at least 1s")
	case provider.Mapping != Mapping{} && !provider.Impersonate:
		return errors.New("the claims and prefixes are for --console-impersonate; without it, the API servers map each ID token themselves")
	case provider.IssuerURL == "" && (provider.ClientID != "" || provider.ClientSecretFile != "" || provider.CAFile != "" || provider.Impersonate):
		return errors.New("the OIDC flags and --console-impersonate need --console-oidc-issuer-url")
	case provider.IssuerURL == "":
		return nil
	case err != nil || (issuer.Scheme != "https" && !IsLoopback(issuer.Host)):
		return fmt.Errorf("--console-oidc-issuer-url is an https URL, not %q", provider.IssuerURL)
	case provider.ClientID == "" || address == nil:
		return errors.New("--console-oidc-issuer-url needs --console-oidc-client-id, and --console-url for the provider to send people back to")
	default:
		return nil
	}
}

// IsLoopback reports whether a host, with or without a port, is the caller's own machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}
