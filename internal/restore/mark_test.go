package restore

import "testing"

func TestDoubt(t *testing.T) {
	same := crds{"grants.banyan.dev": "first"}
	member := mark{"hub", "east", 5, same}
	tests := []struct {
		name   string
		hub    mark
		paused bool
	}{
		{"in step", mark{"hub", "east", 5, same}, false},
		{"the manager died before it told the member", mark{"hub", "east", 6, same}, false},
		{"joined again after a forced leave", mark{"hub", "east again", 0, same}, false},
		{"an older snapshot of etcd", mark{"hub", "east", 4, same}, true},
		{"restored with new UIDs", mark{"new hub", "east again", 5, same}, true},
		{"a CRD was installed again", mark{"hub", "east", 5, crds{"grants.banyan.dev": "second"}}, true},
		{"an upgrade has added a CRD", mark{"hub", "east", 5, crds{"grants.banyan.dev": "first", "more.banyan.dev": "first"}}, false},
		{"a CRD is no longer used", mark{"hub", "east", 5, nil}, false},
	}
	for _, test := range tests {
		if got := doubt(markOf(member.configMap()), test.hub); (got != "") != test.paused {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}
