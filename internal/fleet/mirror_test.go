package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestGroupsFollowTheirObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	mirror := &Mirror[*corev1.Namespace, string]{
		Trim:    func(object client.Object) *corev1.Namespace { return object.(*corev1.Namespace) },
		Group:   func(namespace *corev1.Namespace) string { return namespace.GenerateName },
		Changed: func(Event[*corev1.Namespace]) {},
		filled:  make(chan struct{}),
	}
	mirror.replace(nil, "1")
	groups, groupOf := []string{"", "a", "b"}, map[string]string{}
	for version := 2; version < 2000; version++ {
		name, group, deleted := fmt.Sprint(random.IntN(20)), groups[random.IntN(len(groups))], random.IntN(4) == 0
		mirror.observe(&corev1.Namespace{Name: name, GenerateName: group, ResourceVersion: fmt.Sprint(version)}, deleted, false)
		if groupOf[name] = group; deleted {
			delete(groupOf, name)
		}
		for _, group := range groups[1:] {
			var got []string
			for _, namespace := range mirror.In(group) {
				got = append(got, namespace.Name)
			}
			if want := slices.DeleteFunc(slices.Sorted(maps.Keys(groupOf)), func(name string) bool { return groupOf[name] != group }); !slices.Equal(got, want) {
				t.Fatalf("at version %d group %s has %v, want %v", version, group, got, want)
			}
		}
	}
}

func TestMirrorKeepsTheNewestWhateverTheOrder(t *testing.T) {
	// Each step is what the mirror hears of one object, and at which resource version.
	tests := []struct {
		name, steps, want string
		foreign           int
	}{
		{"the echo of a write is no news", "wrote:5 watch:5", "5", 0},
		{"a lagging watch undoes no write", "wrote:5 wrote:10 watch:5", "10", 0},
		{"another's change is news", "wrote:5 watch:5 watch:6", "6", 1},
		{"a late answer revives nothing", "watch:5 gone:6 wrote:5", "", 2},
		{"an old deletion spares the successor", "watch:5 wrote:7 gone:6", "7", 1},
		{"a listing wins after a restore", "watch:9 list:3 watch:4", "4", 3},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			foreign := 0
			mirror := &Mirror[string, string]{
				Trim:   client.Object.GetResourceVersion,
				Group:  func(string) string { return "all" },
				filled: make(chan struct{}),
				Changed: func(event Event[string]) {
					if !event.Ours {
						foreign++
					}
				},
			}
			mirror.replace(nil, "1")
			for step := range strings.FieldsSeq(test.steps) {
				what, version, _ := strings.Cut(step, ":")
				object := &corev1.Namespace{Name: "one", ResourceVersion: version}
				if what == "list" {
					mirror.replace([]any{object}, version)
				} else {
					mirror.observe(object, what == "gone", what == "wrote")
				}
			}
			if got := strings.Join(mirror.In("all"), " "); got != test.want || foreign != test.foreign {
				t.Errorf("holds %q after %d events, want %q after %d", got, foreign, test.want, test.foreign)
			}
		})
	}
}
