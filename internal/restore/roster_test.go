package restore

import (
	"slices"
	"strings"
	"testing"
)

func TestUnconfirmed(t *testing.T) {
	both := map[string]string{"east": "first", "west": "first"}
	tests := []struct {
		name string
		knowledge
		stored         map[string]string
		clusters, want string
	}{
		{"a restart with a member out of reach", knowledge{installation: "first"}, both, "east west", ""},
		{"a member has left", knowledge{installation: "first"}, both, "east", ""},
		{"a new Cluster has never been reached", knowledge{installation: "first", behind: true}, nil, "east", ""},
		{"the CRD is being deleted", knowledge{confirmed: both}, both, "east", "east west"},
		{"a new hub has yet to get its Clusters", knowledge{installation: "second", confirmed: both}, both, "", "east west"},
		{"a new hub has resumed one", knowledge{installation: "second", confirmed: map[string]string{"west": "second"}}, both, "east west", "east"},
		{"an older hub has resumed one", knowledge{installation: "first", behind: true, confirmed: map[string]string{"west": "first"}}, both, "east west", "east"},
		{"one of two is silent after a long vacancy", knowledge{installation: "first", silent: []string{"east"}}, both, "east west", "east"},
		{"it had answered before it went silent", knowledge{installation: "first", silent: []string{"east"}, confirmed: both}, both, "east west", ""},
		{"an unconfirmed member has left", knowledge{installation: "first"}, map[string]string{"east": unconfirmedPrefix + "first"}, "", ""},
	}
	for _, test := range tests {
		exists := func(cluster string) bool { return slices.Contains(strings.Fields(test.clusters), cluster) }
		if got := strings.Join(test.unconfirmed(test.stored, exists), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
		restarted := knowledge{installation: test.installation}
		if got := strings.Join(restarted.unconfirmed(test.entries(test.stored, exists), exists), " "); got != test.want {
			t.Errorf("%s, and then a restart: got %q, want %q", test.name, got, test.want)
		}
	}
}
