package restore

import "testing"

func TestDoubt(t *testing.T) {
	member := mark{installation: "hub", cluster: "east", revision: 5}
	tests := []struct {
		name   string
		hub    mark
		paused bool
	}{
		{"in step", mark{"hub", "east", 5}, false},
		{"the manager died before it told the member", mark{"hub", "east", 6}, false},
		{"joined again after a forced leave", mark{"hub", "east again", 0}, false},
		{"an older snapshot of etcd", mark{"hub", "east", 4}, true},
		{"restored with new UIDs", mark{"new hub", "east again", 5}, true},
	}
	for _, test := range tests {
		if got := doubt(markOf(member.configMap()), test.hub); (got != "") != test.paused {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}
