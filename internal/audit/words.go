package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"banyan.dev/banyan/internal/prose"
)

// Through words how a subject came by a role.
func (a Answer) Through() string {
	switch grant := a.Grant; a.Origin {
	case ByGrant:
		text := fmt.Sprintf("Grant %s of %s (%s)", grant.Name, grant.Tenant, grant.Role)
		if grant.ExpiresAt != nil {
			text += " until " + grant.ExpiresAt.UTC().Format(time.RFC3339)
		}
		return text
	case ByHand:
		return a.Binding.String() + ", by hand"
	case ByUnknown:
		return cmp.Or(a.Note, "a binding that you may not read")
	default:
		return a.Binding.String() + ", by " + string(a.Origin)
	}
}

// RoleText words the role, with what narrows it.
func (a Answer) RoleText() string {
	role := a.Role.Name
	if a.Role.Kind == "Role" {
		role = a.Role.String()
	}
	switch {
	case role == "":
		return "-"
	case len(a.Names) > 0:
		return role + ", only for " + prose.List(a.Names)
	case a.Note != "":
		return role + " (" + a.Note + ")"
	default:
		return role
	}
}

// Where names a few places, and counts more.
func Where(answers []Answer) string {
	var whole, namespaces []string
	for _, answer := range answers {
		if answer.Namespace == "" {
			whole = append(whole, answer.Cluster)
		} else {
			namespaces = append(namespaces, answer.Cluster+"/"+answer.Namespace)
		}
	}
	parts := prose.Namespaces(slices.Compact(namespaces))
	if len(whole) > 0 {
		parts = append(parts, "all of "+prose.List(slices.Compact(whole)))
	}
	return strings.Join(parts, ", ")
}
