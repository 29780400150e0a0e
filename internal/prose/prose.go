// Package prose words the parts that messages have in common.
package prose

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxListed keeps a message, and so a status, from growing with the fleet.
	maxListed = 8
	// maxNamespaces fit in a column of a table.
	maxNamespaces = 4
)

// List joins items as "a, b and c", and counts those past the first few.
func List(items []string) string {
	if len(items) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxListed], ", "), len(items)-maxListed)
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Namespaces returns a few sorted names of the form "cluster/namespace" as they are, and a count in place of more.
func Namespaces(names []string) []string {
	if len(names) <= maxNamespaces {
		return names
	}
	clusters := make([]string, len(names))
	for i, name := range names {
		clusters[i], _, _ = strings.Cut(name, "/")
	}
	return []string{fmt.Sprintf("%d namespaces in %s", len(names), List(slices.Compact(clusters)))}
}

// Named gives "cluster east" or "clusters east and west".
func Named(noun string, names []string) string {
	if len(names) != 1 {
		noun += "s"
	}
	return noun + " " + List(names)
}
