package signin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// Mapping turns an ID token's claims into a user, as kube-apiserver's --oidc flags of the same names do.
type Mapping struct{ UsernameClaim, UsernamePrefix, GroupsClaim, GroupsPrefix string }

func (m Mapping) apply(issuer string, claims map[string]json.RawMessage) (name string, groups []string, _ error) {
	claim, prefix := cmp.Or(m.UsernameClaim, "sub"), m.UsernamePrefix
	if json.Unmarshal(claims[claim], &name) != nil || name == "" {
		return "", nil, fmt.Errorf("the ID token has no claim %q to name you by; ask the provider for it with --console-oidc-scopes", claim)
	}
	if verified, stated := claims["email_verified"]; claim == "email" && stated && string(verified) != "true" {
		return "", nil, fmt.Errorf("the provider has not verified the address %s", name)
	}
	if prefix == "-" {
		prefix = ""
	} else if prefix == "" && claim != "email" {
		prefix = issuer + "#"
	}
	name = prefix + name

	if stated, ok := claims[m.GroupsClaim]; ok && m.GroupsClaim != "" && json.Unmarshal(stated, &groups) != nil {
		if groups = make([]string, 1); json.Unmarshal(stated, &groups[0]) != nil {
			return "", nil, fmt.Errorf("the ID token's claim %q is neither a name nor a list of names", m.GroupsClaim)
		}
	}
	for i := range groups {
		groups[i] = m.GroupsPrefix + groups[i]
	}
	for _, each := range append([]string{name}, groups...) {
		if err := checkImpersonated(each); err != nil {
			return "", nil, err
		}
	}
	return name, groups, nil
}

// checkImpersonated refuses Kubernetes' own names, and any name that would not come out of a header as it went in.
func checkImpersonated(name string) error {
	switch {
	case strings.HasPrefix(name, "system:"):
		return fmt.Errorf("the console never acts as %q, or any other name of Kubernetes' own; set a prefix for the provider's names", name)
	case name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q is empty, or has a control character or a space at an end", name)
	default:
		return nil
	}
}
