package access

import (
	"fmt"
	"strings"
	"testing"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/policy"
)

func TestOwnerTablesFitInExpressionsAndLoseNobody(t *testing.T) {
	const owners = 6000
	var grants []*v1alpha1.Grant
	for i := range owners {
		grants = append(grants, grant(fmt.Sprintf("owner to=somebody-%d@example.com", i)))
	}
	tree := company(grants...)

	tables, rows := ownerTables(tree, tree.Cluster("east")), 0
	for _, table := range tables {
		if rows += strings.Count(table, `: ["team"]`); len(table) > policy.MaxExpression+2 {
			t.Errorf("a table has %d characters", len(table))
		}
	}
	if len(tables) < 2 || rows != owners {
		t.Errorf("got %d rows in %d tables, want %d in several", rows, len(tables), owners)
	}
}
