package manifest

import (
	"reflect"
	"strings"
	"testing"
)

func TestReplaceKeepsTheRestAsWritten(t *testing.T) {
	document, err := parseOne(t, `# Licence

apiVersion: v1
kind: Thing # A remark
list: &old [x]
also: *old
flags: {a: yes, b: "yes", mode: 0644}
`).Replace("list", []string{"no", "*"})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := Write(&out, []Document{document}); err != nil {
		t.Fatal(err)
	}
	if want := `# Licence
apiVersion: v1
kind: Thing # A remark
list: ["no", '*']
also: [x]
flags: {a: yes, b: "yes", mode: 0644}
`; out.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", out.String(), want)
	}
	if again := parseOne(t, out.String()); !reflect.DeepEqual(again.Object, document.Object) {
		t.Errorf("it reads back as %v, want %v", again.Object, document.Object)
	}
}

func TestAnItemOfAListIsWrittenWithItsKind(t *testing.T) {
	item := parseOne(t, `{"apiVersion": "v1", "kind": "SecretList", "items": [{"metadata": {"name": "a"}}]}`)
	var out strings.Builder
	if err := Write(&out, []Document{item}); err != nil {
		t.Fatal(err)
	}
	if again := parseOne(t, out.String()); !reflect.DeepEqual(again.Object, item.Object) {
		t.Errorf("it reads back as %v, want %v", again.Object, item.Object)
	}
}
