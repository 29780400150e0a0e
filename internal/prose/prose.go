// Package prose words the parts that messages have in common.
package prose

import (
	"fmt"
	"strings"
)

// maxListed keeps a message, and so a status, from growing with the fleet.
const maxListed = 8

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

// Named gives "cluster east" or "clusters east and west".
func Named(noun string, names []string) string {
	if len(names) != 1 {
		noun += "s"
	}
	return noun + " " + List(names)
}
