package prose

import (
	"strings"
	"testing"
)

func TestLongListsAreCounted(t *testing.T) {
	namespaces := func(names []string) string { return strings.Join(Namespaces(names), ", ") }
	for _, test := range []struct {
		words       func([]string) string
		items, want string
	}{
		{List, "", ""},
		{List, "a", "a"},
		{List, "a b c", "a, b and c"},
		{List, "a b c d e f g h i j", "a, b, c, d, e, f, g, h and 2 more"},
		{namespaces, "", ""},
		{namespaces, "east/a east/b hub/a hub/c", "east/a, east/b, hub/a, hub/c"},
		{namespaces, "east/a east/b east/c hub/a hub/c", "5 namespaces in east and hub"},
	} {
		if got := test.words(strings.Fields(test.items)); got != test.want {
			t.Errorf("%q: got %q, want %q", test.items, got, test.want)
		}
	}
}
