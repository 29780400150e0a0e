package tree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"banyan.dev/banyan/api/v1alpha1"
)

func tenant(name, parent string) *v1alpha1.Tenant {
	return &v1alpha1.Tenant{Name: name, Spec: v1alpha1.TenantSpec{Parent: parent}}
}

// draw builds a tree from pairs such as "child<parent".
func draw(pairs string) *Tree {
	t := New(time.Time{})
	for pair := range strings.FieldsSeq(pairs) {
		name, parent, _ := strings.Cut(pair, "<")
		t.Put(tenant(name, parent))
	}
	return t
}

func chain(length int) string {
	pairs := []string{"t1"}
	for i := 2; i <= length; i++ {
		pairs = append(pairs, fmt.Sprintf("t%d<t%d", i, i-1))
	}
	return strings.Join(pairs, " ")
}

func TestTrace(t *testing.T) {
	tests := []struct{ name, tree, tenant, path, reason string }{
		{"root", "a", "a", "a", ""},
		{"children first", "c<b b<a a", "c", "a/b/c", ""},
		{"moved", "a b c<a c<b", "c", "b/c", ""},
		{"absent", "a", "b", "", v1alpha1.ReasonTenantMissing},
		{"ancestor absent", "c<b b<a", "c", "", v1alpha1.ReasonParentMissing},
		{"own parent", "a<a", "a", "", v1alpha1.ReasonInvalid},
		{"below a cycle", "a<b b<a c<a", "c", "", v1alpha1.ReasonInvalid},
		{"too deep", chain(MaxDepth + 1), fmt.Sprint("t", MaxDepth+1), "", v1alpha1.ReasonInvalid},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			path, detached := draw(test.tree).Trace(test.tenant)
			reason := ""
			if detached != nil {
				reason = detached.Reason
			}
			if path.String() != test.path || reason != test.reason {
				t.Errorf("got %q, %q; want %q, %q", path, reason, test.path, test.reason)
			}
		})
	}
	if path := draw(chain(MaxDepth)).Path(fmt.Sprint("t", MaxDepth)); len(path) != MaxDepth {
		t.Errorf("the deepest allowed path has %d tenants", len(path))
	}
}

func TestTenantThatIsBeingDeletedPassesNothingOn(t *testing.T) {
	tree, parent := draw("b<a"), tenant("a", "")
	parent.DeletionTimestamp = &metav1.Time{}
	if tree.Put(parent); tree.Path("b") != nil {
		t.Errorf("the path is %s", tree.Path("b"))
	}
}

func TestSubtreeAndLineageAgreeAfterAnyEdits(t *testing.T) {
	names := strings.Fields("a b c d e f g")
	for seed := range uint64(200) {
		random, tree := rand.New(rand.NewPCG(seed, 0)), New(time.Time{})
		for range 30 {
			edit := tenant(names[random.IntN(len(names))], append(names, "", "")[random.IntN(len(names)+2)])
			if random.IntN(4) == 0 {
				tree.Remove(edit)
			} else {
				tree.Put(edit)
			}
		}
		for _, top := range names {
			below, height := []string{}, 0
			for _, name := range names {
				if distance := slices.Index(tree.Lineage(name), top); distance >= 0 {
					below, height = append(below, name), max(height, distance+1)
				}
			}
			if got := slices.Sorted(slices.Values(tree.Subtree(top))); !slices.Equal(got, below) || tree.Height(top) != height {
				t.Fatalf("seed %d: below %s are %v, %d high; want %v, %d high", seed, top, got, tree.Height(top), below, height)
			}
		}
	}
}
